/* Streams that are fed and drained, and the tick. */
#include "support/archives.h"
#include "support/faults.h"

#include <semaphore.h>
#include <unistd.h>

#define BLOCK ((size_t)100)
#define SEGMENT (BLOCK * MAX_SEGMENT_BLOCKS)

/* Feeds `*in`, and drains `room` bytes at a time, until that is done or fails. */
static st5_status code(st5_context *context, bytes *in, st5_action action, size_t room, bytes *out,
                       st5_stream_state *state)
{
    const bytes part = new_bytes(room);
    st5_buffers buffers = {.in = in->data, .in_size = in->size};
    st5_status status;
    do {
        buffers.out = part.data;
        buffers.out_size = room;
        status = st5_stream_code(context, &buffers, action);
        append_bytes(out, part.data, room - buffers.out_size);
    } while (status == ST5_OK && buffers.state == ST5_NEEDS_ROOM);
    *in = (bytes){(u8 *)buffers.in, buffers.in_size};
    *state = buffers.state;
    free(part.data);
    return status;
}

static bytes code_all(st5_context *context, st5_operation operation, bytes in, size_t feed,
                      size_t room)
{
    bytes out = {0};
    st5_stream_state state = ST5_NEEDS_INPUT;
    EXPECT_OK(context, st5_stream_begin(context, operation, NULL, NULL));
    for (size_t done = 0; state != ST5_ENDED; done += feed) {
        bytes part = {in.data + done, min_u64(feed, in.size - done)};
        const st5_action action = done + feed >= in.size ? ST5_FINISH : ST5_RUN;
        if (code(context, &part, action, room, &out, &state) != ST5_OK || part.size > 0 ||
            (state == ST5_ENDED) != (action == ST5_FINISH))
            ck_abort_msg("at %zu: %s", done, st5_error_detail(context));
    }
    EXPECT_OK(context, st5_stream_end(context));
    return out;
}

START_TEST(any_sizes_of_input_and_room_give_the_same_bytes)
{
    static const size_t sizes[][2] = {{3, 200}, {MIB, 7}, {4999, 4999}, {SEGMENT, MIB}};
    st5_context *context = _i == 3 ? open_opencl(BLOCK) : open_host(BLOCK);
    const bytes content = make_data(PROSE, 6 * SEGMENT + (size_t)_i);
    bytes archive = encode(context, ST5_COMPRESS, content);
    st5_destroy(context);
    context = _i == 3 ? open_opencl(BLOCK) : open_host(BLOCK);
    threads_left = _i == 2 ? 0 : -1;
    if (_i == 1)
        EXPECT_OK(context,
                  st5_set_option(context, ST5_OPTION_MEMORY,
                                 max_u64(st5_memory_needed(context, ST5_COMPRESS, MIB),
                                         st5_memory_needed(context, ST5_DECOMPRESS, MIB))));
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        expect_equal(code_all(context, ST5_COMPRESS, content, sizes[i][0], sizes[i][1]), archive);
        expect_equal(code_all(context, ST5_DECOMPRESS, archive, sizes[i][0], sizes[i][1]), content);
    }
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

START_TEST(a_flush_gives_all_that_the_input_so_far_can_give)
{
    st5_context *encoder = open_host(BLOCK);
    st5_context *decoder = open_host(BLOCK);
    const bytes content = make_data(PROSE, 8 * SEGMENT);
    bytes decoded = {0};
    st5_stream_state state;
    EXPECT_OK(encoder, st5_stream_begin(encoder, ST5_COMPRESS, NULL, NULL));
    EXPECT_OK(decoder, st5_stream_begin(decoder, ST5_DECOMPRESS, NULL, NULL));
    for (size_t size = 1; decoded.size + size < content.size; size *= 10) {
        bytes message = {content.data + decoded.size, size};
        bytes coded = {0};
        const size_t total = decoded.size + size;
        EXPECT_OK(encoder, code(encoder, &message, ST5_FLUSH, 1000, &coded, &state));
        EXPECT_OK(decoder, code(decoder, &(bytes){coded.data, coded.size}, ST5_FLUSH, 1000,
                                &decoded, &state));
        ck_assert(state == ST5_NEEDS_INPUT && are_equal(decoded, (bytes){content.data, total}));
        free(coded.data);
    }
    EXPECT_STATUS(decoder, st5_stream_end(decoder), ST5_ERROR_TRUNCATED);
    EXPECT_STATUS(encoder, st5_stream_end(encoder), ST5_ERROR_CAPACITY);
    free(decoded.data);
    free(content.data);
    st5_destroy(encoder);
    st5_destroy(decoder);
}
END_TEST

static int stop_at_second(void *count, uint64_t read, uint64_t written)
{
    (void)read, (void)written;
    return ++*(u32 *)count == 2;
}

