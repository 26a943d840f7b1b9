/* The full transform on a CPU: each thread takes whole blocks.
 *
 * A suffix *falls* if it sorts after the next one, and *rises* otherwise; the last one falls. An
 * *LMS suffix* is a rising suffix after a falling one. At most every second suffix is an LMS
 * suffix, and their order gives that of all the rest (Nong, Zhang and Chan's induced sorting).
 * Comparing bytes is the fastest way to sort the LMS suffixes of most data. Where that takes too
 * long, they are sorted again by names, in linear time. */
#include "bwt/column_cpu.h"
#include "bwt/names_cpu.h"
#include "bwt/ties_cpu.h"

INLINE tie_breaker carve_tie_breaker(const GLOBAL u8 *text, u32 size, GLOBAL u32 *scratch)
{
    GLOBAL u32 *lms = scratch + bwt_row_words(size);
    GLOBAL u32 *stack = lms + bwt_lms_words(size);
    const tie_breaker ties = {.text = text,
                              .size = size,
                              .lms = lms,
                              .keys = (GLOBAL aliased_u64 *)scratch,
                              .spare = stack + bwt_stack_words(size),
                              .stack = (GLOBAL tied_group *)stack};
    return ties;
}

/* Returns the index. */
INLINE u32 transform_block(const GLOBAL u8 *text, u32 size, GLOBAL u32 *scratch, u32 patience,
                           GLOBAL u8 *column)
{
    const symbol_text block = {text, size, 256, 0, false};
    tie_breaker ties = carve_tie_breaker(text, size, scratch);
    const u32 count = find_lms(block, ties.lms);
    if (count > 1 && !sort_by_bytes(&ties, count, patience))
        sort_by_names(block, scratch, ties.lms);
    return induce_column(text, size, ties.lms, count, scratch, column);
}

/* Each thread has `scratch_words` of its own: bwt_sort_words() of the largest block. */
KERNEL(1)
sort_bwt_blocks(const GLOBAL u8 *text, const GLOBAL block_span *blocks, u32 block_count,
                GLOBAL u32 *tickets, GLOBAL u32 *scratch, u32 scratch_words, u32 patience,
                GLOBAL u8 *columns, GLOBAL u32 *indices)
{
    for (u32 number = global_add(tickets, 1); number < block_count && !is_cancelled();
         number = global_add(tickets, 1)) {
        const block_span block = blocks[number];
        indices[number] = transform_block(text + block.start, block.size,
                                          scratch + (u64)group_id() * scratch_words, patience,
                                          columns + block.start);
    }
}
