#include "base/region.h"

#include "os/pages.h"

#include <stdlib.h>

void *region_reserve(region *region, size_t size, failure *failure)
{
    if (region->bytes && size <= region->size)
        return region->bytes;
    region_free(region);
    region->bytes = allocate_pages(size);
    if (!region->bytes) {
        record_failure(failure, ST5_ERROR_MEMORY, "out of memory: cannot allocate %zu bytes", size);
        return NULL;
    }
    region->size = size;
    return region->bytes;
}

void region_free(region *region)
{
    free_pages(region->bytes, region->size);
    region->bytes = NULL;
    region->size = 0;
}

void *allocate(size_t count, size_t size, failure *failure)
{
    void *bytes = calloc(count, size);
    if (!bytes)
        record_failure(failure, ST5_ERROR_MEMORY, "out of memory");
    return bytes;
}
