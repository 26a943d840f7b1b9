/* A contender that makes the public calls of this release, or of another. */
#include "bench.h"
#include "st5_cuda.h"
#include "st5_opencl.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define READ_BYTES (4 * KIB)
#define VECTOR_BYTES (8 * KIB)
#define CANCELS 4U
#define DEVICE_CALLS 3U
#define MAX_PLATFORMS 16U

// clang-format off
#define EACH_CALL(X)                                                                               \
    X(create) X(destroy) X(error_detail) X(set_option) X(set_devices) X(bound) X(inspect)          \
    X(cancel) X(pinned_alloc) X(transform) X(compress) X(decompress) X(batch) X(reader_open)       \
    X(reader_read) X(reader_close) X(cl_attach) X(cl_transform) X(cl_compress) X(cl_decompress)    \
    X(cl_batch)
// clang-format on
#define DECLARE(name) __typeof__(st5_##name) *(name);
#define LINK(name) st5_##name,
#define LOAD(name) st5.name = dlsym(library, "st5_" #name);

static struct {
    EACH_CALL(DECLARE)
} st5 = {EACH_CALL(LINK)};

/* A direction reads the buffer of its own number, and writes the next. */
enum { CONTENT, ARCHIVE, RESTORED, BUFFERS };

static const contender *self;
static const input *given;
static st5_context *context;
static cl_context device_context;
static cl_command_queue queue;
static u8 *buffers[BUFFERS]; /* with cl_mem, only the content, and the restored for the check */
static cl_mem device_buffers[BUFFERS];
static size_t item_count, item_bytes, item_room; /* a single call is one item */
static st5_item *items[DIRECTIONS];
static st5_cl_item *device_items;
static u8 *tensors[BUFFERS];
static st5_cuda_item *tensor_items;
static u64 resident_before; /* the library's own memory comes on top of this */

static void expect_ok(st5_status status)
{
    if (status != ST5_OK)
        die("%s", st5.error_detail(context));
}

static void load_release(void)
{
    char path[PATH_MAX];
    PRINT_TO(path, "%s/libst5.so", self->release);
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        die("%s", dlerror());
    EACH_CALL(LOAD)
}

/* On the first GPU, or with none, the first device. */
static void open_queue(void)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_device_id device = NULL;
    cl_uint count = 0;
    (void)clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    for (u32 i = 0; i < min_u64(count, MAX_PLATFORMS) && !device; i++)
        (void)clGetDeviceIDs(platforms[i], gpu_name() ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ALL, 1,
                             &device, NULL);
    if (!device)
        skip(self, "an OpenCL device");
    device_context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(device_context, device, 0, NULL);
}

/* A short file that is repeated within a segment is one long match. So each copy gets a segment of
 * its own, and the work is that of the file alone. */
static void keep_copies_apart(void)
{
    u8 empty[KIB];
    size_t size;
    st5_info info;
    expect_ok(st5.set_devices(context, "host"));
    expect_ok(st5.compress(context, NULL, 0, empty, sizeof empty, &size));
    expect_ok(st5.inspect(context, empty, size, &info, sizeof info));
    if (given->period < info.segment_size)
        expect_ok(st5.set_option(context, ST5_OPTION_SEGMENT_SIZE, given->period));
}

/* An earlier release may refuse the last two. */
static void give_hints(void)
{
    expect_ok(st5.set_option(context, ST5_OPTION_ITEM_SIZE, given->item_size));
    (void)st5.set_option(context, ST5_OPTION_ITEM_TYPE,
                         given->is_float ? ST5_ITEM_FLOAT : ST5_ITEM_INTEGER);
    (void)st5.set_option(context, ST5_OPTION_ROW_ITEMS, given->row_items);
}

static void open_context(void)
{
    context = st5.create();
    if (self->level)
        expect_ok(st5.set_option(context, ST5_OPTION_LEVEL, self->level));
    for (const setting *next = self->settings; next->option; next++)
        expect_ok(st5.set_option(context, next->option, next->value));
    if (given->item_size && !self->only_transforms)
        give_hints();
    if (given->period < given->size && !self->only_transforms)
        keep_copies_apart();
    expect_ok(self->place == IN_CUDA ? st5_cuda_attach(context, 0, NULL)
              : queue                ? st5.cl_attach(context, queue)
                                     : st5.set_devices(context, self->devices));
    if (*self->tuning)
        apply_tuning(context, self->tuning);
    if (self->manner == KERNELS)
        start_kernel_timer(context, given->size);
}

