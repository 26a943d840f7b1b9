/* Choosing devices, their quirks, and data that lives on them. */
#include "api/call.h"
#include "codec/hash.h"
#include "schedule/devices.h"
#include "schedule/worker.h"
#include "support/support.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define BLOCK ((size_t)1000)

static char log_text[4096];
static atomic_bool has_started_device;

static void keep_log(void *user, st5_log_level level, const char *line)
{
    (void)user;
    const size_t used = strlen(log_text);
    (void)snprintf(log_text + used, sizeof log_text - used, "%d %s\n", level, line);
    has_started_device =
        has_started_device || (strstr(line, "; workers") && !strstr(line, " on host"));
}

/* Starts the device that "all" takes first, so that a test can change what is known of it. */
static device *first_device(st5_context *context)
{
    const u64 chosen = chosen_devices(context, &context->failure);
    ck_assert_uint_ne(chosen, 0);
    device *started = start_device(context, (u32)__builtin_ctzll(chosen), &context->failure);
    ck_assert_ptr_nonnull(started);
    return started;
}

static void check_round_trip(st5_context *context, st5_operation operation, size_t size)
{
    st5_context *host = open_host(1);
    host->settings = context->settings;
    const bytes content = make_data(PROSE, size);
    const bytes archive = encode(host, operation, content);
    st5_set_log(context, keep_log, NULL);
    expect_equal(encode(context, operation, content), archive);
    expect_decodes_to(context, archive, content);
    free(content.data);
    free(archive.data);
    st5_destroy(host);
}

static void expect_refusal(st5_context *context, st5_status expected, const char *words)
{
    static u8 room[2 * MIB];
    EXPECT_STATUS(context, st5_transform(context, room, MIB / 2, room + MIB, MIB, NULL), expected);
    ck_assert_msg(strstr(st5_error_detail(context), words), "%s", st5_error_detail(context));
}

static queue *open_bare_queue(st5_context *context, st5_shape shape)
{
    static const atomic_bool never;
    const device *first = first_device(context);
    cl_command_queue own = clCreateCommandQueue(first->context, first->facts.id, 0, NULL);
    EXPECT_OK(context, st5_cl_attach(context, own));
    (void)clReleaseCommandQueue(own);
    device *device = context->attached;
    ck_assert(device->is_adopted);
    const program *program = device_program(
        device, &(kernel_request){.parts = "-D" HASH_KERNELS, .shape = shape}, &context->failure);
    queue *queue = create_device_queue(device, program, &context->failure);
    queue->is_cancelled = &never;
    return queue;
}

/* Both ways, since held copies are sorted by their buffers' addresses. */
START_TEST(a_copy_sees_the_copies_before_it)
{
    static const char words[] = "handed from buffer to buffer";
    st5_context *context = open_route((route){"all", 0, 0, false}, BLOCK);
    queue *queue = open_bare_queue(context, ST5_SHAPE_AUTO);
    buffer chain[4];
    for (u32 k = 0; k < 4; k++)
        chain[_i ? k : 3 - k] = (buffer){.handle = queue_allocate(queue, BLOCK)};
    for (u32 k = 0; k < 4; k++)
        queue_fill(queue, chain[k], 0, BLOCK);
    queue_write(queue, chain[0], 0, words, sizeof words);
    for (u32 k = 1; k < 4; k++)
        queue_copy(queue, chain[k], 0, chain[k - 1], 0, sizeof words);
    char found[sizeof words];
    queue_read(queue, chain[3], 0, found, sizeof found);
    ck_assert(queue_finish(queue));
    ck_assert_mem_eq(found, words, sizeof words);
    for (u32 k = 0; k < 4; k++)
        queue_release(queue, chain[k].handle, BLOCK);
    queue_destroy(queue);
    st5_destroy(context);
}
END_TEST

