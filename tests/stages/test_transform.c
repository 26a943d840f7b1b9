/* The bare transform and inverse, on every route, against a naive sort. */
#include "schedule/worker.h"
#include "support/support.h"

static unsigned order = 5; /* each test runs in a process of its own */

static void set_order(st5_context *context, unsigned wanted)
{
    order = wanted;
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_ORDER, ST5_ORDER_SCHINDLER + order));
}

static void check_block(st5_context *context, pattern pattern, size_t size, bool inverts)
{
    const bytes text = make_data(pattern, size);
    const bytes expected = new_bytes(size);
    const bytes made = new_bytes(size);
    size_t index;
    EXPECT_OK(context, st5_transform_block(context, text.data, size, made.data, size, &index));
    ck_assert_msg(naive_transform(text.data, size, order, expected.data) == index &&
                      are_equal(made, expected),
                  "order %u, pattern %d, %zu bytes", order, pattern, size);
    if (inverts) {
        EXPECT_OK(context, st5_inverse_block(context, expected.data, size, made.data, size, index));
        ck_assert_msg(are_equal(made, text), "inverse of order %u, pattern %d, %zu bytes", order,
                      pattern, size);
    }
    free(text.data);
    free(expected.data);
    free(made.data);
}

START_TEST(known_values)
{
    static const struct {
        const char *text, *column;
        size_t index;
    } rows[] = {{"", "", 0},
                {"ba", "ba", 1},
                {"banana", "nnbaaa", 3},
                {"mississippi", "pssmipissii", 4},
                {"abcdeZxabcdeAy", "eeyxaabbccddZA", 2}};
    st5_context *context = open_route(routes[_i], 1);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char out[16] = "";
        size_t index = 99;
        EXPECT_OK(context, st5_transform_block(context, rows[i].text, strlen(rows[i].text), out,
                                               sizeof out, &index));
        ck_assert_str_eq(out, rows[i].column);
        ck_assert_uint_eq(index, rows[i].index);
    }
    st5_destroy(context);
}
END_TEST

START_TEST(every_length_to_300)
{
    st5_context *context = open_route(routes[_i], 1);
    for (size_t size = 0; size <= 300; size++) {
        check_block(context, size % 2 ? ONES : ZEROS, size, _i < carry_route_count);
        check_block(context, NOISE, size, _i < carry_route_count);
        check_block(context, PERIOD_2 + size % 6, size, false);
    }
    st5_destroy(context);
}
END_TEST

START_TEST(tile_and_slice_edges)
{
    st5_context *context = open_route(routes[_i], 1);
    check_block(context, NOISE, 1, false);
    const size_t tile = context->workers[0]->plan.traits.tile_tuples;
    const size_t edges[] = {max_u64(tile, 4096), 2 * tile + 8, 3 * tile + 8, LINK_TILE_ROWS,
                            SLICE_BYTES};
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        for (size_t size = edges[i] - 9; size <= edges[i] + 5;
             size += i + 1 < COUNT_OF(edges) ? 1 : 3)
            check_block(context, size % 2 ? TWO_SYMBOLS : NOISE, size, _i < carry_route_count);
    for (size_t size = tile ? tile - 1 : 1; size <= tile + 5; size++)
        check_block(context, ONES, size, false);
    st5_destroy(context);
}
END_TEST

