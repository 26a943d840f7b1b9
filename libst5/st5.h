/* libst5: the order-5 Schindler transform (ST5), the full BWT, and a compressor built on them.
 *
 * Threads    A context serves one call at a time, from any thread. Separate contexts are
 *            independent, but share started devices. Callbacks may run on the library's threads,
 *            never two at once, except for those of st5_batch_fd().
 * Fork       A child cannot use OpenCL once its parent has: there "auto" uses the host, and a named
 *            device is an error. A context that was idle at the fork works in both processes.
 * Manners    The library never prints, exits, or changes the caller's signal handlers.
 * Bytes      The output depends on the input and on the options marked below, and nothing else.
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

#ifdef __GNUC__
#define ST5_API __attribute__((visibility("default")))
#else
#define ST5_API
#endif

#define ST5_VERSION "1.2.0"
#define ST5_MIN_LEVEL 1
#define ST5_DEFAULT_LEVEL 6
#define ST5_MAX_LEVEL 9
#define ST5_MAX_BLOCK_SIZE ((size_t)512 << 20)
#define ST5_DEFAULT_MAX_ZEROS ((uint64_t)4 << 30)
#define ST5_UNKNOWN_SIZE UINT64_MAX

/* The version of the library that is running, as "major.minor.patch". */
ST5_API const char *st5_version(void);

/* ---- Errors ---- */

/* Later releases may add values: treat any but ST5_OK as a failure. */
typedef enum st5_status {
    ST5_OK = 0,
    ST5_ERROR_ARGUMENT = 1,    /* a bad value, or a call out of order */
    ST5_ERROR_MEMORY = 2,      /* an allocation failed, on the host or the device */
    ST5_ERROR_LIMIT = 3,       /* past a limit of the format, or one that an option sets */
    ST5_ERROR_CAPACITY = 4,    /* the output buffer is too small */
    ST5_ERROR_NO_DEVICE = 5,   /* the device asked for is missing, or lacks a feature */
    ST5_ERROR_DEVICE = 6,      /* an OpenCL call failed */
    ST5_ERROR_FORMAT = 7,      /* the input is not st5 data */
    ST5_ERROR_UNSUPPORTED = 8, /* the input needs a later release */
    ST5_ERROR_CORRUPT = 9,     /* the input is damaged */
    ST5_ERROR_TRUNCATED = 10,  /* the input ends early */
    ST5_ERROR_READ = 11,       /* reading failed; errno says why */
    ST5_ERROR_WRITE = 12,      /* writing failed; errno says why */
    ST5_ERROR_CANCELLED = 13,  /* by st5_cancel() or the progress callback */
    ST5_ERROR_DATA_LOST = 14   /* recovery finished, but the input was damaged */
} st5_status;

ST5_API const char *st5_status_text(st5_status status);

/* ---- Contexts ---- */

/* Holds options, devices and buffers. Reuse it: only the first call pays for starting them. */
typedef struct st5_context st5_context;

/* Returns NULL when out of memory. Starts no device and no thread. */
ST5_API st5_context *st5_create(void);
/* Also abandons an open stream and frees pinned buffers. Close a reader first. Accepts NULL. */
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

typedef enum st5_order {
    ST5_ORDER_AUTO = 0, /* compressing, whatever suits each stream; otherwise 5 */
    ST5_ORDER_5 = 1,    /* ST5 */
    ST5_ORDER_FULL = 2, /* the Burrows-Wheeler transform, as libdivsufsort's divbwt() defines it */
    ST5_ORDER_SCHINDLER = 16 /* add the order of Schindler's transform, 1 to 8 */
} st5_order;

typedef enum st5_filter {
    ST5_FILTER_AUTO = 0, /* chosen for each region of a segment, from its bytes */
    ST5_FILTER_NONE = 1,
    ST5_FILTER_X86 = 2,
    ST5_FILTER_ARM64 = 3,
    ST5_FILTER_ITEM_PLANES = 4, /* a stream for each byte of an array's items */
    ST5_FILTER_TOKENS = 5,      /* each item less a prediction */
    ST5_FILTER_RANKS = 6,       /* each item's rank among the distinct values */
    ST5_FILTER_COLUMNS = 7,     /* cell k of each line goes to stream k */
    ST5_FILTER_NUMBERS = 8,     /* numbers leave the text, and are gathered into lists */
    ST5_FILTER_COLUMNS_AND_NUMBERS = 9,
    ST5_FILTER_NO_COLUMNS = 10, /* these two are AUTO without that step */
    ST5_FILTER_NO_NUMBERS = 11,
    ST5_FILTER_PLANES = 256 /* add the width of a record, 2 to 32 */
} st5_filter;

