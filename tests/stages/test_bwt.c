/* The full transform and its inverse, on every route, against libdivsufsort. */
#include "bwt/layout_gpu.h"
#include "support/faults.h"

#include <dlfcn.h>

typedef enum hard_pattern {
    FIBONACCI = PATTERN_COUNT,
    NOISE_TWICE,
    LONG_PERIOD,
    MUTATED_COPIES,
    PADDED_RECORDS,
    ZERO_PAGES, /* the last is open, so its suffixes differ only in length */
    ALL_PATTERNS
} hard_pattern;

static void write_fibonacci(bytes text)
{
    for (size_t i = 0, shorter = 1, longer = 2; i < text.size; i++) {
        if (i == shorter + longer) {
            shorter = longer;
            longer = i;
        }
        text.data[i] = i < 2 ? (u8)('a' + i) : text.data[i - longer];
    }
}

static bytes make_text(u32 kind, size_t size)
{
    const bytes text = make_data(kind < PATTERN_COUNT ? kind : NOISE, size);
    const size_t period = kind == NOISE_TWICE ? (size + 1) / 2 : kind == LONG_PERIOD ? 97 : 701;
    if (kind == FIBONACCI)
        write_fibonacci(text);
    for (size_t i = 0; i < size && kind > FIBONACCI; i++) {
        if (kind == ZERO_PAGES)
            text.data[i] = (size - i) % 4099 > 4000 ? text.data[i] % 3 : 0;
        else if (kind == PADDED_RECORDS)
            text.data[i] = i % 103 < 3 ? text.data[i] : 0;
        else if (i >= period && (kind != MUTATED_COPIES || i % 997 != 0))
            text.data[i] = text.data[i - period];
    }
    return text;
}

static size_t peer_bwt(bytes text, u8 *column)
{
    static i32 (*divbwt)(const u8 *text, u8 *column, i32 *scratch, i32 size);
    if (!divbwt) {
        void *library = dlopen("libdivsufsort.so.3", RTLD_NOW);
        ck_assert_msg(library, "install libdivsufsort: %s", dlerror());
        *(void **)&divbwt = dlsym(library, "divbwt");
    }
    return (size_t)divbwt(text.data, column, NULL, (i32)text.size);
}

static st5_context *open_full(route route, size_t block_size)
{
    st5_context *context = open_route(route, block_size);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_ORDER, ST5_ORDER_FULL));
    return context;
}

static void check_block(st5_context *context, u32 kind, size_t size)
{
    const bytes text = make_text(kind, size);
    const bytes expected = new_bytes(size);
    const bytes made = new_bytes(size);
    size_t index;
    EXPECT_OK(context, st5_transform_block(context, text.data, size, made.data, size, &index));
    ck_assert_msg(peer_bwt(text, expected.data) == index && are_equal(made, expected),
                  "pattern %u, %zu bytes", kind, size);
    EXPECT_OK(context, st5_inverse_block(context, expected.data, size, made.data, size, index));
    ck_assert_msg(are_equal(made, text), "inverse of pattern %u, %zu bytes", kind, size);
    free(text.data);
    free(expected.data);
    free(made.data);
}

/* The plain decoder's inverse accepts nothing but the true column of each block. */
static void check_frame(route route, u32 kind, size_t block_size, size_t size)
{
    st5_context *context = open_full(route, block_size);
    const bytes text = make_text(kind, size);
    const bytes archive = encode(context, ST5_TRANSFORM, text);
    bytes decoded = new_bytes(size);
    decoded.size = plain_decode(archive.data, archive.size, decoded.data, decoded.size);
    expect_equal(decoded, text);
    expect_decodes_to(context, archive, text);
    free(archive.data);
    free(text.data);
    st5_destroy(context);
}

