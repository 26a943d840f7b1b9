/* Memory for large buffers. */
#ifndef ST5_OS_PAGES_H
#define ST5_OS_PAGES_H

#include <stddef.h>

/* Aligned to a cache line, and in huge pages where those can be had. NULL if there is none. */
void *allocate_pages(size_t size);
/* For such memory, untouched, of which only scattered parts will be used. */
void avoid_huge_pages(void *bytes, size_t size);
/* Gives much memory back to the system at once, so that no limit counts it. Accepts NULL. */
void free_pages(void *bytes, size_t size);

#endif
