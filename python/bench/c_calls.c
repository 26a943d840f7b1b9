/* The C calls, for bench.py to set Python's beside. It reads lines like "compress 1048576", runs
 * that call on the start of the file, and prints the seconds of wall time and of CPU time.
 * Usage: c_calls FILE SIZE DEVICE [FLOAT_SIZE]. The device "cl_mem" keeps the data on a GPU. */
#include <st5_opencl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MOST_PLATFORMS 16

typedef struct buffers {
    size_t most;
    size_t capacity;
    size_t written;
    char *content, *archive, *restored;
    cl_mem gpu_content, gpu_archive, gpu_restored;
} buffers;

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

static void move_to_gpu(st5_context *context, buffers *all)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    cl_device_id device = NULL;
    (void)clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS && !device; i++)
        (void)clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL);
    require(device != NULL, "there is no GPU");
    cl_context gpu = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    all->gpu_content = clCreateBuffer(gpu, CL_MEM_COPY_HOST_PTR, all->most, all->content, NULL);
    all->gpu_archive = clCreateBuffer(gpu, 0, all->capacity, NULL, NULL);
    all->gpu_restored = clCreateBuffer(gpu, 0, all->most, NULL, NULL);
    require(all->gpu_content && all->gpu_archive && all->gpu_restored &&
                st5_cl_attach(context, clCreateCommandQueue(gpu, device, 0, NULL)) == ST5_OK,
            "cannot use the GPU");
}

/* `name` is the first letter of the call's. */
static st5_status run(st5_context *context, buffers *all, char name, size_t size)
{
    if (all->gpu_content && name == 'd')
        return st5_cl_decompress(context, (st5_cl_span){all->gpu_archive, 0, all->written},
                                 (st5_cl_span){all->gpu_restored, 0, size}, NULL);
    if (all->gpu_content)
        return st5_cl_compress(context, (st5_cl_span){all->gpu_content, 0, size},
                               (st5_cl_span){all->gpu_archive, 0, all->capacity}, &all->written);
    if (name == 'd')
        return st5_decompress(context, all->archive, all->written, all->restored, size, NULL);
    return (name == 't' ? st5_transform : st5_compress)(context, all->content, size, all->archive,
                                                        all->capacity, &all->written);
}

int main(int count, char **arguments)
{
    require(count == 4 || count == 5, "usage: c_calls FILE SIZE DEVICE [FLOAT_SIZE]");
    st5_context *context = st5_create();
    buffers all = {.most = strtoull(arguments[2], NULL, 10)};
    all.capacity = st5_bound(context, all.most);
    all.content = malloc(2 * all.most + all.capacity);
    FILE *file = fopen(arguments[1], "rb");
    require(all.content && file && fread(all.content, 1, all.most, file) == all.most,
            "cannot read the file");
    (void)fclose(file);
    all.restored = all.content + all.most;
    all.archive = all.restored + all.most;
    if (strcmp(arguments[3], "cl_mem") == 0)
        move_to_gpu(context, &all);
    else
        require(st5_set_devices(context, arguments[3]) == ST5_OK, "there is no such device");
    if (count == 5) {
        (void)st5_set_option(context, ST5_OPTION_ITEM_SIZE, strtoull(arguments[4], NULL, 10));
        (void)st5_set_option(context, ST5_OPTION_ITEM_TYPE, ST5_ITEM_FLOAT);
    }

    for (char line[64]; fgets(line, sizeof line, stdin);) {
        const size_t size = strtoull(line + strcspn(line, " "), NULL, 10);
        require(size <= all.most, "the size is too large");
        const double wall = now(CLOCK_MONOTONIC);
        const double cpu = now(CLOCK_PROCESS_CPUTIME_ID);
        const st5_status status = run(context, &all, line[0], size);
        printf("%.9f %.9f\n", now(CLOCK_MONOTONIC) - wall, now(CLOCK_PROCESS_CPUTIME_ID) - cpu);
        require(status == ST5_OK && fflush(stdout) == 0, st5_error_detail(context));
    }
    free(all.content);
    st5_destroy(context);
    return 0;
}
