/* The st5_reader calls. */
#include "api/reader.h"
#include "support/archives.h"
#include "support/faults.h"

#include <errno.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

#define BLOCK ((size_t)16)
#define SEGMENT (BLOCK * MAX_SEGMENT_BLOCKS)
#define FIRST_FRAME (8 * SEGMENT - 100)
#define SEGMENT_COUNT 11

typedef enum input { MEMORY, DESCRIPTOR, CALLBACK, PIPE, STREAM, INPUT_COUNT } input;

static st5_context *context;
static st5_reader *reader;
static bytes content;
static bytes archive; /* a compressed frame, an empty one, padding, and a transformed one */
static int descriptor = -1;
static atomic_uint decoded; /* segments */
static _Atomic u64 served;  /* bytes, by the callback */
static _Atomic u64 bad_offset = UINT64_MAX;

static int count_segment(void *user, uint64_t bytes_read, uint64_t bytes_written)
{
    (void)user, (void)bytes_read, (void)bytes_written;
    decoded++;
    return 0;
}

static void append_frame(st5_operation operation, size_t offset, size_t size)
{
    const bytes frame = encode(context, operation, (bytes){content.data + offset, size});
    append_bytes(&archive, frame.data, frame.size);
    free(frame.data);
}

static void set_up(void)
{
    context = open_host(BLOCK);
    content = make_data(TWO_SYMBOLS, FIRST_FRAME + 2 * SEGMENT + 7);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 3));
    append_frame(ST5_COMPRESS, 0, FIRST_FRAME);
    append_frame(ST5_COMPRESS, 0, 0);
    append_bytes(&archive, "\0\0\0", 3);
    append_frame(ST5_TRANSFORM, FIRST_FRAME, content.size - FIRST_FRAME);
    st5_set_progress(context, count_segment, NULL);
}

static void close_reader(void)
{
    st5_reader_close(reader);
    reader = NULL;
    if (descriptor >= 0)
        close(descriptor);
    descriptor = -1;
}

static void tear_down(void)
{
    close_reader();
    st5_destroy(context);
    free(content.data);
    free(archive.data);
}

/* Gives short reads. With a `user`, it insists on consecutive offsets. */
static int64_t serve(void *user, void *out, size_t size, uint64_t offset)
{
    size = min_u64(min_u64(size, 1000), archive.size - offset);
    if ((user && offset != served) || offset > archive.size)
        abort();
    if (bad_offset - offset < size) {
        errno = ENETDOWN;
        return -1;
    }
    memcpy(out, archive.data + offset, size);
    served += size;
    return (int64_t)size;
}

static st5_status try_open(input input)
{
    close_reader();
    served = 0;
    decoded = 0;
    if (input == MEMORY)
        return st5_reader_open(context, archive.data, archive.size, &reader);
    if (input == CALLBACK)
        return st5_reader_open_callback(context, serve, NULL, archive.size, &reader);
    if (input == STREAM)
        return st5_reader_open_callback(context, serve, &archive, ST5_UNKNOWN_SIZE, &reader);
    descriptor = input == PIPE ? pipe_with(archive) : file_with(archive);
    if (input == DESCRIPTOR) {
        ck_assert_int_eq(pwrite(descriptor, archive.data, archive.size, 5), archive.size);
        ck_assert_int_eq(lseek(descriptor, 5, SEEK_SET), 5);
    }
    return st5_reader_open_fd(context, descriptor, &reader);
}

static void open_reader(input input, u64 cache_bytes)
{
    close_reader();
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_CACHE, cache_bytes));
    EXPECT_OK(context, try_open(input));
}

