/* Memory limits, containers, and sizes at the far end. */
#include "schedule/devices.h"
#include "schedule/worker.h"
#include "support/archives.h"
#include "support/faults.h"

#include <sys/mman.h>
#include <unistd.h>

START_TEST(the_stated_need_is_the_least_that_works)
{
    st5_context *context = open_host(4 * KIB);
    const bool chooses = _i >= 2; /* format 3 needs room for stages that the data may not take */
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FORMAT, chooses ? 3 : 2));
    const bytes content = make_data(PROSE, _i % 2 ? 3 * MIB : 4);
    const bytes archive = encode(context, ST5_COMPRESS, content);
    const u64 to_compress = st5_memory_needed(context, ST5_COMPRESS, content.size);
    st5_info info;
    bytes decoded;
    EXPECT_OK(context, st5_inspect(context, archive.data, archive.size, &info, sizeof info));
    const u64 to_restore = st5_memory_needed(context, ST5_DECOMPRESS, content.size);
    ck_assert(_i == 1 ? info.memory_needed == to_restore : info.memory_needed <= to_restore);
    ck_assert_uint_lt(to_compress, (chooses ? 3 : 1) * (2 * MIB + 18 * min_u64(content.size, MIB)));

    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY, to_compress));
    expect_equal(encode(context, ST5_COMPRESS, content), archive);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY, to_compress - 1));
    EXPECT_STATUS(context, st5_compress(context, content.data, content.size, NULL, 0, NULL),
                  ST5_ERROR_LIMIT);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY, info.memory_needed));
    expect_decodes_to(context, archive, content);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY, info.memory_needed - 1));
    EXPECT_STATUS(context, try_decode(context, archive, content.size, &decoded), ST5_ERROR_LIMIT);
    free(decoded.data);
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

START_TEST(frames_of_any_levels_decode_within_the_stated_need)
{
    st5_context *context = open_host(1);
    const bytes part = make_data(PROSE, 500000);
    bytes archive = {0};
    bytes content = {0};
    st5_info info;
    for (u32 i = 0; i < 3; i++) {
        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_LEVEL, i == 1 ? 7 : 1));
        const bytes frame = encode(context, ST5_COMPRESS, part);
        append_bytes(&archive, frame.data, frame.size);
        append_bytes(&content, part.data, part.size);
        free(frame.data);
    }
    EXPECT_OK(context, st5_inspect(context, archive.data, archive.size, &info, sizeof info));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY, info.memory_needed));
    expect_decodes_to(context, archive, content);
    free(part.data);
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

START_TEST(items_that_fit_alone_fit_in_a_batch)
{
    st5_context *context = open_host(MIB);
    const bytes content = make_data(PROSE, _i ? MIB : 270000);
    const size_t sizes[] = {content.size, content.size, 256 * KIB, 10};
    const bytes room = new_bytes(COUNT_OF(sizes) * MIB);
    st5_item items[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        items[i] = (st5_item){content.data, sizes[i], room.data + i * MIB, .capacity = MIB};
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY,
                                      st5_memory_needed(context, ST5_COMPRESS, content.size)));
    EXPECT_OK(context, st5_batch(context, ST5_COMPRESS, items, COUNT_OF(items)));
    free(room.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

/* A GPU's memory has a limit of its own, apart from the host's copies. */
static u64 buffer_bytes(const st5_context *context)
{
    u64 total = 0;
    for (u32 i = 0; context->workers[i]; i++) {
        const batch *batch = &context->workers[i]->batch;
        const bool is_on_gpu = batch->queue && batch->queue->traits.wants_pinned;
        total += held_bytes(batch) - (is_on_gpu ? batch->host_copies.size : 0);
    }
    return total;
}

START_TEST(buffers_follow_the_input_and_the_limit)
{
    st5_context *context = open_route(routes[_i], 2 * KIB);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 16));
    for (size_t size = 4; size <= 4 * MIB; size *= MIB) {
        const bytes content = make_data(ZEROS, size);
        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY, size == 4 ? 0 : 48 * MIB));
        free(encode(context, ST5_COMPRESS, content).data);
        ck_assert(buffer_bytes(context) > 0 &&
                  buffer_bytes(context) < (size == 4 ? 4 * MIB : 48 * MIB));
        free(content.data);
    }
    st5_destroy(context);
}
END_TEST

static _Atomic u64 created_bytes;

static cl_mem tally_buffer(cl_context context, cl_mem_flags flags, size_t size, void *content,
                           cl_int *result)
{
    created_bytes += size;
    return (real_opencl.clCreateBuffer)(context, flags, size, content, result);
}

