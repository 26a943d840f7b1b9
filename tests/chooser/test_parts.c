/* The survey, and the parts and streams that come of it, on every route. */
#include "support/arrays.h"

#include <stdio.h>

static bytes make_table(size_t size, char delimiter)
{
    const bytes table = new_bytes(size + 64);
    for (size_t used = 0, row = 0; used < size; row++)
        used += (size_t)sprintf((char *)table.data + used, "%zu%c%zu.%zu%c%s\n", 100000 + row,
                                delimiter, row * 7919 % 1013, row % 10, delimiter,
                                row % 7 ? "yes" : "no");
    return (bytes){table.data, size};
}

/* Each column is one letter that changes now and then, whatever the others do. */
static bytes make_columns(size_t size)
{
    const bytes table = new_bytes(size);
    u64 state = 1;
    for (size_t at = 0; at < size; at++)
        table.data[at] = at % 2                              ? (at % 12 == 11 ? '\n' : ',')
                         : at >= 12 && draw_below(&state, 8) ? table.data[at - 12]
                                                             : (u8)('a' + draw_below(&state, 26));
    return table;
}

static void add(bytes *whole, bytes piece)
{
    append_bytes(whole, piece.data, piece.size);
    free(piece.data);
}

START_TEST(noise_is_stored_unless_it_repeats)
{
    st5_context *context = open_format_3(routes[_i]);
    const bytes noise = make_data(NOISE, 150001);
    bytes twice = {0}, drawn = {0};
    for (size_t k = 0; k < 2; k++)
        append_bytes(&twice, noise.data, noise.size);
    for (size_t k = 0; k < 30000; k++)
        append_bytes(&drawn, noise.data + k * k % 3001 * 8, 8);
    ck_assert_str_eq(check_chains(context, noise).text, "stored ");
    ck_assert_uint_lt(check_chains(context, twice).archive_size, noise.size + 2000);
    ck_assert_uint_lt(check_chains(context, drawn).archive_size, drawn.size / 2);
    st5_destroy(context);
}
END_TEST

START_TEST(a_table_and_noise_leave_the_rest)
{
    st5_context *context = open_format_3(routes[_i]);
    bytes content = {0};
    add(&content, make_data(PROSE, 200000));
    add(&content, make_table(480000, ';'));
    add(&content, make_data(NOISE, 200000));
    add(&content, make_data(PROSE, 70001));
    const chains made = check_chains(context, content);
    ck_assert_msg(strstr(made.text, "parts[0]+") && strstr(made.text, "parts[1]+") &&
                      strstr(made.text, "parts[2] ") && !strstr(made.text, "parts[3]"),
                  "%s", made.text);
    st5_destroy(context);
}
END_TEST

START_TEST(one_kind_of_data_is_not_cut)
{
    st5_context *context = open_format_3(routes[0]);
    bytes content = {0};
    add(&content, make_data(PROSE, 300));
    add(&content, _i ? make_table(700000, ',') : make_data(PROSE, 700000));
    ck_assert_ptr_null(strstr(check_chains(context, content).text, "parts"));
    st5_destroy(context);
}
END_TEST

#define PADDED_BYTES (2 * MIB)

/* In equal islands, each `lead` quarters of the way into the padding of its share. */
static bytes pad(bytes content, size_t islands, size_t lead, int filler)
{
    const bytes padded = new_bytes(PADDED_BYTES);
    const size_t island = content.size / islands, share = PADDED_BYTES / islands / 8 * 8;
    memset(padded.data, filler, padded.size);
    for (size_t k = 0; k < islands; k++)
        memcpy(padded.data + k * share + (share - island) * lead / 32 * 8,
               content.data + k * island, island);
    return padded;
}

static size_t size_alone(st5_context *context, bytes content)
{
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_CODER, ST5_CODER_STATIC));
    const bytes archive = encode(context, ST5_COMPRESS, content);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_CODER, ST5_CODER_AUTO));
    free(archive.data);
    return archive.size;
}

START_TEST(padding_hides_no_text)
{
    static const int fillers[] = {0, 0xFF, ' '};
    static const size_t islands[] = {1, 1, 1, 5, 25};
    const u32 level = _i < 3 ? 1 : 6;
    st5_context *context = open_format_3(routes[0]);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_LEVEL, level));
    const bytes text = make_data(PROSE, 50000);
    const size_t alone = size_alone(context, text);
    /* At level 1, islands lie in different blocks of the sort. */
    for (size_t k = 0; k < COUNT_OF(islands) && (level > 1 || islands[k] == 1); k++) {
        const chains made =
            check_chains(context, pad(text, islands[k], k % 3 * 2, fillers[_i % 3]));
        ck_assert_msg(made.archive_size < alone + alone / 4, "layout %zu: %zu, not %zu: %s", k,
                      made.archive_size, alone, made.text);
    }
    free(text.data);
    st5_destroy(context);
}
END_TEST

START_TEST(padding_hides_no_table_or_array)
{
    st5_context *context = open_format_3(routes[_i]);
    const size_t size = 4 * (size_t)SLICE_BYTES;
    const bytes contents[] = {make_columns(size),
                              make_array((array_spec){TERRAIN, 4, .row = 256, .count = size / 4})};
    const char *const stages[] = {"parts[0]+columns", "parts[0]+tokens(int32,row=256,"};
    for (size_t k = 0; k < COUNT_OF(contents); k++) {
        const chains made = check_chains(context, pad(contents[k], 1, 1, 0));
        ck_assert_msg(strstr(made.text, stages[k]) && strstr(made.text, "parts[1]+order0"), "%s",
                      made.text);
        free(contents[k].data);
    }
    st5_destroy(context);
}
END_TEST

