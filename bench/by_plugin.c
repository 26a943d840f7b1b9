/* A contender that is a peer's library. It makes its round trips at its first turn. */
#include "bench.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const contender *self;
static __typeof__(make_round_trip) *run_plugin;
static peer_trip trip;

static void open_plugin(const contender *contender, const input *input)
{
    char path[PATH_MAX];
    self = contender;
    PRINT_TO(path, "%s/bench-%s.so", build_folder(), self->plugin);
    void *library = dlopen(path, RTLD_NOW);
    if (!library || !(run_plugin = dlsym(library, "make_round_trip")))
        skip(self, dlerror());
    trip = (peer_trip){.variant = self->variant,
                       .size = input->size,
                       .item_size = max_u64(1, input->item_size),
                       .is_float = input->is_float};
    /* Of the compressors among them, zstd is for all but arrays, and the rest are for arrays. */
    const bool is_zstd = self->variant && strcmp(self->variant, "zstd") == 0;
    if (self->order || is_zstd == !input->item_size) {
        trip.in = load_input(input);
        trip.out = new_buffer(input->size);
    }
}

static measurement run_peer(direction direction)
{
    if (trip.in && trip.seconds[COMPRESS] == 0 && !run_plugin(&trip))
        die("%s failed", self->name);
    return (measurement){trip.seconds[direction], trip.seconds[direction], 0, trip.archive_size};
}

/* Its first block must be st5's. */
static void check_transform(void)
{
    const size_t size = min_u64(trip.block_size, trip.size);
    st5_context *context = st5_create();
    u8 *expected = new_buffer(size);
    if (st5_set_option(context, ST5_OPTION_ORDER, self->order) != ST5_OK ||
        st5_transform_block(context, trip.in, size, expected, size, &(size_t){0}) != ST5_OK)
        die("%s", st5_error_detail(context));
    expect_same(trip.out, expected, size);
    (void)printf("# %s has blocks of %zu MiB\n", self->name, size >> 20);
    st5_destroy(context);
    free(expected);
}

static void close_plugin(void)
{
    if (self->order)
        check_transform();
    else if (trip.in)
        expect_same(trip.out, trip.in, trip.size);
    free((void *)trip.in);
    free(trip.out);
}

const method by_plugin = {open_plugin, run_peer, close_plugin};
