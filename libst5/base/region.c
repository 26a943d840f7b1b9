#include "base/region.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE (2 * MIB)
#define RETURNED_BYTES (256 * KIB)

void *region_reserve(region *region, size_t size, failure *failure)
{
    if (region->bytes && size <= region->size)
        return region->bytes;
    region_free(region);
    const bool is_huge = size >= HUGE_PAGE;
    if (posix_memalign(&region->bytes, is_huge ? HUGE_PAGE : 64, size ? size : 1) != 0) {
        region->bytes = NULL;
        record_failure(failure, ST5_ERROR_MEMORY, "out of memory: cannot allocate %zu bytes", size);
        return NULL;
    }
    /* The sort and the walk jump about: with small pages they mostly wait on the TLB. */
    if (is_huge)
        (void)madvise(region->bytes, size - size % HUGE_PAGE, MADV_HUGEPAGE);
    region->size = size;
    return region->bytes;
}

void region_free(region *region)
{
    /* malloc would keep the pages, outside any limit. */
    if (region->size >= RETURNED_BYTES) {
        const size_t page = (size_t)getpagesize();
        const size_t head = (0 - (uintptr_t)region->bytes) % page;
        (void)madvise((u8 *)region->bytes + head, (region->size - head) / page * page,
                      MADV_DONTNEED);
    }
    free(region->bytes);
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
