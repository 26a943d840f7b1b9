/* The options that choose recipes and formats, and those that bound or shape the output. */
#include "os/descriptor.h"
#include "schedule/report.h"
#include "support/archives.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void describe_segment(void *text, const st5_segment_info *segment)
{
    (void)snprintf((char *)text + strlen(text), 60, "%d:%s ", (int)segment->format,
                   segment->recipe);
}

START_TEST(levels_and_options_choose_the_recipe)
{
    static const struct {
        st5_operation operation;
        u32 level;
        st5_option option;
        u32 value;
        const char *expected;
    } cases[] = {
        {ST5_TRANSFORM, 9, ST5_OPTION_CODER, ST5_CODER_ADAPTIVE, "1:st5 1:st5 "},
        {ST5_TRANSFORM, 1, ST5_OPTION_ORDER, ST5_ORDER_FULL, "2:bwt 2:bwt "},
        {ST5_TRANSFORM, 1, ST5_OPTION_FORMAT, 2, "2:st5 2:st5 "},
        {ST5_TRANSFORM, 1, ST5_OPTION_ORDER, ST5_ORDER_SCHINDLER + 2, "3:st 3:st "},
        {ST5_COMPRESS, 3, ST5_OPTION_FORMAT, 0, "3:matches+st+static 3:matches+st+adaptive "},
        {ST5_COMPRESS, 6, ST5_OPTION_FORMAT, 0, "3:matches+bwt+static 3:matches+bwt+adaptive "},
        {ST5_COMPRESS, 9, ST5_OPTION_FORMAT, 0, "3:matches+bwt+adaptive 3:matches+bwt+adaptive "},
        {ST5_COMPRESS, 6, ST5_OPTION_FORMAT, 2, "2:matches+st5+static 2:matches+st5+adaptive "},
        {ST5_COMPRESS, 7, ST5_OPTION_FORMAT, 2, "2:matches+bwt+static 2:matches+bwt+adaptive "},
        {ST5_COMPRESS, 9, ST5_OPTION_FORMAT, 1, "1:matches+st5+static 1:matches+st5+static "},
        {ST5_COMPRESS, 9, ST5_OPTION_ORDER, ST5_ORDER_5,
         "3:matches+st+adaptive 3:matches+st+adaptive "},
        {ST5_COMPRESS, 9, ST5_OPTION_CODER, ST5_CODER_STATIC,
         "3:matches+bwt+static 3:matches+bwt+static "}};
    st5_context *context = open_host(1);
    const bytes content = make_data(PROSE, 320000);
    char text[200] = "";
    st5_info info;
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_LEVEL, cases[_i].level));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SEGMENT_SIZE, 300000));
    EXPECT_OK(context, st5_set_option(context, cases[_i].option, cases[_i].value));
    const bytes archive = encode(context, cases[_i].operation, content);
    st5_set_segment_visitor(context, describe_segment, text);
    EXPECT_OK(context, st5_inspect(context, archive.data, archive.size, &info, sizeof info));
    ck_assert_str_eq(text, cases[_i].expected);
    expect_decodes_to(context, archive, content);
    free(content.data);
    free(archive.data);
    st5_destroy(context);
}
END_TEST

START_TEST(options_that_contradict_each_other_are_refused)
{
    static const u32 options[][2] = {{ST5_OPTION_ORDER, ST5_ORDER_FULL},
                                     {ST5_OPTION_CODER, ST5_CODER_ADAPTIVE},
                                     {ST5_OPTION_FILTER, ST5_FILTER_X86},
                                     {ST5_OPTION_SEGMENT_SIZE, 2561}};
    st5_context *context = open_host(10);
    u8 room[500] = {0};
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FORMAT, 1));
    EXPECT_OK(context, st5_set_option(context, options[_i][0], options[_i][1]));
    EXPECT_STATUS(context, st5_compress(context, room, 1, room + 1, 499, NULL), ST5_ERROR_ARGUMENT);
    ck_assert_ptr_nonnull(strstr(st5_error_detail(context), _i < 3 ? "format 1" : "2560 bytes"));
    EXPECT_STATUS(context,
                  st5_set_option(context, ST5_OPTION_FILTER, ST5_FILTER_PLANES + 1 + 32 * (_i % 2)),
                  ST5_ERROR_ARGUMENT);
    EXPECT_STATUS(context,
                  st5_set_option(context, ST5_OPTION_ORDER, ST5_ORDER_SCHINDLER + 9 * (_i % 2)),
                  ST5_ERROR_ARGUMENT);
    st5_destroy(context);
}
END_TEST

START_TEST(the_output_can_be_capped)
{
    st5_context *context = open_host(100);
    const bytes content = make_data(ZEROS, 100000);
    const bytes archive = encode(context, ST5_COMPRESS, content);
    bytes out = {0};
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MAX_OUTPUT, content.size));
    expect_decodes_to(context, archive, content);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MAX_OUTPUT, content.size - 1));
    EXPECT_OK(context, st5_stream_begin(context, ST5_DECOMPRESS, collect, &out));
    (void)st5_stream_write(context, archive.data, archive.size);
    EXPECT_STATUS(context, st5_stream_end(context), ST5_ERROR_LIMIT);
    ck_assert(out.size < content.size && strstr(st5_error_detail(context), "99999"));
    free(out.data);
    free(content.data);
    free(archive.data);
    st5_destroy(context);
}
END_TEST

