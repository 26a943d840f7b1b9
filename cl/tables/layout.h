/* What the kernels of columns and numbers agree on with their drivers and choosers.
 *
 * Both stages cut a stream into pieces of about one stride, where possible at the start of a line.
 * Side information gives each piece's sizes, so one work-item restores a piece alone. To encode, a
 * team takes it. */
#ifndef ST5_CL_TABLES_LAYOUT_H
#define ST5_CL_TABLES_LAYOUT_H

#include "common/layout.h"

/* These belong to the format. */
#define COLUMN_STRIDE 65536U
#define MIN_NUMBER_STRIDE 4096U
#define MAX_NUMBER_STRIDE 65536U
#define MAX_COLUMNS 32U
#define MAX_LISTS 512U
#define KEY_BITS 24U
#define MAX_LIST_WIDTH 2U

/* How long after a multiple of the stride a piece may start. */
INLINE u32 cut_reach(u32 stride)
{
    return stride / 4;
}

/* A decoder's warp waits for each branch that any of its pieces takes, so it is given more than one
 * only when there are enough to fill the GPU anyway. */
#define GPU_PIECE_ITEMS 32U

INLINE u32 gpu_group_pieces(u32 pieces)
{
    return min_u32(1 + pieces / 1024, GPU_PIECE_ITEMS);
}

typedef struct column_piece {
    block_span text; /* the encoder is given a multiple of the stride, and finds the cuts */
    block_span stream;
    u32 delimiter;
    u32 columns;
    u32 segment;
    block_span cells[MAX_COLUMNS];
} column_piece;

/* What belongs to one number, and to its key. */
enum { KEYS_SPAN_LINE = 1, COMMAS_JOIN = 2, TIMES_JOIN = 4, NUMBER_FLAG_BITS = 3 };

typedef struct number_rules {
    u32 delimiter; /* ends a line, as a newline does */
    u32 flags;
} number_rules;

/* A list holds its values, their differences, or each value plus a bias in 1 or 2 bytes. */
enum { LIST_OF_VALUES, LIST_OF_DIFFERENCES, LIST_OF_BYTES };

typedef struct number_list {
    u32 key;
    u16 form;
    u16 width; /* of an entry in the tokens */
    u32 bias;
} number_list;

typedef struct number_stream {
    number_rules rules;
    block_span text;
    block_span tokens;
    u32 stride;
    u32 first_list; /* they are sorted by key */
    u32 lists;
    u32 first_piece;
    u32 pieces;
    u32 first_entry; /* in tables that have a row of `lists` for each piece, and one of totals */
    u32 segment;
} number_stream;

typedef struct number_piece {
    u32 stream;
    block_span text;
    block_span skeleton;
    u32 first_word; /* of its raw bits */
    u32 raw_bits;   /* the decoder is given a bound, and finds the number */
    u32 tokens;     /* encoding */
    u32 first_mark; /* decoding */
    u32 marks;
} number_piece;

#endif
