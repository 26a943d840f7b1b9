/* NVIDIA's driver makes a transfer to or from ordinary memory wait for the queue's earlier work,
 * and holds up other queues meanwhile. So the stages' lists and samples pass through pinned memory.
 */
#ifndef ST5_OPENCL_RELAY_H
#define ST5_OPENCL_RELAY_H

#include "backend/device.h"

typedef struct relay {
    pinned memory;
    size_t used;
} relay;

/* These two return what the driver should be given in place of `bytes`: with no room, the same. */
const void *relay_write(relay *relay, const void *bytes, size_t size);
void *relay_read(relay *relay, void *bytes, size_t size);
/* Call when the transfers are complete. It delivers what was read, and frees all the room. */
void finish_relay(relay *relay);

#endif
