/* The segments that a reader has come to and keeps. Workers restore straight into these packets,
 * and a read copies out of them, so a byte is copied once. Only the caller's thread uses the cache.
 */
#ifndef ST5_API_READER_CACHE_H
#define ST5_API_READER_CACHE_H

#include "io/packets.h"

#define MAX_CACHED_SEGMENTS 256U

typedef struct reader_cache {
    packet *newest; /* in the order of their last use; the offsets are the content's */
    u32 count;
    u64 bytes;
} reader_cache;

INLINE u64 packet_end(const packet *packet)
{
    return packet->offset + packet->size;
}

void add_to_cache(reader_cache *cache, packet *packet);
/* The one that holds this position, which then counts as used, or NULL. */
packet *use_cached(reader_cache *cache, u64 position);
/* Takes out the oldest that starts in this range or, unless `is_inside`, outside it. */
packet *evict(reader_cache *cache, u64 start, u64 end, bool is_inside);

#endif
