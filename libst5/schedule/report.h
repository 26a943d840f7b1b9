/* What a call tells its caller along the way: ticks, lines of log, progress, recipes and losses. */
#ifndef ST5_SCHEDULE_REPORT_H
#define ST5_SCHEDULE_REPORT_H

#include "schedule/context.h"

/* On the caller's thread: calls the tick if that is due, and fails if it says so. */
bool check_tick(st5_context *context, failure *failure);
/* The same for a call that cannot be resumed. */
void cancel_on_tick(st5_context *context);

void log_line(st5_context *context, st5_log_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define MAX_RECIPES 32U /* the last row counts all the others */

/* The context's callback lock guards it. */
typedef struct report {
    u64 bytes_read;
    u64 bytes_written;
    struct {
        recipe recipe;
        u64 segments;
    } recipes[MAX_RECIPES];
} report;

/* A segment that was lost has no recipe. */
void report_segment(st5_context *context, report *report, const recipe *recipe, u64 bytes_read,
                    u64 bytes_written);
void log_recipes(st5_context *context, const report *report);

typedef struct losses {
    st5_loss_fn *callback;
    void *user;
    bool has_any;
    u64 offset; /* a range that may yet grow */
    u64 length;
} losses;

#define NO_MORE_LOSSES UINT64_MAX

/* Call in order. Joins ranges that touch, so the last waits for an `offset` of NO_MORE_LOSSES. */
void report_loss(st5_context *context, losses *losses, u64 offset, u64 length);

#endif
