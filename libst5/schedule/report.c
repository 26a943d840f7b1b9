#include "schedule/report.h"

#include <inttypes.h>

static void count_recipe(report *report, const recipe *recipe)
{
    u32 i = 0;
    while (i + 1 < MAX_RECIPES && report->recipes[i].segments &&
           memcmp(&report->recipes[i].recipe, recipe, sizeof *recipe) != 0)
        i++;
    report->recipes[i].recipe = *recipe;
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
        count_recipe(report, recipe);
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
        log_line(context, ST5_LOG_INFO, "recipe %s: %" PRIu64 " segment%s", name, count,
                 count == 1 ? "" : "s");
    }
}

static void call_back(st5_context *context, const losses *losses, u64 offset, u64 length)
{
    pthread_mutex_lock(&context->callback_lock);
    if (losses->callback)
        losses->callback(losses->user, offset, length);
    pthread_mutex_unlock(&context->callback_lock);
}

void report_last_loss(st5_context *context, losses *losses)
{
    if (losses->length)
        call_back(context, losses, losses->offset, losses->length);
    losses->length = 0;
}

void report_loss(st5_context *context, losses *losses, u64 offset, u64 length)
{
    losses->has_any = true;
    if (length == 0 || losses->offset + losses->length != offset) {
        report_last_loss(context, losses);
        losses->offset = offset;
    }
    losses->length += length;
    if (length == 0)
        call_back(context, losses, offset, 0);
}
