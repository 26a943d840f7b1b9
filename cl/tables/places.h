/* How a GPU's team shares a piece. It marks where lines or numbers start, a word for each item, and
 * then deals those places out in order, one to each item. */
#ifndef ST5_CL_TABLES_PLACES_H
#define ST5_CL_TABLES_PLACES_H

#include "common/team.h"
#include "tables/pieces.h"

#define PLACE_SLOTS (9 * TEAM_ITEMS) /* for those left over, and one for each byte of the words */

typedef struct place_memory {
    u32 ring[PLACE_SLOTS];
    u32 shared[TEAM_ITEMS];
} place_memory;

typedef struct place_queue {
    u32 seen; /* the text up to here */
    u32 end;
    u32 added;
    u32 dealt;
} place_queue;

INLINE u32 lowest_bit(u32 bits)
{
    return popcount(~bits & (bits - 1));
}

/* The piece's start is the first place. */
INLINE place_queue open_places(LOCAL place_memory *memory, block_span piece)
{
    const place_queue queue = {piece.start, span_end(piece), piece.size > 0, 0};
    if (item_id() == 0)
        memory->ring[0] = piece.start;
    return queue;
}

INLINE bool lacks_places(const place_queue *queue)
{
    return queue->added < queue->dealt + TEAM_ITEMS && queue->seen < queue->end;
}

/* Where the item's next word starts. */
INLINE u32 word_to_mark(const place_queue *queue)
{
    return min_u32(queue->seen + 8 * item_id(), queue->end - 1);
}

/* Of that word's bytes with their top bit set, those that more text follows: a bit for each. */
INLINE u32 marks_in_piece(const place_queue *queue, u64 top_bits)
{
    return low_bits_of_bytes(top_bits >> 7) &
           ((1U << min_u32(queue->end - 1 - word_to_mark(queue), 8)) - 1);
}

/* There is a place after each marked byte. */
INLINE void add_places(place_queue *queue, LOCAL place_memory *memory, u32 marks)
{
    u32 slot = queue->added;
    slot += team_scan(memory->shared, popcount(marks), &queue->added);
    for (; marks; marks &= marks - 1)
        memory->ring[slot++ % PLACE_SLOTS] = word_to_mark(queue) + lowest_bit(marks) + 1;
    queue->seen += 8 * TEAM_ITEMS;
}

/* Items for which none is left get the piece's end. Returns whether any got a place. */
INLINE bool deal_places(place_queue *queue, LOCAL place_memory *memory, u32 *place)
{
    const u32 first = queue->dealt, own = first + item_id();
    group_barrier();
    *place = own < queue->added ? memory->ring[own % PLACE_SLOTS] : queue->end;
    group_barrier();
    queue->dealt += TEAM_ITEMS;
    return first < queue->added;
}

#endif
