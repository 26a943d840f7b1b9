/* Creating a context, and telling it what to do. */
#include "schedule/plan.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#define LEVEL_1_BLOCK_SIZE (128U << 10)

const char *st5_version(void)
{
    return ST5_VERSION;
}

st5_context *st5_create(void)
{
    st5_context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->block_size = LEVEL_1_BLOCK_SIZE << (ST5_DEFAULT_LEVEL - 1);
    context->allows_simd = true;
    context->limits = find_system_limits("");
    pthread_mutex_init(&context->callback_lock, NULL);
    return context;
}

void st5_destroy(st5_context *context)
{
    if (!context)
        return;
    st5_stream_abort(context);
    free_engines(context, 0);
    while (context->pinned_blocks)
        st5_pinned_free(context, context->pinned_blocks->memory.bytes);
    for (u32 number = 0; number < MAX_DEVICES; number++)
        close_device(context->devices[number]);
    close_device(context->attached);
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
                  [ST5_OPTION_SIMD] = {"SIMD switch", 0, 1}};
    if ((size_t)option >= COUNT_OF(ranges) || !ranges[option].name)
        return FAIL(failure, ST5_ERROR_ARGUMENT, "there is no option %d", (int)option);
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
        context->block_size = LEVEL_1_BLOCK_SIZE << (value - 1);
        break;
    case ST5_OPTION_BLOCK_SIZE:
        context->block_size = (u32)value;
        break;
    case ST5_OPTION_THREADS:
        context->threads = (u32)value;
        break;
    case ST5_OPTION_MEMORY:
        context->memory_limit = value;
        free_engines(context, 0);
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
    default:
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