/* Whatever the status, what a read gives is the content. Returns that status. */
static st5_status read_next(size_t size, size_t *got)
{
    const u64 start = st5_reader_tell(reader);
    const u64 left = content.size - min_u64(start, content.size);
    const bytes out = new_bytes(size);
    const st5_status status = st5_reader_read(reader, out.data, size, got);
    const int error = errno;
    if (*got > left || (*got && memcmp(out.data, content.data + start, *got) != 0) ||
        (status == ST5_OK && *got != min_u64(size, left)) ||
        st5_reader_tell(reader) != start + *got)
        ck_abort_msg("%zu bytes at %zu gave %zu wrong ones", size, (size_t)start, *got);
    free(out.data);
    errno = error;
    return status;
}

static st5_status read_at(u64 offset, size_t size)
{
    size_t got;
    const st5_status status = st5_reader_seek(reader, offset);
    return status == ST5_OK ? read_next(size, &got) : status;
}

static st5_status read_to_end(size_t size)
{
    st5_status status = ST5_OK;
    for (size_t got = 1; got > 0 && status == ST5_OK;)
        status = read_next(size, &got);
    return status;
}

static const u64 caches[] = {0, 1, 2 * SEGMENT, 5 * SEGMENT + 1};

START_TEST(adjacent_reads_decode_each_segment_once)
{
    static const size_t sizes[] = {100, SEGMENT, 3 * SEGMENT + 1, 100 * SEGMENT};
    for (size_t i = 0; i < COUNT_OF(caches); i++)
        for (size_t k = 0; k < COUNT_OF(sizes); k++) {
            open_reader(_i, caches[i]);
            EXPECT_OK(context, read_to_end(sizes[k]));
            ck_assert_uint_eq(st5_reader_tell(reader), content.size);
            ck_assert_uint_le(reader->cached_bytes, max_u64(reader->capacity, SEGMENT));
            close_reader();
            ck_assert_uint_le(decoded, SEGMENT_COUNT);
        }
}
END_TEST

START_TEST(reads_and_seeks_in_any_order_give_the_content)
{
    const bytes dice = make_data(NOISE, 600);
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        open_reader(_i, caches[i]);
        for (const u8 *die = dice.data; die < dice.data + dice.size; die += 4) {
            const u64 next = st5_reader_tell(reader);
            const u64 offset = die[0] < 128 ? next : _i >= PIPE ? next + 4 * die[1] : 170 * die[1];
            EXPECT_OK(context, read_at(offset, (size_t)die[2] << die[3] % (_i >= PIPE ? 2 : 7)));
        }
        EXPECT_OK(context, read_at(UINT64_MAX, 10));
    }
    free(dice.data);
}
END_TEST

START_TEST(a_random_read_decodes_only_its_segments_and_keeps_them)
{
    open_reader(CALLBACK, 3 * SEGMENT);
    ck_assert_uint_eq(st5_reader_size(reader), content.size);
    const u64 at_start = served;
    EXPECT_OK(context, read_at(0, 10));
    ck_assert_uint_eq(served - at_start, segment_position(archive, 1) - FRAME_HEADER_BYTES);
    EXPECT_OK(context, read_at(5 * SEGMENT - 1, 2));
    const u64 before = served;
    for (u64 offset = 4 * SEGMENT; offset < 6 * SEGMENT; offset += 500) {
        EXPECT_OK(context, read_at(offset, 100));
        EXPECT_OK(context, read_at(offset % 1000, 100));
    }
    ck_assert_uint_eq(served, before);
    EXPECT_OK(context, read_at(7 * SEGMENT, 1));
    EXPECT_OK(context, read_at(100, 1));
    close_reader();
    ck_assert_uint_le(decoded, 4);
}
END_TEST

static int post_segment(void *semaphore, uint64_t bytes_read, uint64_t bytes_written)
{
    (void)bytes_read, (void)bytes_written;
    return sem_post(semaphore);
}