START_TEST(every_pattern)
{
    st5_context *context = open_route(routes[_i], 1);
    for (pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
        check_block(context, pattern, 40001, _i < carry_route_count);
    st5_destroy(context);
}
END_TEST

/* Keys wrap round short blocks, and a CPU inverts orders 1 and 2 in another way from 64 KiB. */
START_TEST(every_order)
{
    st5_context *context = open_route(routes[_i], 1);
    const bool inverts = _i < carry_route_count;
    for (unsigned wanted = 1; wanted <= MAX_ORDER; wanted++) {
        set_order(context, wanted);
        for (size_t size = 0; size <= 18; size++)
            check_block(context, size % 2 ? TWO_SYMBOLS : NOISE, size, inverts);
        check_block(context, ONES, LINK_TILE_ROWS + 1, inverts);
        check_block(context, PERIOD_3, 3 * LINK_TILE_ROWS + 5, inverts);
        check_block(context, TWO_SYMBOLS, 12001, inverts);
        check_block(context, PROSE, wanted <= 2 ? BIGRAMS : 9000, inverts);
        check_block(context, NOISE, wanted <= 2 ? BIGRAMS + 7 : 5000, inverts);
    }
    st5_destroy(context);
}
END_TEST

START_TEST(one_batch_inverts_all_orders)
{
    st5_context *writer = open_host(3001);
    bytes archive = new_bytes(0);
    bytes content = new_bytes(0);
    for (unsigned frame = 0; frame < 2 * MAX_ORDER; frame++) {
        const bytes text = make_data(frame % 3 ? PROSE : RUNS, 8000 - 333 * frame);
        set_order(writer, 1 + 3 * frame % MAX_ORDER);
        EXPECT_OK(writer, st5_set_option(writer, ST5_OPTION_FORMAT, 3));
        const bytes made = encode(writer, ST5_TRANSFORM, text);
        append_bytes(&archive, made.data, made.size);
        append_bytes(&content, text.data, text.size);
        free(made.data);
        free(text.data);
    }
    st5_context *context = open_route(routes[_i], 1);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
    expect_decodes_to(context, archive, content);
    bytes decoded = new_bytes(content.size);
    decoded.size = plain_decode(archive.data, archive.size, decoded.data, decoded.size);
    expect_equal(decoded, content);
    free(archive.data);
    free(content.data);
    st5_destroy(context);
    st5_destroy(writer);
}
END_TEST

/* A step of the GPU's walk may restore two bytes, with the end of a launch between them. */
START_TEST(a_walk_resumes_at_any_byte)
{
    st5_context *context = open_route(routes[_i], 1);
    for (size_t size = WALK_BYTES + 777; size < WALK_BYTES + 781; size++)
        check_block(context, PROSE, size, true);
    st5_destroy(context);
}
END_TEST

START_TEST(many_blocks_in_one_launch)
{
    static const size_t block_sizes[] = {1, 2, 7, 4095, 4097, 20011};
    for (size_t i = 0; i < COUNT_OF(block_sizes); i++) {
        st5_context *context = open_route(routes[_i], block_sizes[i]);
        const bytes text = make_data(PROSE, block_sizes[i] * (block_sizes[i] < 10 ? 300 : 19) + 3);
        const bytes archive = encode(context, ST5_TRANSFORM, text);
        bytes decoded = new_bytes(text.size);
        decoded.size = plain_decode(archive.data, archive.size, decoded.data, decoded.size);
        expect_equal(decoded, text);
        free(archive.data);
        free(text.data);
        st5_destroy(context);
    }
}
END_TEST

START_TEST(inverse_is_safe_on_any_bytes)
{
    st5_context *context = open_route(routes[_i], 1);
    for (pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        set_order(context, 1 + (pattern + 1) % MAX_ORDER);
        for (size_t size = 1; size < (order <= 2 ? 70000 : 30000); size = size * 9 + 1) {
            const bytes column = make_data(pattern, size);
            const bytes out = new_bytes(size);
            for (size_t index = 0; index < size; index += size / 2 + 1) {
                EXPECT_OK(context,
                          st5_inverse_block(context, column.data, size, out.data, size, index));
                ck_assert_uint_eq(out.data[size - 1], column.data[index]);
            }
            EXPECT_STATUS(context,
                          st5_inverse_block(context, column.data, size, out.data, size, size),
                          ST5_ERROR_ARGUMENT);
            free(column.data);
            free(out.data);
        }
    }
    st5_destroy(context);
}
END_TEST

Suite *transform_suite(void)
{
    Suite *suite = suite_create("transform");
    tcase_add_loop_test(add_case(suite, "values"), known_values, 0, route_count);
    tcase_add_loop_test(add_case(suite, "lengths"), every_length_to_300, 0, route_count);
    tcase_add_loop_test(add_case(suite, "edges"), tile_and_slice_edges, 0, route_count);
    tcase_add_loop_test(add_case(suite, "patterns"), every_pattern, 0, route_count);
    tcase_add_loop_test(add_case(suite, "orders"), every_order, 0, route_count);
    tcase_add_loop_test(add_case(suite, "mixed"), one_batch_inverts_all_orders, 0,
                        carry_route_count);
    tcase_add_loop_test(add_case(suite, "walk"), a_walk_resumes_at_any_byte, 0, carry_route_count);
    tcase_add_loop_test(add_case(suite, "blocks"), many_blocks_in_one_launch, 0, route_count);
    tcase_add_loop_test(add_case(suite, "inverse"), inverse_is_safe_on_any_bytes, 0,
                        carry_route_count);
    return suite;
}
