/* A packet is input or output on its way between the caller's thread and a worker. Thread-safe. */
#ifndef ST5_IO_PACKETS_H
#define ST5_IO_PACKETS_H

#include "base/region.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct packet {
    struct packet *next;
    region room;
    u64 offset;
    size_t size;
} packet;

typedef struct packet_store {
    pthread_mutex_t lock; /* guards the lists */
    packet *spares;       /* reusing one saves the faults of fresh memory */
    packet *first;        /* output that waits for the caller, in any order */
    packet *last;
    _Atomic u64 added; /* bytes of it */
    _Atomic u64 taken; /* the offset up to which the caller has had it, which the caller moves */
} packet_store;

/* With room for `size` bytes. For these two, a store of NULL keeps no spares. */
packet *new_packet(packet_store *store, size_t size, failure *failure);
/* Accepts NULL. */
void free_packet(packet_store *store, packet *packet);
void free_store(packet_store *store);

void post_output(packet_store *store, packet *packet, u64 offset);
/* The packet that starts at `taken`, if it has come. */
packet *next_output(packet_store *store);

#endif
