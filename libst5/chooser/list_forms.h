/* Prices the numbers that one key has in a sample, and picks the form of their list. */
#ifndef ST5_CHOOSER_LIST_FORMS_H
#define ST5_CHOOSER_LIST_FORMS_H

#include "base/numbers.h"
#include "tables/layout.h"

#define MAX_SAMPLED_NUMBERS 16384U

typedef struct list_verdict {
    number_list list; /* with a width of 0 if they had better stay text */
    u32 bits;         /* either way */
    bool is_new;      /* most changes are to a value that has not occurred */
} list_verdict;

/* `scratch` has twice as many entries as there are values, of which there is at least one. */
list_verdict judge_list(const u64 *values, u32 count, u16 *scratch);

#endif
