/* Descriptors that other processes use too, and files that change or mislead while they are read.
 */
#include "io/source.h"
#include "support/archives.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define BLOCK ((size_t)256)
#define SEGMENT (BLOCK * MAX_SEGMENT_BLOCKS)
#define WRITERS 4

static size_t count_of(bytes all, u8 byte)
{
    size_t count = 0;
    for (size_t i = 0; i < all.size; i++)
        count += all.data[i] == byte;
    return count;
}

/* Each writer has a letter of its own, between runs of zeros. */
START_TEST(processes_that_share_an_output_lose_no_bytes)
{
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(ZEROS, 12 * SEGMENT);
    /* Linux 6 does not lock the position of a memfd, so any writers that share one lose bytes. */
    const int out = fileno(tmpfile());
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SPARSE, _i));
    for (int writer = 0; writer < WRITERS; writer++) {
        for (size_t at = 0; at < content.size; at += 3 * SEGMENT)
            memset(content.data + at, 'a' + writer, SEGMENT + 1);
        const bytes archive = encode(context, ST5_COMPRESS, content);
        const int in = file_with(archive);
        if (fork() == 0)
            _exit(st5_decompress_fd(context, in, out));
        free(archive.data);
    }
    for (int status, left = WRITERS; left > 0; left--)
        ck_assert(wait(&status) > 0 && status == 0);
    const bytes all = drain_file(out);
    ck_assert_uint_eq(all.size, WRITERS * content.size);
    for (int writer = 0; writer < WRITERS; writer++)
        ck_assert_uint_eq(count_of(all, (u8)('a' + writer)), 4 * (SEGMENT + 1));
    free(all.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

static int write_line(void *descriptor, uint64_t read, uint64_t written)
{
    (void)read, (void)written;
    return write(*(int *)descriptor, "!", 1) != 1;
}

START_TEST(a_failure_takes_nothing_from_a_shared_output)
{
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(ONES, 4 * SEGMENT);
    bytes archive = encode(context, ST5_TRANSFORM, content);
    int out = file_with((bytes){0});
    archive.size = segment_position(archive, 3) + 100;
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SPARSE, _i));
    st5_set_progress(context, write_line, &out);
    EXPECT_STATUS(context, st5_decompress_fd(context, file_with(archive), out),
                  ST5_ERROR_TRUNCATED);
    const bytes all = drain_file(out);
    ck_assert(count_of(all, '!') == 3 && count_of(all, content.data[0]) == 3 * SEGMENT);
    free(all.data);
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

/* This kind of socket keeps writes apart. */
START_TEST(a_small_archive_is_one_write)
{
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(PROSE, _i ? 20000 : 0);
    const bytes archive = encode(context, ST5_COMPRESS, content);
    bytes first = new_bytes(2 * archive.size);
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    EXPECT_OK(context,
              st5_compress_fd(context, _i == 2 ? pipe_with(content) : file_with(content), ends[0]));
    first.size = (size_t)read(ends[1], first.data, first.size);
    expect_equal(first, archive);
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

static int sparse_file(size_t size)
{
    const int file = file_with((bytes){0});
    ck_assert_int_eq(ftruncate(file, (off_t)size), 0);
    return file;
}

START_TEST(a_process_that_shares_the_input_keeps_its_position)
{
    st5_context *context = open_host(BLOCK);
    int in = sparse_file(8 * SEGMENT);
    st5_set_progress(context, write_line, &in);
    EXPECT_OK(context, st5_compress_fd(context, in, ST5_DISCARD));
    ck_assert_int_eq(lseek(in, 0, SEEK_CUR), 8);
    const bytes all = drain_file(in);
    ck_assert(all.size == 8 * SEGMENT && memcmp(all.data, "!!!!!!!!", 9) == 0);
    free(all.data);
    st5_destroy(context);
}
END_TEST

/* The plan is logged after the holes are known, and before anything is read. */
static void write_into_holes(void *descriptor, st5_log_level level, const char *line)
{
    (void)level, (void)line;
    ck_assert_int_eq(pwrite(*(int *)descriptor, "hello", 5, 100), 5);
}

START_TEST(what_is_written_into_a_hole_appears_nowhere_else)
{
    st5_context *context = open_host(BLOCK);
    int in = sparse_file(40 * SEGMENT);
    const int out = file_with((bytes){0});
    bytes restored;
    st5_set_log(context, write_into_holes, &in);
    EXPECT_OK(context, st5_compress_fd(context, in, out));
    const bytes archive = drain_file(out);
    EXPECT_OK(context, try_decode(context, archive, 40 * SEGMENT, &restored));
    ck_assert_uint_eq(count_of((bytes){restored.data + 105, restored.size - 105}, 0),
                      40 * SEGMENT - 105);
    free(restored.data);
    free(archive.data);
    st5_destroy(context);
}
END_TEST

/* Storage that was reserved and never written is reported as a hole, just as a false one is. */
START_TEST(a_hole_that_takes_storage_is_read)
{
    const int in = sparse_file(40 * SEGMENT);
    source source;
    ck_assert(!_i || posix_fallocate(in, 10 * SEGMENT, SEGMENT) == 0);
    ck_assert(open_file_source(&source, in, &(failure){0}));
    find_holes(&source.holes, in, &source.file, SEGMENT);
    ck_assert(is_in_hole(&source.holes, 10 * SEGMENT, SEGMENT) == !_i);
    close_source(&source);
}
END_TEST

START_TEST(a_file_that_misstates_its_size_is_read_to_its_end)
{
    st5_context *context = open_host(BLOCK);
    const int in = open("/proc/version", O_RDONLY | O_CLOEXEC);
    const int out = file_with((bytes){0});
    bytes content = new_bytes(KIB);
    content.size = (size_t)pread(in, content.data, KIB, 0);
    ck_assert(content.size > 0 && content.size < KIB);
    EXPECT_OK(context, st5_compress_fd(context, in, out));
    const bytes archive = drain_file(out);
    expect_decodes_to(context, archive, content);
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

Suite *descriptors_suite(void)
{
    Suite *suite = suite_create("descriptors");
    TCase *tests = add_case(suite, "descriptors");
    tcase_add_loop_test(tests, a_failure_takes_nothing_from_a_shared_output, 0, 2);
    tcase_add_loop_test(tests, a_small_archive_is_one_write, 0, 3);
    tcase_add_test(tests, a_process_that_shares_the_input_keeps_its_position);
    tcase_add_test(tests, what_is_written_into_a_hole_appears_nowhere_else);
    tcase_add_loop_test(tests, a_hole_that_takes_storage_is_read, 0, 2);
    tcase_add_test(tests, a_file_that_misstates_its_size_is_read_to_its_end);
    tests = add_case(suite, "forks");
    tcase_set_tags(tests, "forks");
    tcase_add_loop_test(tests, processes_that_share_an_output_lose_no_bytes, 0, 2);
    return suite;
}
