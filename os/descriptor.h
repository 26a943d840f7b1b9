/* Reading and writing a descriptor that other processes may share. A call that a signal interrupts
 * is tried again, and a write raises none: a closed pipe is EPIPE, and a file at its limit EFBIG.
 */
#ifndef ST5_OS_DESCRIPTOR_H
#define ST5_OS_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct descriptor_facts {
    bool can_seek; /* a regular file or a disk; only those have the rest */
    bool is_regular;
    uint64_t position;
    uint64_t size;
    uint64_t allocated; /* bytes of storage */
} descriptor_facts;

bool describe_descriptor(int descriptor, descriptor_facts *facts);
/* Whether every write goes to the file's end, wherever the position is. */
bool always_appends(int descriptor);
/* How many the process may have open. */
uint64_t descriptor_limit(void);

/* Each returns how many bytes it moved, or -1. The first two use the position, and fail with EAGAIN
 * where a descriptor that never blocks is not ready. The others leave the position alone. */
int64_t read_descriptor(int descriptor, void *bytes, size_t size);
int64_t write_descriptor(int descriptor, const void *bytes, size_t size);
int64_t read_descriptor_at(int descriptor, void *bytes, size_t size, uint64_t position);
int64_t write_descriptor_at(int descriptor, const void *bytes, size_t size, uint64_t position);

/* False if a read, or a write, would still block after this time. */
bool wait_for_descriptor(int descriptor, bool to_write, int milliseconds);
/* Moves the position forwards, in one step for all who share it. Returns the new one, or -1. */
int64_t advance_descriptor(int descriptor, uint64_t distance);
bool resize_descriptor(int descriptor, uint64_t size);

/* Shortcuts, which fail with ENOTSUP where the system or the file lacks them. */

/* Like write_descriptor_at(), through mapped pages, if threads then need not take turns. */
int64_t write_mapped(int descriptor, const void *bytes, size_t size, uint64_t position);
/* Calls `visit` for each range below `size` that the file system says is a hole, in order, until
 * that returns false. Leaves the position alone. */
typedef bool hole_fn(void *user, uint64_t start, uint64_t end);
bool list_holes(int descriptor, uint64_t size, hole_fn *visit, void *user);

#endif
