/* An array that grows at its end. All zeros is an empty one. */
#ifndef ST5_BASE_LIST_H
#define ST5_BASE_LIST_H

#include "base/region.h"

typedef struct list {
    region room;
    size_t count;
} list;

/* Like region_reserve(), but brings the first `kept` bytes along from `from`, which may be the
 * region's own, and leaves room to spare. On failure the region is as it was. */
void *grow_region(region *grown, size_t size, const void *from, size_t kept, failure *failure);

/* All items of a list must have the same size. */
bool append_item(list *list, const void *item, size_t size, failure *failure);
void free_list(list *list);

#endif