/* The send fills the relay, so the copies' table goes without it. */
START_TEST(copies_of_any_size_and_alignment_touch_only_their_spans)
{
    const size_t size = RELAY_BYTES - 64;
    st5_context *context = open_route((route){"all", 0, 0, false}, BLOCK);
    queue *queue = open_bare_queue(context, _i ? ST5_SHAPE_PORTABLE : ST5_SHAPE_AUTO);
    const bytes source = make_data(NOISE, size), expected = make_data(PROSE, size);
    const bytes found = new_bytes(size);
    const buffer from = {queue_allocate(queue, size), source.data};
    const buffer to = {queue_allocate(queue, size), found.data};
    queue_write(queue, to, 0, expected.data, size);
    ck_assert(queue_finish(queue));
    queue_send(queue, from, size);
    for (size_t k = 0, place = 0, length; k < 400; k++, place += length + k % 3) {
        length = k % 100 == 99 ? 300000 + k : 1 + k % 97;
        const size_t start = place + k / 2 % 11;
        queue_copy(queue, to, place, from, start, length);
        memcpy(expected.data + place, source.data + start, length);
    }
    for (u32 turn = 0; turn < 2; turn++) {
        memset(found.data, 0, size);
        queue_fetch(queue, to, size);
        ck_assert(queue_finish(queue));
        ck_assert(are_equal(found, expected));
    }
    queue_release(queue, from.handle, size);
    queue_release(queue, to.handle, size);
    queue_destroy(queue);
    st5_destroy(context);
    free(source.data);
    free(expected.data);
    free(found.data);
}
END_TEST

/* A GPU's group scrambles 256 KiB at a time, after the first KiB. */
START_TEST(the_devices_hash_is_the_hosts_at_the_edges_of_its_rounds)
{
    u32 lengths[] = {241, KIB, KIB + 1, 2 * KIB + 1, 257 * KIB, 257 * KIB + 1, 513 * KIB + 70};
    const u32 count = COUNT_OF(lengths), stride = 516 * KIB;
    const size_t size = (size_t)count * stride;
    u64 hashes[COUNT_OF(lengths)];
    st5_context *context = open_route((route){"all", 0, 0, false}, BLOCK);
    queue *queue = open_bare_queue(context, _i ? ST5_SHAPE_PORTABLE : ST5_SHAPE_AUTO);
    const bytes content = make_data(NOISE, size);
    const buffer at[] = {{queue_allocate(queue, size), content.data},
                         {queue_allocate(queue, size), lengths},
                         {queue_allocate(queue, size), NULL},
                         {queue_allocate(queue, size), hashes}};
    const u32 groups = divide_up(stride / HASH_BLOCK_BYTES * 4, queue->traits.group_items);
    queue_send(queue, at[0], size);
    queue_send(queue, at[1], sizeof lengths);
    launch_sum_stripes(queue, count * groups, at[0], at[1], stride, groups, at[2]);
    launch_scramble_sums(queue, count, at[0], at[1], stride, at[2], at[3]);
    queue_fetch(queue, at[3], sizeof hashes);
    ck_assert(queue_finish(queue));
    for (size_t s = 0; s < count; s++)
        ck_assert_uint_eq(hashes[s], hash_bytes(content.data + s * stride, lengths[s]));
    for (size_t k = 0; k < COUNT_OF(at); k++)
        queue_release(queue, at[k].handle, size);
    queue_destroy(queue);
    st5_destroy(context);
    free(content.data);
}
END_TEST

START_TEST(a_block_may_be_larger_than_an_image)
{
    st5_context *context =
        open_route((route){"all", _i ? ST5_SHAPE_PORTABLE : 0, ST5_GATHER_IMAGE, false}, 600000);
    first_device(context)->facts.image_pixels = 65536;
    check_round_trip(context, ST5_TRANSFORM, 1000003);
    ck_assert_ptr_nonnull(strstr(log_text, "gather image"));
    st5_destroy(context);
}
END_TEST

START_TEST(small_work_groups_give_the_same_bytes)
{
    st5_context *context = open_route((route){"all", ST5_SHAPE_PORTABLE, 0, false}, 5000);
    first_device(context)->facts.max_group_items = 64;
    check_round_trip(context, ST5_TRANSFORM, 30000);
    st5_destroy(context);
}
END_TEST

START_TEST(the_cpu_shape_can_be_forced_on_any_device)
{
    st5_context *context = open_route((route){"all", ST5_SHAPE_CPU, 0, false}, 5000);
    check_round_trip(context, ST5_COMPRESS, 30000);
    ck_assert_ptr_nonnull(strstr(log_text, "shape cpu"));
    st5_destroy(context);
}
END_TEST