START_TEST(a_call_on_device_memory_keeps_to_the_least_limit_that_it_takes)
{
    intercept_opencl();
    st5_context *context = open_opencl(MIB);
    const device *device =
        start_device(context, (u32)__builtin_ctzll(devices_of_kind(false)), &context->failure);
    const bytes content = make_data(PROSE, 20000);
    cl_mem buffer =
        clCreateBuffer(device->context, CL_MEM_COPY_HOST_PTR, content.size, content.data, NULL);
    cl_command_queue queue = clCreateCommandQueue(device->context, device->facts.id, 0, NULL);
    EXPECT_OK(context, st5_cl_attach(context, queue));
    opencl_table.clCreateBuffer = tally_buffer;
    u64 limit = 0;
    st5_status status;
    do {
        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY, limit += MIB));
        status = st5_cl_transform(context, (st5_cl_span){buffer, 0, 5000},
                                  (st5_cl_span){buffer, 5000, 15000}, NULL);
    } while (status == ST5_ERROR_LIMIT && limit < 64 * MIB);
    EXPECT_OK(context, status);
    ck_assert_uint_gt(created_bytes, 0);
    ck_assert_uint_le(created_bytes, limit);
    ck_assert(!clReleaseMemObject(buffer) && !clReleaseCommandQueue(queue));
    st5_destroy(context);
    free(content.data);
}
END_TEST

/* tests/base/containers/ holds what /proc and /sys show under each version of control groups. */
START_TEST(a_container_lowers_the_defaults)
{
    const system_limits limits =
        find_system_limits(_i ? "tests/base/containers/v2" : "tests/base/containers/v1");
    ck_assert_uint_eq(limits.cpus, 1);
    ck_assert_uint_eq(limits.memory, 300 * MIB);
    ck_assert_uint_gt(find_system_limits("/nonexistent").memory, 300 * MIB);
}
END_TEST

START_TEST(a_block_past_the_limit_is_refused_unread)
{
    const size_t size = ST5_MAX_BLOCK_SIZE + 1;
    u8 *area = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    st5_context *context = st5_create();
    EXPECT_STATUS(context, st5_transform_block(context, area, size, area + size, size, NULL),
                  ST5_ERROR_LIMIT);
    EXPECT_STATUS(context, st5_inverse_block(context, area, size, area + size, size, 0),
                  ST5_ERROR_LIMIT);
    st5_destroy(context);
}
END_TEST

