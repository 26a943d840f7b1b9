/* The estimates, and the choice of each stream's sort. */
#include "chooser/estimate.h"
#include "support/support.h"

#include <stdio.h>

#define TABLE_BYTES 300000U

/* Rows whose fields drift, so that the row before says more than any longer context. */
static bytes make_table(size_t size, u32 fields)
{
    const bytes noise = make_data(NOISE, size);
    const bytes table = new_bytes(size);
    u32 values[4] = {1000000, 2000000, 3000000, 4000000};
    for (size_t at = 0, cell = 0; at < size; cell++) {
        char text[16];
        const u32 field = cell % fields;
        values[field] += noise.data[at] % 8;
        const int length =
            snprintf(text, sizeof text, "%u%c", values[field], field + 1 < fields ? ',' : '\n');
        for (int k = 0; k < length && at < size; k++)
            table.data[at++] = (u8)text[k];
    }
    free(noise.data);
    return table;
}

static st5_context *open_at_level(route route, u32 level)
{
    st5_context *context = open_route(route, 1);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_LEVEL, level));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FILTER, ST5_FILTER_NONE));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
    return context;
}

static size_t size_with(st5_context *context, u32 order, bytes content)
{
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_ORDER, order));
    const bytes archive = encode(context, ST5_COMPRESS, content);
    expect_decodes_to(context, archive, content);
    free(archive.data);
    return archive.size;
}

static segment_header first_header(st5_context *context, bytes content)
{
    const bytes archive = encode(context, ST5_COMPRESS, content);
    segment_header header;
    ck_assert(parse_segment_header(archive.data + FRAME_HEADER_BYTES, &header, &(failure){0}));
    free(archive.data);
    return header;
}

START_TEST(estimates_are_near_the_entropy)
{
    for (u32 power = 0; power < 32; power++)
        ck_assert_uint_eq(fixed_log2(1U << power), 256 * power);
    ck_assert(fixed_log2(1000) - 2549 <= 4); /* 2551.2, to within 2 */
    ck_assert_uint_eq(entropy_bits((const u32[]){512, 0, 256, 256}, 4), 1536);

    const u32 size = 40000;
    const bytes noise = make_data(NOISE, size);
    u32 *scratch = malloc(ESTIMATE_WORDS(size) * sizeof(u32));
    for (u32 width = 8; width >= 2; width -= 2) {
        for (u32 i = 0; i < size; i++)
            noise.data[i] &= (1U << width) - 1;
        const u32 bits = least_bits((stream_sample){noise.data, size, size}, FULL_ORDER, scratch);
        ck_assert_uint_ge(bits, width * size * 98 / 100);
        ck_assert_uint_le(bits, width * size * 110 / 100);
        ck_assert_uint_ge(unsorted_bits(noise.data, size), width * size * 99 / 100);
        ck_assert_uint_le(unsorted_bits(noise.data, size), width * size * 101 / 100);
    }
    free(scratch);
    free(noise.data);
}
END_TEST

START_TEST(short_samples_stay_in_their_scratch)
{
    for (u32 size = 0; size < 300; size++) {
        const bytes text = make_data(size % PATTERN_COUNT, size);
        u32 *scratch = malloc(ESTIMATE_WORDS(size) * sizeof(u32));
        const stream_sample sample = {text.data, size, size};
        ck_assert_uint_le(least_bits(sample, FULL_ORDER, scratch), 12 * size);
        free(scratch);
        free(text.data);
    }
}
END_TEST

START_TEST(the_choice_is_near_the_best_order)
{
    const bytes inputs[] = {make_table(TABLE_BYTES, 3), read_file("data/sample.txt")};
    st5_context *context = open_at_level(routes[0], 7);
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        const size_t full = size_with(context, ST5_ORDER_FULL, inputs[i]);
        size_t best = full;
        for (u32 order = 1; order <= MAX_ORDER; order++)
            best = min_u64(best, size_with(context, ST5_ORDER_SCHINDLER + order, inputs[i]));
        ck_assert(i > 0 || best < full * 8 / 10);
        ck_assert_uint_le(size_with(context, ST5_ORDER_AUTO, inputs[i]), best + best / 20);
        free(inputs[i].data);
    }
    st5_destroy(context);
}
END_TEST

