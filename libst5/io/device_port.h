/* How the host reaches the caller's buffers on a device, for headers and side information. It goes
 * through a buffer of its own, since the host may have no access to the caller's. Thread-safe. */
#ifndef ST5_IO_DEVICE_PORT_H
#define ST5_IO_DEVICE_PORT_H

#include "backend/opencl/device.h"

typedef struct device_port device_port;

device_port *open_port(device *device, failure *failure);
/* Accepts NULL. */
void close_port(device_port *port);

/* A short read also fetches some of what follows, up to `end`, for the next. */
bool read_port(device_port *port, cl_mem from, u64 offset, u64 end, u8 *bytes, size_t size,
               failure *failure);
/* Reads the spans, one after the other, in few round trips. */
bool gather_port(device_port *port, const st5_cl_span *spans, size_t count, u8 *bytes,
                 failure *failure);
/* Writes are gathered. If they then fail, so does settle_port(). */
void write_port(device_port *port, cl_mem to, u64 offset, const u8 *bytes, size_t size);
/* Completes the writes, and forgets what was read. */
bool settle_port(device_port *port, failure *failure);

#endif