/* What an array's items are, as a hint. */
typedef enum st5_item_type {
    ST5_ITEM_UNKNOWN = 0,
    ST5_ITEM_INTEGER = 1,
    ST5_ITEM_FLOAT = 2,     /* IEEE 754, or bfloat16 */
    ST5_ITEM_BIG_ENDIAN = 4 /* add it to either */
} st5_item_type;

typedef enum st5_coder {
    ST5_CODER_AUTO = 0, /* adaptive at level 9 and for small segments, else static */
    ST5_CODER_STATIC = 1,
    ST5_CODER_ADAPTIVE = 2,
    ST5_CODER_ORDER0 = 3 /* in format 3; nothing is sorted unless an order is named */
} st5_coder;

/* The host decodes what was encoded, before it is delivered, with the call's threads and within its
 * memory. Under "auto" the host then redoes a device's wrong work; otherwise the call fails with
 * ST5_ERROR_DEVICE. What a device restores to the host is always checked there. */
typedef enum st5_verify {
    ST5_VERIFY_NEVER = 0,
    ST5_VERIFY_UNTESTED = 1, /* the work of a driver that this release was not tested on */
    ST5_VERIFY_ALWAYS = 2    /* the host's own work too */
} st5_verify;

/* The default is 0 unless stated. Options that contradict each other fail the call that uses them.
 */
typedef enum st5_option {
    /* These change the bytes that are written. */
    ST5_OPTION_LEVEL = 1,      /* 1 to 9: the time to spend. It also resets the block size. */
    ST5_OPTION_BLOCK_SIZE = 2, /* 1 to ST5_MAX_BLOCK_SIZE */
    ST5_OPTION_ORDER = 8,      /* an st5_order */
    ST5_OPTION_FORMAT = 9,     /* 1 to 3; 0 is 3, or the oldest that can hold a transform alone */
    ST5_OPTION_SEGMENT_SIZE =
        10,                 /* up to ST5_MAX_BLOCK_SIZE and 256 blocks; 0 follows the block size */
    ST5_OPTION_FILTER = 11, /* an st5_filter */
    ST5_OPTION_CODER = 13,  /* an st5_coder */

    /* So may these hints about an array. They save a search, and wrong ones do little harm. */
    ST5_OPTION_ITEM_SIZE = 12, /* in bytes */
    ST5_OPTION_ITEM_TYPE = 24, /* an st5_item_type */
    ST5_OPTION_ROW_ITEMS = 25, /* along the axis that varies fastest */

    /* These do not. */
    ST5_OPTION_THREADS = 3,     /* up to 1024; 0 is the CPUs the process may use */
    ST5_OPTION_MEMORY = 4,      /* bytes, on the host and on each device; 0 plans for the machine */
    ST5_OPTION_GATHER = 5,      /* an st5_gather */
    ST5_OPTION_SHAPE = 6,       /* an st5_shape */
    ST5_OPTION_SIMD = 7,        /* 1, the default, lets host code use AVX2; 0 forbids it */
    ST5_OPTION_MAX_OUTPUT = 14, /* the most bytes that a call may restore; UINT64_MAX by default */
    ST5_OPTION_MAX_ZEROS =
        15,                 /* the most that recovery fills in; ST5_DEFAULT_MAX_ZEROS by default */
    ST5_OPTION_SPARSE = 16, /* 1 leaves holes for long runs of zeros restored to a file's end */
    ST5_OPTION_WRITE_AHEAD = 17, /* 1 says that nobody else writes to the output file. It is then
                                  * written out of order, which is faster but leaves gaps if the
                                  * process is killed, and may be cut back after a failure. */
    ST5_OPTION_CACHE = 18, /* bytes of content that a reader may keep; 0 plans for the machine */
    ST5_OPTION_VERIFY = 19 /* an st5_verify */
} st5_option;

