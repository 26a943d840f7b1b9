#include "io/packets.h"

#include <stdlib.h>

#define LEAST_SPARE (64 * KIB)

static packet *take_spare(packet_store *store)
{
    pthread_mutex_lock(&store->lock);
    packet *spare = store->spares;
    store->spares = spare ? spare->next : NULL;
    pthread_mutex_unlock(&store->lock);
    return spare;
}

/* Memory is allocated only when no spare is left, so spares never add to the peak. */
packet *new_packet(packet_store *store, size_t size, failure *failure)
{
    packet *made = NULL;
    while (store && size >= LEAST_SPARE && (made = take_spare(store)) &&
           (made->room.size < size || made->room.size > 2 * size))
        free_packet(NULL, made);
    if (!made)
        made = allocate(1, sizeof *made, failure);
    if (made && region_reserve(&made->room, size, failure)) {
        *made = (packet){.room = made->room, .size = size};
        return made;
    }
    free(made);
    return NULL;
}

void free_packet(packet_store *store, packet *packet)
{
    if (packet && store && packet->room.size >= LEAST_SPARE) {
        pthread_mutex_lock(&store->lock);
        packet->next = store->spares;
        store->spares = packet;
        pthread_mutex_unlock(&store->lock);
    } else if (packet) {
        region_free(&packet->room);
        free(packet);
    }
}

void free_store(packet_store *store)
{
    for (packet *next, *left = store->first; left; left = next) {
        next = left->next;
        free_packet(NULL, left);
    }
    while (store->spares)
        free_packet(NULL, take_spare(store));
    pthread_mutex_destroy(&store->lock);
}

void post_output(packet_store *store, packet *packet, u64 offset)
{
    packet->offset = offset;
    pthread_mutex_lock(&store->lock);
    store->added += packet->size;
    *(store->first ? &store->last->next : &store->first) = packet;
    store->last = packet;
    pthread_mutex_unlock(&store->lock);
}

packet *next_output(packet_store *store)
{
    if (store->added == store->taken)
        return NULL;
    pthread_mutex_lock(&store->lock);
    packet *before = NULL;
    packet *found = store->first;
    for (; found && found->offset != store->taken; found = found->next)
        before = found;
    if (found) {
        *(before ? &before->next : &store->first) = found->next;
        store->last = found->next ? store->last : before;
    }
    pthread_mutex_unlock(&store->lock);
    return found;
}
