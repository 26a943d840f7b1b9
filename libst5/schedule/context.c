#include "schedule/context.h"

#include "io/cancel.h"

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