/* Setting ST5_OPTION_MEMORY, even to the same value, frees the buffers that the context has kept.
 */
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

/* Whether the last call used a driver that this release was not tested on. Such a driver has passed
 * a known-answer test, but set ST5_OPTION_VERIFY if you will delete the input. */
ST5_API int st5_used_untested_driver(const st5_context *context);

/* Makes the call, stream or read that is under way fail with ST5_ERROR_CANCELLED, in about 0.2 s.
 * Safe from any thread and from a signal handler. With none under way, it does nothing. */
ST5_API void st5_cancel(st5_context *context);

/* Called after each segment with the call's totals so far. Return non-zero to cancel. */
typedef int st5_progress_fn(void *user, uint64_t bytes_read, uint64_t bytes_written);
ST5_API void st5_set_progress(st5_context *context, st5_progress_fn *progress, void *user);

/* Called on the caller's thread every 50 to 100 ms while a call waits, for a caller that must
 * handle signals there. Return non-zero to make the call return ST5_ERROR_CANCELLED. After that,
 * st5_stream_code() and st5_reader_read() have lost nothing, and may be called again. */
typedef int st5_tick_fn(void *user);
ST5_API void st5_set_tick(st5_context *context, st5_tick_fn *tick, void *user);

typedef enum st5_log_level {
    ST5_LOG_WARNING = 1, /* a device failed and another took over */
    ST5_LOG_INFO = 2     /* which device, shape, gather and recipes ran */
} st5_log_level;

typedef void st5_log_fn(void *user, st5_log_level level, const char *line);
ST5_API void st5_set_log(st5_context *context, st5_log_fn *log, void *user);

/* ---- The bare transform: one block, no container, no checksum ---- */

/* Both write exactly `size` bytes, at most ST5_MAX_BLOCK_SIZE. The inverse is safe on any bytes
 * and any index in range, but cannot tell whether they are a real transform. ST5's index is below
 * `size`; with ST5_ORDER_FULL it is from 1 to `size`. An empty block's is 0. */
ST5_API st5_status st5_transform_block(st5_context *context, const void *in, size_t size, void *out,
                                       size_t capacity, size_t *primary_index);
ST5_API st5_status st5_inverse_block(st5_context *context, const void *in, size_t size, void *out,
                                     size_t capacity, size_t primary_index);

/* ---- Frames, memory to memory ---- */

/* A capacity that always suffices for st5_transform() and st5_compress() with the context's
 * options, or 0 if that does not fit a size_t. */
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

/* Later releases may append fields. */
typedef struct st5_segment_info {
    uint64_t frame;  /* counted from 0 */
    uint64_t format; /* that frame's version */
    uint64_t content_offset;
    uint64_t content_size;
    uint64_t archive_offset;
    uint64_t archive_size; /* with its header */
    uint64_t block_size;
    const char *recipe; /* its stages, like "matches+st5+static", or "stored" */
} st5_segment_info;

/* Sets a callback that st5_inspect() and st5_inspect_fd() call for each segment, in order. */
typedef void st5_segment_fn(void *user, const st5_segment_info *segment);
ST5_API void st5_set_segment_visitor(st5_context *context, st5_segment_fn *visit, void *user);

/* One of the streams that a segment became. Later releases may append fields. */
typedef struct st5_chain_info {
    uint64_t size;         /* when it was split from the others, or else the segment's */
    uint64_t archive_size; /* without its side information */
    const char *chain;     /* its stages, like "columns[3]+st2+adaptive", or "stored" */
} st5_chain_info;

/* Sets a callback for each stream of each segment, after that segment's own. It makes those two
 * calls read and check the side information too. */
typedef void st5_chain_fn(void *user, const st5_chain_info *stream);
ST5_API void st5_set_chain_visitor(st5_context *context, st5_chain_fn *visit, void *user);

/* ---- Many buffers at once ---- */

typedef enum st5_operation {
    ST5_TRANSFORM = 1,
    ST5_COMPRESS = 2,
    ST5_DECOMPRESS = 3
} st5_operation;

