#include "os/pages.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define CACHE_LINE 64U
#define HUGE_PAGE (2U << 20)
#define RETURNED_BYTES (256U << 10)

void *allocate_pages(size_t size)
{
    void *bytes;
    if (posix_memalign(&bytes, size >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE, size ? size : 1) != 0)
        return NULL;
    /* The sort and the walk jump about: with small pages they mostly wait on the TLB. */
    if (size >= HUGE_PAGE)
        (void)madvise(bytes, size - size % HUGE_PAGE, MADV_HUGEPAGE);
    return bytes;
}

void free_pages(void *bytes, size_t size)
{
    /* malloc would keep the pages. */
    if (size >= RETURNED_BYTES) {
        const size_t page = (size_t)getpagesize();
        const size_t head = (0 - (uintptr_t)bytes) % page;
        (void)madvise((char *)bytes + head, (size - head) / page * page, MADV_DONTNEED);
    }
    free(bytes);
}
