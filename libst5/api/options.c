/* Telling a context what to do, and whom to call. */
#include "api/call.h"
#include "schedule/worker.h"

#include <inttypes.h>

#define FIELD(name) offsetof(st5_context, name), sizeof((st5_context *)NULL)->name
#define SET_CALLBACK(name, function)                                                               \
    if (begin_call(context)) {                                                                     \
        context->name = (function);                                                                \
        context->name##_user = user;                                                               \
    }

static const struct {
    const char *name;
    u64 lowest, highest;
    size_t offset, size; /* of the context's field, which gets the value's low bytes */
} options[] = {
    [ST5_OPTION_LEVEL] = {"level", ST5_MIN_LEVEL, ST5_MAX_LEVEL, FIELD(settings.level)},
    [ST5_OPTION_BLOCK_SIZE] = {"block size", 1, ST5_MAX_BLOCK_SIZE, FIELD(settings.block_size)},
    [ST5_OPTION_THREADS] = {"thread count", 0, MAX_THREADS, FIELD(threads)},
    [ST5_OPTION_MEMORY] = {"memory limit", 0, UINT64_MAX, FIELD(memory_limit)},
    [ST5_OPTION_GATHER] = {"gather", 0, ST5_GATHER_CARRY, FIELD(gather)},
    [ST5_OPTION_SHAPE] = {"shape", 0, ST5_SHAPE_CPU, FIELD(shape)},
    [ST5_OPTION_SIMD] = {"SIMD switch", 0, 1, FIELD(allows_simd)},
    [ST5_OPTION_ORDER] = {"order", 0, UINT32_MAX, FIELD(settings.order)},
    [ST5_OPTION_FORMAT] = {"format", 0, LATEST_FORMAT, FIELD(settings.format)},
    [ST5_OPTION_SEGMENT_SIZE] = {"segment size", 0, ST5_MAX_BLOCK_SIZE,
                                 FIELD(settings.segment_size)},
    [ST5_OPTION_FILTER] = {"filter", 0, UINT64_MAX, FIELD(settings.filter)},
    [ST5_OPTION_ITEM_SIZE] = {"item size", 0, UINT32_MAX, FIELD(settings.item_size)},
    [ST5_OPTION_ITEM_TYPE] = {"item type", 0, ST5_ITEM_FLOAT + ST5_ITEM_BIG_ENDIAN,
                              FIELD(settings.item_type)},
    [ST5_OPTION_ROW_ITEMS] = {"row length", 0, UINT64_MAX, FIELD(settings.row_items)},
    [ST5_OPTION_CODER] = {"coder", 0, ST5_CODER_ORDER0, FIELD(settings.coder)},
    [ST5_OPTION_MAX_OUTPUT] = {"output limit", 0, UINT64_MAX, FIELD(max_output)},
    [ST5_OPTION_MAX_ZEROS] = {"limit of zeros", 0, UINT64_MAX, FIELD(max_zeros)},
    [ST5_OPTION_SPARSE] = {"sparse switch", 0, 1, FIELD(is_sparse)},
    [ST5_OPTION_WRITE_AHEAD] = {"write-ahead switch", 0, 1, FIELD(writes_ahead)},
    [ST5_OPTION_CACHE] = {"cache size", 0, UINT64_MAX, FIELD(cache_bytes)},
    [ST5_OPTION_VERIFY] = {"verification", 0, ST5_VERIFY_ALWAYS, FIELD(verify)},
};

static bool check_option(st5_option option, u64 value, failure *failure)
{
    if ((size_t)option >= COUNT_OF(options) || !options[option].name)
        return FAIL(failure, ST5_ERROR_ARGUMENT, "there is no option %d", (int)option);
    if (option == ST5_OPTION_ORDER && value > ST5_ORDER_FULL &&
        (value <= ST5_ORDER_SCHINDLER || value > ST5_ORDER_SCHINDLER + MAX_ORDER))
        return FAIL(failure, ST5_ERROR_ARGUMENT,
                    "the order must be auto, full, or Schindler's from 1 to %u", MAX_ORDER);
    if (option == ST5_OPTION_FILTER && value > ST5_FILTER_NO_NUMBERS &&
        (value < ST5_FILTER_PLANES + 2 || value > ST5_FILTER_PLANES + 32))
        return FAIL(failure, ST5_ERROR_ARGUMENT,
                    "the filter must be an st5_filter, and planes have a width of 2 to 32");
    return (value >= options[option].lowest && value <= options[option].highest) ||
           FAIL(failure, ST5_ERROR_ARGUMENT, "the %s must be from %" PRIu64 " to %" PRIu64,
                options[option].name, options[option].lowest, options[option].highest);
}

st5_status st5_set_option(st5_context *context, st5_option option, uint64_t value)
{
    if (!begin_call(context) || !check_option(option, value, &context->failure))
        return end_call(context);
    memcpy((u8 *)context + options[option].offset, &value, options[option].size);
    if (option == ST5_OPTION_LEVEL)
        context->settings.block_size = 0;
    if (option == ST5_OPTION_MEMORY)
        free_workers(context, 0);
    return ST5_OK;
}

void st5_set_progress(st5_context *context, st5_progress_fn *progress, void *user)
{
    SET_CALLBACK(progress, progress)
}

void st5_set_log(st5_context *context, st5_log_fn *log, void *user)
{
    SET_CALLBACK(log, log)
}

void st5_set_frame_end(st5_context *context, st5_frame_end_fn *frame_end, void *user)
{
    SET_CALLBACK(frame_end, frame_end)
}

void st5_set_tick(st5_context *context, st5_tick_fn *tick, void *user)
{
    SET_CALLBACK(tick, tick)
}

void st5_set_segment_visitor(st5_context *context, st5_segment_fn *visit, void *user)
{
    SET_CALLBACK(visit_segment, visit)
}

void st5_set_chain_visitor(st5_context *context, st5_chain_fn *visit, void *user)
{
    SET_CALLBACK(visit_chain, visit)
}
