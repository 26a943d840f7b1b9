/* The life of a context. */
#include "api/call.h"
#include "os/fork.h"
#include "schedule/devices.h"

#include <stdlib.h>

const char *st5_version(void)
{
    return ST5_VERSION;
}

st5_context *st5_create(void)
{
    st5_context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->settings.level = ST5_DEFAULT_LEVEL;
    context->max_output = UINT64_MAX;
    context->max_zeros = ST5_DEFAULT_MAX_ZEROS;
    context->process = process_id();
    open_pool(&context->host.pool);
    context->allows_simd = true;
    context->limits = find_system_limits("");
    pthread_mutex_init(&context->callback_lock, NULL);
    return context;
}

void st5_destroy(st5_context *context)
{
    if (!context || (context->is_busy && is_forked(context)))
        return;
    notice_fork(context);
    st5_stream_abort(context);
    close_pool(&context->host.pool);
    while (context->pinned_blocks)
        st5_pinned_free(context, context->pinned_blocks->memory.bytes);
    release_devices(context);
    pthread_mutex_destroy(&context->callback_lock);
    free(context);
}

const char *st5_error_detail(const st5_context *context)
{
    return context ? context->failure.detail : "there is no context";
}

void st5_cancel(st5_context *context)
{
    if (context)
        *(context->has_reader ? &context->is_read_cancelled : &context->is_cancelled) = true;
}

int st5_used_untested_driver(const st5_context *context)
{
    return context && context->used_untested_driver;
}
