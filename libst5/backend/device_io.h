/* How the host reaches the caller's buffers on a device, for headers and side information. It goes
 * through a buffer of its own, since the host may have no access to the caller's. Thread-safe. */
#ifndef ST5_BACKEND_DEVICE_IO_H
#define ST5_BACKEND_DEVICE_IO_H

#include "backend/device.h"

#define PASSAGE_BYTES MIB                                     /* of that buffer */
#define DEVICE_IO_BYTES (ADOPTED_QUEUE_BYTES + PASSAGE_BYTES) /* on the host, at most */

typedef struct device_io device_io;

device_io *open_device_io(device *device, failure *failure);
/* Accepts NULL. */
void close_device_io(device_io *io);

/* A short read also fetches some of what follows, up to `end`, for the next. */
bool read_device(device_io *io, device_buffer *from, u64 offset, u64 end, u8 *bytes, size_t size,
                 failure *failure);
/* Reads the spans, one after the other, in few round trips. */
bool gather_device(device_io *io, const device_span *spans, size_t count, u8 *bytes,
                   failure *failure);
/* Writes are gathered. If they then fail, so does finish_device_io(). */
void write_device(device_io *io, device_buffer *to, u64 offset, const u8 *bytes, size_t size);
/* Completes the writes, and forgets what was read. */
bool finish_device_io(device_io *io, failure *failure);

#endif
