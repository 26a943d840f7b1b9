#include "backend/opencl/relay.h"

#include <string.h>

#define PARCEL_ALIGNMENT 64U

/* Parcels lie one after the other, in the order of the transfers. */
typedef struct parcel {
    void *destination; /* NULL for a write */
    size_t size;
    _Alignas(PARCEL_ALIGNMENT) u8 bytes[];
} parcel;

static size_t parcel_bytes(size_t size)
{
    return sizeof(parcel) + round_up(size, PARCEL_ALIGNMENT);
}

static u8 *add_parcel(relay *relay, void *destination, size_t size)
{
    if (parcel_bytes(size) > relay->memory.size - relay->used)
        return NULL;
    parcel *added = (parcel *)(relay->memory.bytes + relay->used);
    added->destination = destination;
    added->size = size;
    relay->used += parcel_bytes(size);
    return added->bytes;
}

const void *relay_write(relay *relay, const void *bytes, size_t size)
{
    u8 *room = add_parcel(relay, NULL, size);
    return room ? memcpy(room, bytes, size) : bytes;
}

void *relay_read(relay *relay, void *bytes, size_t size)
{
    u8 *room = add_parcel(relay, bytes, size);
    return room ? room : bytes;
}

void finish_relay(relay *relay)
{
    for (size_t done = 0; done < relay->used;) {
        const parcel *next = (const parcel *)(relay->memory.bytes + done);
        if (next->destination)
            memcpy(next->destination, next->bytes, next->size);
        done += parcel_bytes(next->size);
    }
    relay->used = 0;
}
