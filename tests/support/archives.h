/* Archives built and rearranged by hand, for the tests of the container. */
#ifndef ST5_TESTS_ARCHIVES_H
#define ST5_TESTS_ARCHIVES_H

#include "format/frame.h"
#include "support/support.h"

/* One frame of stored segments. */
bytes store(u32 version, bytes content, u32 segment_size);

/* Joins parts of two single frames. In `order`, H is the frame header, a digit a segment and T the
 * trailer of `own`; a, b, c... are the segments of `other`; and ? is 100 bytes of junk. */
bytes rearrange(bytes own, bytes other, const char *order);

/* A descriptor that holds these bytes, at position 0. A pipe holds 64 KiB at most. */
int file_with(bytes content);
int pipe_with(bytes content);
/* Reads a file from its start, and closes it. */
bytes drain_file(int descriptor);

#endif
