/* Streaming, file descriptors, callbacks, and misuse of the API. */
#include "support/archives.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#define BLOCK ((size_t)100)
#define SEGMENT (BLOCK * MAX_SEGMENT_BLOCKS)

static bytes run_stream(st5_context *context, st5_operation operation, bytes in, size_t piece)
{
    bytes out = {0};
    EXPECT_OK(context, st5_stream_begin(context, operation, collect, &out));
    for (size_t done = 0; done < in.size; done += piece)
        EXPECT_OK(context,
                  st5_stream_write(context, in.data + done, min_u64(piece, in.size - done)));
    EXPECT_OK(context, st5_stream_end(context));
    return out;
}

static bytes through_files(st5_context *context, st5_operation operation, bytes in)
{
    __typeof__(st5_compress_fd) *const calls[] = {NULL, st5_transform_fd, st5_compress_fd,
                                                  st5_decompress_fd};
    const int from = file_with(in);
    const int to = file_with((bytes){0});
    EXPECT_OK(context, calls[operation](context, from, to));
    ck_assert_int_eq(lseek(from, 0, SEEK_CUR), in.size);
    const off_t position = lseek(to, 0, SEEK_CUR);
    ck_assert_int_eq(position, lseek(to, 0, SEEK_END));
    ck_assert_int_eq(close(from), 0);
    return drain_file(to);
}

START_TEST(every_entry_point_gives_the_same_bytes_at_every_edge)
{
    static const size_t edges[] = {1, BLOCK, SEGMENT, 4 * SEGMENT};
    static const size_t pieces[] = {1, 4999, MIB};
    st5_context *context = _i ? open_opencl(BLOCK) : open_host(BLOCK);
    for (size_t i = 0; i < 6 * COUNT_OF(edges); i++) {
        const st5_operation operation = i % 2 ? ST5_COMPRESS : ST5_TRANSFORM;
        const bytes content = make_data(PROSE, edges[i / 6] - 1 + i % 3);
        const bytes archive = encode(context, operation, content);
        expect_equal(run_stream(context, operation, content, pieces[i % 3]), archive);
        expect_equal(through_files(context, operation, content), archive);
        expect_equal(run_stream(context, ST5_DECOMPRESS, archive, pieces[i % 3]), content);
        expect_equal(through_files(context, ST5_DECOMPRESS, archive), content);
        free(content.data);
        free(archive.data);
    }
    st5_destroy(context);
}
END_TEST

START_TEST(a_failed_decode_leaves_a_verified_prefix)
{
    st5_context *context = open_host(BLOCK);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 16));
    const bytes content = make_data(PROSE, 20 * SEGMENT);
    const bytes archive = encode(context, ST5_TRANSFORM, content);
    archive.data[segment_position(archive, 7) - 1] ^= 1;
    archive.data[segment_position(archive, 15)] ^= 1;
    const int from = file_with(archive);
    const int to = file_with((bytes){0});
    ck_assert_int_eq(fcntl(to, F_SETFL, _i ? O_APPEND : 0), 0);
    EXPECT_STATUS(context, st5_decompress_fd(context, from, to), ST5_ERROR_CORRUPT);
    expect_equal(drain_file(to), (bytes){content.data, 6 * SEGMENT});
    free(content.data);
    free(archive.data);
    st5_destroy(context);
}
END_TEST

START_TEST(a_closed_pipe_is_an_error_and_no_signal)
{
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(PROSE, (size_t)_i * SEGMENT);
    int ends[2];
    ck_assert(signal(SIGPIPE, SIG_DFL) != SIG_ERR && pipe(ends) == 0 && close(ends[0]) == 0);
    EXPECT_STATUS(context, st5_compress_fd(context, file_with(content), ends[1]), ST5_ERROR_WRITE);
    ck_assert_int_eq(errno, EPIPE);
    free(content.data);
    st5_destroy(context);
}
END_TEST

static int fail_output(void *user, const void *data, size_t size)
{
    (void)user, (void)data, (void)size;
    errno = ENOSPC;
    return 1;
}

START_TEST(a_failed_or_abandoned_stream_leaves_the_context_usable)
{
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(PROSE, 3 * SEGMENT);
    bytes out = {0};
    EXPECT_OK(context, st5_stream_begin(context, ST5_COMPRESS, fail_output, NULL));
    while (st5_stream_write(context, content.data, content.size) == ST5_OK) {
    }
    EXPECT_STATUS(context, st5_stream_end(context), ST5_ERROR_WRITE);
    ck_assert_int_eq(errno, ENOSPC);

    EXPECT_OK(context, st5_stream_begin(context, ST5_COMPRESS, collect, &out));
    EXPECT_OK(context, st5_stream_write(context, content.data, content.size));
    EXPECT_STATUS(context, st5_set_option(context, ST5_OPTION_LEVEL, 1), ST5_ERROR_ARGUMENT);
    st5_stream_abort(context);
    bytes decoded;
    EXPECT_STATUS(context, try_decode(context, out, content.size, &decoded), ST5_ERROR_TRUNCATED);

    EXPECT_OK(context, st5_stream_begin(context, ST5_DECOMPRESS, fail_output, NULL));
    EXPECT_STATUS(context, st5_stream_end(context), ST5_ERROR_TRUNCATED);
    EXPECT_OK(context, st5_stream_begin(context, ST5_DECOMPRESS, fail_output, NULL));
    st5_destroy(context);
    free(decoded.data);
    free(out.data);
    free(content.data);
}
END_TEST