/* Without reading ahead, the waits here would never end. */
START_TEST(sequential_reads_decode_ahead_as_far_as_the_cache_goes)
{
    sem_t done;
    size_t got;
    sem_init(&done, 0, 0);
    st5_set_progress(context, post_segment, &done);
    open_reader(MEMORY, 4 * SEGMENT);
    if (_i) {
        EXPECT_OK(context, read_at(SEGMENT - 10, SEGMENT));
        ck_assert(sem_wait(&done) == 0 && sem_wait(&done) == 0);
    }
    EXPECT_OK(context, read_next(1, &got));
    for (int i = 0; i < 4 - _i; i++)
        ck_assert_int_eq(sem_wait(&done), 0);
    close_reader();
    ck_assert_int_eq(sem_trywait(&done), -1);
}
END_TEST

START_TEST(the_size_and_the_segments_are_known_if_the_input_can_seek)
{
    append_bytes(&archive, "\0\0\0", 3);
    open_reader(_i, 0);
    const bool can_seek = _i < PIPE;
    ck_assert_uint_eq(st5_reader_size(reader), can_seek ? content.size : ST5_UNKNOWN_SIZE);
    ck_assert_uint_eq(st5_reader_segment_count(reader), can_seek ? SEGMENT_COUNT : 0);
    for (u64 i = 0; can_seek && i < SEGMENT_COUNT; i++)
        ck_assert_uint_eq(st5_reader_segment_offset(reader, i), i * SEGMENT - (i < 8 ? 0 : 100));
    ck_assert_uint_eq(st5_reader_segment_offset(reader, SEGMENT_COUNT), st5_reader_size(reader));
    EXPECT_OK(context, read_at(9 * SEGMENT, 100 * SEGMENT));
    EXPECT_STATUS(context, st5_reader_seek(reader, 0), can_seek ? ST5_OK : ST5_ERROR_ARGUMENT);
    ck_assert_uint_eq(st5_reader_tell(reader), can_seek ? 0 : content.size);
}
END_TEST

START_TEST(the_frames_from_any_start_are_an_archive)
{
    u64 starts[SEGMENT_COUNT + 1][2];
    open_reader(DESCRIPTOR, 0);
    for (u64 i = 0; i <= SEGMENT_COUNT; i++)
        st5_reader_frame_start(reader, i, &starts[i][0], &starts[i][1]);
    close_reader();
    for (u64 i = 0; i < SEGMENT_COUNT; i++) {
        ck_assert_uint_eq(starts[i][1], i < 8 ? 0 : FIRST_FRAME);
        expect_decodes_to(context,
                          (bytes){archive.data + starts[i][0], archive.size - starts[i][0]},
                          (bytes){content.data + starts[i][1], content.size - starts[i][1]});
    }
    ck_assert(starts[SEGMENT_COUNT][0] == archive.size && starts[SEGMENT_COUNT][1] == content.size);
}
END_TEST

START_TEST(a_failed_read_gives_the_good_bytes_and_leaves_the_reader_usable)
{
    archive.data[segment_position(archive, 3) - 9] ^= 1;
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        open_reader(_i, caches[i]);
        for (int again = 0; again < 2; again++) {
            EXPECT_STATUS(context, read_to_end(1000), ST5_ERROR_CORRUPT);
            ck_assert_uint_eq(st5_reader_tell(reader), 2 * SEGMENT);
            ck_assert_ptr_nonnull(strstr(st5_error_detail(context), "8192"));
        }
        if (_i >= PIPE)
            continue;
        EXPECT_OK(context, read_at(3 * SEGMENT, 10));
        EXPECT_OK(context, read_to_end(1000));
        EXPECT_OK(context, read_at(0, 2 * SEGMENT));
    }
}
END_TEST

START_TEST(a_failure_of_the_callback_keeps_its_errno)
{
    bad_offset = segment_position(archive, 3) - 9;
    open_reader(_i ? STREAM : CALLBACK, 0);
    EXPECT_STATUS(context, read_to_end(1000), ST5_ERROR_READ);
    ck_assert_int_eq(errno, ENETDOWN);
    ck_assert_uint_eq(st5_reader_tell(reader), 2 * SEGMENT);
    bad_offset = UINT64_MAX;
    EXPECT_STATUS(context, read_to_end(1000), _i ? ST5_ERROR_READ : ST5_OK);
}
END_TEST

