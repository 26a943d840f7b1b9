/* Creating a context, and telling it what to do. */

#include "api/call.h"
#include "os/fork.h"
#include "schedule/worker.h"

#include <ctype.h>
#include <inttypes.h>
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
    if (!context)
        return;
    notice_fork(context);
    st5_stream_abort(context);
    close_pool(&context->host.pool);
    free_workers(context, 0);
    while (context->pinned_blocks)
        st5_pinned_free(context, context->pinned_blocks->memory.bytes);
    for (u32 number = 0; number < MAX_DEVICES; number++)
        close_device(context->devices[number]);
    attach_device(context, NULL);
    pthread_mutex_destroy(&context->callback_lock);
    free(context);
}

const char *st5_error_detail(const st5_context *context)
{
    return context ? context->failure.detail : "there is no context";
}

static bool check_option(st5_option option, u64 value, failure *failure)
{
    static const struct {
        const char *name;
        u64 lowest, highest;
    } ranges[] = {[ST5_OPTION_LEVEL] = {"level", ST5_MIN_LEVEL, ST5_MAX_LEVEL},
                  [ST5_OPTION_BLOCK_SIZE] = {"block size", 1, ST5_MAX_BLOCK_SIZE},
                  [ST5_OPTION_THREADS] = {"thread count", 0, MAX_THREADS},
                  [ST5_OPTION_MEMORY] = {"memory limit", 0, UINT64_MAX},
                  [ST5_OPTION_GATHER] = {"gather", 0, ST5_GATHER_CARRY},
                  [ST5_OPTION_SHAPE] = {"shape", 0, ST5_SHAPE_CPU},
                  [ST5_OPTION_SIMD] = {"SIMD switch", 0, 1},
                  [ST5_OPTION_ORDER] = {"order", 0, ST5_ORDER_FULL},
                  [ST5_OPTION_FORMAT] = {"format", 0, LATEST_FORMAT},
                  [ST5_OPTION_SEGMENT_SIZE] = {"segment size", 0, ST5_MAX_BLOCK_SIZE},
                  [ST5_OPTION_FILTER] = {"filter", 0, UINT64_MAX},
                  [ST5_OPTION_ITEM_SIZE] = {"item size", 0, UINT32_MAX},
                  [ST5_OPTION_CODER] = {"coder", 0, ST5_CODER_ADAPTIVE},
                  [ST5_OPTION_MAX_OUTPUT] = {"output limit", 0, UINT64_MAX},
                  [ST5_OPTION_MAX_ZEROS] = {"limit of zeros", 0, UINT64_MAX},
                  [ST5_OPTION_SPARSE] = {"sparse switch", 0, 1},
                  [ST5_OPTION_WRITE_AHEAD] = {"write-ahead switch", 0, 1},
                  [ST5_OPTION_CACHE] = {"cache size", 0, UINT64_MAX},
                  [ST5_OPTION_VERIFY] = {"verification", 0, ST5_VERIFY_ALWAYS}};
    if ((size_t)option >= COUNT_OF(ranges) || !ranges[option].name)
        return FAIL(failure, ST5_ERROR_ARGUMENT, "there is no option %d", (int)option);
    if (option == ST5_OPTION_FILTER && value > ST5_FILTER_ARM64 &&
        (value < ST5_FILTER_PLANES + 2 || value > ST5_FILTER_PLANES + 32))
        return FAIL(failure, ST5_ERROR_ARGUMENT,
                    "the filter must be auto, none, x86, arm64, or planes of width 2 to 32");
    return (value >= ranges[option].lowest && value <= ranges[option].highest) ||
           FAIL(failure, ST5_ERROR_ARGUMENT, "the %s must be from %" PRIu64 " to %" PRIu64,
                ranges[option].name, ranges[option].lowest, ranges[option].highest);
}

