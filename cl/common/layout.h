/* Sizes and records that the kernels and their drivers agree on. Compiles as OpenCL C and C11.
 * Offsets are 32 bits wide: a batch holds less than 2 GiB. */
#ifndef ST5_CL_LAYOUT_H
#define ST5_CL_LAYOUT_H

#ifdef __OPENCL_VERSION__
typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef int i32;
typedef long i64;
#define GLOBAL __global
#else
#include <stdbool.h>
#include <stdint.h>
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t i32;
typedef int64_t i64;
#define GLOBAL
#endif

#define INLINE static inline __attribute__((always_inline, unused))

/* These shape the output, so they are part of the format and not tuning. */
#define SLICE_BYTES 65536U
#define MIN_MATCH 128U
#define MAX_ORDER 8U /* of Schindler's transform */
#define CHUNK_LOG 12U
#define CHUNK_RUNS (1U << CHUNK_LOG)
#define CHUNK_WORDS (2U * CHUNK_RUNS) /* a stream with a longer chunk is not coded */
#define TABLE_COUNT 656U
#define TABLE_SLOTS (TABLE_COUNT * 16U)

#define SLICE_SHARES 8U /* where one team would wait for memory too often in a whole slice */
#define CELL_BYTES 8U   /* holds at most one sampled position */
#define SLICE_CELLS (SLICE_BYTES / CELL_BYTES)
#define SLICE_MATCHES (SLICE_BYTES / MIN_MATCH)
#define CDF_SLOTS (TABLE_SLOTS + 16U) /* a zero follows the last table */
#define CHUNKS_PER_COUNT 8U           /* few enough for 16-bit counters */
#define BUFFER_SLACK 256U             /* word loads may run this far past a buffer's content */
#define BIGRAMS 65536U
#define LINK_TILE_ROWS 2048U  /* few enough that all running tiles fit a GPU's cache */
#define WALK_BYTES (1U << 18) /* to a launch: about 0.1 s, far below a display's watchdog */
#define STRIP_ROWS 32U
#define ROW_FILL 8U
#define CPU_CHUNK_SETS 2U
#define HASH_BLOCK_BYTES 1024U
#define SHORT_HASH_BYTES 240U /* XXH3 has other rules up to this length, which the host applies */

typedef struct copy_span {
    u64 to;
    u64 from;
    u64 size;
} copy_span;

/* Whether a sort reverses a block first. choose_directions() settles the last kind. */
typedef enum block_direction { FORWARD, BACKWARD, BY_CONTENT } block_direction;

typedef struct block_span {
    u32 start;
    u32 size;
} block_span;

/* SLICE_BYTES of a stream, or what is left of it. */
typedef struct stream_slice {
    u32 stream; /* its number among those that take the stage */
    u32 base;   /* the stream's offset, in each buffer that has an entry for each byte */
    u32 size;   /* the stream's */
    u32 start;  /* in the stream */
} __attribute__((aligned(16))) stream_slice;

/* The static encoder's facts about a stream. Its runs start at `base`, as its bytes do. */
typedef struct coder_state {
    u32 base;
    u32 limit; /* its output must be shorter */
    u32 first_chunk;
    u32 run_count;
    u32 estimated_size; /* of the coded chunks */
} coder_state;

/* What a slice holds; after the host's prefix sum, where it goes in its stream or batch. */
typedef struct slice_tally {
    u32 matches;
    u32 literals;
} slice_tally;

typedef struct match_span {
    u32 start;
    u32 length;
    u32 distance;
} match_span;

/* The decoder's form of a match. */
typedef struct placed_match {
    u32 start;
    u32 length;
    u32 distance;
    u32 removed; /* the lengths of the stream's matches, up to this one's end */
} __attribute__((aligned(16))) placed_match;

/* Where a stream is, and which of the batch's matches are its own. */
typedef struct match_list {
    u32 base;
    u32 first;
    u32 end;
} match_list;

typedef struct chunk_size {
    u32 words; /* more than CHUNK_WORDS if the chunk did not fit */
    u32 bytes; /* that its runs stand for */
} chunk_size;

typedef struct chunk_move {
    u32 first_run;
    u32 to;
    u32 bytes;
} chunk_move;

/* A chunk to decode. The host has checked that both ranges lie inside their buffers. */
typedef struct chunk_span {
    u32 first_word;
    u32 words;
    u32 first_byte;
    u32 bytes;
    u32 runs;
    u32 first_cdf;
    u32 segment;
} chunk_span;

/* One per context in the inverse. */
typedef struct context_header {
    u32 cursor; /* into the rows */
    u32 link;   /* a copy of the row that the walk takes next */
} __attribute__((aligned(8))) context_header;

/* A GPU's facts about STRIP_ROWS rows of the inverse, with a bit for each. */
typedef struct row_strip {
    u32 ends;    /* the row is its context's last */
    u32 changes; /* it is not, and the next has another output byte */
    u32 mixed;   /* at each end and at the top: that row's context has a change */
    u32 before;  /* the number of ends in earlier strips */
} __attribute__((aligned(16))) row_strip;

INLINE u32 divide_up(u32 value, u32 unit)
{
    return (value + unit - 1) / unit;
}

INLINE u32 min_u32(u32 a, u32 b)
{
    return a < b ? a : b;
}

INLINE u32 max_u32(u32 a, u32 b)
{
    return a > b ? a : b;
}

INLINE u32 slice_end(stream_slice slice)
{
    return min_u32(slice.size, slice.start + SLICE_BYTES);
}

/* Where one of a slice's shares starts in its stream, and the one before it ends. */
INLINE u32 share_start(stream_slice slice, u32 share)
{
    return min_u32(slice.size, slice.start + share * (SLICE_BYTES / SLICE_SHARES));
}

/* Gives the tiles of blocks that are listed by address places of their own, in an array that
 * follows the bytes: it needs an entry for each `tile_bytes` of the batch, and one for each block.
 */
INLINE u32 first_tile_of(block_span block, u32 block_number, u32 tile_bytes)
{
    return block.start / tile_bytes + block_number;
}

INLINE u32 runs_in_chunk(u32 run_count, u32 chunk)
{
    return min_u32(run_count - min_u32(run_count, chunk * CHUNK_RUNS), CHUNK_RUNS);
}

/* Above the highest number that the CPU's inverse can give a context. */
INLINE u32 context_limit(u32 block_size)
{
    return block_size + 256 * min_u32(block_size, 256);
}

/* In 64-bit words: three bit sets, rows and first bytes. */
INLINE u32 inverse_scratch_words(u32 block_size)
{
    return 3 * divide_up(block_size, 64) + divide_up(block_size + ROW_FILL, 2) +
           divide_up(context_limit(block_size), 256 * 8);
}

#endif