START_TEST(missing_devices_and_features_are_named)
{
    st5_context *context = open_route((route){"all", 0, ST5_GATHER_IMAGE, false}, BLOCK);
    first_device(context)->facts.image_pixels = 0;
    expect_refusal(context, ST5_ERROR_NO_DEVICE, "has no images");
    EXPECT_OK(context, st5_set_devices(context, "host"));
    expect_refusal(context, ST5_ERROR_NO_DEVICE, "has no images");
    EXPECT_OK(context, st5_set_devices(context, "63"));
    expect_refusal(context, ST5_ERROR_NO_DEVICE, "no device 63");
    EXPECT_OK(context, st5_set_devices(context, "cpu"));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SHAPE, ST5_SHAPE_NVIDIA));
    expect_refusal(context, ST5_ERROR_NO_DEVICE, "cannot run the NVIDIA shape");
    if (!devices_of_kind(true)) {
        EXPECT_OK(context, st5_set_devices(context, "gpu"));
        expect_refusal(context, ST5_ERROR_NO_DEVICE, "no GPU");
    }
    st5_destroy(context);
}
END_TEST

START_TEST(what_would_make_pocl_abort_is_refused)
{
    st5_context *context = open_route((route){.devices = "cpu"}, BLOCK);
    if (_i)
        ck_assert(signal(SIGCHLD, SIG_IGN) != SIG_ERR);
    else
        ck_assert_int_eq(setenv("PATH", "/nonexistent", 1), 0);
    expect_refusal(context, ST5_ERROR_NO_DEVICE, _i ? "SIGCHLD" : "ld on PATH");
    st5_destroy(context);
}
END_TEST

static void ignore_signal(int number)
{
    (void)number;
}

START_TEST(signal_handlers_are_left_alone)
{
    struct sigaction before[NSIG] = {0};
    ck_assert(signal(SIGUSR1, ignore_signal) != SIG_ERR &&
              signal(SIGFPE, ignore_signal) != SIG_ERR);
    for (int number = 1; number < 32; number++)
        ck_assert_int_eq(sigaction(number, NULL, &before[number]), 0);
    stack_t stacks[2];
    ck_assert_int_eq(sigaltstack(NULL, &stacks[0]), 0);
    st5_context *context = open_route((route){.devices = "cpu"}, BLOCK);
    check_round_trip(context, ST5_COMPRESS, 5000);
    for (int number = 1; number < 32; number++) {
        struct sigaction after;
        ck_assert(sigaction(number, NULL, &after) == 0 &&
                  after.sa_handler == before[number].sa_handler);
    }
    ck_assert(sigaltstack(NULL, &stacks[1]) == 0 && stacks[1].ss_sp == stacks[0].ss_sp);
    st5_destroy(context);
}
END_TEST

START_TEST(two_devices_share_a_job)
{
    ck_assert_int_eq(setenv("POCL_DEVICES", "pthread pthread", 1), 0);
    const u64 cpus = devices_of_kind(false);
    char list[32];
    ck_assert_int_eq(__builtin_popcountll(cpus), 2);
    (void)snprintf(list, sizeof list, "%d,%d", __builtin_ctzll(cpus), __builtin_ctzll(cpus) + 1);
    st5_context *context = open_route((route){.devices = list}, BLOCK);
    check_round_trip(context, ST5_COMPRESS, 6 * MIB);
    u64 worked = 0;
    for (u32 i = 0; context->workers[i]; i++)
        for (u32 number = 0; number < MAX_DEVICES; number++)
            if (context->workers[i]->batch.queue &&
                context->workers[i]->plan.device == context->devices[number])
                worked |= (u64)1 << number;
    ck_assert_uint_eq(worked, cpus);
    st5_destroy(context);
}
END_TEST

static void *compress_growing_inputs(void *first_size)
{
    st5_context *context = open_route((route){.devices = "cpu"}, MIB);
    for (size_t size = *(size_t *)first_size; size < 2 * MIB; size += 4 * SLICE_BYTES) {
        const bytes content = make_data(TWO_SYMBOLS, size);
        const bytes archive = encode(context, ST5_COMPRESS, content);
        ck_assert_uint_lt(archive.size, size);
        free(content.data);
        free(archive.data);
    }
    st5_destroy(context);
    return NULL;
}