st5_status st5_set_option(st5_context *context, st5_option option, uint64_t value)
{
    if (!begin_call(context) || !check_option(option, value, &context->failure))
        return end_call(context);
    switch (option) {
    case ST5_OPTION_LEVEL:
        context->settings.level = (u32)value;
        context->settings.block_size = 0;
        break;
    case ST5_OPTION_BLOCK_SIZE:
        context->settings.block_size = (u32)value;
        break;
    case ST5_OPTION_THREADS:
        context->threads = (u32)value;
        break;
    case ST5_OPTION_MEMORY:
        context->memory_limit = value;
        free_workers(context, 0);
        break;
    case ST5_OPTION_GATHER:
        context->gather = (st5_gather)value;
        break;
    case ST5_OPTION_SHAPE:
        context->shape = (st5_shape)value;
        break;
    case ST5_OPTION_SIMD:
        context->allows_simd = value;
        break;
    case ST5_OPTION_ORDER:
        context->settings.order = (st5_order)value;
        break;
    case ST5_OPTION_FORMAT:
        context->settings.format = (u32)value;
        break;
    case ST5_OPTION_SEGMENT_SIZE:
        context->settings.segment_size = (u32)value;
        break;
    case ST5_OPTION_FILTER:
        context->settings.filter = (st5_filter)value;
        break;
    case ST5_OPTION_ITEM_SIZE:
        context->settings.item_size = (u32)value;
        break;
    case ST5_OPTION_CODER:
        context->settings.coder = (st5_coder)value;
        break;
    case ST5_OPTION_MAX_OUTPUT:
        context->max_output = value;
        break;
    case ST5_OPTION_MAX_ZEROS:
        context->max_zeros = value;
        break;
    case ST5_OPTION_SPARSE:
        context->is_sparse = value;
        break;
    case ST5_OPTION_WRITE_AHEAD:
        context->writes_ahead = value;
        break;
    case ST5_OPTION_CACHE:
        context->cache_bytes = value;
        break;
    case ST5_OPTION_VERIFY:
        context->verify = (st5_verify)value;
        break;
    }
    return ST5_OK;
}

/* A bit for each number in a list like "0,2", or 0. */
static u64 parse_device_list(const char *text)
{
    u64 listed = 0;
    for (char *end; isdigit((unsigned char)*text); text = end + 1) {
        const unsigned long number = strtoul(text, &end, 10);
        if (number >= MAX_DEVICES)
            break;
        listed |= (u64)1 << number;
        if (*end != ',')
            return *end ? 0 : listed;
    }
    return 0;
}

st5_status st5_set_devices(st5_context *context, const char *devices)
{
    static const char *const names[] = {[CHOOSE_AUTO] = "auto",
                                        [CHOOSE_GPU] = "gpu",
                                        [CHOOSE_CPU] = "cpu",
                                        [CHOOSE_HOST] = "host",
                                        [CHOOSE_ALL] = "all"};
    if (!begin_call(context))
        return end_call(context);
    device_choice choice = CHOOSE_AUTO;
    while (choice < CHOOSE_LISTED && (!devices || strcmp(devices, names[choice]) != 0))
        choice++;
    const u64 listed = devices ? parse_device_list(devices) : 0;
    if (choice == CHOOSE_LISTED && !listed) {
        record_failure(&context->failure, ST5_ERROR_ARGUMENT,
                       "the device must be auto, gpu, cpu, host, all, or numbers like 0,2");
        return end_call(context);
    }
    attach_device(context, NULL);
    context->choice = choice;
    context->listed = listed;
    return ST5_OK;
}

st5_status st5_list_devices(st5_context *context, st5_device_fn *visit, void *user)
{
    const device_facts *facts;
    if (!begin_call(context) || !require(context, visit != NULL, "the callback is NULL"))
        return end_call(context);
    const u32 count = discover_devices(&facts, &context->failure);
    for (u32 i = 0; i < count; i++)
        visit(user, &(st5_device_info){i, facts[i].is_gpu, facts[i].image_pixels > 0,
                                       facts[i].memory, facts[i].name, facts[i].platform});
    return end_call(context);
}

void st5_set_progress(st5_context *context, st5_progress_fn *progress, void *user)
{
    if (!begin_call(context))
        return;
    context->progress = progress;
    context->progress_user = user;
}

void st5_set_log(st5_context *context, st5_log_fn *log, void *user)
{
    if (!begin_call(context))
        return;
    context->log = log;
    context->log_user = user;
}

void st5_set_frame_end(st5_context *context, st5_frame_end_fn *frame_end, void *user)
{
    if (!begin_call(context))
        return;
    context->frame_end = frame_end;
    context->frame_end_user = user;
}

void st5_set_tick(st5_context *context, st5_tick_fn *tick, void *user)
{
    if (!begin_call(context))
        return;
    context->tick = tick;
    context->tick_user = user;
}

void st5_set_segment_visitor(st5_context *context, st5_segment_fn *visit, void *user)
{
    if (!begin_call(context))
        return;
    context->visit_segment = visit;
    context->visit_segment_user = user;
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
