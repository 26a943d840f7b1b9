#include "schedule/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* A worker's callback may block for long, and the tick does not wait for it. */
bool check_tick(st5_context *context, failure *failure)
{
    if (!context->tick || seconds_now() < context->next_tick ||
        pthread_mutex_trylock(&context->callback_lock) != 0)
        return true;
    const atomic_bool stops = context->tick(context->tick_user) != 0;
    pthread_mutex_unlock(&context->callback_lock);
    context->next_tick = seconds_now() + WAIT_MILLISECONDS / 1e3;
    return check_cancel(&stops, failure);
}

void cancel_on_tick(st5_context *context)
{
    if (context->tick && !check_tick(context, &(failure){0}))
        context->is_cancelled = true;
}

void log_line(st5_context *context, st5_log_level level, const char *format, ...)
{
    if (!context->log)
        return;
    char line[768];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&context->callback_lock);
    context->log(context->log_user, level, line);
    pthread_mutex_unlock(&context->callback_lock);
}

static void count_recipe(report *report, recipe recipe)
{
    u32 i = 0;
    while (i + 1 < MAX_RECIPES && report->recipes[i].segments &&
           report->recipes[i].recipe != recipe)
        i++;
    report->recipes[i].recipe = recipe;
    report->recipes[i].segments++;
}

void report_segment(st5_context *context, report *report, const recipe *recipe, u64 bytes_read,
                    u64 bytes_written)
{
    if (!context->progress && !context->log)
        return;
    pthread_mutex_lock(&context->callback_lock);
    report->bytes_read += bytes_read;
    report->bytes_written += bytes_written;
    if (recipe)
        count_recipe(report, *recipe);
    if (context->progress && !context->is_cancelled &&
        context->progress(context->progress_user, report->bytes_read, report->bytes_written))
        context->is_cancelled = true;
    pthread_mutex_unlock(&context->callback_lock);
}

void log_recipes(st5_context *context, const report *report)
{
    for (u32 i = 0; context->log && i < MAX_RECIPES && report->recipes[i].segments; i++) {
        char name[RECIPE_TEXT_BYTES];
        const u64 count = report->recipes[i].segments;
        describe_recipe(report->recipes[i].recipe, name);
        log_line(context, ST5_LOG_INFO, "recipe %s: %" PRIu64 " segment%s",
                 i + 1 < MAX_RECIPES ? name : "others", count, count == 1 ? "" : "s");
    }
}

void report_loss(st5_context *context, losses *losses, u64 offset, u64 length)
{
    pthread_mutex_lock(&context->callback_lock);
    if (length == 0 || losses->offset + losses->length != offset) {
        if (losses->callback && losses->length)
            losses->callback(losses->user, losses->offset, losses->length);
        if (losses->callback && length == 0 && offset != NO_MORE_LOSSES)
            losses->callback(losses->user, offset, 0);
        losses->offset = offset;
        losses->length = 0;
    }
    losses->has_any = true;
    losses->length += length;
    pthread_mutex_unlock(&context->callback_lock);
}