static void make_buffers(void)
{
    const size_t sizes[BUFFERS] = {given->size, item_count * item_room, given->size};
    u8 *content = load_input(given);
    for (u32 i = 0; i < BUFFERS; i++) {
        if (self->place == IN_PINNED)
            buffers[i] = st5.pinned_alloc(context, sizes[i]);
        else
            buffers[i] = i == CONTENT
                             ? content
                             : new_buffer(self->place >= IN_CL_MEM && i == ARCHIVE ? 0 : sizes[i]);
        if (queue)
            device_buffers[i] =
                clCreateBuffer(device_context, i == CONTENT ? CL_MEM_COPY_HOST_PTR : 0, sizes[i],
                               i == CONTENT ? content : NULL, NULL);
        if (self->place == IN_CUDA)
            tensors[i] = new_tensor(sizes[i]);
        if (!buffers[i] || (queue && !device_buffers[i]))
            die("out of memory");
    }
    if (self->place == IN_CUDA)
        copy_tensor(tensors[CONTENT], content, given->size);
    if (self->place == IN_PINNED) {
        memcpy(buffers[CONTENT], content, given->size);
        free(content);
    }
}

/* A layer of a model has ten tensors: three short vectors, and matrices of these many shares. */
static size_t item_start(size_t number)
{
    static const u32 shares_before[] = {0, 0, 4, 5, 6, 10, 10, 24, 38, 52};
    const size_t share = 10 * (item_bytes - VECTOR_BYTES) / 52 / KIB * KIB;
    if (number == item_count)
        return given->size;
    return self->is_model
               ? number * VECTOR_BYTES + (number / 10 * 52 + shares_before[number % 10]) * share
               : number * item_bytes;
}

/* A restore takes the sizes that the last compression gave. */
static void lay_out_items(direction way)
{
    for (size_t i = 0; i < item_count; i++) {
        const size_t length = item_start(i + 1) - item_start(i);
        const size_t in = way == COMPRESS ? item_start(i) : i * item_room;
        const size_t out = way == COMPRESS ? i * item_room : item_start(i);
        const size_t size = way == COMPRESS ? length : items[COMPRESS][i].written;
        const size_t capacity = way == COMPRESS ? item_room : length;
        if (self->place == IN_CUDA)
            tensor_items[i] = (st5_cuda_item){.in = {tensors[way] + in, size, false},
                                              .out = {tensors[way + 1] + out, capacity, false}};
        else if (queue)
            device_items[i] = (st5_cl_item){.in = {device_buffers[way], in, size},
                                            .out = {device_buffers[way + 1], out, capacity}};
        else
            items[way][i] = (st5_item){.in = buffers[way] + in,
                                       .size = size,
                                       .out = buffers[way + 1] + out,
                                       .capacity = capacity};
    }
}

/* Keeps the bytes only if `out` is set. */
static st5_status read_in_pieces(u8 *out)
{
    st5_reader *reader;
    u8 piece[READ_BYTES];
    st5_status status =
        st5.reader_open(context, buffers[ARCHIVE], items[COMPRESS]->written, &reader);
    for (size_t done = 0, got = 1; status == ST5_OK && got > 0 && done < given->size; done += got)
        status = st5.reader_read(reader, out ? out + done : piece,
                                 min_u64(sizeof piece, given->size - done), &got);
    st5.reader_close(reader);
    return status;
}

static st5_status call(direction way)
{
    const st5_operation operation = way == RESTORE          ? ST5_DECOMPRESS
                                    : self->only_transforms ? ST5_TRANSFORM
                                                            : ST5_COMPRESS;
    __typeof__(st5_compress) *const calls[] = {NULL, st5.transform, st5.compress, st5.decompress};
    __typeof__(st5_cl_compress) *const device_calls[] = {NULL, st5.cl_transform, st5.cl_compress,
                                                         st5.cl_decompress};
    st5_item *item = items[way];
    if (self->manner == READER && way == RESTORE)
        return read_in_pieces(NULL);
    if (self->place == IN_CUDA && self->batch_item_bytes)
        return st5_cuda_batch(context, operation, tensor_items, item_count);
    if (self->place == IN_CUDA)
        return (way == RESTORE ? st5_cuda_decompress : st5_cuda_compress)(
            context, tensor_items->in, tensor_items->out, &tensor_items->written);
    if (self->batch_item_bytes)
        return queue ? st5.cl_batch(context, operation, device_items, item_count)
                     : st5.batch(context, operation, item, item_count);
    return queue ? device_calls[operation](context, device_items->in, device_items->out,
                                           &device_items->written)
                 : calls[operation](context, item->in, item->size, item->out, item->capacity,
                                    &item->written);
}

static measurement time_call(direction way)
{
    lay_out_items(way);
    const measurement start = start_measuring();
    const st5_status status = call(way);
    measurement taken = stop_measuring(start);
    expect_ok(status);
    for (size_t i = 0; i < item_count; i++) {
        items[way][i].written = self->place == IN_CUDA ? tensor_items[i].written
                                : queue                ? device_items[i].written
                                                       : items[way][i].written;
        taken.archive_bytes += items[COMPRESS][i].written;
    }
    taken.peak_bytes -= min_u64(taken.peak_bytes, resident_before);
    if (self->manner == KERNELS)
        taken.seconds = take_kernel_seconds(way);
    return taken;
}

