/* What an st5_reader holds. */
#ifndef ST5_API_READER_H
#define ST5_API_READER_H

#include "api/call.h"
#include "api/reader_cache.h"
#include "archive/index.h"

/* Reads are sequential after this much in a row, or a segment's worth if that is less. */
#define SEQUENCE_BYTES MIB

struct st5_reader {
    st5_context *context;
    u64 memory_limit; /* the context's own, from which the cache's share is taken meanwhile */
    source source;    /* each job gets a copy */
    archive_index index;
    bool has_index;   /* until then, one job reads forwards from the start */
    bool needs_index; /* a read must load it first */

    st5_read_at_fn *read_at; /* this group for a callback */
    void *user;
    u64 pulled; /* if it cannot seek */
    u64 window_start;
    size_t window_size;
    u8 window[64 * KIB]; /* spares a callback the many short reads of small frames */

    u64 position;
    u64 read_end;     /* of the last read */
    u64 bytes_in_row; /* up to there */
    const cache_slot *slot;
    u64 planned_until; /* reading ahead has been considered for the segment that ends here */

    bool has_job;     /* it may have ended */
    bool reads_ahead; /* that job goes to the end */
    job job;
    thread_group thread;
    reader_cache cache;
};

/* Loads it, unless that is done or the input cannot seek. */
bool load_index(st5_reader *reader, failure *failure);
/* In a forked child, which has neither the job's threads nor locks that it can trust. */
bool has_lost_job(const st5_reader *reader);
void stop_reader_job(st5_reader *reader);

#endif