START_TEST(pocl_survives_one_kernel_on_grids_of_several_widths)
{
    pthread_t threads[4];
    size_t sizes[COUNT_OF(threads)];
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        sizes[i] = (i + 1) * SLICE_BYTES;
        ck_assert_int_eq(pthread_create(&threads[i], NULL, compress_growing_inputs, &sizes[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
}
END_TEST

START_TEST(auto_keeps_small_jobs_on_the_host_and_moves_long_pipes)
{
    st5_context *context = open_route((route){.devices = "auto"}, 4 * KIB);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
    check_round_trip(context, ST5_COMPRESS, 1000);
    ck_assert(strstr(log_text, "compress on host") && strstr(log_text, "decode on host"));
    for (u32 number = 0; number < MAX_DEVICES; number++)
        ck_assert_ptr_null(context->devices[number]);

    const bytes content = make_data(ZEROS, 64 * MIB);
    context->tuning.small_job_bytes = MIB;
    bytes piped = {0};
    log_text[0] = '\0';
    EXPECT_OK(context, st5_stream_begin(context, ST5_TRANSFORM, collect, &piped));
    /* The host works on while the device starts, so write until that has happened. */
    size_t done = 0;
    for (; done < content.size && !has_started_device; done += MIB) {
        EXPECT_OK(context, st5_stream_write(context, content.data + done, MIB));
        (void)usleep(done > 4 * MIB ? 10000 * (u32)(done / MIB) : 0);
    }
    EXPECT_OK(context, st5_stream_end(context));
    ck_assert(strstr(log_text, "transform on host") && has_started_device);
    expect_equal(encode(context, ST5_TRANSFORM, (bytes){content.data, done}), piped);
    free(piped.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

START_TEST(a_small_device_gets_small_batches)
{
    st5_context *context = open_opencl(BLOCK);
    device_facts *facts = &first_device(context)->facts;
    facts->max_buffer = 3 * MIB;
    check_round_trip(context, ST5_COMPRESS, 5 * MIB);
    facts->max_buffer = 64 * KIB;
    expect_refusal(context, ST5_ERROR_LIMIT, "one buffer on the device needs");
    st5_destroy(context);
}
END_TEST

START_TEST(staging_in_small_parts_gives_the_same_bytes)
{
    st5_context *context = open_opencl(BLOCK);
    first_device(context)->facts.is_gpu = true;
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SHAPE, ST5_SHAPE_PORTABLE));
    context->tuning.part_bytes = 25600;
    check_round_trip(context, ST5_TRANSFORM, 2 * BLOCK * MAX_SEGMENT_BLOCKS + 51201);
    context->tuning.part_bytes = 160;
    check_round_trip(context, ST5_COMPRESS, 40001);
    st5_destroy(context);
}
END_TEST

START_TEST(pinned_memory_gives_the_same_bytes)
{
    st5_context *context = _i ? open_opencl(BLOCK) : open_host(BLOCK);
    const bytes content = make_data(PROSE, 600000);
    const bytes archive = encode(context, ST5_COMPRESS, content);
    u8 *in = st5_pinned_alloc(context, content.size);
    bytes out = {st5_pinned_alloc(context, archive.size), archive.size};
    ck_assert(in && out.data && is_pinned(context, in + 1, content.size - 1) == _i);
    memcpy(in, content.data, content.size);
    EXPECT_OK(context, st5_compress(context, in, content.size, out.data, out.size, &out.size));
    ck_assert(are_equal(out, archive));
    st5_pinned_free(context, in);
    free(content.data);
    free(archive.data);
    st5_destroy(context);
}
END_TEST

static bytes download(cl_command_queue queue, st5_cl_span span)
{
    const bytes made = new_bytes(span.size);
    ck_assert(span.size == 0 ||
              clEnqueueReadBuffer(queue, span.buffer, CL_TRUE, span.offset, span.size, made.data, 0,
                                  NULL, NULL) == CL_SUCCESS);
    return made;
}

START_TEST(device_buffers_use_the_same_format)
{
    static const size_t sizes[] = {0, 1, 2 * BLOCK * MAX_SEGMENT_BLOCKS,
                                   2 * BLOCK * MAX_SEGMENT_BLOCKS + 1};
    st5_context *owner = open_opencl(BLOCK);
    st5_context *context = open_host(BLOCK);
    const device *device = first_device(owner);
    cl_mem buffer = clCreateBuffer(device->context, CL_MEM_READ_WRITE, 3 * MIB, NULL, NULL);
    EXPECT_OK(context, st5_cl_attach(context, device->queue));
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        const bytes content = make_data(PROSE, sizes[i / 2]);
        const bytes archive = encode(owner, i % 2 ? ST5_COMPRESS : ST5_TRANSFORM, content);
        const st5_cl_span in = {buffer, 3, content.size};
        st5_cl_span packed = {buffer, MIB + 1, archive.size};
        st5_cl_span out = {buffer, 2 * MIB + 5, content.size};
        if (content.size)
            ck_assert_int_eq(clEnqueueWriteBuffer(device->queue, buffer, CL_FALSE, 3, content.size,
                                                  content.data, 0, NULL, NULL),
                             0);
        EXPECT_OK(context,
                  (i % 2 ? st5_cl_compress : st5_cl_transform)(context, in, packed, &packed.size));
        expect_equal(download(device->queue, packed), archive);
        EXPECT_OK(context, st5_cl_decompress(context, packed, out, &out.size));
        expect_equal(download(device->queue, out), content);

        size_t index;
        const st5_cl_span column = {buffer, MIB, content.size};
        out.offset++;
        EXPECT_OK(context, st5_cl_transform_block(context, in, column, &index));
        EXPECT_OK(context, st5_cl_inverse_block(context, column, out, index));
        expect_equal(download(device->queue, out), content);
        free(content.data);
        free(archive.data);
    }
    const st5_cl_span whole = {buffer, 0, 3 * MIB};
    EXPECT_STATUS(context, st5_cl_compress(context, whole, whole, NULL), ST5_ERROR_ARGUMENT);
    EXPECT_STATUS(context, st5_cl_compress(context, (st5_cl_span){buffer, 3 * MIB, 1}, whole, NULL),
                  ST5_ERROR_ARGUMENT);
    ck_assert_int_eq(clReleaseMemObject(buffer), CL_SUCCESS);
    st5_destroy(owner);
    st5_destroy(context);
}
END_TEST

START_TEST(the_host_decodes_device_buffers_with_blocks_too_large_for_a_gpu)
{
    st5_context *owner = open_opencl(BLOCK);
    st5_context *context = open_host(32 * MIB);
    const device *device = first_device(owner);
    const bytes content = make_data(PERIOD_6, 16 * MIB + 1);
    const bytes archive = encode(context, ST5_COMPRESS, content);
    const st5_cl_span in = {
        clCreateBuffer(device->context, CL_MEM_COPY_HOST_PTR, archive.size, archive.data, NULL), 0,
        archive.size};
    st5_cl_span out = {clCreateBuffer(device->context, 0, content.size, NULL, NULL), 0,
                       content.size};
    EXPECT_OK(context, st5_cl_attach(context, device->queue));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SHAPE, ST5_SHAPE_PORTABLE));
    EXPECT_OK(context, st5_cl_decompress(context, in, out, &out.size));
    expect_equal(download(device->queue, out), content);
    ck_assert(clReleaseMemObject(in.buffer) == CL_SUCCESS &&
              clReleaseMemObject(out.buffer) == CL_SUCCESS);
    free(content.data);
    free(archive.data);
    st5_destroy(context);
    st5_destroy(owner);
}
END_TEST