typedef struct st5_item {
    const void *in;
    size_t size;
    void *out;
    size_t capacity;
    size_t written;    /* set by the call */
    st5_status status; /* likewise */
} st5_item;

/* Gives each item what st5_transform(), st5_compress() or st5_decompress() would, in launches that
 * they share. An item that fails does not stop the others. Returns the status of the first that
 * failed, which st5_error_detail() describes. No output may overlap another item's buffers. */
ST5_API st5_status st5_batch(st5_context *context, st5_operation operation, st5_item *items,
                             size_t count);

/* ---- Frames, between file descriptors ----
 *
 * Each works from the descriptors' current positions, in bounded memory, and closes nothing.
 * A file is read up to the size that it had at the start. Other processes may share `out`: it is
 * written at its position, and never shortened, unless ST5_OPTION_WRITE_AHEAD is set.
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

/* ---- Many descriptors at once ---- */

/* Later releases may append fields. */
typedef struct st5_outcome {
    st5_status status;
    int error_number; /* for ST5_ERROR_READ and ST5_ERROR_WRITE */
    const char *detail;
    uint64_t bytes_read;
    uint64_t bytes_written;
} st5_outcome;

/* Sets an item's descriptors, or returns non-zero to skip the item. Items must not share any,
 * and where their positions are left is unspecified. */
typedef int st5_open_fn(void *user, size_t number, int *in, int *out);
/* Called once for each item that was opened, when the library is done with its descriptors. */
typedef void st5_finish_fn(void *user, size_t number, const st5_outcome *outcome);

/* Gives each item what the call on its descriptors would, in launches that they share. `sizes`, of
 * the inputs, are hints that make it faster, and may be NULL. The callbacks run on several threads
 * at once, in any order, and the open items take at most half of the process's descriptors. An item
 * that fails does not stop the others, but after a cancel no more are opened. Returns the status of
 * the first that failed, which st5_error_detail() describes. */
ST5_API st5_status st5_batch_fd(st5_context *context, st5_operation operation, size_t count,
                                const uint64_t *sizes, st5_open_fn *open, st5_finish_fn *finish,
                                void *user);

/* ---- Streaming ---- */

/* Receives the output in order, on one of the library's threads, at any time before
 * st5_stream_end() returns. Return non-zero, with errno set, to fail the stream. */
typedef int st5_output_fn(void *user, const void *bytes, size_t size);

/* Begin, write any number of pieces of any size, then end or abort. A write blocks while the
 * pipeline is full. After a failed write, st5_stream_end() returns the same error. While a stream
 * is open, the context refuses other work. With an `output` of NULL, st5_stream_code() gives the
 * output. */
ST5_API st5_status st5_stream_begin(st5_context *context, st5_operation operation,
                                    st5_output_fn *output, void *user);
ST5_API st5_status st5_stream_write(st5_context *context, const void *bytes, size_t size);
/* Returns once all that was written has reached `output`: in a form that can be decoded, or when
 * decoding, as far as whole segments go. An encoder's flush ends a segment, so it costs size. */
ST5_API st5_status st5_stream_flush(st5_context *context);
ST5_API st5_status st5_stream_end(st5_context *context);
ST5_API void st5_stream_abort(st5_context *context);

typedef enum st5_action {
    ST5_RUN = 0,   /* take the input; work on it goes on after the call */
    ST5_FLUSH = 1, /* also give all that the input so far can give, as st5_stream_flush() does */
    ST5_FINISH = 2 /* no input follows this; later calls must say the same */
} st5_action;

typedef enum st5_stream_state {
    ST5_NEEDS_INPUT = 0, /* all was taken, and the action is done */
    ST5_NEEDS_ROOM = 1,  /* output is waiting: call again, with whatever input is left */
    ST5_ENDED = 2        /* all output has been given; input that is left was not needed */
} st5_stream_state;

/* A call moves the pointers past what it has taken and given, and lowers the sizes. */
typedef struct st5_buffers {
    const void *in;
    size_t in_size;
    void *out;
    size_t out_size;
    st5_stream_state state; /* set by a call that succeeds */
} st5_buffers;

/* Feeds an open stream and drains it, in the manner of zlib. A failure comes once the verified
 * output before it has been given, and again at each later call. End or abort the stream in any
 * case. */