START_TEST(levels_and_options_bound_the_choice)
{
    const bytes text = read_file("data/sample.txt");
    for (u32 level = ST5_MIN_LEVEL; level <= ST5_MAX_LEVEL; level++) {
        st5_context *context = open_at_level(routes[0], level);
        segment_header header = first_header(context, text);
        ck_assert_uint_eq(header.version, 3);
        ck_assert(header.recipe & (level <= 3 ? SCHINDLER_STAGE : BWT_STAGE));
        ck_assert_uint_le(schindler_block_size(&header), MIB);

        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_ORDER, ST5_ORDER_5));
        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_BLOCK_SIZE, 3 * MIB));
        header = first_header(context, text);
        ck_assert(header.recipe & SCHINDLER_STAGE);
        ck_assert_uint_eq(schindler_block_size(&header), 3 * MIB);
        st5_destroy(context);
    }
    free(text.data);
}
END_TEST

/* Here the middle, where the sample lies, is noise of few symbols. */
START_TEST(noise_is_not_sorted_unless_it_is_only_a_part)
{
    const bytes content = make_data(NOISE, 120000);
    st5_context *context = open_at_level(routes[0], _i ? 9 : 6);
    for (size_t i = 0; i < content.size; i++)
        content.data[i] = (u8) "0123456789abcdef"[content.data[i] % 16];
    ck_assert(!(first_header(context, content).recipe & stages_at(SORT_STEP)));

    const bytes table = make_table(content.size * 2 / 5, 2);
    memcpy(content.data, table.data, table.size);
    memcpy(content.data + content.size - table.size, table.data + 1, table.size - 1);
    ck_assert(first_header(context, content).recipe & stages_at(SORT_STEP));
    free(table.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

/* Each region of 64 KiB has noise in its first and third planes, and the others are easy. */
START_TEST(every_plane_of_a_filtered_stream_is_sampled)
{
    const bytes content = make_data(NOISE, 5 * SLICE_BYTES);
    for (size_t i = 1; i < content.size; i += 2)
        content.data[i] = (u8)(i / 4 % 37 * (i % 4 + 2) + content.data[i] / 250);
    st5_context *context = open_at_level(routes[0], 6);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FILTER, ST5_FILTER_PLANES + 4));
    const size_t full = size_with(context, ST5_ORDER_FULL, content);
    ck_assert_uint_le(size_with(context, ST5_ORDER_AUTO, content), full + full / 20);
    free(content.data);
    st5_destroy(context);
}
END_TEST

START_TEST(one_batch_mixes_orders_on_every_route)
{
    enum { ITEMS = 6 };
    const bytes inputs[ITEMS] = {make_table(40000, 1),   make_data(PROSE, 30000),
                                 make_table(33333, 4),   make_data(TWO_SYMBOLS, 20000),
                                 make_data(RUNS, 36000), make_table(25000, 2)};
    st5_context *host = open_at_level(routes[0], 3);
    st5_context *context = open_at_level(routes[_i], 3);
    st5_item items[ITEMS];
    for (size_t i = 0; i < ITEMS; i++) {
        const size_t capacity = st5_bound(context, inputs[i].size);
        items[i] = (st5_item){.in = inputs[i].data,
                              .size = inputs[i].size,
                              .out = malloc(capacity),
                              .capacity = capacity};
    }
    EXPECT_OK(context, st5_batch(context, ST5_COMPRESS, items, ITEMS));
    bytes joined = new_bytes(0);
    bytes contents = new_bytes(0);
    for (size_t i = 0; i < ITEMS; i++) {
        expect_equal(encode(host, ST5_COMPRESS, inputs[i]),
                     (bytes){items[i].out, items[i].written});
        append_bytes(&joined, items[i].out, items[i].written);
        append_bytes(&contents, inputs[i].data, inputs[i].size);
        free(items[i].out);
        free(inputs[i].data);
    }
    expect_decodes_to(context, joined, contents);
    free(joined.data);
    free(contents.data);
    st5_destroy(context);
    st5_destroy(host);
}
END_TEST

Suite *sorts_suite(void)
{
    Suite *suite = suite_create("sorts");
    TCase *estimates = add_case(suite, "estimates");
    tcase_add_test(estimates, estimates_are_near_the_entropy);
    tcase_add_test(estimates, short_samples_stay_in_their_scratch);
    TCase *choices = add_case(suite, "choices");
    tcase_add_test(choices, the_choice_is_near_the_best_order);
    tcase_add_test(choices, levels_and_options_bound_the_choice);
    tcase_add_loop_test(choices, noise_is_not_sorted_unless_it_is_only_a_part, 0, 2);
    tcase_add_test(choices, every_plane_of_a_filtered_stream_is_sampled);
    tcase_add_loop_test(add_case(suite, "routes"), one_batch_mixes_orders_on_every_route, 0,
                        route_count);
    return suite;
}