START_TEST(input_after_the_last_wanted_frame_is_left)
{
    static const u8 padding[100000];
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(PROSE, 3 * SEGMENT);
    const bytes frame = encode(context, ST5_COMPRESS, content);
    bytes archive = copy_bytes(frame.data, frame.size);
    bytes out = {0};
    st5_stream_state state;
    u32 frames = 0;
    append_bytes(&archive, padding, _i ? sizeof padding : 0);
    append_bytes(&archive, frame.data, frame.size);
    append_bytes(&archive, "\0more", 5);
    bytes left = archive;
    st5_set_frame_end(context, stop_at_second, &frames);
    EXPECT_OK(context, st5_stream_begin(context, ST5_DECOMPRESS, NULL, NULL));
    EXPECT_OK(context, code(context, &left, ST5_RUN, 5000, &out, &state));
    ck_assert(state == ST5_ENDED && left.size == 5 && out.size == 2 * content.size);
    free(out.data);
    free(archive.data);
    free(frame.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

START_TEST(a_failure_follows_the_verified_output_and_stays)
{
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(PROSE, 9 * SEGMENT);
    const bytes archive = encode(context, ST5_TRANSFORM, content);
    bytes left = archive;
    bytes out = {0};
    st5_stream_state state;
    archive.data[segment_position(archive, 5) - 1] ^= 1;
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 8));
    EXPECT_OK(context, st5_stream_begin(context, ST5_DECOMPRESS, NULL, NULL));
    for (int again = 0; again < 2; again++)
        EXPECT_STATUS(context, code(context, &left, ST5_FLUSH, 999, &out, &state),
                      ST5_ERROR_CORRUPT);
    expect_equal(out, (bytes){content.data, 4 * SEGMENT});
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

static int wait_for_writer(void *has_written, const void *data, size_t size)
{
    (void)data, (void)size;
    return sem_wait(has_written) || sem_post(has_written);
}

/* Nothing is delivered until the write returns, so that would hang if segments took turns. */
START_TEST(a_stream_has_a_large_segment_in_flight_for_each_worker)
{
    st5_context *context = open_host(3 * MIB);
    const bytes content = make_data(ZEROS, 9 * MIB);
    sem_t has_written;
    ck_assert_int_eq(sem_init(&has_written, 0, 0), 0);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SEGMENT_SIZE, 3 * MIB));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 3));
    EXPECT_OK(context, st5_stream_begin(context, ST5_COMPRESS, wait_for_writer, &has_written));
    EXPECT_OK(context, st5_stream_write(context, content.data, content.size));
    ck_assert_int_eq(sem_post(&has_written), 0);
    EXPECT_OK(context, st5_stream_end(context));
    free(content.data);
    st5_destroy(context);
}
END_TEST

static int interrupt(void *count)
{
    ++*(atomic_uint *)count;
    return 1;
}

START_TEST(a_tick_interrupts_a_stream_and_a_reader_without_loss)
{
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(PROSE, 8 * SEGMENT);
    const bytes archive = encode(context, ST5_COMPRESS, content);
    const bytes out = new_bytes(content.size);
    st5_buffers buffers = {archive.data, archive.size, out.data, .out_size = out.size};
    st5_reader *reader = NULL;
    atomic_uint ticks = 0;
    u32 interruptions = 0;
    st5_set_tick(context, interrupt, &ticks);
    EXPECT_OK(context, _i ? st5_reader_open(context, archive.data, archive.size, &reader)
                          : st5_stream_begin(context, ST5_DECOMPRESS, NULL, NULL));
    for (size_t done = 0, got = 0;
         (_i ? st5_reader_read(reader, out.data + done, out.size - done, &got)
             : st5_stream_code(context, &buffers, ST5_FINISH)) == ST5_ERROR_CANCELLED;
         done += got)
        interruptions++;
    ck_assert(interruptions > 0 && interruptions == ticks && !*st5_error_detail(context));
    expect_equal(out, content);
    st5_reader_close(reader);
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

/* The pipe never ends. */
START_TEST(a_tick_cancels_a_whole_call)
{
    st5_context *context = open_host(BLOCK);
    const bytes content = make_data(PROSE, 100 * SEGMENT);
    atomic_uint ticks = 0;
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    st5_set_tick(context, interrupt, &ticks);
    EXPECT_STATUS(context, st5_compress_fd(context, _i ? file_with(content) : ends[0], ST5_DISCARD),
                  ST5_ERROR_CANCELLED);
    free(content.data);
    st5_destroy(context);
}
END_TEST

Suite *stream_code_suite(void)
{
    Suite *suite = suite_create("stream_code");
    TCase *tests = add_case(suite, "stream_code");
    tcase_add_loop_test(tests, any_sizes_of_input_and_room_give_the_same_bytes, 0, 4);
    tcase_add_test(tests, a_flush_gives_all_that_the_input_so_far_can_give);
    tcase_add_loop_test(tests, input_after_the_last_wanted_frame_is_left, 0, 2);
    tcase_add_test(tests, a_failure_follows_the_verified_output_and_stays);
    tcase_add_test(tests, a_stream_has_a_large_segment_in_flight_for_each_worker);
    tcase_add_loop_test(tests, a_tick_interrupts_a_stream_and_a_reader_without_loss, 0, 2);
    tcase_add_loop_test(tests, a_tick_cancels_a_whole_call, 0, 2);
    return suite;
}
