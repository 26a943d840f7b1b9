/* Which matches the encoder leaves to the full transform. */
#include "support/support.h"

#include "format/bits.h"

#define SEGMENT_BYTES (SLICE_BYTES + 20000U)
#define KINDS 20U

/* Writes records of a few kinds in no order, each closed by a byte of noise. */
static void write_records(u8 *to, u32 size, u32 record_size, u32 period, u32 alphabet)
{
    const bytes noise = make_data(NOISE, (size_t)KINDS * record_size + size);
    const u8 *choices = noise.data + (size_t)KINDS * record_size;
    for (u32 at = 0; at < size; at++) {
        const u32 kind = choices[at - at % record_size] % KINDS;
        const u32 offset = at % record_size;
        /* A new phrase every 64 bytes, so that each record has samples. */
        const u32 source =
            kind * record_size + (period ? offset / 64 * 64 + offset % 64 % period : offset);
        to[at] = offset + 1 < record_size ? (u8)(noise.data[source] % alphabet) : choices[at];
    }
    free(noise.data);
}

enum { DULL, VARIED, FOUR_LETTERS, DULL_BUT_LONG, DULL_BUT_FEW, SEGMENTS };

static bytes make_segments(void)
{
    const bytes content = make_data(NOISE, (size_t)SEGMENTS * SEGMENT_BYTES);
    write_records(content.data + DULL * SEGMENT_BYTES, SEGMENT_BYTES, 300, 16, 256);
    write_records(content.data + VARIED * SEGMENT_BYTES, SEGMENT_BYTES, 300, 0, 256);
    write_records(content.data + FOUR_LETTERS * SEGMENT_BYTES, SEGMENT_BYTES, 300, 0, 4);
    write_records(content.data + DULL_BUT_LONG * SEGMENT_BYTES, SEGMENT_BYTES, 700, 16, 256);
    write_records(content.data + DULL_BUT_FEW * SEGMENT_BYTES, SEGMENT_BYTES / 4, 300, 16, 256);
    return content;
}

static bytes compress(route route, st5_order order, st5_coder coder, bytes content)
{
    st5_context *context = open_route(route, SEGMENT_BYTES);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SEGMENT_SIZE, SEGMENT_BYTES));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_ORDER, order));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FILTER, ST5_FILTER_NONE));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_CODER, coder));
    const bytes archive = encode(context, ST5_COMPRESS, content);
    st5_destroy(context);
    return archive;
}

static u32 count_matches(bytes archive, u32 segment)
{
    bit_reader side = {archive.data + segment_position(archive, segment) + SEGMENT_HEADER_BYTES, 8,
                       0};
    return get_number(&side, 0);
}

START_TEST(only_many_short_repetitive_matches_are_dropped)
{
    const bytes content = make_segments();
    const bytes five = compress(routes[0], ST5_ORDER_5, ST5_CODER_STATIC, content);
    const bytes full = compress(routes[0], ST5_ORDER_FULL, ST5_CODER_STATIC, content);
    ck_assert_uint_lt(count_matches(full, DULL), count_matches(five, DULL) / 4);
    for (u32 segment = DULL + 1; segment < SEGMENTS; segment++) {
        ck_assert_uint_gt(count_matches(five, segment), 10);
        ck_assert_uint_eq(count_matches(full, segment), count_matches(five, segment));
    }
    const bytes adaptive = compress(routes[0], ST5_ORDER_FULL, ST5_CODER_ADAPTIVE, content);
    ck_assert_uint_lt(count_matches(adaptive, DULL_BUT_FEW), count_matches(five, DULL_BUT_FEW) / 4);
    free(adaptive.data);
    st5_context *context = open_host(SEGMENT_BYTES);
    expect_decodes_to(context, full, content);
    st5_destroy(context);
    free(full.data);
    free(five.data);
    free(content.data);
}
END_TEST

START_TEST(every_route_drops_the_same)
{
    const bytes content = make_segments();
    const bytes expected = compress(routes[0], ST5_ORDER_FULL, ST5_CODER_STATIC, content);
    expect_equal(compress(routes[_i], ST5_ORDER_FULL, ST5_CODER_STATIC, content), expected);
    free(expected.data);
    free(content.data);
}
END_TEST

Suite *repetitive_matches_suite(void)
{
    Suite *suite = suite_create("repetitive_matches");
    TCase *tests = add_case(suite, "rule");
    tcase_add_test(tests, only_many_short_repetitive_matches_are_dropped);
    tcase_add_loop_test(tests, every_route_drops_the_same, 1, carry_route_count);
    return suite;
}