typedef struct watcher {
    u64 read;
    u64 stop_at;
} watcher;

static int watch(void *user, uint64_t read, uint64_t written)
{
    watcher *seen = user;
    ck_assert(read > seen->read && seen->read < seen->stop_at && written > 0);
    seen->read = read;
    return read >= seen->stop_at;
}

START_TEST(progress_rises_and_can_cancel)
{
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(PROSE, 40 * SEGMENT);
    watcher seen = {0, UINT64_MAX};
    st5_set_progress(context, watch, &seen);
    const bytes archive = encode(context, ST5_COMPRESS, content);
    ck_assert_uint_eq(seen.read, content.size);
    seen = (watcher){0, archive.size / 4};
    bytes decoded;
    EXPECT_STATUS(context, try_decode(context, archive, content.size, &decoded),
                  ST5_ERROR_CANCELLED);
    st5_set_progress(context, NULL, NULL);
    expect_decodes_to(context, archive, content);
    free(decoded.data);
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

START_TEST(misuse_is_an_error)
{
    st5_context *context = st5_create();
    u8 room[200] = {0};
    const st5_status statuses[] = {
        st5_compress(NULL, room, 1, room + 1, 199, NULL),
        st5_compress(context, NULL, 1, room, 200, NULL),
        st5_compress(context, room, 1, NULL, 200, NULL),
        st5_compress(context, room + 5, 1, room, 200, NULL),
        st5_set_option(context, 0, 0),
        st5_set_option(context, 99, 0),
        st5_set_option(context, ST5_OPTION_LEVEL, 10),
        st5_set_option(context, ST5_OPTION_BLOCK_SIZE, 0),
        st5_set_option(context, ST5_OPTION_BLOCK_SIZE, ST5_MAX_BLOCK_SIZE + 1),
        st5_set_devices(context, NULL),
        st5_set_devices(context, "0,"),
        st5_set_devices(context, "-1"),
        st5_stream_write(context, room, 1),
        st5_stream_end(context),
        st5_stream_begin(context, 0, collect, NULL),
        st5_inspect(context, room, 1, NULL, 0),
        st5_cl_compress(context, (st5_cl_span){0}, (st5_cl_span){0}, NULL)};
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        ck_assert_msg(statuses[i] == ST5_ERROR_ARGUMENT, "call %zu", i);
    EXPECT_STATUS(context, st5_compress_fd(context, -1, ST5_DISCARD), ST5_ERROR_READ);
    ck_assert_int_eq(errno, EBADF);
    ck_assert_str_eq(st5_version(), ST5_VERSION);
    st5_destroy(context);
}
END_TEST

static void *round_trip_alone(void *archive)
{
    const bytes content = make_data(PROSE, 6 * SEGMENT);
    st5_context *context = open_host(BLOCK);
    for (int round = 0; round < 3; round++) {
        EXPECT_OK(context, st5_set_devices(context, round ? "host" : "all"));
        expect_equal(run_stream(context, ST5_COMPRESS, content, 70000), *(bytes *)archive);
        expect_decodes_to(context, *(bytes *)archive, content);
    }
    st5_destroy(context);
    free(content.data);
    return NULL;
}

START_TEST(eight_threads_with_a_context_each)
{
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(PROSE, 6 * SEGMENT);
    bytes archive = encode(context, ST5_COMPRESS, content);
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, round_trip_alone, &archive), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

Suite *streams_suite(void)
{
    Suite *suite = suite_create("streams");
    TCase *tests = add_case(suite, "streams");
    tcase_add_loop_test(tests, every_entry_point_gives_the_same_bytes_at_every_edge, 0, 2);
    tcase_add_loop_test(tests, a_failed_decode_leaves_a_verified_prefix, 0, 2);
    tcase_add_loop_test(tests, a_closed_pipe_is_an_error_and_no_signal, 0, 2);
    tcase_add_test(tests, a_failed_or_abandoned_stream_leaves_the_context_usable);
    tcase_add_test(tests, progress_rises_and_can_cancel);
    tcase_add_test(tests, misuse_is_an_error);
    tcase_add_test(tests, eight_threads_with_a_context_each);
    return suite;
}
