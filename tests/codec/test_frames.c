/* Frames: every route writes the host's bytes, and the plain decoder reads them. */
#include "support/support.h"

#include <glob.h>
#include <sys/mman.h>
#include <unistd.h>

/* Small segments would otherwise get the adaptive coder, which has a suite of its own. */
static st5_context *open_static(route route, size_t block_size)
{
    st5_context *context = open_route(route, block_size);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_CODER, ST5_CODER_STATIC));
    return context;
}

static void expect_plain_decoding(bytes archive, bytes content)
{
    bytes decoded = new_bytes(content.size);
    decoded.size = plain_decode(archive.data, archive.size, decoded.data, decoded.size);
    expect_equal(decoded, content);
}

/* Frees the content, and returns the archive's size. */
static size_t check_frame(st5_context *context, st5_operation operation, bytes content)
{
    st5_context *host = open_host(1);
    host->settings = context->settings;
    const bytes archive = encode(context, operation, content);
    expect_equal(encode(host, operation, content), archive);
    expect_decodes_to(context, archive, content);
    if (context->choice == CHOOSE_HOST && context->allows_simd)
        expect_plain_decoding(archive, content);
    st5_destroy(host);
    free(archive.data);
    free(content.data);
    return archive.size;
}

START_TEST(every_length_to_300)
{
    st5_context *context = open_static(routes[_i], 64 * KIB);
    for (size_t size = 0; size <= 300; size++) {
        check_frame(context, ST5_COMPRESS, make_data(size % 2 ? ONES : ZEROS, size));
        check_frame(context, ST5_COMPRESS, make_data(NOISE, size));
    }
    st5_destroy(context);
}
END_TEST

START_TEST(every_pattern_shrinks_but_noise)
{
    st5_context *context = open_static(routes[_i], 100000);
    for (pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        const size_t size = pattern == PROSE ? 700001 : 3 * SLICE_BYTES + 1;
        const size_t archive_size = check_frame(context, ST5_COMPRESS, make_data(pattern, size));
        ck_assert(pattern == NOISE || archive_size < size / 3);
    }
    st5_destroy(context);
}
END_TEST

START_TEST(block_and_segment_edges)
{
    const size_t block = 40;
    const size_t edges[] = {block, 2 * block, MAX_SEGMENT_BLOCKS * block,
                            3 * block * MAX_SEGMENT_BLOCKS};
    st5_context *context = open_route(routes[_i], block);
    for (st5_operation operation = ST5_TRANSFORM; operation <= ST5_COMPRESS; operation++)
        for (size_t i = 0; i < COUNT_OF(edges); i++)
            for (size_t size = edges[i] - 1; size <= edges[i] + 1; size++)
                check_frame(context, operation, make_data(TWO_SYMBOLS, size));
    st5_destroy(context);
}
END_TEST

/* Two random symbols make a run of every other byte, so these end near the edge of a chunk. */
START_TEST(chunk_edges)
{
    st5_context *context = open_static(routes[_i], 64 * KIB);
    for (size_t size = 2 * CHUNK_RUNS - 60; size <= 2 * CHUNK_RUNS + 60; size += 3)
        check_frame(context, ST5_COMPRESS, make_data(TWO_SYMBOLS, size));
    st5_destroy(context);
}
END_TEST

START_TEST(one_batch_mixes_stored_and_compressed_segments)
{
    const size_t segment = (size_t)200 * MAX_SEGMENT_BLOCKS;
    static const pattern kinds[] = {PROSE, NOISE, ZEROS, NOISE, RUNS, PROSE, NOISE};
    st5_context *context = open_route(routes[_i], 200);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
    bytes content = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const bytes part = make_data(kinds[i], segment - i);
        append_bytes(&content, part.data, part.size);
        free(part.data);
    }
    ck_assert_uint_lt(check_frame(context, ST5_COMPRESS, content), 5 * segment);
    st5_destroy(context);
}
END_TEST

START_TEST(long_repeats_are_cut_out)
{
    static const size_t periods[] = {97, 1000, SLICE_BYTES + 1};
    st5_context *context = open_route(routes[_i], MIB);
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        const bytes content = make_data(NOISE, 5 * SLICE_BYTES + 11);
        for (size_t at = periods[i]; at < content.size; at++)
            content.data[at] = content.data[at - periods[i]];
        ck_assert_uint_lt(check_frame(context, ST5_COMPRESS, content), periods[i] + 9000);
    }
    st5_destroy(context);
}
END_TEST

