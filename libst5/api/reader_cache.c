#include "api/reader_cache.h"

void add_to_cache(reader_cache *cache, packet *packet)
{
    packet->next = cache->newest;
    cache->newest = packet;
    cache->count++;
    cache->bytes += packet->room.size;
}

static packet *unlink_packet(reader_cache *cache, packet **link)
{
    packet *found = *link;
    *link = found->next;
    cache->count--;
    cache->bytes -= found->room.size;
    return found;
}

packet *use_cached(reader_cache *cache, u64 position)
{
    for (packet **link = &cache->newest; *link; link = &(*link)->next) {
        if (position - (*link)->offset < (*link)->size) {
            add_to_cache(cache, unlink_packet(cache, link));
            return cache->newest;
        }
    }
    return NULL;
}

packet *evict(reader_cache *cache, u64 start, u64 end, bool is_inside)
{
    packet **oldest = NULL;
    for (packet **link = &cache->newest; *link; link = &(*link)->next)
        if (((*link)->offset >= start && (*link)->offset < end) == is_inside)
            oldest = link;
    return oldest ? unlink_packet(cache, oldest) : NULL;
}
