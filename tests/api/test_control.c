/* Steering a call: flushes, frame ends, cancels, forks, and the order of a file's writes. */
#include "support/archives.h"
#include "support/faults.h"

#include <fcntl.h>
#include <semaphore.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define BLOCK ((size_t)100)
#define SEGMENT (BLOCK * MAX_SEGMENT_BLOCKS)

START_TEST(all_that_was_flushed_can_be_decoded)
{
    static const size_t pieces[] = {0, 10, 0, SEGMENT, 1, 3 * SEGMENT + 5, 100000};
    st5_context *encoder = _i == 2 ? open_opencl(BLOCK) : open_host(BLOCK);
    st5_context *decoder = _i == 2 ? open_opencl(BLOCK) : open_host(BLOCK);
    const bytes content = make_data(PROSE, 4 * SEGMENT + 100016);
    bytes archive = {0};
    bytes decoded = {0};
    EXPECT_OK(encoder, st5_set_option(encoder, ST5_OPTION_FORMAT, _i ? 2 : 1));
    EXPECT_OK(encoder, st5_stream_begin(encoder, ST5_COMPRESS, collect, &archive));
    EXPECT_OK(decoder, st5_stream_begin(decoder, ST5_DECOMPRESS, collect, &decoded));
    size_t passed = 0;
    for (size_t i = 0, done = 0; i < COUNT_OF(pieces); done += pieces[i++]) {
        EXPECT_OK(encoder, st5_stream_write(encoder, content.data + done, pieces[i]));
        EXPECT_OK(encoder, st5_stream_flush(encoder));
        EXPECT_OK(decoder, st5_stream_write(decoder, passed ? archive.data + passed : archive.data,
                                            archive.size - passed));
        EXPECT_OK(decoder, st5_stream_flush(decoder));
        passed = archive.size;
        ck_assert(are_equal(decoded, (bytes){content.data, done + pieces[i]}));
    }
    EXPECT_STATUS(decoder, st5_stream_end(decoder), ST5_ERROR_TRUNCATED);
    EXPECT_OK(encoder, st5_stream_end(encoder));
    expect_decodes_to(decoder, archive, content);
    free(content.data);
    free(archive.data);
    free(decoded.data);
    st5_destroy(encoder);
    st5_destroy(decoder);
}
END_TEST

static int post(void *semaphore, const void *data, size_t size)
{
    (void)data, (void)size;
    return sem_post(semaphore);
}

/* It would hang otherwise. */
START_TEST(a_finished_segment_does_not_wait_for_more_input)
{
    st5_context *context = _i ? open_opencl(BLOCK) : open_host(BLOCK);
    const bytes content = make_data(PROSE, 3 * SEGMENT);
    const bytes archive = encode(context, ST5_COMPRESS, content);
    sem_t delivered;
    ck_assert_int_eq(sem_init(&delivered, 0, 0), 0);
    EXPECT_OK(context, st5_stream_begin(context, ST5_DECOMPRESS, post, &delivered));
    for (size_t done = 0, number = 1; number <= 3; number++) {
        const size_t end = segment_position(archive, (u32)number) + (number == 1 ? 70 : number - 2);
        EXPECT_OK(context, st5_stream_write(context, archive.data + done, end - done));
        ck_assert_int_eq(sem_wait(&delivered), 0);
        done = end;
    }
    st5_destroy(context);
    free(content.data);
    free(archive.data);
}
END_TEST

typedef struct frame_ends {
    bytes *output;
    u32 count;
    u64 read[2];
} frame_ends;

static int note_frame_end(void *user, uint64_t read, uint64_t written)
{
    frame_ends *ends = user;
    ck_assert(written == ends->output->size && written == (ends->count + 1) * 2 * SEGMENT);
    ends->read[ends->count++] = read;
    return ends->count == 2;
}

START_TEST(a_decoder_says_where_frames_end_and_can_stop_there)
{
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(PROSE, 2 * SEGMENT);
    const bytes frame = encode(context, _i ? ST5_COMPRESS : ST5_TRANSFORM, content);
    bytes output = {0};
    frame_ends ends = {.output = &output};
    st5_set_frame_end(context, note_frame_end, &ends);
    EXPECT_OK(context, st5_stream_begin(context, ST5_DECOMPRESS, collect, &output));
    for (u32 i = 0; i < 3; i++)
        EXPECT_OK(context, st5_stream_write(context, i < 2 ? frame.data : content.data,
                                            frame.size / (1 + i / 2)));
    EXPECT_OK(context, st5_stream_end(context));
    ck_assert(ends.count == 2 && ends.read[0] == frame.size && ends.read[1] == 2 * frame.size);
    free(content.data);
    free(frame.data);
    free(output.data);
    st5_destroy(context);
}
END_TEST

static atomic_bool has_returned;

static void *cancel_until_it_returns(void *context)
{
    while (!has_returned && usleep(2000) == 0)
        st5_cancel(context);
    return NULL;
}

static struct {
    st5_context *context;
    opencl_calls real;
    u32 walks;
} watched;

