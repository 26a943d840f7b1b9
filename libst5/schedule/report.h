/* What a call tells its caller along the way: progress, recipes and losses. */
#ifndef ST5_SCHEDULE_REPORT_H
#define ST5_SCHEDULE_REPORT_H

#include "schedule/context.h"

#define MAX_RECIPES 16U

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

/* Call in order. Joins ranges that touch; report_last_loss() hands over the one that is open. */
void report_loss(st5_context *context, losses *losses, u64 offset, u64 length);
void report_last_loss(st5_context *context, losses *losses);

#endif
