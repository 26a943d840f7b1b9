/* Host memory that is kept between uses, and grows on demand. */
#ifndef ST5_BASE_REGION_H
#define ST5_BASE_REGION_H

#include "base/failure.h"
#include "base/numbers.h"

typedef struct region {
    void *bytes; /* aligned to a cache line */
    size_t size;
} region;

/* Returns at least `size` bytes, or NULL. Growing drops the content. */
void *region_reserve(region *region, size_t size, failure *failure);
void region_free(region *region);

/* Zeroed memory for free(), or NULL. */
void *allocate(size_t count, size_t size, failure *failure);

#endif
