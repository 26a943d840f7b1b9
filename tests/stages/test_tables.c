/* Columns and numbers: exact on any bytes, chosen where they gain, and safe on hostile input. */
#include "support/support.h"
#include "tables/layout.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct writer {
    bytes text;
    u64 seed;
    u32 line;
} writer;

static u32 draw(writer *out, u32 limit)
{
    out->seed = out->seed * 6364136223846793005U + 1442695040888963407U;
    return (u32)(out->seed >> 33) % limit;
}

__attribute__((format(printf, 2, 3))) static void print(writer *out, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    append_bytes(&out->text, text, (size_t)vsnprintf(text, sizeof text, format, arguments));
    va_end(arguments);
}

static void print_some(writer *out, const char *alphabet, u32 count)
{
    while (count-- > 0)
        append_bytes(&out->text, alphabet + draw(out, (u32)strlen(alphabet)), 1);
}

/* With the delimiter, the decimal mark and the end of a line. */
static void reading(writer *out, char delimiter, char mark, const char *end)
{
    const u32 seconds = out->line * 37 + draw(out, 30), level = draw(out, 3000);
    print(out, "2024-03-%02u %02u:%02u:%02u%c%u%c", 1 + seconds / 86400, seconds / 3600 % 24,
          seconds / 60 % 60, seconds % 60, delimiter, 7000 + out->line, delimiter);
    print(out, "%s%u%c%02u%c", level % 2 ? "-" : "", level / 100 + 1, mark, level % 100, delimiter);
    print(out, "%s%s", draw(out, 4) ? "steady" : "rising", end);
}

static void clean_table(writer *out)
{
    reading(out, ',', '.', "\n");
}

static void decimal_commas(writer *out)
{
    reading(out, ';', ',', "\n");
}

static void crlf(writer *out)
{
    reading(out, ',', '.', "\r\n");
}

static void titled(writer *out)
{
    if (out->line == 0)
        print(out, "\xEF\xBB\xBFLevels of the river, by the minute\n");
    clean_table(out);
}

static void json_lines(writer *out)
{
    print(out, "{\"time\":%u,\"sent\":%u,", 1700000000 + 3 * out->line, out->line * out->line);
    print(out, "\"load\":%d,\"port\":443}\n", (int)draw(out, 9) - 4);
}

static void quotes(writer *out)
{
    print(out, "%u,\"a, \"\"b\"\"%s c\",x\n", out->line, draw(out, 9) ? "" : "\n");
}

static void ragged_rows(writer *out)
{
    for (u32 cells = draw(out, 3) ? draw(out, 5) : draw(out, 50); cells > 0; cells--)
        print(out, "%.0u,", draw(out, 20));
    print(out, "\n");
}

static void one_long_line(writer *out)
{
    print(out, "%d,", 3 * (int)out->line - 5000);
}

static void leading_zeros(writer *out)
{
    const int width = (int)draw(out, 21);
    print(out, "%0*d,-0,-0.0,00.%03u\n", width, (int)draw(out, 2000) - 1000, out->line % 1000);
}

/* Around each limit: of a group, of a value and of a number's length. */
static void long_numbers(writer *out)
{
    const char *digits = draw(out, 2) ? "0123456789" : draw(out, 2) ? "0" : "9";
    print_some(out, "- ", draw(out, 2));
    for (u32 groups = 1 + draw(out, 4); groups > 0; groups--) {
        print_some(out, digits, draw(out, 9) ? 14 + draw(out, 6) : 40);
        print(out, groups > 1 ? "." : "\n");
    }
}

/* Marks that are already there, signs that must not be taken, and clocks that are none. */
static void punctuation(writer *out)
{
    print_some(out, out->line / 64 % 2 ? "000019--.,:: T/\n" : "0007- :", 16);
}

static void binary(writer *out)
{
    append_bytes(&out->text, &(u8){(u8)draw(out, 256)}, 1);
    print_some(out, "01,\n\xB0\x8A\xAC", draw(out, 4));
}

static void new_keys(writer *out)
{
    print_some(out, "abcdefghijklmnopqrstuvwxyz", 3);
    print(out, "%u", draw(out, 100));
}

/* A list's differences then take more bytes than its text. */
static void far_jumps(writer *out)
{
    print(out, out->line % 2 ? "1\n" : "-999999999999999999\n");
}

static void one_byte(writer *out)
{
    print_some(out, (const char *[]){",", "\n", "7", ",", "0", "\n"}[out->line % 6],
               draw(out, 400));
    print(out, out->line % 6 ? "" : "1,");
}

typedef void line_fn(writer *out);

static line_fn *const oddities[] = {clean_table, json_lines,    ragged_rows,  one_long_line,
                                    quotes,      leading_zeros, long_numbers, punctuation,
                                    binary,      new_keys,      far_jumps,    one_byte};

