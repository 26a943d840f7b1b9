/* The library's own knobs and its timer, which are not public. */
#include "bench.h"
#include "schedule/context.h"

#include <stdlib.h>
#include <string.h>

#define COPIES_AND_CHECKSUMS "copy_spans sum_stripes scramble_sums"

static double running[KERNEL_COUNT];
static double taken[DIRECTIONS][KERNEL_COUNT];

static u32 next_number(char **text)
{
    return (u32)strtoul(*text + (**text == ','), text, 10);
}

void apply_tuning(st5_context *context, const char *tuning)
{
    char *rest = (char *)tuning;
    context->tuning.gpu_workers = next_number(&rest);
    context->tuning.gpu_batch_bytes = next_number(&rest) * MIB;
    context->tuning.part_bytes = next_number(&rest) << 20;
    context->tuning.kernels.item_tuples = next_number(&rest);
    context->tuning.kernels.interleaved_blocks = next_number(&rest);
    context->tuning.kernels.match_any = next_number(&rest);
}

void start_kernel_timer(st5_context *context, size_t size)
{
    (void)st5_set_option(context, ST5_OPTION_THREADS, 1);
    context->tuning.gpu_workers = 1;
    if (!context->tuning.gpu_batch_bytes)
        context->tuning.gpu_batch_bytes = size;
    context->tuning.kernel_seconds = running;
}

double take_kernel_seconds(direction direction)
{
    double sum = 0;
    for (u32 kernel = 0; kernel < KERNEL_COUNT; kernel++)
        if (!strstr(COPIES_AND_CHECKSUMS, kernel_names[kernel]))
            sum += running[kernel];
    memcpy(taken[direction], running, sizeof running);
    memset(running, 0, sizeof running);
    return sum;
}

void print_kernel_times(const char *name)
{
    for (direction way = COMPRESS; way < DIRECTIONS; way++) {
        (void)printf("# %s, ms %s:", name, way == COMPRESS ? "there" : "back");
        for (u32 kernel = 0; kernel < KERNEL_COUNT; kernel++)
            if (taken[way][kernel] > 0)
                (void)printf(" %s %.2f", kernel_names[kernel], 1e3 * taken[way][kernel]);
        (void)putchar('\n');
    }
}
