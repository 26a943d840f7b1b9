/* What an st5_reader holds. */
#ifndef ST5_API_READER_H
#define ST5_API_READER_H

#include "api/call.h"

/* Reads are sequential after this much in a row, or a segment's worth if that is less. */
#define SEQUENCE_BYTES MIB

struct st5_reader {
    st5_context *context;
    source source; /* each job gets a copy */
    archive_index index;
    bool has_index;   /* until then, one job reads forwards from the start */
    bool needs_index; /* a read must load it first */

    st5_read_at_fn *read_at; /* this group for a callback */
    void *user;
    u64 window_start;
    size_t window_size;
    u8 window[64 * KIB]; /* spares it many short reads */

    u64 position;
    u64 read_end;          /* of the last read */
    u64 bytes_in_row;      /* up to there */
    const packet *current; /* in the cache */
    u64 planned_until;     /* reading ahead has been seen to for the segment that ends here */

    /* The segments that it has come to, last used first, with offsets in the content. Workers
     * restore straight into these packets, and a read copies out of them, so a byte is copied once.
     */
    packet *cache;
    u32 cached_count;
    u64 cached_bytes;
    u64 capacity;       /* of the cache and the job's output together */
    u32 usual_segments; /* that it should hold */
    u64 longest;        /* of the segments so far, and the most that decoding one takes */
    u64 neediest;

    bool has_job; /* it may have ended */
    u64 packets_taken;
    pipeline pipeline;
    job job;
    cutter cutter;
};

INLINE u64 packet_end(const packet *packet)
{
    return packet->offset + packet->size;
}

INLINE u64 content_size(const st5_reader *reader)
{
    return reader->has_index ? reader->index.content_size : ST5_UNKNOWN_SIZE;
}

INLINE u64 segment_offset(const st5_reader *reader, u64 number)
{
    return number < reader->index.segments.count ? place_of(&reader->index, number)->content_offset
                                                 : content_size(reader);
}

/* reader_open.c */

/* Loads it, unless that is done or the input cannot seek. */
bool require_index(st5_reader *reader, failure *failure);
/* Gives the job the next bytes of a callback that cannot seek. */
bool feed_job(st5_reader *reader, failure *failure);

/* reader_job.c */

/* Fails in a forked child, which has neither the job's threads nor locks that it can trust. */
bool has_own_job(const st5_reader *reader, failure *failure);
void stop_job(st5_reader *reader);
/* Frees the oldest cached segment that starts in this range or, unless `is_inside`, outside it. */
bool evict(st5_reader *reader, u64 start, u64 end, bool is_inside);
/* Makes the segment at the position current. A random read decodes only up to `last`. Returns false
 * on failure, or at an end that was not known. */
bool fetch_segment(st5_reader *reader, u64 last, failure *failure);
/* Starts on the following segments while the caller is busy with the current one. */
void read_ahead(st5_reader *reader);

#endif