/* It is cut at `size`, so it mostly has no final newline. */
static bytes write_lines(line_fn *line, u64 seed, size_t size, u32 lines)
{
    writer out = {{0}, seed, 0};
    for (; out.text.size < size && out.line < lines; out.line++)
        line(&out);
    const bytes text = copy_bytes(out.text.data, min_u64(size, out.text.size));
    free(out.text.data);
    return text;
}

static bytes compress_with(st5_context *context, st5_filter filter, bytes text)
{
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FORMAT, 3));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FILTER, filter));
    return encode(context, ST5_COMPRESS, text);
}

static segment_header first_header(bytes archive)
{
    segment_header header;
    ck_assert(parse_segment_header(archive.data + FRAME_HEADER_BYTES, &header, &(failure){0}));
    return header;
}

static recipe table_stages(bytes archive)
{
    return first_header(archive).recipe & (COLUMNS_STAGE | NUMBERS_STAGE);
}

static void expect_plain_decodes_to(bytes archive, bytes text)
{
    const bytes restored = new_bytes(text.size);
    ck_assert_uint_eq(plain_decode(archive.data, archive.size, restored.data, text.size),
                      text.size);
    expect_equal(restored, text);
}

static const struct {
    st5_filter filter;
    recipe stages;
} forcings[] = {{ST5_FILTER_COLUMNS, COLUMNS_STAGE},
                {ST5_FILTER_NUMBERS, NUMBERS_STAGE},
                {ST5_FILTER_COLUMNS_AND_NUMBERS, COLUMNS_STAGE | NUMBERS_STAGE}};

/* Unforced, the lines of JSON stay whole, and so have keys that span them. */
START_TEST(oddities_round_trip_alike_on_every_route)
{
    st5_context *host = open_host(MIB), *context = open_route(routes[_i], MIB);
    for (u32 k = 0; k < COUNT_OF(oddities); k++) {
        const st5_filter filter =
            oddities[k] == json_lines ? ST5_FILTER_AUTO : ST5_FILTER_COLUMNS_AND_NUMBERS;
        const bytes text = write_lines(oddities[k], k, k < 4 ? 140000 : 9000, UINT32_MAX);
        const bytes archive = compress_with(host, filter, text);
        ck_assert(table_stages(archive) & NUMBERS_STAGE || oddities[k] == new_keys);
        expect_equal(compress_with(context, filter, text), archive);
        expect_decodes_to(context, archive, text);
        free(archive.data);
        free(text.data);
    }
    st5_destroy(context);
    st5_destroy(host);
}
END_TEST

/* A device's batch of several segments has enough samples of numbers to share out. */
START_TEST(threads_choose_as_one_does)
{
    const size_t segment_size = 512 * KIB;
    line_fn *const kinds[] = {json_lines, clean_table, leading_zeros};
    bytes text = {0};
    for (u32 k = 0; k < 6; k++) {
        const bytes part = write_lines(kinds[k % COUNT_OF(kinds)], k, segment_size, UINT32_MAX);
        append_bytes(&text, part.data, part.size);
        free(part.data);
    }
    st5_context *host = open_host(segment_size / 4), *device = open_opencl(segment_size / 4);
    EXPECT_OK(host, st5_set_option(host, ST5_OPTION_SEGMENT_SIZE, segment_size));
    EXPECT_OK(device, st5_set_option(device, ST5_OPTION_SEGMENT_SIZE, segment_size));
    EXPECT_OK(device, st5_set_option(device, ST5_OPTION_THREADS, 4));
    const bytes archive = compress_with(host, ST5_FILTER_AUTO, text);
    ck_assert(table_stages(archive) & NUMBERS_STAGE);
    expect_equal(compress_with(device, ST5_FILTER_AUTO, text), archive);
    free(archive.data);
    free(text.data);
    st5_destroy(device);
    st5_destroy(host);
}
END_TEST

/* Also in segments that are shorter than a line, and at the edges of pieces. */
START_TEST(seeded_texts_round_trip)
{
    st5_context *host = open_host(MIB);
    writer random = {{0}, (u64)_i, 0};
    for (u32 round = 0; round < 12; round++) {
        const size_t size = round < 3
                                ? COLUMN_STRIDE + 1 + draw(&random, 3) * cut_reach(COLUMN_STRIDE)
                                : 1 + draw(&random, 5000);
        const bytes text = write_lines(oddities[_i], random.seed, size, UINT32_MAX);
        EXPECT_OK(host, st5_set_option(host, ST5_OPTION_SEGMENT_SIZE, round > 8 ? 1500 : MIB));
        const bytes archive = compress_with(host, forcings[round % 3].filter, text);
        ck_assert_uint_eq(table_stages(archive) & ~forcings[round % 3].stages, 0);
        ck_assert(round >= 3 || table_stages(archive) != 0);
        expect_decodes_to(host, archive, text);
        expect_plain_decodes_to(archive, text);
        free(archive.data);
        free(text.data);
    }
    st5_destroy(host);
}
END_TEST

