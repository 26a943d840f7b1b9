/* What the kernels of planes, tokens and ranks agree on with their bindings. */
#ifndef ST5_CL_ITEMS_LAYOUT_H
#define ST5_CL_ITEMS_LAYOUT_H

#include "common/layout.h"

#define MAX_ITEM_SIZE 8U
#define MAX_ROW_ITEMS 65536U
#define MAX_DIFFERENCES 2U
#define MAX_RANKS (1U << 24)

/* Of a digit in the sort of distinct values. Each work-item has its own counters. */
#define CPU_HOLDER_BITS 8U
#define GPU_HOLDER_BITS 4U

/* How a stream is read as items. The bytes before the first and after the last are loose. */
typedef struct item_type {
    u8 size; /* 1, 2, 3, 4 or 8 */
    u8 head; /* the bytes before the first: fewer than `size` */
    u8 is_float;
    u8 is_big_endian;
} item_type;

/* The item a row before is subtracted first, and then the one to the left, repeatedly. */
typedef struct prediction {
    u32 row; /* 0 for none */
    u32 differences;
} prediction;

/* A stream in a batch's buffer. */
typedef struct item_array {
    u32 base;
    u32 size;
    item_type type;
} item_array;

typedef struct plane_set {
    item_array array;
    u32 planes[MAX_ITEM_SIZE];
} plane_set;

/* Items whose prediction looks at no others. */
typedef struct token_tile {
    item_array array;
    prediction prediction;
    u32 first;
    u32 count;
    u32 tokens; /* the offsets of its own */
    u32 raw;
    u32 raw_words; /* of 32 bits; the last tile's are followed by the loose bytes */
    u32 segment;
} token_tile;

typedef struct rank_set {
    item_array array;
    u32 limit; /* of distinct items, for the encoder */
    u32 distinct;
    u32 ranks; /* offsets */
    u32 values;
    u32 segment;
} rank_set;

INLINE u32 item_count(item_array array)
{
    return (array.size - array.type.head) / array.type.size;
}

INLINE u32 loose_bytes(item_array array)
{
    return array.size - item_count(array) * array.type.size;
}

/* Enough rows that the first, which has none above it, costs little. */
INLINE u32 tile_items(prediction prediction)
{
    return max_u32(64 * prediction.row, 65536);
}

INLINE u32 rank_size(u32 distinct)
{
    return distinct <= 256 ? 1 : distinct <= 65536 ? 2 : 3;
}

/* Of the table in which the encoder finds the distinct items. It takes the stream's own room. */
INLINE u32 rank_slots(u32 size)
{
    return divide_up(size, 4096) * 1024;
}

#endif
