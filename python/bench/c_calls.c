/* The C calls, for bench.py to set Python's beside. It reads lines like "compress 1048576", runs
 * that call on the start of the file, and prints the seconds of wall time and of CPU time.
 * Usage: c_calls FILE SIZE DEVICE */
#include <st5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void require(int holds, const char *message)
{
    if (!holds) {
        (void)fprintf(stderr, "c_calls: %s\n", message);
        exit(1);
    }
}

int main(int count, char **arguments)
{
    require(count == 4, "usage: c_calls FILE SIZE DEVICE");
    const size_t most = strtoull(arguments[2], NULL, 10);
    st5_context *context = st5_create();
    require(st5_set_devices(context, arguments[3]) == ST5_OK, "there is no such device");
    const size_t capacity = st5_bound(context, most);
    char *content = malloc(2 * most + capacity);
    FILE *file = fopen(arguments[1], "rb");
    require(content && file && fread(content, 1, most, file) == most, "cannot read the file");
    (void)fclose(file);
    char *restored = content + most;
    char *archive = restored + most;

    size_t written = 0;
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        const size_t size = strtoull(line + strcspn(line, " "), NULL, 10);
        require(size <= most, "the size is too large");
        const double wall = now(CLOCK_MONOTONIC);
        const double cpu = now(CLOCK_PROCESS_CPUTIME_ID);
        const st5_status status =
            line[0] == 'd' ? st5_decompress(context, archive, written, restored, size, NULL)
                           : (line[0] == 't' ? st5_transform : st5_compress)(
                                 context, content, size, archive, capacity, &written);
        printf("%.9f %.9f\n", now(CLOCK_MONOTONIC) - wall, now(CLOCK_PROCESS_CPUTIME_ID) - cpu);
        require(status == ST5_OK && fflush(stdout) == 0, st5_error_detail(context));
    }
    free(content);
    st5_destroy(context);
    return 0;
}
