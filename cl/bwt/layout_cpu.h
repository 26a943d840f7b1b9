/* The scratch memory of one CPU thread, which the kernels carve up and their driver reserves. */
#ifndef ST5_CL_BWT_LAYOUT_CPU_H
#define ST5_CL_BWT_LAYOUT_CPU_H

#include "common/layout.h"

#define FETCH_AHEAD 64U    /* entries; every list can be read this far past its end */
#define RADIX_GROUP 65535U /* the most LMS suffixes that 16-bit counters can sort */

/* Enough for the most repetitive real files; sorting by names costs about as much. */
#define SORT_PATIENCE 16U

#define BWT_WALKERS 128U /* enough to hide the latency of memory, few enough for the L1 cache */
#define SAMPLE_GAP_LOG 10U
#define LINK_PAGE_LOG 15U

/* An odd number of cache lines, so that the walkers share no cache set. */
#define WALK_ROUND_BYTES 2112U

#define WORDS_OF(type) ((u32)(sizeof(type) / sizeof(u32)))

/* LMS suffixes that agree in their first `depth` bytes. */
typedef struct tied_group {
    u32 first;
    u32 count;
    u32 depth;
} tied_group;

typedef struct link_page {
    u32 shift; /* from a link to its row */
    u8 bytes[2];
} link_page;

/* What one walker wrote in one go, from `end` on the tape downwards. */
typedef struct text_piece {
    u32 first_link;
    u32 end;
    u32 length;
    u32 previous; /* the piece before it in the text */
} text_piece;

/* A word for each row, or a key for each LMS suffix and two for each of a small group. */
INLINE u32 bwt_row_words(u32 size)
{
    return (size + min_u32(size, 2 * RADIX_GROUP) + 2 * FETCH_AHEAD) & ~1U;
}

INLINE u32 bwt_lms_words(u32 size)
{
    return size / 2 + FETCH_AHEAD + 2;
}

INLINE u32 bwt_stack_words(u32 size)
{
    return (size / 4 + 2) * WORDS_OF(tied_group);
}

/* Rows, LMS suffixes, stack and spare words. The sort by names uses the last three as one. */
INLINE u32 bwt_sort_words(u32 size)
{
    const u32 spare = min_u32(size / 2, BIGRAMS) + 2 * 256;
    return (bwt_row_words(size) + bwt_lms_words(size) + bwt_stack_words(size) + spare + 1) & ~1U;
}

/* The inverse's phases. Several threads may share each, but all finish one before the next. */
enum { LINK_PHASE = 1, STOP_PHASE = 2, WALK_PHASE = 4, JOIN_PHASE = 8, ALL_PHASES = 15 };

/* How many threads can share a block with profit. */
INLINE u32 bwt_most_parts(u32 size)
{
    return min_u32(max_u32(size >> 20, 1), 16);
}

INLINE u32 bwt_sample_count(u32 size)
{
    return max_u32(size >> SAMPLE_GAP_LOG, 1);
}

/* A part-filled one for each pair of bytes, and page 0. */
INLINE u32 bwt_page_count(u32 size)
{
    return (size >> LINK_PAGE_LOG) + min_u32(size, BIGRAMS) + 1;
}

/* Each sample may add a byte that overlaps. Only a walker's last round can be short. */
INLINE u32 bwt_round_count(u32 size)
{
    const u32 samples = bwt_sample_count(size);
    return (size + samples) / WALK_ROUND_BYTES +
           min_u32(samples, BWT_WALKERS) * bwt_most_parts(size);
}

/* One starts at each sample and after each round, and each part has a spare. */
INLINE u32 bwt_piece_count(u32 size)
{
    return bwt_sample_count(size) + bwt_round_count(size) + bwt_most_parts(size);
}

/* A counter, the links, the pages, the pieces and the tape. */
INLINE u32 bwt_inverse_words(u32 size)
{
    return 1 + (size + 1) + bwt_page_count(size) * WORDS_OF(link_page) +
           bwt_piece_count(size) * WORDS_OF(text_piece) +
           bwt_round_count(size) * (WALK_ROUND_BYTES / 4);
}

#endif
