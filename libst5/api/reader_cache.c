#include "api/reader_cache.h"

#include "os/clock.h"

#include <time.h>

#define MOMENT_MILLISECONDS 50U

void open_cache(reader_cache *cache, const atomic_bool *has_job_failed)
{
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->has_room, NULL);
    init_timed_condition(&cache->has_news);
    cache->has_job_failed = has_job_failed;
}

void close_cache(reader_cache *cache)
{
    for (cache_slot *slot = cache->slots; slot < cache->slots + MAX_CACHED_SEGMENTS; slot++)
        region_free(&slot->content);
    pthread_mutex_destroy(&cache->lock);
    pthread_cond_destroy(&cache->has_room);
    pthread_cond_destroy(&cache->has_news);
}

static cache_slot *find_slot(reader_cache *cache, u64 position, bool is_ready)
{
    for (cache_slot *slot = cache->slots; slot < cache->slots + MAX_CACHED_SEGMENTS; slot++)
        if (position - slot->offset < slot->content.size && slot->is_ready == is_ready)
            return slot;
    return NULL;
}

/* Call with the lock. */
static const cache_slot *hold(reader_cache *cache, u64 position)
{
    cache_slot *slot = find_slot(cache, position, true);
    cache->held = slot;
    if (slot)
        slot->last_use = ++cache->clock;
    if (slot && slot->offset < cache->lent_end)
        cache->needed_from = max_u64(cache->needed_from, slot->offset);
    pthread_cond_broadcast(&cache->has_room);
    return slot;
}

const cache_slot *hold_segment(reader_cache *cache, u64 position)
{
    pthread_mutex_lock(&cache->lock);
    const cache_slot *slot = hold(cache, position);
    pthread_mutex_unlock(&cache->lock);
    return slot;
}

const cache_slot *await_segment(reader_cache *cache, u64 position, bool *has_job_ended)
{
    const double end = seconds_now() + MOMENT_MILLISECONDS / 1e3;
    pthread_mutex_lock(&cache->lock);
    cache->needed_from = position;
    /* This also makes a waiting worker see that its job has failed. */
    pthread_cond_broadcast(&cache->has_room);
    while (cache->is_filling && !find_slot(cache, position, true) &&
           wait_until(&cache->has_news, &cache->lock, end)) {
    }
    const cache_slot *slot = hold(cache, position);
    *has_job_ended = !cache->is_filling;
    pthread_mutex_unlock(&cache->lock);
    return slot;
}

bool is_coming(reader_cache *cache, u64 position)
{
    pthread_mutex_lock(&cache->lock);
    const bool answer = cache->is_filling && position < cache->job_end &&
                        (find_slot(cache, position, false) || position == cache->lent_end);
    pthread_mutex_unlock(&cache->lock);
    return answer;
}

u64 end_of_cached(reader_cache *cache, u64 position)
{
    pthread_mutex_lock(&cache->lock);
    for (const cache_slot *slot; (slot = find_slot(cache, position, true));)
        position = slot_end(slot);
    pthread_mutex_unlock(&cache->lock);
    return position;
}

void begin_filling(reader_cache *cache, u64 start, u64 end)
{
    pthread_mutex_lock(&cache->lock);
    cache->is_filling = true;
    cache->is_stopping = false;
    cache->job_start = cache->lent_end = start;
    cache->job_end = end;
    cache->needed_from = cache->held ? cache->held->offset : start;
    clear_failure(&cache->failure);
    pthread_mutex_unlock(&cache->lock);
}

void stop_filling(reader_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    cache->is_stopping = true;
    pthread_cond_broadcast(&cache->has_room);
    pthread_mutex_unlock(&cache->lock);
}

static void free_slot(reader_cache *cache, cache_slot *slot)
{
    cache->slots_used--;
    cache->bytes_used -= slot->content.size;
    region_free(&slot->content);
    slot->is_ready = false;
}

/* Reusing such a slot saves the faults of fresh memory. The segment just before the reader's is not
 * one, since parsers step back a little. */
static bool is_spent(const reader_cache *cache, const cache_slot *slot)
{
    return cache->drops_behind && slot->offset >= cache->job_start &&
           slot_end(slot) < cache->needed_from;
}

static cache_slot *choose_victim(reader_cache *cache)
{
    cache_slot *oldest = NULL;
    for (cache_slot *slot = cache->slots; slot < cache->slots + MAX_CACHED_SEGMENTS; slot++) {
        const bool is_due = slot_end(slot) > cache->needed_from && slot->offset < cache->lent_end;
        if (!slot->is_ready || slot == cache->held || is_due)
            continue;
        if (is_spent(cache, slot))
            return slot;
        oldest = !oldest || slot->last_use < oldest->last_use ? slot : oldest;
    }
    return oldest;
}

static bool has_room_for(const reader_cache *cache, size_t size)
{
    return cache->slots_used == 0 ||
           (cache->slots_used < MAX_CACHED_SEGMENTS && cache->bytes_used + size <= cache->capacity);
}

/* A slot that is free or has the right size, or NULL if the worker must wait. */
static cache_slot *make_room(reader_cache *cache, size_t size)
{
    cache_slot *victim;
    while ((victim = choose_victim(cache)) &&
           (!has_room_for(cache, size) || is_spent(cache, victim))) {
        if (victim->content.size == size)
            return victim;
        free_slot(cache, victim);
    }
    for (cache_slot *slot = cache->slots; slot < cache->slots + MAX_CACHED_SEGMENTS; slot++)
        if (!slot->content.bytes && has_room_for(cache, size))
            return slot;
    return NULL;
}

/* Call with the lock. */
static u8 *lend(reader_cache *cache, u64 offset, size_t size, bool may_wait)
{
    cache_slot *slot = find_slot(cache, offset, true);
    if (slot && slot != cache->held)
        free_slot(cache, slot);
    while (!(slot = make_room(cache, size)) && may_wait && !cache->is_stopping &&
           !*cache->has_job_failed)
        pthread_cond_wait(&cache->has_room, &cache->lock);
    if (!slot || cache->is_stopping)
        return NULL;
    if (!slot->content.bytes) {
        if (!region_reserve(&slot->content, size, may_wait ? &cache->failure : &(failure){0}))
            return NULL;
        cache->slots_used++;
        cache->bytes_used += size;
    }
    *slot = (cache_slot){.content = slot->content, .offset = offset};
    cache->lent_end = offset + size;
    return slot->content.bytes;
}

u8 *lend_slot(void *user, u64 offset, size_t size, bool may_wait)
{
    reader_cache *cache = user;
    pthread_mutex_lock(&cache->lock);
    u8 *bytes = lend(cache, cache->job_start + offset, size, may_wait);
    pthread_mutex_unlock(&cache->lock);
    return bytes;
}

void fill_slot(void *user, u64 offset, size_t size)
{
    reader_cache *cache = user;
    (void)size;
    pthread_mutex_lock(&cache->lock);
    cache_slot *slot = find_slot(cache, cache->job_start + offset, false);
    slot->is_ready = true;
    slot->last_use = ++cache->clock;
    if (slot->offset <= cache->needed_from) {
        pthread_cond_signal(&cache->has_news);
        pthread_cond_broadcast(&cache->has_room);
    }
    pthread_mutex_unlock(&cache->lock);
}

void end_filling(reader_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    for (cache_slot *slot = cache->slots; slot < cache->slots + MAX_CACHED_SEGMENTS; slot++)
        if (slot->content.bytes && !slot->is_ready)
            free_slot(cache, slot);
    cache->is_filling = false;
    pthread_cond_signal(&cache->has_news);
    pthread_mutex_unlock(&cache->lock);
}