START_TEST(holes_give_the_bytes_of_zeros_and_come_back)
{
    st5_context *context = _i & 2 ? open_opencl(8 * KIB) : open_host(8 * KIB);
    const bytes content = make_data(ZEROS, 24 * MIB + 5);
    const int sparse = file_with((bytes){0});
    ck_assert_int_eq(ftruncate(sparse, (off_t)content.size), 0);
    for (size_t at = 2 * MIB - 2; at < 20 * MIB; at += 15 * MIB)
        ck_assert_int_eq(pwrite(sparse, memcpy(content.data + at, "text", 4), 4, (off_t)at), 4);
    /* Every bit of this coder's body matters. */
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_CODER, ST5_CODER_STATIC));
    const bytes archive = encode(context, ST5_COMPRESS, content);
    const int packed = file_with((bytes){0});
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SPARSE, 1));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_WRITE_AHEAD, _i & 1));
    EXPECT_OK(context, st5_compress_fd(context, sparse, packed));
    expect_equal(drain_file(packed), archive);

    const int restored = file_with((bytes){0});
    struct stat facts;
    EXPECT_OK(context, st5_decompress_fd(context, file_with(archive), restored));
    ck_assert(fstat(restored, &facts) == 0 && (u64)facts.st_blocks * 512 < content.size / 3);
    expect_equal(drain_file(restored), content);

    /* A segment that only claims to be the zeros that came before is still checked. */
    bytes decoded;
    archive.data[segment_position(archive, 11) - 1] ^= 1;
    EXPECT_STATUS(context, try_decode(context, archive, content.size, &decoded), ST5_ERROR_CORRUPT);
    free(decoded.data);
    free(content.data);
    free(archive.data);
    st5_destroy(context);
}
END_TEST

/* After a few bytes of the caller's, so that no write starts on a page. */
static int file_in_memory(void)
{
    const int file = memfd_create("output", 0);
    ck_assert_int_eq(write_mapped(file, "abc", 3, 0), 3);
    ck_assert_int_eq(lseek(file, 3, SEEK_SET), 3);
    return file;
}

static void expect_after_start(int file, bytes expected)
{
    const bytes found = drain_file(file);
    ck_assert(found.size >= 3 && memcmp(found.data, "abc", 3) == 0 &&
              are_equal((bytes){found.data + 3, found.size - 3}, expected));
    free(found.data);
}

START_TEST(many_threads_write_a_file_in_memory)
{
    st5_context *context = open_host(64 * KIB);
    const bytes content = make_data(PROSE, 7 * MIB + 5);
    memset(content.data + 3 * MIB + MIB / 4, 0, MIB / 4);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SEGMENT_SIZE, 2 * MIB));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 8));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_WRITE_AHEAD, 1));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SPARSE, _i));
    const bytes archive = encode(context, ST5_TRANSFORM, content);
    int out = file_in_memory();
    EXPECT_OK(context, st5_transform_fd(context, file_with(content), out));
    expect_after_start(out, archive);
    out = file_in_memory();
    EXPECT_OK(context, st5_decompress_fd(context, file_with(archive), out));
    expect_after_start(out, content);

    /* A file that cannot grow is an error and no signal, and what it keeps is good. */
    const int in = file_with(archive);
    struct rlimit limit;
    out = file_in_memory();
    ck_assert(getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
              setrlimit(RLIMIT_FSIZE, &(struct rlimit){5 * MIB, limit.rlim_max}) == 0);
    const st5_status status = st5_decompress_fd(context, in, out);
    ck_assert(errno == EFBIG && setrlimit(RLIMIT_FSIZE, &limit) == 0);
    ck_assert_int_eq(status, ST5_ERROR_WRITE);
    expect_after_start(out, (bytes){content.data, 4 * MIB});
    free(content.data);
    free(archive.data);
    st5_destroy(context);
}
END_TEST

START_TEST(each_status_has_a_text_of_its_own)
{
    static const char *const words[] = {
        "success",       "argument",           "memory",        "limit",
        "too small",     "no suitable device", "device failed", "not st5",
        "later release", "data is damaged",    "ends early",    "read",
        "write",         "cancelled",          "recovered",     "unknown"};
    ck_assert_uint_eq(COUNT_OF(words), ST5_ERROR_DATA_LOST + 2);
    for (u32 status = 0; status < COUNT_OF(words); status++)
        for (u32 k = 0; k < COUNT_OF(words); k++)
            ck_assert((strstr(st5_status_text((st5_status)status), words[k]) != NULL) ==
                      (k == status));
}
END_TEST

static void keep_line(void *last, st5_log_level level, const char *line)
{
    (void)level;
    (void)snprintf(last, 100, "%s", line);
}

START_TEST(recipes_past_the_table_are_logged_as_others)
{
    st5_context *context = st5_create();
    report report = {0};
    char last[100];
    st5_set_log(context, keep_line, last);
    for (recipe each = 0; each < MAX_RECIPES + 2; each++)
        report_segment(context, &report, &each, 1, 1);
    log_recipes(context, &report);
    ck_assert_str_eq(last, "recipe others: 3 segments");
    st5_destroy(context);
}
END_TEST

Suite *options_suite(void)
{
    Suite *suite = suite_create("options");
    TCase *tests = add_case(suite, "options");
    tcase_add_loop_test(tests, levels_and_options_choose_the_recipe, 0, 12);
    tcase_add_loop_test(tests, options_that_contradict_each_other_are_refused, 0, 4);
    tcase_add_test(tests, the_output_can_be_capped);
    tcase_add_loop_test(tests, holes_give_the_bytes_of_zeros_and_come_back, 0, 3);
    tcase_add_loop_test(tests, many_threads_write_a_file_in_memory, 0, 2);
    tcase_add_test(tests, each_status_has_a_text_of_its_own);
    tcase_add_test(tests, recipes_past_the_table_are_logged_as_others);
    return suite;
}