ST5_API st5_status st5_stream_code(st5_context *context, st5_buffers *buffers, st5_action action);

/* Called when a whole frame has been restored, checked and given, with the totals up to its end.
 * Return non-zero to end the call or stream there, with success: later input is then ignored.
 * Ranges, recovery, batches and readers do not call it. */
typedef int st5_frame_end_fn(void *user, uint64_t bytes_read, uint64_t bytes_written);
ST5_API void st5_set_frame_end(st5_context *context, st5_frame_end_fn *frame_end, void *user);

/* ---- Reading an archive like a file ----
 *
 * A reader keeps the archive's index and a cache of segments, and decodes ahead while reads are
 * sequential. It has its context to itself until it is closed, and reports through
 * st5_error_detail(). A read that fails leaves the reader usable elsewhere in the archive.
 * On an input that cannot seek, it moves only forwards, and knows no size or segments.
 * The index of several frames is loaded by the first seek, or question about the size or segments.
 * If that fails, they are unknown, and the seek or the next read says why.
 * Content past ST5_OPTION_MAX_OUTPUT fails a read before it is decoded. */

typedef struct st5_reader st5_reader;

/* Reads up to `size` bytes at `offset`, and returns how many: 0 at the end, or -1 with errno set.
 * It runs only on the caller's thread, during the reader's calls. */
typedef int64_t st5_read_at_fn(void *user, void *bytes, size_t size, uint64_t offset);

/* The input must outlive the reader. A descriptor's archive starts at its current position. With
 * a `size` of ST5_UNKNOWN_SIZE, `read_at` is asked for consecutive offsets only. */
ST5_API st5_status st5_reader_open(st5_context *context, const void *in, size_t size,
                                   st5_reader **reader);
ST5_API st5_status st5_reader_open_fd(st5_context *context, int in, st5_reader **reader);
ST5_API st5_status st5_reader_open_callback(st5_context *context, st5_read_at_fn *read_at,
                                            void *user, uint64_t size, st5_reader **reader);
/* Accepts NULL. */
ST5_API void st5_reader_close(st5_reader *reader);

/* Falls short of `size` only at the end of the content, or on failure. `got` is always set, and
 * counts verified bytes. */
ST5_API st5_status st5_reader_read(st5_reader *reader, void *out, size_t size, size_t *got);
/* `offset` may lie past the end, where reads give nothing. */
ST5_API st5_status st5_reader_seek(st5_reader *reader, uint64_t offset);
ST5_API uint64_t st5_reader_tell(const st5_reader *reader);
/* Of the content, or ST5_UNKNOWN_SIZE. */
ST5_API uint64_t st5_reader_size(const st5_reader *reader);
/* 0 if unknown. */
ST5_API uint64_t st5_reader_segment_count(const st5_reader *reader);
/* Where a segment's content starts. From the count upwards, it is st5_reader_size(). */
ST5_API uint64_t st5_reader_segment_offset(const st5_reader *reader, uint64_t number);
/* Where the frame that holds a segment starts, in the archive and in the content. From the count
 * upwards, the sizes of both. The frames from there on are an archive of their own. */
ST5_API void st5_reader_frame_start(const st5_reader *reader, uint64_t number,
                                    uint64_t *archive_offset, uint64_t *content_offset);

/* ---- Memory ---- */

/* The least ST5_OPTION_MEMORY with which `operation` handles `size` original bytes at the
 * context's options, on the host; a device may need more. Pass UINT64_MAX for an unknown size.
 */
ST5_API uint64_t st5_memory_needed(const st5_context *context, st5_operation operation,
                                   uint64_t size);

/* The host memory that calls plan within: ST5_OPTION_MEMORY, or half of what the process may use.
 */
ST5_API uint64_t st5_memory_budget(const st5_context *context);

/* Memory that the context's device copies to and from with no staging. Starts the device; with
 * none, it is ordinary memory. It does not count against ST5_OPTION_MEMORY. NULL on failure. */
ST5_API void *st5_pinned_alloc(st5_context *context, size_t size);
ST5_API void st5_pinned_free(st5_context *context, void *bytes);

#ifdef __cplusplus
}
#endif

#endif
