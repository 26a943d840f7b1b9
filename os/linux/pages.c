#include "os/pages.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define CACHE_LINE 64U
#define HUGE_PAGE (2U << 20)
#ifndef MAPPED_BYTES /* ASan guards only what malloc gives, so its build raises this */
#define MAPPED_BYTES (256U << 10)
#endif

static size_t whole_pages(size_t size)
{
    const size_t page = (size_t)getpagesize();
    return (size + page - 1) / page * page;
}

/* malloc would keep a large buffer's addresses once it is freed, and they count against a limit. */
void *allocate_pages(size_t size)
{
    void *bytes;
    if (size < MAPPED_BYTES)
        return posix_memalign(&bytes, CACHE_LINE, size ? size : 1) == 0 ? bytes : NULL;
    const size_t extra = size >= HUGE_PAGE ? HUGE_PAGE : 0;
    bytes = mmap(NULL, size + extra, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED || extra == 0)
        return bytes == MAP_FAILED ? NULL : bytes;
    /* The sort and the walk jump about: with small pages they mostly wait on the TLB. */
    const size_t head = (0 - (uintptr_t)bytes) % HUGE_PAGE;
    char *start = (char *)bytes + head;
    if (head > 0)
        (void)munmap(bytes, head);
    (void)munmap(start + whole_pages(size), extra - head);
    (void)madvise(start, size - size % HUGE_PAGE, MADV_HUGEPAGE);
    return start;
}

void avoid_huge_pages(void *bytes, size_t size)
{
    if (size >= MAPPED_BYTES)
        (void)madvise(bytes, size, MADV_NOHUGEPAGE);
}

void free_pages(void *bytes, size_t size)
{
    if (size < MAPPED_BYTES)
        free(bytes);
    else if (bytes)
        (void)munmap(bytes, size);
}
