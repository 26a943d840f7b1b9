/* Reads and writes that survive interruptions and non-blocking descriptors. They say nothing, and
 * leave errno. */
#ifndef ST5_CLI_IO_H
#define ST5_CLI_IO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Waits for at least a byte, and returns 0 at the end. */
int64_t read_some(int descriptor, void *bytes, size_t size);
/* Stops short only at the end. */
int64_t read_fully(int descriptor, void *bytes, size_t size);
/* Reads until the end, or until it has `limit` bytes. The caller frees `*bytes`, even on failure.
 */
bool read_whole(int descriptor, size_t expected, size_t limit, char **bytes, size_t *size);

bool write_fully(int descriptor, const void *bytes, size_t size);

#endif