/* Nothing is left for part 0. */
START_TEST(noise_and_padding_may_fill_a_segment)
{
    st5_context *context = open_format_3(routes[_i]);
    const bytes noise = make_data(NOISE, PADDED_BYTES / 4);
    const chains made = check_chains(context, pad(noise, 1, 0, 0));
    ck_assert_msg(strstr(made.text, "parts[2]+order0") && made.archive_size < noise.size + 1000,
                  "%zu: %s", made.archive_size, made.text);
    free(noise.data);
    st5_destroy(context);
}
END_TEST

START_TEST(a_sparse_array_is_coded_by_its_runs)
{
    static const u32 counts[] = {50, 100, 250, 500, 1500, 5000, 10000};
    st5_context *context = open_format_3(routes[0]);
    const bytes sparse = new_bytes(PADDED_BYTES);
    u64 state = (u64)_i;
    memset(sparse.data, 0, sparse.size);
    for (u32 k = 0; k < counts[_i]; k++) {
        const u32 item = (u32)draw_below(&state, 300);
        memcpy(sparse.data + sizeof item * draw_below(&state, PADDED_BYTES / sizeof item), &item,
               sizeof item);
    }
    const size_t by_runs = size_alone(context, sparse);
    const chains made = check_chains(context, sparse);
    ck_assert_msg(made.archive_size < by_runs + by_runs / 8, "%zu, not %zu: %s", made.archive_size,
                  by_runs, made.text);
    st5_destroy(context);
}
END_TEST

START_TEST(padding_alone_is_not_sorted)
{
    st5_context *context = open_format_3(routes[0]);
    const bytes zeros = new_bytes(MIB);
    memset(zeros.data, 0, zeros.size);
    ck_assert_str_eq(check_chains(context, zeros).text, "order0 ");
    st5_destroy(context);
}
END_TEST

/* The stored, the cut and the whole pass one another's steps. */
START_TEST(segments_of_every_kind_share_a_batch)
{
    st5_context *context = open_format_3(routes[_i]);
    const size_t segment = 6 * (size_t)SLICE_BYTES;
    bytes content = {0};
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SEGMENT_SIZE, segment));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
    add(&content, make_data(NOISE, segment + segment / 2));
    add(&content, make_data(PROSE, segment + segment / 2));
    add(&content, make_data(NOISE, 5000));
    const chains made = check_chains(context, content);
    ck_assert_msg(strncmp(made.text, "stored parts[", 13) == 0, "%s", made.text);
    st5_destroy(context);
}
END_TEST

/* A step that one item takes is run for the whole batch, which the others must not notice. */
START_TEST(an_item_is_coded_as_it_is_alone)
{
    st5_context *context = open_format_3(routes[0]);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
    const bytes contents[] = {
        make_columns(30000), make_array((array_spec){WEIGHTS, 2, .row = 100, .count = 10000}),
        make_data(PROSE, 20000), make_array((array_spec){MEASURED, 4, .row = 90, .count = 8100}),
        make_data(NOISE, 20000)};
    st5_item items[COUNT_OF(contents)];
    ck_assert_ptr_nonnull(strstr(check_chains(context, make_columns(30000)).text, "columns"));
    for (size_t k = 0; k < COUNT_OF(items); k++)
        items[k] = (st5_item){.in = contents[k].data,
                              .size = contents[k].size,
                              .out = new_bytes(2 * contents[k].size).data,
                              .capacity = 2 * contents[k].size};
    EXPECT_OK(context, st5_batch(context, ST5_COMPRESS, items, COUNT_OF(items)));
    for (size_t k = 0; k < COUNT_OF(items); k++) {
        expect_equal(encode(context, ST5_COMPRESS, contents[k]),
                     (bytes){items[k].out, items[k].written});
        free(items[k].out);
        free(contents[k].data);
    }
    st5_destroy(context);
}
END_TEST

Suite *parts_suite(void)
{
    Suite *suite = suite_create("parts");
    TCase *tests = add_case(suite, "routes");
    tcase_add_loop_test(tests, noise_is_stored_unless_it_repeats, 0, carry_route_count);
    tcase_add_loop_test(tests, a_table_and_noise_leave_the_rest, 0, carry_route_count);
    tcase_add_loop_test(tests, segments_of_every_kind_share_a_batch, 0, carry_route_count);
    tcase_add_test(add_case(suite, "batches"), an_item_is_coded_as_it_is_alone);
    tcase_add_loop_test(add_case(suite, "host"), one_kind_of_data_is_not_cut, 0, 2);
    TCase *padding = add_case(suite, "padding");
    tcase_add_loop_test(padding, padding_hides_no_text, 0, 6);
    tcase_add_loop_test(padding, padding_hides_no_table_or_array, 0, carry_route_count);
    tcase_add_loop_test(padding, noise_and_padding_may_fill_a_segment, 0, carry_route_count);
    tcase_add_loop_test(padding, a_sparse_array_is_coded_by_its_runs, 0, 7);
    tcase_add_test(padding, padding_alone_is_not_sorted);
    return suite;
}
