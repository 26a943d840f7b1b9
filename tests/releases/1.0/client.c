/* A program written for release 1.0, whose headers lie beside it. It makes every call that those
 * declare, and must go on working, unchanged, with each later library. */
#include "st5_opencl.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SIZE 20000
#define ROOM 30000
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
#define OK(call) CHECK((call) == ST5_OK)

static st5_context *context;
static char text[SIZE];
static char packed[ROOM];
static char restored[ROOM];
static size_t size;
static size_t written;
static int callbacks;

static void fail(const char *condition, int line)
{
    (void)fprintf(stderr, "client.c:%d: %s: %s\n", line, condition, st5_error_detail(context));
    exit(EXIT_FAILURE);
}

static void check_restored(void)
{
    CHECK(written == SIZE && memcmp(restored, text, SIZE) == 0);
    memset(restored, 0, sizeof restored);
    written = 0;
}

static int on_progress(void *user, uint64_t read, uint64_t done)
{
    *(int *)user |= read > 0 && done > 0;
    return 0;
}

static void on_log(void *user, st5_log_level level, const char *line)
{
    *(int *)user |= 2 * (level == ST5_LOG_INFO && *line);
}

static void on_device(void *user, const st5_device_info *device)
{
    *(int *)user |= 4 * (*device->name && *device->platform && device->memory_bytes > 0);
}

static int on_output(void *user, const void *bytes, size_t count)
{
    memcpy((char *)user + written, bytes, count);
    written += count;
    return 0;
}

static void use_memory(void)
{
    st5_info info;
    size_t index;
    OK(st5_transform_block(context, "banana", 6, packed, 6, &index));
    CHECK(index == 3 && memcmp(packed, "nnbaaa", 6) == 0);
    OK(st5_inverse_block(context, packed, 6, restored, 6, index));
    CHECK(memcmp(restored, "banana", 6) == 0 && st5_bound(context, SIZE) <= ROOM);
    OK(st5_transform(context, text, SIZE, packed, ROOM, &size));
    CHECK(packed[4] == 1);
    OK(st5_recover(context, packed, size, restored, ROOM, &written, NULL, NULL));
    check_restored();
    OK(st5_set_option(context, ST5_OPTION_MEMORY, st5_memory_needed(context, ST5_COMPRESS, SIZE)));
    OK(st5_compress(context, text, SIZE, packed, ROOM, &size));
    OK(st5_inspect(context, packed, size, &info, sizeof info));
    CHECK(size < SIZE && info.content_size == SIZE && info.compressed_frames == 1);
    OK(st5_set_option(context, ST5_OPTION_MEMORY, info.memory_needed));
    OK(st5_decompress(context, packed, size, restored, ROOM, &written));
    check_restored();
    OK(st5_decompress_range(context, packed, size, 0, UINT64_MAX, restored, ROOM, &written));
    check_restored();
    OK(st5_set_option(context, ST5_OPTION_MEMORY, 0));
    OK(st5_stream_begin(context, ST5_DECOMPRESS, on_output, restored));
    OK(st5_stream_write(context, packed, size));
    OK(st5_stream_end(context));
    check_restored();
    st5_stream_abort(context);
}

static int rewound(int file)
{
    CHECK(lseek(file, 0, SEEK_SET) == 0);
    return file;
}

static void use_files(void)
{
    const int in = memfd_create("in", 0);
    const int archive = memfd_create("archive", 0);
    const int out = memfd_create("out", 0);
    st5_info info;
    CHECK(write(in, text, SIZE) == SIZE);
    OK(st5_transform_fd(context, rewound(in), archive));
    OK(st5_compress_fd(context, rewound(in), archive));
    OK(st5_inspect_fd(context, rewound(archive), &info, sizeof info));
    CHECK(info.frames == 2 && info.content_size == 2 * SIZE);
    OK(st5_decompress_fd(context, rewound(archive), ST5_DISCARD));
    OK(st5_recover_fd(context, rewound(archive), ST5_DISCARD, NULL, NULL));
    OK(st5_decompress_range_fd(context, rewound(archive), SIZE, SIZE, out));
    written = (size_t)read(rewound(out), restored, ROOM);
    check_restored();
}

static void use_device(void)
{
    cl_platform_id platform;
    cl_device_id device;
    CHECK(!clGetPlatformIDs(1, &platform, NULL) &&
          !clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context owner = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(owner, device, 0, NULL);
    cl_mem buffer = clCreateBuffer(owner, CL_MEM_READ_WRITE, 3 * ROOM, NULL, NULL);
    const st5_cl_span in = {buffer, 0, SIZE};
    const st5_cl_span out = {buffer, 2 * ROOM, ROOM};
    CHECK(!clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, SIZE, text, 0, NULL, NULL));
    OK(st5_cl_attach(context, queue));
    OK(st5_cl_transform_block(context, in, (st5_cl_span){buffer, ROOM, SIZE}, &size));
    OK(st5_cl_inverse_block(context, (st5_cl_span){buffer, ROOM, SIZE}, in, size));
    for (int compresses = 0; compresses < 2; compresses++) {
        OK((compresses ? st5_cl_compress
                       : st5_cl_transform)(context, in, (st5_cl_span){buffer, ROOM, ROOM}, &size));
        OK(st5_cl_decompress(context, (st5_cl_span){buffer, ROOM, size}, out, &written));
        CHECK(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, out.offset, SIZE, restored, 0, NULL,
                                   NULL));
        check_restored();
    }
    CHECK(!clReleaseMemObject(buffer) && !clReleaseCommandQueue(queue) && !clReleaseContext(owner));
}

int main(void)
{
    context = st5_create();
    CHECK(read(open("data/sample.txt", O_RDONLY), text, SIZE) == SIZE);
    CHECK(st5_version()[0] == '1' && strcmp(st5_status_text(ST5_OK), "success") == 0);
    OK(st5_set_devices(context, "host"));
    OK(st5_set_option(context, ST5_OPTION_LEVEL, ST5_MAX_LEVEL));
    OK(st5_set_option(context, ST5_OPTION_BLOCK_SIZE, 5000));
    OK(st5_set_option(context, ST5_OPTION_THREADS, 2));
    OK(st5_set_option(context, ST5_OPTION_GATHER, ST5_GATHER_CARRY));
    OK(st5_set_option(context, ST5_OPTION_SHAPE, ST5_SHAPE_AUTO));
    OK(st5_set_option(context, ST5_OPTION_SIMD, 1));
    st5_set_progress(context, on_progress, &callbacks);
    st5_set_log(context, on_log, &callbacks);
    OK(st5_list_devices(context, on_device, &callbacks));
    void *pinned = st5_pinned_alloc(context, SIZE);
    CHECK(pinned != NULL);
    st5_pinned_free(context, pinned);
    use_memory();
    use_files();
    use_device();
    CHECK(callbacks == 7);
    st5_destroy(context);
    puts("release 1.0's client: 1 passed, 0 failed");
    return EXIT_SUCCESS;
}
