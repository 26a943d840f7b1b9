#include "schedule/backlog.h"

#include "os/clock.h"

#include <stdlib.h>

#define GATHERING_SECONDS 0.01 /* that a worker with room in its batch waits for one more task */

void open_backlog(backlog *backlog)
{
    pthread_mutex_init(&backlog->lock, NULL);
    init_timed_condition(&backlog->has_tasks);
    init_timed_condition(&backlog->has_news);
    pthread_cond_init(&backlog->has_turn, NULL);
}

void free_backlog(backlog *backlog)
{
    pthread_mutex_destroy(&backlog->lock);
    pthread_cond_destroy(&backlog->has_tasks);
    pthread_cond_destroy(&backlog->has_news);
    pthread_cond_destroy(&backlog->has_turn);
}

static bool has_full_batch(const backlog *backlog)
{
    return backlog->bytes >= backlog->batch_bytes || backlog->count >= backlog->batch_tasks;
}

static void insert(backlog *backlog, task **link, task *task)
{
    task->next = *link;
    *link = task;
    backlog->last = task->next ? backlog->last : task;
    backlog->count++;
    backlog->bytes += task->plan.extent.stride;
    backlog->content_left += work_in(task);
}

void add_task(backlog *backlog, task *task)
{
    pthread_mutex_lock(&backlog->lock);
    task->serial = backlog->serials++;
    insert(backlog, backlog->first ? &backlog->last->next : &backlog->first, task);
    if (backlog->count == 1 || has_full_batch(backlog))
        pthread_cond_signal(&backlog->has_tasks);
    pthread_mutex_unlock(&backlog->lock);
}

static void count_news(backlog *backlog)
{
    backlog->news++;
    backlog->is_stalled = false;
    pthread_cond_broadcast(&backlog->has_news);
}

void announce(backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    count_news(backlog);
    pthread_mutex_unlock(&backlog->lock);
}

void await_news(backlog *backlog, u64 *seen, bool stalls)
{
    pthread_mutex_lock(&backlog->lock);
    if (*seen == backlog->news) {
        if (stalls && !backlog->is_stalled && backlog->first)
            pthread_cond_signal(&backlog->has_tasks);
        backlog->is_stalled |= stalls;
        (void)wait_until(&backlog->has_news, &backlog->lock,
                         seconds_now() + WAIT_MILLISECONDS / 1e3);
    }
    *seen = backlog->news;
    pthread_mutex_unlock(&backlog->lock);
}

task *await_round(backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    backlog->ends_round = backlog->is_recalling = false;
    while (!backlog->first && !backlog->is_closed)
        pthread_cond_wait(&backlog->has_tasks, &backlog->lock);
    task *first = backlog->first;
    pthread_mutex_unlock(&backlog->lock);
    return first;
}

void rouse_all(backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    pthread_cond_broadcast(&backlog->has_tasks);
    count_news(backlog);
    pthread_mutex_unlock(&backlog->lock);
}

void return_tasks(backlog *backlog, task *tasks)
{
    pthread_mutex_lock(&backlog->lock);
    task **link = &backlog->first;
    for (task *next, *task = tasks; task; task = next) {
        next = task->next;
        if (task->is_settled) {
            free(task);
            continue;
        }
        while (*link && (*link)->serial < task->serial)
            link = &(*link)->next;
        insert(backlog, link, task);
        backlog->ends_round = backlog->is_recalling = true;
        pthread_cond_broadcast(&backlog->has_turn);
    }
    count_news(backlog);
    pthread_mutex_unlock(&backlog->lock);
}

bool await_batch(backlog *backlog, const atomic_bool *is_retired)
{
    for (bool has_paused = false; !backlog->ends_round && !*is_retired;) {
        const u64 serials = backlog->serials;
        if (backlog->is_closed ||
            (backlog->first && (has_full_batch(backlog) || backlog->is_stalled || has_paused)))
            return backlog->first != NULL;
        if (!backlog->first)
            pthread_cond_wait(&backlog->has_tasks, &backlog->lock);
        else
            has_paused = !wait_until(&backlog->has_tasks, &backlog->lock,
                                     seconds_now() + GATHERING_SECONDS) &&
                         serials == backlog->serials;
        has_paused &= backlog->first != NULL;
    }
    return false;
}

task *take_task(backlog *backlog)
{
    task *task = backlog->first;
    backlog->first = task->next;
    task->next = NULL;
    backlog->count--;
    backlog->bytes -= task->plan.extent.stride;
    backlog->content_left -= work_in(task);
    backlog->content_taken += work_in(task);
    return task;
}

/* Each worker wakes the next, if there is something for it to take or a reason to stop. */
void end_taking(backlog *backlog)
{
    if (backlog->first || backlog->ends_round)
        pthread_cond_signal(&backlog->has_tasks);
    count_news(backlog);
}
