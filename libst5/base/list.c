#include "base/list.h"

#include <string.h>

void *grow_region(region *grown, size_t size, const void *from, size_t kept, failure *failure)
{
    if (size <= grown->size)
        return grown->bytes;
    region larger = {0};
    if (!region_reserve(&larger, 2 * size, failure))
        return NULL;
    if (kept)
        memcpy(larger.bytes, from, kept);
    region_free(grown);
    *grown = larger;
    return grown->bytes;
}

bool append_item(list *list, const void *item, size_t size, failure *failure)
{
    const size_t used = list->count * size;
    u8 *items = grow_region(&list->room, used + size, list->room.bytes, used, failure);
    if (!items)
        return false;
    memcpy(items + used, item, size);
    list->count++;
    return true;
}

void free_list(list *list)
{
    region_free(&list->room);
    list->count = 0;
}
