/* What the kernels of the full transform and their driver agree on.
 *
 * A bucket is a range of rows whose suffixes are known to share `depth` bytes, counting zeros past
 * the block's end. A block starts as one bucket, last suffix first, and large ones keep that order,
 * so of two suffixes that tie the shorter stays ahead. A bucket is mixed if its rows differ in
 * their column byte, or if one is suffix 0. No other needs sorting.
 *
 * Large buckets wait in a list, and each round splits them 256 ways (partition_gpu.cl). Small ones
 * are marked in place, and finished in local memory (windows_gpu.cl). If that takes too long the
 * driver starts again and sorts every bucket, mixed or not, by prefix doubling. */
#ifndef ST5_CL_BWT_LAYOUT_GPU_H
#define ST5_CL_BWT_LAYOUT_GPU_H

#include "common/layout.h"

#define WINDOW_ROWS 1024U  /* the most in a small bucket; fills 31 KiB of local memory */
#define WINDOW_STEPS 24U   /* a bucket goes back on the list after so many without a top-up */
#define STRETCH_ROWS 4096U /* a work-group's share of a block, where it goes by rows */

/* The inverse walks from one row in SAMPLE_ROWS, and writes what it reads into pieces. */
#define SAMPLE_ROWS 64U
#define PIECE_BYTES (4U * SAMPLE_ROWS)
#define PIECE_JUMPS 4U /* a launch of jump_pieces() multiplies each piece's reach by this */
#define COPY_ITEMS 8U  /* to a piece */

/* What a round sorts by. */
enum key_kind {
    BY_TEXT,  /* the next bytes */
    BY_PIVOT, /* how far a row matches one row of its bucket, and the bytes after that */
    BY_RANK   /* the bucket of the suffix `depth` bytes on */
};

typedef struct large_bucket {
    block_span block;
    u32 block_number;
    u32 start; /* rows and positions count from the batch's start */
    u32 size;
    u32 depth;
    u32 first_tile;
    u32 is_mixed;
    u32 pivot;     /* a position */
    u32 pivot_run; /* see run_length() */
} large_bucket;

/* What a round leaves for the next. It starts as zeros. */
typedef struct round_tally {
    u32 buckets; /* may exceed the list's capacity, and then the list is useless */
    u32 tiles;
    u32 rows;
    u32 inverted_depth; /* ~ the least depth of any bucket, or 0 if none is left */
} round_tally;

INLINE u32 pieces_for(u32 block_size)
{
    return divide_up(block_size, SAMPLE_ROWS) + block_size / PIECE_BYTES;
}

#endif