static cl_int count_walk(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                         const size_t *offset, const size_t *items, const size_t *group,
                         cl_uint waits, const cl_event *events, cl_event *event)
{
    char name[64] = "";
    (void)clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    watched.walks += strcmp(name, "walk_blocks") == 0;
    return (watched.real.clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, group,
                                                 waits, events, event);
}

static cl_int cancel_while_asleep(cl_event event, cl_event_info key, size_t size, void *answer,
                                  size_t *answer_size)
{
    st5_cancel(watched.context);
    return (watched.real.clGetEventInfo)(event, key, size, answer, answer_size);
}

/* A driver cannot take back what it has been given. */
START_TEST(a_cancel_finds_little_of_a_walk_queued)
{
    const bytes column = make_data(PROSE, 4 * (size_t)WALK_BYTES);
    const bytes out = new_bytes(column.size);
    st5_context *context = watched.context = open_opencl(KIB);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SHAPE, ST5_SHAPE_PORTABLE));
    EXPECT_OK(context, st5_inverse_block(context, column.data, 9, out.data, 9, 0));
    watched.real = opencl_table;
    opencl_table.clEnqueueNDRangeKernel = count_walk;
    opencl_table.clGetEventInfo = cancel_while_asleep;
    EXPECT_STATUS(context,
                  st5_inverse_block(context, column.data, column.size, out.data, out.size, 0),
                  ST5_ERROR_CANCELLED);
    ck_assert_uint_eq(watched.walks, 2);
    free(column.data);
    free(out.data);
    st5_destroy(context);
}
END_TEST

/* The pipes never end, so only the cancel lets these calls return. */
START_TEST(another_thread_cancels_a_call_that_waits)
{
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(PROSE, SEGMENT);
    int ends[2];
    pthread_t thread;
    ck_assert(pipe(ends) == 0 &&
              pthread_create(&thread, NULL, cancel_until_it_returns, context) == 0);
    if (_i < 2) {
        EXPECT_STATUS(context,
                      (_i ? st5_decompress_fd : st5_compress_fd)(context, ends[0], ST5_DISCARD),
                      ST5_ERROR_CANCELLED);
    } else {
        const int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
        EXPECT_OK(context, st5_set_devices(context, _i == 2 ? "host" : "all"));
        EXPECT_STATUS(context, st5_transform_fd(context, zeros, ST5_DISCARD), ST5_ERROR_CANCELLED);
    }
    has_returned = true;
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
    st5_cancel(context);
    const bytes archive = encode(context, ST5_TRANSFORM, content);
    expect_decodes_to(context, archive, content);
    free(content.data);
    free(archive.data);
    st5_destroy(context);
}
END_TEST

START_TEST(a_full_disk_fails_while_the_producer_is_idle)
{
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(NOISE, SEGMENT + 10);
    int ends[2];
    ck_assert(pipe(ends) == 0 &&
              write(ends[1], content.data, content.size) == (ssize_t)content.size);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 1 + 3 * _i));
    EXPECT_STATUS(context,
                  st5_compress_fd(context, ends[0], open("/dev/full", O_WRONLY | O_CLOEXEC)),
                  ST5_ERROR_WRITE);
    free(content.data);
    st5_destroy(context);
}
END_TEST

static bool works_in_child(st5_context *inherited, bytes content, bytes archive)
{
    st5_context *contexts[] = {inherited, open_route((route){.devices = "auto"}, BLOCK)};
    bytes out = new_bytes(archive.size);
    bool works = true;
    for (u32 i = 0; i < 2; i++) {
        contexts[i]->tuning.small_job_bytes = 1;
        works = works && st5_set_devices(contexts[i], "all") == ST5_OK &&
                st5_transform(contexts[i], content.data, content.size, out.data, archive.size,
                              NULL) == ST5_ERROR_NO_DEVICE &&
                st5_set_devices(contexts[i], "auto") == ST5_OK &&
                st5_transform(contexts[i], content.data, content.size, out.data, archive.size,
                              &out.size) == ST5_OK &&
                are_equal(out, archive);
        st5_destroy(contexts[i]);
    }
    return works;
}

START_TEST(a_forked_child_works_on_the_host)
{
    st5_context *context = open_opencl(BLOCK);
    const bytes content = make_data(PROSE, 40 * SEGMENT);
    const bytes archive = encode(context, ST5_TRANSFORM, content);
    int status = 1;
    const pid_t child = fork();
    if (child == 0)
        _exit(!works_in_child(context, content, archive));
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    expect_decodes_to(context, archive, content);
    free(content.data);
    free(archive.data);
    st5_destroy(context);
}
END_TEST

/* As a destructor does when the child exits. */
START_TEST(a_forked_child_lets_go_of_an_open_stream)
{
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(PROSE, 4 * SEGMENT);
    bytes archive = {0};
    int status = 1;
    EXPECT_OK(context, st5_stream_begin(context, ST5_COMPRESS, collect, &archive));
    EXPECT_OK(context, st5_stream_write(context, content.data, content.size));
    const pid_t child = fork();
    if (child == 0) {
        const bool is_refused = _i == 0 || st5_stream_end(context) == ST5_ERROR_ARGUMENT;
        st5_destroy(context);
        _exit(!is_refused);
    }
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    EXPECT_OK(context, st5_stream_end(context));
    expect_decodes_to(context, archive, content);
    free(content.data);
    free(archive.data);
    st5_destroy(context);
}
END_TEST

