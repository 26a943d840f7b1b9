/* How much memory a call takes, and how much room its output may. */
#include "schedule/plan.h"

static encoding encoding_for(const st5_context *context, bool compresses)
{
    encoding chosen;
    (void)choose_encoding(&context->settings, compresses, &chosen, &(failure){0});
    return chosen;
}

size_t st5_bound(const st5_context *context, size_t size)
{
    if (!context)
        return 0;
    const encoding both[] = {encoding_for(context, false), encoding_for(context, true)};
    const u64 bound = max_u64(frame_bound(&both[0].frame, size), frame_bound(&both[1].frame, size));
    return bound == (size_t)bound ? (size_t)bound : 0;
}

uint64_t st5_memory_needed(const st5_context *context, st5_operation operation, uint64_t size)
{
    if (!context || operation < ST5_TRANSFORM || operation > ST5_DECOMPRESS)
        return 0;
    const encoding chosen = encoding_for(context, operation != ST5_TRANSFORM);
    const u32 length = (u32)min_u64(max_u64(size, 1), chosen.frame.segment_size);
    const segment_header usual = header_for(&chosen, length);
    if (operation != ST5_DECOMPRESS)
        return segment_memory(context, &chosen, &usual);
    /* The archive may have been written with ST5 at any level. */
    encoding with_st5;
    (void)choose_encoding(&(settings){.level = 1,
                                      .block_size = chosen.frame.block_size,
                                      .segment_size = chosen.frame.segment_size,
                                      .format = 2},
                          true, &with_st5, &(failure){0});
    const segment_header other = header_for(&with_st5, length);
    return max_u64(segment_memory(context, NULL, &usual), segment_memory(context, NULL, &other));
}

uint64_t st5_memory_budget(const st5_context *context)
{
    return context ? usual_budget(context) : 0;
}
