/* libst5: the order-5 Schindler transform (ST5), and a compressor built on it.
 *
 * Threads    A context serves one call at a time, from any thread. Separate contexts are
 *            independent. Callbacks may run on the library's threads, never two at once.
 * Fork       A child must not use OpenCL once its parent has; "host" always works in a context
 *            that the child created.
 * Manners    The library never prints, exits, or changes the caller's signal handlers.
 * Bytes      The output depends on the input and the block size alone.
 * Buffers    Input and output must not overlap. A pointer may be NULL when its size is 0.
 *            After a failure the output's content is unspecified.
 */
#ifndef ST5_H
#define ST5_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ST5_API __attribute__((visibility("default")))

#define ST5_VERSION "1.0.0"
#define ST5_MIN_LEVEL 1
#define ST5_DEFAULT_LEVEL 6
#define ST5_MAX_LEVEL 9
#define ST5_MAX_BLOCK_SIZE ((size_t)512 << 20)

/* The version of the library that is running, as "major.minor.patch". */
ST5_API const char *st5_version(void);

/* ---- Errors ---- */

/* Later releases may add values: treat any but ST5_OK as a failure. */
typedef enum st5_status {
    ST5_OK = 0,
    ST5_ERROR_ARGUMENT = 1,    /* a bad value, or a call out of order */
    ST5_ERROR_MEMORY = 2,      /* an allocation failed, on the host or the device */
    ST5_ERROR_LIMIT = 3,       /* past a limit of the format, or ST5_OPTION_MEMORY */
    ST5_ERROR_CAPACITY = 4,    /* the output buffer is too small */
    ST5_ERROR_NO_DEVICE = 5,   /* the device asked for is missing, or lacks a feature */
    ST5_ERROR_DEVICE = 6,      /* an OpenCL call failed */
    ST5_ERROR_FORMAT = 7,      /* the input is not st5 data */
    ST5_ERROR_UNSUPPORTED = 8, /* the input needs a later release */
    ST5_ERROR_CORRUPT = 9,     /* the input is damaged */
    ST5_ERROR_TRUNCATED = 10,  /* the input ends early */
    ST5_ERROR_READ = 11,       /* reading failed; errno says why */
    ST5_ERROR_WRITE = 12,      /* writing failed; errno says why */
    ST5_ERROR_CANCELLED = 13,  /* the progress callback asked to stop */
    ST5_ERROR_DATA_LOST = 14   /* recovery finished, but the input was damaged */
} st5_status;

ST5_API const char *st5_status_text(st5_status status);

/* ---- Contexts ---- */

/* Holds options, devices and buffers. Reuse it: only the first call pays for starting them. */
typedef struct st5_context st5_context;

/* Returns NULL when out of memory. Starts no device and no thread. */
ST5_API st5_context *st5_create(void);
/* Also abandons an open stream and frees pinned buffers. Accepts NULL. */
ST5_API void st5_destroy(st5_context *context);

/* One line on the last call's failure, or "". Valid until the next call on the context. */
ST5_API const char *st5_error_detail(const st5_context *context);

typedef enum st5_gather {
    ST5_GATHER_AUTO = 0,
    ST5_GATHER_BUFFER = 1, /* sort positions, then read the output from a buffer */
    ST5_GATHER_IMAGE = 2,  /* the same through the texture cache */
    ST5_GATHER_CARRY = 3   /* keep the output byte in the tuple */
} st5_gather;

typedef enum st5_shape {
    ST5_SHAPE_AUTO = 0,
    ST5_SHAPE_NVIDIA = 1,
    ST5_SHAPE_PORTABLE = 2, /* any OpenCL 1.2 GPU */
    ST5_SHAPE_CPU = 3
} st5_shape;