START_TEST(what_is_no_whole_archive_is_refused)
{
    const bool can_seek = _i < PIPE;
    archive.size -= 3;
    EXPECT_STATUS(context, try_open(_i), can_seek ? ST5_ERROR_TRUNCATED : ST5_OK);
    ck_assert(can_seek ? !reader : read_to_end(1000) == ST5_ERROR_TRUNCATED);
    archive.data[0] = 'x';
    EXPECT_STATUS(context, try_open(_i), can_seek ? ST5_ERROR_FORMAT : ST5_OK);
    ck_assert(can_seek ? !reader : read_to_end(1000) == ST5_ERROR_FORMAT);
}
END_TEST

START_TEST(a_foreign_segment_is_never_read)
{
    const bytes own = store((u32)_i, content, SEGMENT);
    const bytes other = store((u32)_i, (bytes){content.data + 1, content.size - 1}, SEGMENT);
    const size_t start = segment_position(own, 2);
    memcpy(own.data + start, other.data + start, SEGMENT_HEADER_BYTES + SEGMENT);
    free(archive.data);
    archive = own;
    EXPECT_STATUS(context, try_open(MEMORY), _i == 1 ? ST5_ERROR_CORRUPT : ST5_OK);
    if (reader) {
        EXPECT_STATUS(context, read_at(2 * SEGMENT + 5, 1), ST5_ERROR_CORRUPT);
        EXPECT_OK(context, read_at(3 * SEGMENT, 1));
    }
    free(other.data);
}
END_TEST

START_TEST(a_reader_has_its_context_to_itself)
{
    st5_reader *second;
    size_t got = 1;
    open_reader(MEMORY, 0);
    EXPECT_STATUS(context, st5_reader_open(context, archive.data, archive.size, &second),
                  ST5_ERROR_ARGUMENT);
    EXPECT_STATUS(context, st5_set_option(context, ST5_OPTION_MEMORY, 1), ST5_ERROR_ARGUMENT);
    EXPECT_STATUS(context, st5_reader_read(reader, NULL, 1, &got), ST5_ERROR_ARGUMENT);
    ck_assert(!second && got == 0);
    EXPECT_OK(context, read_next(10, &got));
    close_reader();
    expect_decodes_to(context, archive, content);
}
END_TEST

START_TEST(the_cache_and_the_decoder_share_the_memory_limit)
{
    st5_info info;
    EXPECT_OK(context, st5_inspect(context, archive.data, archive.size, &info, sizeof info));
    const u64 limit = info.memory_needed + 2 * SEGMENT;
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY, limit));
    open_reader(_i, GIB);
    EXPECT_OK(context, read_to_end(1000));
    ck_assert_uint_le(reader->cached_bytes + info.memory_needed, limit);
    close_reader();
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY, SEGMENT));
    open_reader(_i, 0);
    EXPECT_STATUS(context, read_to_end(1000), ST5_ERROR_LIMIT);
}
END_TEST

/* The first of the largest segments is stored, and takes far less to decode than the next. */
START_TEST(the_cache_leaves_room_for_the_neediest_segment)
{
    const size_t half = 64 * KIB;
    st5_info info;
    free(content.data);
    content = make_data(PROSE, 2 * half);
    free(archive.data);
    archive = store(2, (bytes){content.data, half}, half);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_BLOCK_SIZE, half));
    append_frame(ST5_COMPRESS, half, half);
    EXPECT_OK(context, st5_inspect(context, archive.data, archive.size, &info, sizeof info));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY, info.memory_needed + half));
    open_reader(MEMORY, info.memory_needed + half);
    EXPECT_OK(context, read_to_end(1000));
}
END_TEST

