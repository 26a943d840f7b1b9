/* The segments that a reader keeps. A job's workers restore straight into its slots, and the
 * caller's thread copies out of them, so a byte is copied once.
 *
 * A job borrows slots in order. Those from the segment that is being read onwards stay, so the job
 * waits once it is the cache's capacity ahead. */
#ifndef ST5_API_READER_CACHE_H
#define ST5_API_READER_CACHE_H

#include "base/region.h"

#include <pthread.h>
#include <stdatomic.h>

#define MAX_CACHED_SEGMENTS 256U

typedef struct cache_slot {
    region content; /* empty if the slot is free */
    u64 offset;
    u64 last_use;
    bool is_ready;
} cache_slot;

typedef struct reader_cache {
    /* These two change only between jobs. */
    u64 capacity;      /* a segment that is larger has the cache to itself */
    bool drops_behind; /* the content does not fit, so a job reuses the slots that it has passed */
    const atomic_bool *has_job_failed;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_room;
    pthread_cond_t has_news;
    cache_slot slots[MAX_CACHED_SEGMENTS];
    u32 slots_used;
    u64 bytes_used;
    u64 clock;
    const cache_slot *held; /* by the reader */

    bool is_filling; /* this group describes the last job */
    bool is_stopping;
    u64 job_start;
    u64 job_end;
    u64 lent_end;
    u64 needed_from; /* the reader has passed what lies below */
    failure failure; /* to allocate a slot */
} reader_cache;

INLINE u64 slot_end(const cache_slot *slot)
{
    return slot->offset + slot->content.size;
}

/* The cache must be zeroed. */
void open_cache(reader_cache *cache, const atomic_bool *has_job_failed);
void close_cache(reader_cache *cache);

/* For the reader. A slot that it gets stays until it asks for another. */

const cache_slot *hold_segment(reader_cache *cache, u64 position);
/* Returns NULL if the job has ended without that segment, or after a moment, to allow a cancel. */
const cache_slot *await_segment(reader_cache *cache, u64 position, bool *has_job_ended);
/* Whether a running job is at work on the segment that starts at `position`, or takes it next. */
bool is_coming(reader_cache *cache, u64 position);
/* The end of the segments that are ready from `position` on without a gap. */
u64 end_of_cached(reader_cache *cache, u64 position);
void begin_filling(reader_cache *cache, u64 start, u64 end);
/* Turns the job's workers away. */
void stop_filling(reader_cache *cache);

/* For the job, whose offsets count from its start. */

u8 *lend_slot(void *user, u64 offset, size_t size, bool may_wait);
void fill_slot(void *user, u64 offset, size_t size);
void end_filling(reader_cache *cache);

#endif