/* Only the first two change the bytes that are written. */
typedef enum st5_option {
    ST5_OPTION_LEVEL = 1,      /* 1 to 9: sets the block size to 128 KiB << (level - 1) */
    ST5_OPTION_BLOCK_SIZE = 2, /* 1 to ST5_MAX_BLOCK_SIZE */
    ST5_OPTION_THREADS = 3,    /* up to 1024; 0, the default, is the CPUs the process may use */
    ST5_OPTION_MEMORY = 4,     /* bytes, on the host and on each device; 0 is the default */
    ST5_OPTION_GATHER = 5,     /* an st5_gather */
    ST5_OPTION_SHAPE = 6,      /* an st5_shape */
    ST5_OPTION_SIMD = 7        /* 1, the default, lets host code use AVX2; 0 forbids it */
} st5_option;

ST5_API st5_status st5_set_option(st5_context *context, st5_option option, uint64_t value);

/* Chooses where the work runs:
 *   "auto"  the default: the host for small jobs, else a GPU, an OpenCL CPU device or the host;
 *           if one fails, the next finishes the job
 *   "gpu"   the first GPU         "cpu"  the first OpenCL CPU device
 *   "host"  threads, no OpenCL    "all"  every GPU, or every device if there is no GPU
 *   "0,2"   devices by their number in st5_list_devices()
 * A missing device is reported by the first call that has work for it. */
ST5_API st5_status st5_set_devices(st5_context *context, const char *devices);

/* Later releases may append fields. */
typedef struct st5_device_info {
    unsigned number;
    int is_gpu;
    int has_images;
    uint64_t memory_bytes;
    const char *name;
    const char *platform;
} st5_device_info;

typedef void st5_device_fn(void *user, const st5_device_info *device);

/* Calls `visit` for each OpenCL device. With none, the error's detail says what to install. */
ST5_API st5_status st5_list_devices(st5_context *context, st5_device_fn *visit, void *user);

/* Called after each segment with the call's totals so far. Return non-zero to cancel. */
typedef int st5_progress_fn(void *user, uint64_t bytes_read, uint64_t bytes_written);
ST5_API void st5_set_progress(st5_context *context, st5_progress_fn *progress, void *user);

typedef enum st5_log_level {
    ST5_LOG_WARNING = 1, /* a device failed and another took over */
    ST5_LOG_INFO = 2     /* which device, shape and gather ran */
} st5_log_level;

typedef void st5_log_fn(void *user, st5_log_level level, const char *line);
ST5_API void st5_set_log(st5_context *context, st5_log_fn *log, void *user);

/* ---- The bare transform: one block, no container, no checksum ---- */

/* Both write exactly `size` bytes, at most ST5_MAX_BLOCK_SIZE. The inverse is safe on any bytes
 * and any index below `size`, but cannot tell whether they are a real transform. */
ST5_API st5_status st5_transform_block(st5_context *context, const void *in, size_t size, void *out,
                                       size_t capacity, size_t *primary_index);
ST5_API st5_status st5_inverse_block(st5_context *context, const void *in, size_t size, void *out,
                                     size_t capacity, size_t primary_index);

/* ---- Frames, memory to memory ---- */

/* A capacity that always suffices for st5_transform() and st5_compress() with the context's
 * block size, or 0 if that does not fit a size_t. */
ST5_API size_t st5_bound(const st5_context *context, size_t size);

ST5_API st5_status st5_transform(st5_context *context, const void *in, size_t size, void *out,
                                 size_t capacity, size_t *written);
ST5_API st5_status st5_compress(st5_context *context, const void *in, size_t size, void *out,
                                size_t capacity, size_t *written);
/* Restores either kind of frame, and any concatenation of frames. */
ST5_API st5_status st5_decompress(st5_context *context, const void *in, size_t size, void *out,
                                  size_t capacity, size_t *written);

/* Restores `length` bytes from `offset`, decoding only the segments that hold them. A range that
 * runs past the end is cut there; one that starts past the end is ST5_ERROR_ARGUMENT. */
ST5_API st5_status st5_decompress_range(st5_context *context, const void *in, size_t size,
                                        uint64_t offset, uint64_t length, void *out,
                                        size_t capacity, size_t *written);