START_TEST(content_past_the_limit_is_never_decoded)
{
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MAX_OUTPUT, SEGMENT - 1));
    open_reader(_i, 0);
    for (int again = 0; again < 2; again++)
        EXPECT_STATUS(context, read_to_end(10), ST5_ERROR_LIMIT);
    EXPECT_STATUS(context, read_at(9 * SEGMENT, 1), ST5_ERROR_LIMIT);
    close_reader();
    ck_assert_uint_eq(decoded, 0);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MAX_OUTPUT, content.size));
    open_reader(_i, 0);
    EXPECT_OK(context, read_to_end(1000));
}
END_TEST

static int64_t serve_and_count(void *user, void *out, size_t size, uint64_t offset)
{
    ++*(atomic_uint *)user;
    memcpy(out, archive.data + offset, size);
    return (int64_t)size;
}

START_TEST(many_frames_take_few_reads_and_no_index_until_a_seek)
{
    const size_t line = 17;
    atomic_uint reads = 0;
    size_t got;
    archive.size = 0;
    content.size = 2000 * line;
    for (size_t offset = 0; offset < content.size; offset += line) {
        const bytes frame = store(2, (bytes){content.data + offset, line}, line);
        append_bytes(&archive, frame.data, frame.size);
        free(frame.data);
    }
    EXPECT_OK(context,
              st5_reader_open_callback(context, serve_and_count, &reads, archive.size, &reader));
    EXPECT_OK(context, read_next(8 * KIB, &got));
    ck_assert(!reader->has_index);
    EXPECT_OK(context, read_at(1500 * line, line));
    ck_assert_uint_eq(st5_reader_segment_count(reader), 2000);
    close_reader();
    ck_assert_uint_lt(reads, 100);
}
END_TEST

START_TEST(an_index_that_fails_to_load_fails_the_reads_that_follow)
{
    size_t got;
    archive.data[segment_position(archive, 8) + TAG_BYTES] ^= 1;
    open_reader(MEMORY, 0);
    EXPECT_OK(context, read_next(10, &got));
    ck_assert_uint_eq(st5_reader_size(reader), ST5_UNKNOWN_SIZE);
    EXPECT_STATUS(context, read_next(10, &got), ST5_ERROR_CORRUPT);
    EXPECT_STATUS(context, st5_reader_seek(reader, 0), ST5_ERROR_CORRUPT);
}
END_TEST

static atomic_bool has_returned;

static void *cancel_until_it_returns(void *argument)
{
    while (!has_returned) {
        st5_cancel(argument);
        usleep(2000);
    }
    return NULL;
}

/* The pipe stays open, and at first holds only two segments. */
START_TEST(a_cancel_ends_only_the_read_under_way)
{
    int ends[2];
    pthread_t thread;
    const size_t part = segment_position(archive, 2);
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(write(ends[1], archive.data, part), part);
    EXPECT_OK(context, st5_reader_open_fd(context, descriptor = ends[0], &reader));
    EXPECT_OK(context, read_at(0, 10));
    st5_cancel(context);
    EXPECT_OK(context, read_at(10, 2 * SEGMENT - 10));
    ck_assert_int_eq(pthread_create(&thread, NULL, cancel_until_it_returns, context), 0);
    EXPECT_STATUS(context, read_to_end(1000), ST5_ERROR_CANCELLED);
    has_returned = true;
    pthread_join(thread, NULL);
    ck_assert_int_eq(write(ends[1], archive.data + part, archive.size - part), archive.size - part);
    EXPECT_OK(context, read_at(2 * SEGMENT, content.size - 2 * SEGMENT));
    close_reader();
    close(ends[1]);
}
END_TEST

START_TEST(each_failure_gives_a_clean_error_and_the_next_read_works)
{
    u32 failures = 0;
    for (long call = 0, left = -1; left < 0; call++) {
        close_reader();
        st5_destroy(context);
        context = open_host(BLOCK);
        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 2));
        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_CACHE, 3 * SEGMENT));
        calls_left = call;
        st5_status status = try_open(_i ? STREAM : MEMORY);
        if (status == ST5_OK)
            status = read_to_end(3000);
        left = atomic_exchange(&calls_left, -1);
        ck_assert_msg(status == ST5_OK ? st5_reader_tell(reader) == content.size
                                       : status == ST5_ERROR_MEMORY,
                      "call %ld gave %d: %s", call, status, st5_error_detail(context));
        failures += status != ST5_OK;
        if (reader && !_i)
            EXPECT_OK(context, read_to_end(3000));
    }
    ck_assert_uint_gt(failures, 3);
}
END_TEST