START_TEST(matches_that_share_a_source_are_cheap)
{
    const size_t unit = 300;
    const size_t count = 500;
    st5_context *context = open_host(MIB);
    const bytes content = make_data(NOISE, count * unit);
    for (size_t i = 1; i < count; i++)
        memcpy(content.data + i * unit, content.data, unit - 1);
    ck_assert_uint_lt(check_frame(context, ST5_COMPRESS, content), 2000 + 4 * count);
    st5_destroy(context);
}
END_TEST

/* Each length leaves a different remainder to the swap of whole words. */
START_TEST(text_blocks_are_reversed_and_binary_ones_are_not)
{
    const size_t block = SLICE_BYTES + 3;
    st5_context *context = open_static(routes[_i], block);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FORMAT, 2));
    for (size_t tail = 1; tail <= 18; tail += 1 + (_i > 0) * 4) {
        const bytes content = make_data(NOISE, 3 * block + tail);
        for (size_t at = 0; at < content.size; at++)
            content.data[at] = (u8)(content.data[at] % 4 + (at / block == 1 ? 0 : 'a'));
        const bytes archive = encode(context, ST5_COMPRESS, content);
        bit_reader side = {archive.data + FRAME_HEADER_BYTES + SEGMENT_HEADER_BYTES, 100, 0};
        ck_assert_uint_eq(get_number(&side, 0), 0); /* no matches, and their four orders */
        side.position += 4 * ORDER_BITS;
        for (u32 number = 0; number < 4; number++)
            ck_assert_uint_eq(get_bits(&side, 32) >> 31, number != 1);
        free(archive.data);
        check_frame(context, ST5_COMPRESS, content);
    }
    st5_destroy(context);
}
END_TEST

START_TEST(noise_grows_by_at_most_256_bytes)
{
    st5_context *context = st5_create();
    ck_assert_uint_le(check_frame(context, ST5_COMPRESS, make_data(NOISE, MIB)), MIB + 256);
    st5_destroy(context);
}
END_TEST

START_TEST(bound_is_enough_and_one_byte_less_is_an_error)
{
    const size_t page = (size_t)getpagesize();
    const size_t room = round_up(MIB, page);
    u8 *area = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_int_eq(mprotect(area + room, page, PROT_NONE), 0);
    st5_context *context = open_route(routes[_i], 100);
    for (size_t size = 0; size < 200000; size = size * 30 + 1) {
        const bytes noise = make_data(NOISE, size);
        const size_t bound = st5_bound(context, size);
        for (int compresses = 0; compresses <= 1; compresses++) {
            __typeof__(st5_compress) *call = compresses ? st5_compress : st5_transform;
            size_t used;
            EXPECT_OK(context, call(context, noise.data, size, area + room - bound, bound, &used));
            const bytes archive = copy_bytes(area + room - bound, used);
            EXPECT_STATUS(context,
                          call(context, noise.data, size, area + room - used + 1, used - 1, &used),
                          ST5_ERROR_CAPACITY);
            EXPECT_OK(context, st5_decompress(context, archive.data, archive.size,
                                              area + room - size, size, NULL));
            EXPECT_STATUS(context,
                          st5_decompress(context, archive.data, archive.size,
                                         area + room - size + !!size, size - !!size, NULL),
                          size ? ST5_ERROR_CAPACITY : ST5_OK);
            free(archive.data);
        }
        free(noise.data);
    }
    ck_assert_uint_eq(st5_bound(context, SIZE_MAX), 0);
    st5_destroy(context);
}
END_TEST