/* Later calls find their buffers, as a peer's do. Then the buffers go, since a GPU that held every
 * contender's would run short. */
static measurement time_device_calls(direction way)
{
    measurement best = time_call(way);
    for (u32 i = 1; i < DEVICE_CALLS; i++) {
        const measurement taken = time_call(way);
        best = taken.seconds < best.seconds ? taken : best;
    }
    u64 limit = 0;
    for (const setting *next = self->settings; next->option; next++)
        limit = next->option == ST5_OPTION_MEMORY ? next->value : limit;
    expect_ok(st5.set_option(context, ST5_OPTION_MEMORY, limit));
    return best;
}

static void *cancel_later(void *moment)
{
    measurement *cancel = moment;
    (void)usleep((useconds_t)(1e6 * cancel->seconds));
    *cancel = start_measuring();
    st5.cancel(context);
    return NULL;
}

/* The longest wait for a call that is cancelled at even steps through its time. */
static measurement time_cancels(direction way)
{
    const double whole = time_call(way).seconds;
    measurement longest = {0};
    for (u32 step = 1; step <= CANCELS; step++) {
        measurement cancel = {.seconds = whole * step / (CANCELS + 2)};
        pthread_t thread;
        if (pthread_create(&thread, NULL, cancel_later, &cancel) != 0)
            die("cannot start a thread");
        const bool was_cancelled = call(way) == ST5_ERROR_CANCELLED;
        pthread_join(thread, NULL);
        const double seconds = stop_measuring(cancel).seconds;
        longest.seconds = was_cancelled && seconds > longest.seconds ? seconds : longest.seconds;
    }
    (void)time_call(way);
    return longest;
}

static void release_buffers(void)
{
    st5.destroy(context);
    for (u32 i = 0; i < BUFFERS; i++) {
        if (self->place != IN_PINNED)
            free(buffers[i]);
        if (queue)
            (void)clReleaseMemObject(device_buffers[i]);
        if (self->place == IN_CUDA)
            free_tensor(tensors[i]);
    }
    free(items[COMPRESS]);
    free(items[RESTORE]);
    free(device_items);
    free(tensor_items);
}

static void start_afresh(void)
{
    open_context();
    item_bytes = self->batch_item_bytes ? self->batch_item_bytes : given->size;
    item_count = max_u64(1, units_in(given->size, item_bytes));
    item_room = 0;
    for (size_t i = 0; i < item_count; i++)
        item_room = max_u64(item_room, st5.bound(context, item_start(i + 1) - item_start(i)));
    items[COMPRESS] = calloc(item_count, sizeof(st5_item));
    items[RESTORE] = calloc(item_count, sizeof(st5_item));
    device_items = calloc(item_count, sizeof(st5_cl_item));
    tensor_items = calloc(item_count, sizeof(st5_cuda_item));
    if (!items[COMPRESS] || !items[RESTORE] || !device_items || !tensor_items)
        die("out of memory");
    make_buffers();
    resident_before = resident_bytes();
}

static measurement run_calls(direction way)
{
    if (way == RESTORE && self->skips_restoring)
        return (measurement){0};
    /* The library has seen nothing of a new cl_context, though the driver has the kernels cached.
     */
    if (self->manner == FIRST_CALL && way == COMPRESS) {
        release_buffers();
        (void)clReleaseCommandQueue(queue);
        (void)clReleaseContext(device_context);
        open_queue();
        start_afresh();
    }
    if (self->manner == CANCELLED)
        return time_cancels(way);
    return self->place >= IN_CL_MEM && self->manner != FIRST_CALL ? time_device_calls(way)
                                                                  : time_call(way);
}

static void open_calls(const contender *contender, const input *input)
{
    self = contender;
    given = input;
    if (self->release)
        load_release();
    if (self->place == IN_CL_MEM && !queue)
        open_queue();
    if (self->place == IN_CUDA && !start_cuda())
        skip(self, "CUDA's driver");
    start_afresh();
    /* Starts a device and builds its kernels, while the other contenders do the same. */
    if (self->place >= IN_CL_MEM || strcmp(self->devices, "host") != 0)
        for (direction way = COMPRESS; way < DIRECTIONS; way++)
            (void)run_calls(way);
}

static void close_calls(void)
{
    if (self->skips_restoring)
        (void)time_call(RESTORE);
    if (queue)
        (void)clEnqueueReadBuffer(queue, device_buffers[RESTORED], CL_TRUE, 0, given->size,
                                  buffers[RESTORED], 0, NULL, NULL);
    if (self->place == IN_CUDA)
        copy_tensor(buffers[RESTORED], tensors[RESTORED], given->size);
    if (self->manner == READER)
        expect_ok(read_in_pieces(buffers[RESTORED]));
    expect_same(buffers[RESTORED], buffers[CONTENT], given->size);
    if (self->manner == KERNELS)
        print_kernel_times(self->name);
    release_buffers();
}

const method by_calls = {open_calls, run_calls, close_calls};