START_TEST(a_forked_child_reads_unless_a_job_was_running)
{
    u8 byte;
    size_t got;
    int status;
    open_reader(MEMORY, 2 * SEGMENT);
    ck_assert_uint_eq(st5_reader_size(reader), content.size);
    EXPECT_OK(context, _i ? read_next(1, &got) : read_at(SEGMENT, 1));
    EXPECT_OK(context, st5_reader_seek(reader, 9 * SEGMENT));
    const pid_t child = fork();
    if (child == 0) {
        const st5_status result = st5_reader_read(reader, &byte, 1, &got);
        st5_reader_close(reader);
        _exit(_i ? result != ST5_ERROR_ARGUMENT : got != 1 || byte != content.data[9 * SEGMENT]);
    }
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    EXPECT_OK(context, read_to_end(1000));
}
END_TEST

START_TEST(a_device_fills_the_cache_too)
{
    st5_destroy(context);
    context = open_opencl(BLOCK);
    open_reader(DESCRIPTOR, 4 * SEGMENT);
    EXPECT_OK(context, read_to_end(1000));
    EXPECT_OK(context, read_at(SEGMENT - 1, 2));
}
END_TEST

Suite *reader_suite(void)
{
    Suite *suite = suite_create("reader");
    TCase *tests = add_case(suite, "host");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, adjacent_reads_decode_each_segment_once, 0, INPUT_COUNT);
    tcase_add_loop_test(tests, reads_and_seeks_in_any_order_give_the_content, 0, INPUT_COUNT);
    tcase_add_test(tests, a_random_read_decodes_only_its_segments_and_keeps_them);
    tcase_add_loop_test(tests, sequential_reads_decode_ahead_as_far_as_the_cache_goes, 0, 2);
    tcase_add_loop_test(tests, the_size_and_the_segments_are_known_if_the_input_can_seek, 0,
                        INPUT_COUNT);
    tcase_add_test(tests, the_frames_from_any_start_are_an_archive);
    tcase_add_loop_test(tests, a_failed_read_gives_the_good_bytes_and_leaves_the_reader_usable, 0,
                        INPUT_COUNT);
    tcase_add_loop_test(tests, a_failure_of_the_callback_keeps_its_errno, 0, 2);
    tcase_add_loop_test(tests, what_is_no_whole_archive_is_refused, 0, INPUT_COUNT);
    tcase_add_loop_test(tests, a_foreign_segment_is_never_read, 1, 3);
    tcase_add_test(tests, a_reader_has_its_context_to_itself);
    tcase_add_loop_test(tests, the_cache_and_the_decoder_share_the_memory_limit, 0, INPUT_COUNT);
    tcase_add_test(tests, the_cache_leaves_room_for_the_neediest_segment);
    tcase_add_loop_test(tests, content_past_the_limit_is_never_decoded, 0, INPUT_COUNT);
    tcase_add_test(tests, many_frames_take_few_reads_and_no_index_until_a_seek);
    tcase_add_test(tests, an_index_that_fails_to_load_fails_the_reads_that_follow);
    tcase_add_test(tests, a_cancel_ends_only_the_read_under_way);
    tcase_add_loop_test(tests, each_failure_gives_a_clean_error_and_the_next_read_works, 0, 2);
    tests = add_case(suite, "fork");
    tcase_set_tags(tests, "forks");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_forked_child_reads_unless_a_job_was_running, 0, 2);
    tests = add_case(suite, "device");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_device_fills_the_cache_too);
    return suite;
}