/* Names a range of the output that was filled with zeros. A length of 0 means that an unknown
 * number of bytes may be missing at `offset`. */
typedef void st5_loss_fn(void *user, uint64_t offset, uint64_t length);

/* Restores every intact segment at its place. Returns ST5_OK if nothing is damaged, and
 * ST5_ERROR_DATA_LOST, with `written` set, if anything is. `lost` may be NULL. */
ST5_API st5_status st5_recover(st5_context *context, const void *in, size_t size, void *out,
                               size_t capacity, size_t *written, st5_loss_fn *lost, void *user);

/* Later releases may append fields. */
typedef struct st5_info {
    uint64_t content_size; /* what st5_decompress() writes */
    uint64_t archive_size;
    uint64_t frames;
    uint64_t compressed_frames; /* the others are only transformed */
    uint64_t segments;
    uint64_t block_size;    /* the largest of any frame */
    uint64_t segment_size;  /* likewise */
    uint64_t memory_needed; /* the least ST5_OPTION_MEMORY that decodes it */
} st5_info;

/* Checks the headers and indexes, but no content. Pass sizeof *info as `info_size`. */
ST5_API st5_status st5_inspect(st5_context *context, const void *in, size_t size, st5_info *info,
                               size_t info_size);

/* ---- Frames, between file descriptors ----
 *
 * Each works from the descriptors' current positions, in bounded memory, and closes nothing.
 * An `out` of ST5_DISCARD drops the output. When st5_decompress_fd() fails, what it has written
 * is a verified prefix of the content. st5_recover_fd() needs an input that can seek. */

#define ST5_DISCARD (-2)

ST5_API st5_status st5_transform_fd(st5_context *context, int in, int out);
ST5_API st5_status st5_compress_fd(st5_context *context, int in, int out);
ST5_API st5_status st5_decompress_fd(st5_context *context, int in, int out);
ST5_API st5_status st5_decompress_range_fd(st5_context *context, int in, uint64_t offset,
                                           uint64_t length, int out);
ST5_API st5_status st5_recover_fd(st5_context *context, int in, int out, st5_loss_fn *lost,
                                  void *user);
ST5_API st5_status st5_inspect_fd(st5_context *context, int in, st5_info *info, size_t info_size);

/* ---- Streaming ---- */

typedef enum st5_operation {
    ST5_TRANSFORM = 1,
    ST5_COMPRESS = 2,
    ST5_DECOMPRESS = 3
} st5_operation;

/* Receives the output in order, on one of the library's threads, at any time before
 * st5_stream_end() returns. Return non-zero, with errno set, to fail the stream. */
typedef int st5_output_fn(void *user, const void *bytes, size_t size);

/* Begin, write any number of pieces of any size, then end or abort. A write blocks while the
 * pipeline is full. After a failed write, st5_stream_end() returns the same error. While a stream
 * is open, the context refuses other work. */
ST5_API st5_status st5_stream_begin(st5_context *context, st5_operation operation,
                                    st5_output_fn *output, void *user);
ST5_API st5_status st5_stream_write(st5_context *context, const void *bytes, size_t size);
ST5_API st5_status st5_stream_end(st5_context *context);
ST5_API void st5_stream_abort(st5_context *context);

/* ---- Memory ---- */

/* The least ST5_OPTION_MEMORY with which `operation` handles `size` original bytes at the
 * context's block size, on the host; a device may need more. Pass UINT64_MAX for an unknown size.
 */
ST5_API uint64_t st5_memory_needed(const st5_context *context, st5_operation operation,
                                   uint64_t size);

/* Memory that the context's device copies to and from with no staging. Starts the device; with
 * none, it is ordinary memory. It does not count against ST5_OPTION_MEMORY. NULL on failure. */
ST5_API void *st5_pinned_alloc(st5_context *context, size_t size);
ST5_API void st5_pinned_free(st5_context *context, void *bytes);

#ifdef __cplusplus
}
#endif

#endif
