/* Checks a frame's headers against its trailer before its content is passed on. */
#ifndef ST5_ARCHIVE_LOOK_AHEAD_H
#define ST5_ARCHIVE_LOOK_AHEAD_H

#include "format/container.h"
#include "io/source.h"

/* For the frame at `start` of a source that can seek. `trusted` is how many segments come before
 * the first that the trailer disowns. Format 1 cannot say which that is, so there it is 0. If
 * damage hides the trailer, it disowns none. */
bool count_trusted_segments(const source *source, u64 start, const frame_header *frame,
                            u32 *trusted, failure *failure);

#endif