/* 4 GiB that all show the same few pages, and then a page of its own. */
static u8 *map_repeating(bytes unit)
{
    const int file = memfd_create("unit", MFD_CLOEXEC);
    u8 *area = mmap(NULL, 4 * GIB + 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_int_eq(write(file, unit.data, unit.size), unit.size);
    for (u64 start = 0; start < 4 * GIB; start += unit.size)
        ck_assert(mmap(area + start, unit.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                       file, 0) != MAP_FAILED);
    ck_assert_int_eq(mprotect(area + 4 * GIB, 1, PROT_READ | PROT_WRITE), 0);
    return area;
}

START_TEST(more_than_4_gib_in_one_call)
{
    const bytes unit = make_data(NOISE, 4 * MIB);
    u8 *out = map_repeating(unit);
    for (size_t at = 4096; at < unit.size; at++)
        unit.data[at] = unit.data[at - 4096];
    u8 *in = map_repeating(unit);
    in[4 * GIB] = 'z';
    st5_context *context = open_opencl(MIB);
    bytes archive = new_bytes(64 * MIB);
    size_t written;
    EXPECT_OK(context,
              st5_compress(context, in, 4 * GIB + 1, archive.data, archive.size, &archive.size));
    EXPECT_OK(context,
              st5_decompress(context, archive.data, archive.size, out, 4 * GIB + 1, &written));
    ck_assert(written == 4 * GIB + 1 && out[4 * GIB] == 'z' && memcmp(out, in, unit.size) == 0);
    u8 last[2];
    EXPECT_OK(context, st5_decompress_range(context, archive.data, archive.size, 4 * GIB - 1, 2,
                                            last, 2, NULL));
    ck_assert_mem_eq(last, in + 4 * GIB - 1, 2);
    free(archive.data);
    free(unit.data);
    st5_destroy(context);
}
END_TEST

START_TEST(a_full_index_starts_a_new_frame)
{
    st5_context *context = open_host(1);
    const bytes content = make_data(NOISE, (size_t)MAX_FRAME_SEGMENTS * MAX_SEGMENT_BLOCKS + 1);
    const bytes archive = encode(context, ST5_TRANSFORM, content);
    st5_info info;
    u8 last[2];
    EXPECT_OK(context, st5_inspect(context, archive.data, archive.size, &info, sizeof info));
    /* Format 1: an index for each byte's block, and what surrounds the segments and two frames. */
    ck_assert_uint_eq(archive.size, 5 * content.size + (u64)(56 + 4) * (MAX_FRAME_SEGMENTS + 1) +
                                        (u64)2 * (24 + 4 + 40));
    ck_assert(info.frames == 2 && archive.size <= st5_bound(context, content.size));
    EXPECT_OK(context, st5_decompress_range(context, archive.data, archive.size, content.size - 2,
                                            2, last, 2, NULL));
    ck_assert_mem_eq(last, content.data + content.size - 2, 2);
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

static bytes repeat_frame(size_t segments, size_t frames)
{
    const bytes content = make_data(PROSE, segments);
    const bytes frame = store(2, content, 1);
    const bytes archive = new_bytes(frames * frame.size);
    for (size_t i = 0; i < frames; i++)
        memcpy(archive.data + i * frame.size, frame.data, frame.size);
    free(frame.data);
    free(content.data);
    return archive;
}

/* One full frame must fit under any limit. Two do only for a range, which holds one at a time. */
START_TEST(an_index_of_many_frames_keeps_to_the_limit)
{
    static const struct {
        size_t segments, frames;
        st5_status of_range, of_reader;
    } cases[] = {{MAX_FRAME_SEGMENTS, 1, ST5_OK, ST5_OK},
                 {MAX_FRAME_SEGMENTS, 2, ST5_OK, ST5_ERROR_LIMIT},
                 {1, 100000, ST5_ERROR_LIMIT, ST5_ERROR_LIMIT}};
    st5_context *context = open_host(1);
    const bytes archive = repeat_frame(cases[_i].segments, cases[_i].frames);
    const u64 size = cases[_i].segments * cases[_i].frames;
    for (u32 is_tight = 0; is_tight < 2; is_tight++) {
        u8 both[2];
        size_t written = 0;
        st5_reader *reader;
        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY, is_tight ? 2 * MIB : 0));
        const st5_status status = st5_decompress_range(context, archive.data, archive.size,
                                                       size / 2 - 1, 2, both, 2, &written);
        EXPECT_STATUS(context, status, is_tight ? cases[_i].of_range : ST5_OK);
        ck_assert_uint_eq(written, status == ST5_OK ? 2 : 0);
        EXPECT_OK(context, st5_reader_open(context, archive.data, archive.size, &reader));
        EXPECT_STATUS(context, st5_reader_seek(reader, size / 2),
                      is_tight ? cases[_i].of_reader : ST5_OK);
        st5_reader_close(reader);
    }
    free(archive.data);
    st5_destroy(context);
}
END_TEST

START_TEST(a_small_call_frees_what_a_large_one_took)
{
    st5_context *context = open_host(MIB);
    const bytes content = make_data(PROSE, 2 * MIB);
    free(encode(context, ST5_COMPRESS, content).data);
    ck_assert_uint_gt(buffer_bytes(context), 16 * MIB);
    free(encode(context, ST5_COMPRESS, (bytes){content.data, 1000}).data);
    ck_assert_uint_lt(buffer_bytes(context), 2 * MIB);
    free(content.data);
    st5_destroy(context);
}
END_TEST

Suite *limits_suite(void)
{
    Suite *suite = suite_create("limits");
    TCase *tests = add_case(suite, "limits");
    tcase_add_loop_test(tests, the_stated_need_is_the_least_that_works, 0, 4);
    tcase_add_test(tests, frames_of_any_levels_decode_within_the_stated_need);
    tcase_add_loop_test(tests, items_that_fit_alone_fit_in_a_batch, 0, 2);
    tcase_add_loop_test(tests, buffers_follow_the_input_and_the_limit, 0, carry_route_count);
    tcase_add_test(tests, a_call_on_device_memory_keeps_to_the_least_limit_that_it_takes);
    tcase_add_loop_test(tests, a_container_lowers_the_defaults, 0, 2);
    tcase_add_loop_test(tests, an_index_of_many_frames_keeps_to_the_limit, 0, 3);
    tcase_add_test(tests, a_block_past_the_limit_is_refused_unread);
    TCase *large = add_case(suite, "large");
    tcase_set_tags(large, "large");
    tcase_add_test(large, more_than_4_gib_in_one_call);
    tcase_add_test(large, a_full_index_starts_a_new_frame);
    tcase_add_test(tests, a_small_call_frees_what_a_large_one_took);
    return suite;
}
