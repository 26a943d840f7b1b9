/* Gathers a sample's numbers by key, under the rules that suit it best, and judges each key. */
#ifndef ST5_CHOOSER_CENSUS_H
#define ST5_CHOOSER_CENSUS_H

#include "chooser/list_forms.h"
#include "chooser/spots.h"
#include "tables/number.h"

#define MAX_KEYS 2048U
#define KEY_SLOTS (2 * MAX_KEYS)

typedef struct sampled_key {
    u32 key;
    u32 count;
    u32 end; /* of its values */
    list_verdict verdict;
} sampled_key;

typedef struct census {
    number_rules rules;
    u32 numbers;
    u32 key_count;
    u32 longest_line;     /* of the parts of lines that the spots start with */
    u32 bytes;            /* that were read */
    u32 unfit;            /* of those, in numbers that no list can take */
    u16 slots[KEY_SLOTS]; /* 1 + a place in `keys` */
    sampled_key keys[MAX_KEYS];
    u16 owners[MAX_SAMPLED_NUMBERS];
    u64 found[MAX_SAMPLED_NUMBERS];
    u64 gathered[MAX_SAMPLED_NUMBERS];
    u16 scratch[2 * MAX_SAMPLED_NUMBERS];
} census;

/* From the start of a line, if the spot's first half has one. */
number_scan scan_spot(const spot_list *spots, u32 k, number_rules rules);

void take_census(census *census, const stream *stream, const spot_list *spots);

#endif