typedef struct prefix_watch {
    int file;
    bytes content;
} prefix_watch;

static int expect_prefix(void *user, uint64_t read, uint64_t written)
{
    const prefix_watch *watch = user;
    const bytes so_far = new_bytes((size_t)lseek(watch->file, 0, SEEK_END));
    (void)read, (void)written;
    ck_assert_int_eq(pread(watch->file, so_far.data, so_far.size, 0), so_far.size);
    expect_equal(so_far, (bytes){watch->content.data, so_far.size});
    return 0;
}

/* The first segment takes far longer than the stored ones after it. */
START_TEST(a_file_is_a_prefix_at_every_moment)
{
    st5_context *context = open_host(4 * KIB);
    bytes content = make_data(TWO_SYMBOLS, MIB);
    const bytes noise = make_data(NOISE, 5 * MIB);
    append_bytes(&content, noise.data, noise.size);
    const bytes archive = encode(context, ST5_COMPRESS, content);
    prefix_watch watch = {file_with((bytes){0}), content};
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 16));
    st5_set_progress(context, expect_prefix, &watch);
    EXPECT_OK(context, st5_decompress_fd(context, file_with(archive), watch.file));
    expect_equal(drain_file(watch.file), content);
    free(content.data);
    free(noise.data);
    free(archive.data);
    st5_destroy(context);
}
END_TEST

static void count_lines(void *count, st5_log_level level, const char *line)
{
    *(u32 *)count += level == ST5_LOG_INFO && strstr(line, "; workers");
}

START_TEST(frames_of_alternating_block_sizes_share_a_plan)
{
    st5_context *context = open_host(1);
    const bytes part = make_data(PROSE, 200);
    bytes archive = {0};
    bytes content = {0};
    for (u32 i = 0; i < 200; i++) {
        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_BLOCK_SIZE, i % 2 ? 50 : MIB));
        const bytes frame = encode(context, i % 3 ? ST5_COMPRESS : ST5_TRANSFORM, part);
        append_bytes(&archive, frame.data, frame.size);
        append_bytes(&content, part.data, part.size);
        free(frame.data);
    }
    u32 plans = 0;
    st5_set_log(context, count_lines, &plans);
    expect_decodes_to(context, archive, content);
    ck_assert(plans > 0 && plans <= 3);
    free(part.data);
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

START_TEST(a_call_goes_on_with_the_threads_that_it_can_have)
{
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(PROSE, 20 * SEGMENT);
    const bytes archive = encode(context, ST5_COMPRESS, content);
    st5_destroy(context);
    context = open_host(BLOCK);
    threads_left = _i;
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 16));
    expect_equal(encode(context, ST5_COMPRESS, content), archive);
    expect_decodes_to(context, archive, content);
    ck_assert_int_eq(threads_left, 0);
    free(content.data);
    free(archive.data);
    st5_destroy(context);
}
END_TEST

START_TEST(a_tiny_call_starts_no_thread)
{
    st5_context *context = st5_create();
    const bytes content = make_data(PROSE, KIB);
    const bytes archive = encode(context, ST5_COMPRESS, content);
    expect_decodes_to(context, archive, content);
    ck_assert_ptr_null(context->host.pool.threads);
    free(content.data);
    free(archive.data);
    st5_destroy(context);
}
END_TEST

Suite *control_suite(void)
{
    Suite *suite = suite_create("control");
    TCase *tests = add_case(suite, "control");
    tcase_add_loop_test(tests, all_that_was_flushed_can_be_decoded, 0, 3);
    tcase_add_loop_test(tests, a_finished_segment_does_not_wait_for_more_input, 0, 2);
    tcase_add_loop_test(tests, a_decoder_says_where_frames_end_and_can_stop_there, 0, 2);
    tcase_add_test(tests, a_cancel_finds_little_of_a_walk_queued);
    tcase_add_loop_test(tests, another_thread_cancels_a_call_that_waits, 0, 4);
    tcase_add_loop_test(tests, a_full_disk_fails_while_the_producer_is_idle, 0, 2);
    tcase_add_test(tests, a_file_is_a_prefix_at_every_moment);
    tcase_add_test(tests, frames_of_alternating_block_sizes_share_a_plan);
    tcase_add_loop_test(tests, a_call_goes_on_with_the_threads_that_it_can_have, 0, 3);
    tcase_add_test(tests, a_tiny_call_starts_no_thread);
    TCase *forks = add_case(suite, "forks");
    tcase_set_tags(forks, "forks");
    tcase_add_test(forks, a_forked_child_works_on_the_host);
    tcase_add_loop_test(forks, a_forked_child_lets_go_of_an_open_stream, 0, 2);
    return suite;
}
