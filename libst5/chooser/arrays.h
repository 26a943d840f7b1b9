/* What the chooser works out about an array, from short runs of it. A price is in 256ths of a bit
 * for each item, or where it says so for each byte. */
#ifndef ST5_CHOOSER_ARRAYS_H
#define ST5_CHOOSER_ARRAYS_H

#include "chooser/estimate.h"
#include "items/item.h"
#include "tokens/token.h"

#define ONE_BIT_PRICE 256U
#define MOST_PLACES 32U
#define PLACE_BYTES 512U
#define PLACE_ITEMS 128U
#define LONGEST_SHORT_ROW 4U /* as of channels or coordinates */

/* Runs of one length from all over a stream, joined. Each starts at a multiple of any item size. */
typedef struct byte_sample {
    u32 places;
    u32 place_bytes;
    u8 bytes[MOST_PLACES * PLACE_BYTES + sizeof(u64)]; /* zeros follow the last */
} byte_sample;

/* The first items of each, as number_of_item() gives them. */
typedef struct number_sample {
    u32 places;
    u32 place_items;
    u32 item_size;
    u64 numbers[MOST_PLACES * PLACE_ITEMS];
} number_sample;

INLINE u32 residual_length(u64 difference, u32 item_size)
{
    const u64 folded = fold_sign(sign_extended(difference, item_size));
    return 64 - leading_zeros(folded | 1) - (folded == 0);
}

/* arrays_type.c */

/* A hint of size 0 is none. Unless it `binds`, it only settles a close call. */
item_type find_item_type(const byte_sample *sample, item_type hint, bool binds);
/* From up to `places` of them, evenly spread. */
void read_numbers(const byte_sample *sample, item_type type, u32 places, number_sample *numbers);
/* The distance, up to LONGEST_SHORT_ROW, at which items are most alike; 0 unless their
 * differences are shorter than those of far ones by the price `gain`. */
u32 nearest_lag(const number_sample *sample, u32 gain);

/* arrays_row.c */

#define MOST_WINDOWS 3U
#define LONGEST_FOUND_ROW 16384U
#define PROBE_ITEMS 256U
#define PROBE_SPAN 2048U

/* Runs of a stream in which to look for rows of up to `longest` items. */
typedef struct row_windows {
    u32 count;
    u32 longest;
    u32 items;
    const u8 *each[MOST_WINDOWS];
} row_windows;

typedef struct row_scratch {
    u8 marks[LONGEST_FOUND_ROW + PROBE_SPAN];
    u32 misfits[LONGEST_FOUND_ROW + 1];
} row_scratch;

/* Leaves `each` to be filled. Together they are at most a quarter of the items. */
row_windows windows_for(u32 item_count);
u32 find_row(const row_windows *windows, item_type type, row_scratch *scratch);

/* arrays_price.c */

typedef struct plane_trial {
    item_type type;
    u32 byte_price;
    u32 noise; /* a bit for each plane that no coder would shrink */
} plane_trial;

/* With `binds`, only at the type's own size. */
plane_trial try_planes(const byte_sample *sample, item_type type, bool binds);

typedef struct rank_trial {
    bool is_sparse;   /* values recur, though there is room between them */
    bool is_complete; /* few of the stream's items have values that the sample lacks */
    u32 values;       /* a guess at how many the stream has */
    u32 hidden_price; /* what each change of rank takes more than it does in the sample */
} rank_trial;

typedef struct rank_scratch {
    u16 orders[2][MOST_PLACES * PLACE_ITEMS];
} rank_scratch;

/* Replaces each number by its rank, if they are sparse. */
rank_trial try_ranks(number_sample *sample, u32 item_count, rank_scratch *scratch);

/* A quick guess at tokens that predict from the item `lag` before. */
u32 guess_token_price(const number_sample *sample, u32 lag, u32 hidden_price);

/* Runs of items, and those a row before them. Two more items precede each. */
typedef struct run_pairs {
    u32 count;
    u32 items;
    const u8 *own[MOST_PLACES];
    const u8 *above[MOST_PLACES]; /* NULL for no row */
} run_pairs;

void price_tokens(const run_pairs *runs, item_type type, u32 prices[MAX_DIFFERENCES + 1]);

#define STRING_SLOTS 4096U

/* In 256ths of the sample: short strings that it has had before, apart from runs of one item. */
u32 repeated_share(const byte_sample *sample, u32 item_size, u32 seen[STRING_SLOTS]);

/* arrays_verdict.c */

/* One stream's sample, and room to work on it. */
typedef struct array_look {
    byte_sample bytes;
    number_sample numbers;
    u32 item_count; /* of the stream */
    u32 lag;
    bool is_float;
    bool is_hinted;
    union {
        u32 strings[STRING_SLOTS];
        rank_scratch ranks;
        row_scratch row;
    };
} array_look;

typedef struct array_verdict {
    bool is_array;
    bool needs_rows; /* or it is none after all */
    bool wants_ranks;
    bool has_repeats; /* in the sample */
} array_verdict;

/* The scratch is for least_bits(). */
array_verdict judge_array(array_look *look, u32 plane_price, u32 *sort_scratch);

#endif