START_TEST(frames_concatenate_and_are_listed)
{
    static const size_t block_sizes[] = {1000, 3, 64 * KIB, 64 * KIB, 1000};
    bytes archive = {0};
    bytes content = {0};
    for (size_t i = 0; i < COUNT_OF(block_sizes); i++) {
        st5_context *writer = open_host(block_sizes[i]);
        const bytes part = make_data(PROSE, i == 2 ? 0 : 3000 * (i + 1));
        const bytes frame = encode(writer, i % 2 ? ST5_TRANSFORM : ST5_COMPRESS, part);
        append_bytes(&archive, frame.data, frame.size);
        append_bytes(&content, part.data, part.size);
        free(part.data);
        free(frame.data);
        st5_destroy(writer);
    }
    st5_context *context = open_route(routes[_i], 1);
    st5_info info;
    expect_decodes_to(context, archive, content);
    EXPECT_OK(context, st5_inspect(context, archive.data, archive.size, &info, sizeof info));
    ck_assert(info.content_size == content.size && info.archive_size == archive.size);
    ck_assert(info.frames == 5 && info.compressed_frames == 3 && info.segments == 11);
    ck_assert_uint_eq(info.block_size, 64 * KIB);
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

START_TEST(bytes_do_not_depend_on_threads_memory_or_reuse)
{
    const bytes content = make_data(PROSE, 3 * MIB + 5);
    st5_context *context = open_host(2 * KIB);
    const bytes archive = encode(context, ST5_COMPRESS, content);
    for (u32 threads = 1; threads < 40; threads = 3 * threads + 1) {
        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, threads));
        EXPECT_OK(context,
                  st5_set_option(
                      context, ST5_OPTION_MEMORY,
                      threads == 4 ? st5_memory_needed(context, ST5_COMPRESS, content.size) : 0));
        expect_equal(encode(context, ST5_COMPRESS, content), archive);
        expect_decodes_to(context, archive, content);
    }
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

/* data/README.md says what each sample holds. */
START_TEST(samples_of_the_format_are_read_or_refused)
{
    st5_context *context = open_route(routes[_i], 1);
    const bytes sample = read_file("data/sample.txt");
    glob_t found;
    ck_assert_int_eq(glob("data/archives/*.st5", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = found.gl_pathv[i];
        const bytes archive = read_file(name);
        bytes decoded;
        const st5_status status = try_decode(context, archive, MIB, &decoded);
        if (strstr(name, "/good-")) {
            bytes content = {0};
            for (char *next = strpbrk(name, "0123456789") - 1; *next == '-';)
                append_bytes(&content, sample.data, strtoul(next + 1, &next, 10));
            ck_assert_msg(status == ST5_OK && are_equal(decoded, content), "%s", name);
            expect_plain_decoding(archive, content);
            free(content.data);
        } else {
            ck_assert_msg(status != ST5_OK &&
                              (status == ST5_ERROR_UNSUPPORTED) == !!strstr(name, "/unsupported-"),
                          "%s gave %d", name, status);
        }
        free(archive.data);
        free(decoded.data);
    }
    globfree(&found);
    free(sample.data);
    st5_destroy(context);
}
END_TEST

Suite *frames_suite(void)
{
    Suite *suite = suite_create("frames");
    TCase *tests = add_case(suite, "frames");
    tcase_add_loop_test(tests, every_length_to_300, 0, carry_route_count);
    tcase_add_loop_test(tests, every_pattern_shrinks_but_noise, 0, carry_route_count + 1);
    tcase_add_loop_test(tests, block_and_segment_edges, 0, carry_route_count);
    tcase_add_loop_test(tests, chunk_edges, 0, carry_route_count);
    tcase_add_loop_test(tests, one_batch_mixes_stored_and_compressed_segments, 0,
                        carry_route_count);
    tcase_add_loop_test(tests, long_repeats_are_cut_out, 0, carry_route_count);
    tcase_add_test(tests, matches_that_share_a_source_are_cheap);
    tcase_add_loop_test(tests, text_blocks_are_reversed_and_binary_ones_are_not, 0,
                        carry_route_count);
    tcase_add_test(tests, noise_grows_by_at_most_256_bytes);
    tcase_add_loop_test(tests, bound_is_enough_and_one_byte_less_is_an_error, 0, carry_route_count);
    tcase_add_loop_test(tests, frames_concatenate_and_are_listed, 0, carry_route_count);
    tcase_add_test(tests, bytes_do_not_depend_on_threads_memory_or_reuse);
    tcase_add_loop_test(tests, samples_of_the_format_are_read_or_refused, 0, carry_route_count);
    return suite;
}
