/* Inputs that make a naive suffix sort quadratic, beside text, at level 7. */
#include "bench.h"

#include <stdlib.h>

#define UNIT (8 * MIB) /* a block */

enum { TEXT, ZEROS, PERIOD_2, PERIOD_7, FIBONACCI, NOISE_TWICE, KINDS };

static blob make_input(u32 kind, size_t size)
{
    if (kind == TEXT)
        return load_input(size);
    u8 *unit = new_buffer(UNIT);
    for (size_t i = 0; i < UNIT; i++) {
        const size_t seed = kind == NOISE_TWICE ? i % (UNIT / 2) : kind == PERIOD_7 ? i % 7 : i % 2;
        unit[i] = kind == ZEROS ? 0 : (u8)hash_bytes(&seed, sizeof seed);
    }
    for (size_t shorter = 1, longer = 2; kind == FIBONACCI && longer < UNIT;
         shorter = longer - shorter) {
        memcpy(unit + longer, unit, min_u64(shorter, UNIT - longer));
        longer += shorter;
    }
    const blob input = repeat_bytes(unit, UNIT, size);
    free(unit);
    return input;
}

static void time_route(const char *devices, size_t size)
{
    static const char *const names[KINDS] = {"text",     "zeros",     "period-2",
                                             "period-7", "fibonacci", "noise-twice"};
    static const char *const steps[] = {"transform", "invert", "compress", "restore"};
    frame_call *const calls[] = {st5_transform, st5_decompress, st5_compress, st5_decompress};
    st5_context *contexts[4];
    for (u32 step = 0; step < 4; step++) {
        contexts[step] = new_context(devices);
        expect_ok(contexts[step], st5_set_option(contexts[step], ST5_OPTION_LEVEL, 7));
        expect_ok(contexts[step], st5_set_option(contexts[step], ST5_OPTION_ORDER, ST5_ORDER_FULL));
    }
    const size_t bound = st5_bound(contexts[0], size);
    u8 *archive = new_buffer(bound);
    u8 *restored = new_buffer(size);
    row rows[KINDS][4];
    for (u32 kind = 0; kind < KINDS; kind++) {
        blob input = make_input(kind, size);
        size_t sizes[2] = {0};
        for (u32 step = 0; step < 4; step++) {
            row *row = &rows[kind][step];
            const bool decodes = step % 2;
            *row =
                new_row(device_name(devices), size, "%s-%s-%s", steps[step], names[kind], devices);
            for (u32 run = 0; run < (kind == TEXT || strcmp(devices, "gpu") == 0 ? 2U : 1U);
                 run++) {
                const double start = seconds_now();
                expect_ok(contexts[step],
                          calls[step](contexts[step], decodes ? archive : input.bytes,
                                      decodes ? sizes[0] : size, decodes ? restored : archive,
                                      decodes ? size : bound, &sizes[decodes]));
                keep_best(row, start);
            }
            if (decodes)
                expect_same(row->name, restored, sizes[1], input.bytes, size);
            print_row(row, kind == TEXT ? NULL : &rows[TEXT][step]);
        }
        free_blob(&input);
    }
    for (u32 step = 0; step < 4; step++)
        st5_destroy(contexts[step]);
    free(archive);
    free(restored);
}

/* HARD_DEVICES may name one route instead. */
void bench_hard(void)
{
    const char *only = getenv("HARD_DEVICES");
    if (only ? strcmp(only, "gpu") == 0 : has_gpu())
        time_route("gpu", base_size() / 4);
    if (!only || strcmp(only, "gpu") != 0)
        time_route(only ? only : "host", min_u64(base_size(), 32 * MIB));
}
