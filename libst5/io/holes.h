/* The long holes of a file, as they were when it was opened. A hole needs no reading. */
#ifndef ST5_IO_HOLES_H
#define ST5_IO_HOLES_H

#include "base/list.h"
#include "os/descriptor.h"

/* All zeros is a file with none. */
typedef struct holes {
    list ranges;
    size_t next;
    u64 least;
    u64 explained; /* bytes of storage, by the rest of the file */
    u64 bytes;     /* in whole units of `least` */
} holes;

/* Finds those of at least `least` bytes, or none if the file system is not to be believed. */
void find_holes(holes *holes, int descriptor, const descriptor_facts *file, u64 least);
/* Ask for rising positions. */
bool is_in_hole(holes *holes, u64 position, u64 size);

#endif