/* Frees `text`. */
static size_t expect_choice(st5_filter filter, bytes text, recipe wanted, recipe unwanted)
{
    st5_context *host = open_host(MIB);
    const bytes archive = compress_with(host, filter, text);
    ck_assert_uint_eq(first_header(archive).recipe & (wanted | unwanted), wanted);
    expect_decodes_to(host, archive, text);
    free(archive.data);
    free(text.data);
    st5_destroy(host);
    return archive.size;
}

static bytes rows(line_fn *line)
{
    return write_lines(line, 1, SIZE_MAX, 8000);
}

START_TEST(tables_gain_in_every_dialect)
{
    const recipe both = COLUMNS_STAGE | NUMBERS_STAGE;
    const size_t clean = expect_choice(ST5_FILTER_AUTO, rows(clean_table), both, 0);
    ck_assert_uint_lt(clean, expect_choice(ST5_FILTER_NONE, rows(clean_table), 0, both) * 9 / 10);
    line_fn *const dialects[] = {decimal_commas, crlf, titled};
    for (u32 k = 0; k < COUNT_OF(dialects); k++)
        ck_assert_uint_lt(expect_choice(ST5_FILTER_AUTO, rows(dialects[k]), both, 0),
                          clean * 103 / 100);
    const bytes whole = rows(clean_table);
    ck_assert_uint_lt(
        expect_choice(ST5_FILTER_AUTO, copy_bytes(whole.data + 25, whole.size - 40), both, 0),
        clean * 103 / 100);
    free(whole.data);
}
END_TEST

START_TEST(a_table_among_other_files_gains)
{
    const bytes table = write_lines(clean_table, 1, 9 * (size_t)SLICE_BYTES, UINT32_MAX);
    const bytes prose = read_file("data/sample.txt");
    bytes files = {0};
    while (files.size < 2 * (size_t)SLICE_BYTES)
        append_bytes(&files, prose.data, prose.size);
    append_bytes(&files, table.data, table.size);
    append_bytes(&files, prose.data, prose.size);
    const recipe all = PARTS_STAGE | COLUMNS_STAGE | NUMBERS_STAGE;
    const size_t whole = expect_choice(ST5_FILTER_NONE, copy_bytes(files.data, files.size), 0, 0);
    ck_assert_uint_lt(expect_choice(ST5_FILTER_AUTO, files, all, 0), whole * 95 / 100);
    free(table.data);
    free(prose.data);
}
END_TEST

START_TEST(a_count_takes_almost_nothing)
{
    writer out = {{0}, 0, 0};
    for (u32 count = 1; count <= 50000; count++)
        print(&out, "%u\n", count);
    ck_assert_uint_lt(expect_choice(ST5_FILTER_AUTO, out.text, NUMBERS_STAGE, COLUMNS_STAGE), 500);
}
END_TEST

START_TEST(each_step_can_be_forbidden)
{
    expect_choice(ST5_FILTER_NO_COLUMNS, rows(json_lines), NUMBERS_STAGE, COLUMNS_STAGE);
    expect_choice(ST5_FILTER_NO_NUMBERS, rows(clean_table), COLUMNS_STAGE, NUMBERS_STAGE);
}
END_TEST

/* Each cell follows from the one before it, which only the whole line shows. */
static void dependent_columns(writer *out)
{
    const u32 route = draw(out, 40) * 2654435761U;
    print(out, "%x,%u,%x,%u\n", route, route % 9973, route / 77, route % 7919);
}

START_TEST(other_data_is_left_whole)
{
    const recipe both = COLUMNS_STAGE | NUMBERS_STAGE;
    expect_choice(ST5_FILTER_AUTO, rows(dependent_columns), 0, both);
    expect_choice(ST5_FILTER_AUTO, make_data(PROSE, 100000), 0, both);
    expect_choice(ST5_FILTER_AUTO, read_file("libst5/st5.h"), 0, both);
}
END_TEST

Suite *tables_suite(void)
{
    Suite *suite = suite_create("tables");
    tcase_add_loop_test(add_case(suite, "routes"), oddities_round_trip_alike_on_every_route, 0,
                        carry_route_count);
    tcase_add_test(add_case(suite, "threads"), threads_choose_as_one_does);
    tcase_add_loop_test(add_case(suite, "seeded"), seeded_texts_round_trip, 0, COUNT_OF(oddities));
    TCase *choice = add_case(suite, "choice");
    tcase_add_test(choice, tables_gain_in_every_dialect);
    tcase_add_test(choice, a_table_among_other_files_gains);
    tcase_add_test(choice, a_count_takes_almost_nothing);
    tcase_add_test(choice, each_step_can_be_forbidden);
    tcase_add_test(choice, other_data_is_left_whole);
    return suite;
}
