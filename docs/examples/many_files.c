/* Tests the archives that are named on the command line, all in one call. */
#include <fcntl.h>
#include <st5.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char **names;
static int *descriptors;

/* Both callbacks run on several threads at once, each for an item of its own. */
static int open_item(void *user, size_t number, int *in, int *out)
{
    (void)user;
    *in = descriptors[number] = open(names[number], O_RDONLY); /* -1 fails just this item */
    *out = ST5_DISCARD;
    return 0;
}

static void finish_item(void *user, size_t number, const st5_outcome *outcome)
{
    (void)user;
    (void)printf("%s: %s\n", names[number], outcome->status == ST5_OK ? "sound" : outcome->detail);
    if (descriptors[number] >= 0)
        (void)close(descriptors[number]);
}

int main(int argc, char **argv)
{
    names = argv + 1;
    descriptors = calloc((size_t)argc, sizeof *descriptors);
    st5_context *context = st5_create();
    const int failed = !descriptors || st5_batch_fd(context, ST5_DECOMPRESS, (size_t)argc - 1, NULL,
                                                    open_item, finish_item, NULL) != ST5_OK;
    st5_destroy(context);
    free(descriptors);
    return failed;
}