Suite *devices_suite(void)
{
    Suite *suite = suite_create("devices");
    TCase *tests = add_case(suite, "queues");
    tcase_add_loop_test(tests, a_copy_sees_the_copies_before_it, 0, 2);
    tcase_add_loop_test(tests, copies_of_any_size_and_alignment_touch_only_their_spans, 0, 2);
    tcase_add_loop_test(tests, the_devices_hash_is_the_hosts_at_the_edges_of_its_rounds, 0, 2);
    tests = add_case(suite, "devices");
    tcase_add_loop_test(tests, a_block_may_be_larger_than_an_image, 0, 2);
    tcase_add_test(tests, small_work_groups_give_the_same_bytes);
    tcase_add_test(tests, the_cpu_shape_can_be_forced_on_any_device);
    tcase_add_test(tests, missing_devices_and_features_are_named);
    tcase_add_loop_test(tests, what_would_make_pocl_abort_is_refused, 0, 2);
    tcase_add_test(tests, signal_handlers_are_left_alone);
    tcase_add_test(tests, two_devices_share_a_job);
    tcase_add_test(tests, pocl_survives_one_kernel_on_grids_of_several_widths);
    tcase_add_test(tests, auto_keeps_small_jobs_on_the_host_and_moves_long_pipes);
    tcase_add_test(tests, a_small_device_gets_small_batches);
    tcase_add_test(tests, staging_in_small_parts_gives_the_same_bytes);
    tcase_add_loop_test(tests, pinned_memory_gives_the_same_bytes, 0, 2);
    tcase_add_test(tests, device_buffers_use_the_same_format);
    tcase_add_test(tests, the_host_decodes_device_buffers_with_blocks_too_large_for_a_gpu);
    return suite;
}