START_TEST(known_values)
{
    static const struct {
        const char *text, *column;
        size_t index;
    } rows[] = {
        {"", "", 0}, {"x", "x", 1}, {"banana", "annbaa", 4}, {"mississippi", "ipssmpissii", 5}};
    st5_context *context = open_full(routes[_i], 1);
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

START_TEST(short_lengths_and_edges)
{
    static const size_t edges[] = {PIECE_BYTES, WINDOW_ROWS, 3072, STRETCH_ROWS, 5120};
    st5_context *context = open_full(routes[_i], 1);
    for (u32 size = 1; size <= 2 * SAMPLE_ROWS + 2; size++) {
        check_block(context, size % 2 ? ONES : ZEROS, size);
        check_block(context, size % ALL_PATTERNS, size);
    }
    for (size_t i = 0; i < COUNT_OF(edges); i++) {
        for (size_t size = edges[i] - 1; size <= edges[i] + 1; size++) {
            check_block(context, ZEROS, size);
            check_block(context, TWO_SYMBOLS, size);
        }
    }
    st5_destroy(context);
}
END_TEST

START_TEST(every_pattern)
{
    st5_context *context = open_full(routes[_i], 1);
    for (u32 kind = 0; kind < ALL_PATTERNS; kind++)
        check_block(context, kind, 40001);
    check_block(context, PROSE, 400003); /* more than one band of tiles */
    st5_destroy(context);
}
END_TEST

/* So many rows tie in the padding that each work-item compares whole rows with their pivot. */
START_TEST(millions_of_tied_rows)
{
    st5_context *context = open_full(routes[_i], 1);
    check_block(context, PADDED_RECORDS, 3 * MIB);
    st5_destroy(context);
}
END_TEST

START_TEST(many_blocks_in_one_launch)
{
    static const size_t block_sizes[] = {1, 2, 7, 1025, 4097, 20011};
    for (size_t i = 0; i < COUNT_OF(block_sizes); i++)
        check_frame(routes[_i], i % 2 ? ZERO_PAGES : PROSE, block_sizes[i],
                    block_sizes[i] * (block_sizes[i] < 10 ? 300 : 5) + 3);
}
END_TEST

START_TEST(prefix_doubling_gives_the_same)
{
    if (routes[_i].shape != ST5_SHAPE_PORTABLE && routes[_i].shape != ST5_SHAPE_NVIDIA)
        return;
    sorts_by_doubling = true;
    st5_context *context = open_full(routes[_i], 1);
    for (u32 kind = 0; kind < ALL_PATTERNS; kind++)
        check_block(context, kind, 9001);
    st5_destroy(context);
    check_frame(routes[_i], ZERO_PAGES, 5003, 15500);
    sorts_by_doubling = false;
}
END_TEST

/* Walks back from the end until the sentinel, which a false column reaches too soon. */
static bytes invert_slowly(bytes column, size_t index)
{
    size_t starts[257] = {1};
    size_t *rows = calloc(column.size, sizeof *rows);
    for (size_t i = 0; i < column.size; i++)
        starts[column.data[i] + 1]++;
    for (size_t byte = 0; byte < 256; byte++)
        starts[byte + 1] += starts[byte];
    for (size_t i = 0; i < column.size; i++)
        rows[i] = starts[column.data[i]]++;
    const bytes text = new_bytes(column.size);
    memset(text.data, 0, text.size);
    for (size_t row = 0, end = text.size; row != index; row = rows[row - (row > index)])
        text.data[--end] = column.data[row - (row > index)];
    free(rows);
    return text;
}

static void check_false_column(st5_context *context, bytes column, size_t index)
{
    const bytes made = new_bytes(column.size);
    const bytes expected = invert_slowly(column, index);
    EXPECT_OK(context,
              st5_inverse_block(context, column.data, made.size, made.data, made.size, index));
    expect_equal(made, expected);
    free(expected.data);
}

START_TEST(a_false_column_gives_the_same_everywhere)
{
    st5_context *context = open_full(routes[_i], 1);
    for (u32 kind = 0; kind < ALL_PATTERNS; kind++) {
        for (size_t size = 1; size < 30000; size = size * 25 + 1) {
            const bytes column = make_text(kind, size);
            check_false_column(context, column, 1);
            check_false_column(context, column, kind % 2 ? size : size / 2 + 1);
            for (size_t index = 0; index <= size + 1; index += size + 1)
                EXPECT_STATUS(
                    context,
                    st5_inverse_block(context, column.data, size, column.data, size, index),
                    ST5_ERROR_ARGUMENT);
            free(column.data);
        }
    }
    st5_destroy(context);
}
END_TEST

Suite *bwt_suite(void)
{
    Suite *suite = suite_create("bwt");
    const int count = carry_route_count;
    tcase_add_loop_test(add_case(suite, "values"), known_values, 0, count);
    tcase_add_loop_test(add_case(suite, "lengths"), short_lengths_and_edges, 0, count);
    tcase_add_loop_test(add_case(suite, "patterns"), every_pattern, 0, count);
    tcase_add_loop_test(add_case(suite, "ties"), millions_of_tied_rows, 0, count);
    tcase_add_loop_test(add_case(suite, "blocks"), many_blocks_in_one_launch, 0, count);
    tcase_add_loop_test(add_case(suite, "doubling"), prefix_doubling_gives_the_same, 0, count);
    tcase_add_loop_test(add_case(suite, "inverse"), a_false_column_gives_the_same_everywhere, 0,
                        count);
    return suite;
}
