#include "chooser/levels.h"

#include "chooser/estimate.h"

#define LEVEL_1_BLOCK_SIZE (128U << 10)
#define FIRST_FULL_LEVEL 7U /* in format 2 */
#define FIRST_ADAPTIVE_LEVEL 9U
#define SMALL_SEGMENT_BYTES (256 * KIB) /* up to here, the static coder's tables cost too much */

/* The levels with one coder sample a file alike, so that luck does not rank them. */
static const level_effort efforts[] = {
    [1] = {17, 17, 3, false},          [2] = {17, 17, 5, false},
    [3] = {18, 18, 5, false},          [4] = {21, 18, FULL_ORDER, false},
    [5] = {22, 19, FULL_ORDER, false}, [6] = {23, 19, FULL_ORDER, false},
    [7] = {23, 20, FULL_ORDER, false}, [8] = {24, 20, FULL_ORDER, false},
    [9] = {25, 20, FULL_ORDER, true},
};

const level_effort *effort_of(const settings *settings)
{
    return &efforts[settings->level];
}

u32 named_order(const settings *settings)
{
    return settings->order == ST5_ORDER_AUTO   ? 0
           : settings->order == ST5_ORDER_5    ? 5
           : settings->order == ST5_ORDER_FULL ? FULL_ORDER
                                               : settings->order - ST5_ORDER_SCHINDLER;
}

/* A file that is only transformed takes the oldest format that can hold it. */
static u32 format_of(const settings *settings, bool compresses)
{
    const u32 order = named_order(settings);
    if (settings->format || compresses)
        return settings->format ? settings->format : 3;
    return order == 0 || order == 5 ? 1 : order == FULL_ORDER ? 2 : 3;
}

static bool has_effort(u32 version, bool compresses)
{
    return version >= 3 && compresses;
}

frame_header choose_frame(const settings *settings, bool compresses)
{
    const u32 version = format_of(settings, compresses);
    const u32 usual_size = has_effort(version, compresses)
                               ? 1U << effort_of(settings)->block_log
                               : LEVEL_1_BLOCK_SIZE << (settings->level - 1);
    const u32 block_size = settings->block_size ? settings->block_size : usual_size;
    return (frame_header){.is_compressed = compresses,
                          .block_size = block_size,
                          .segment_size = settings->segment_size ? settings->segment_size
                                                                 : segment_size_for(block_size),
                          .version = version};
}

static recipe allowed_sorts(const settings *settings, const frame_header *frame)
{
    if (frame->is_compressed && settings->coder == ST5_CODER_ORDER0 && !settings->order)
        return 0;
    const u32 order = named_order(settings);
    if (order == 0 && has_effort(frame->version, frame->is_compressed))
        return SCHINDLER_STAGE | (effort_of(settings)->last_order == FULL_ORDER ? BWT_STAGE : 0);
    const bool is_free = frame->is_compressed && frame->version == 2 && order == 0;
    if (is_free ? settings->level >= FIRST_FULL_LEVEL : order == FULL_ORDER)
        return BWT_STAGE;
    return frame->version < 3 && (order == 0 || order == 5) ? ST5_STAGE : SCHINDLER_STAGE;
}

static recipe allowed_coders(const settings *settings, const frame_header *frame, u32 length)
{
    const bool is_adaptive = settings->coder
                                 ? settings->coder == ST5_CODER_ADAPTIVE
                                 : frame->version > 1 && (settings->level >= FIRST_ADAPTIVE_LEVEL ||
                                                          length <= SMALL_SEGMENT_BYTES);
    if (settings->coder == ST5_CODER_ORDER0)
        return ORDER0_STAGE;
    return (is_adaptive ? ADAPTIVE_STAGE : STATIC_STAGE) |
           (frame->version >= 3 && !settings->coder ? ORDER0_STAGE : 0);
}

static recipe allowed_filters(const settings *settings, const frame_header *frame)
{
    const bool filters =
        settings->filter ? settings->filter != ST5_FILTER_NONE : frame->version > 1;
    return filters ? FILTERS_STAGE : 0;
}

/* What is named goes to all of the data. */
static recipe allowed_parts(const settings *settings, const frame_header *frame)
{
    const st5_filter filter = settings->filter;
    const bool names_none = filter <= ST5_FILTER_NONE || filter == ST5_FILTER_NO_COLUMNS ||
                            filter == ST5_FILTER_NO_NUMBERS;
    return frame->version >= 3 && !settings->order && names_none ? PARTS_STAGE : 0;
}

/* Forcing a step in an older format is an error, so it is allowed there too. */
static recipe allowed_for_tables(const settings *settings, const frame_header *frame)
{
    const recipe both = COLUMNS_STAGE | NUMBERS_STAGE, chosen = frame->version < 3 ? 0 : both;
    switch (settings->filter) {
    case ST5_FILTER_AUTO:
        return chosen;
    case ST5_FILTER_NO_COLUMNS:
        return chosen & NUMBERS_STAGE;
    case ST5_FILTER_NO_NUMBERS:
        return chosen & COLUMNS_STAGE;
    default:
        return forced_table_stages(settings);
    }
}

recipe forced_table_stages(const settings *settings)
{
    const bool forces_both = settings->filter == ST5_FILTER_COLUMNS_AND_NUMBERS;
    return (forces_both || settings->filter == ST5_FILTER_COLUMNS ? COLUMNS_STAGE : 0) |
           (forces_both || settings->filter == ST5_FILTER_NUMBERS ? NUMBERS_STAGE : 0);
}

static recipe allowed_for_arrays(const settings *settings, const frame_header *frame, u32 length)
{
    const recipe all = RANKS_STAGE | PLANES_STAGE | TOKENS_STAGE;
    switch (settings->filter) {
    case ST5_FILTER_ITEM_PLANES:
        return PLANES_STAGE;
    case ST5_FILTER_TOKENS:
        return TOKENS_STAGE;
    case ST5_FILTER_RANKS:
        return all;
    case ST5_FILTER_AUTO:
    case ST5_FILTER_NO_COLUMNS:
    case ST5_FILTER_NO_NUMBERS:
        return frame->version >= 3 && !settings->order && length >= SHORTEST_ARRAY ? all : 0;
    default:
        return 0;
    }
}

segment_header open_segment(const settings *settings, const frame_header *frame, u32 length)
{
    segment_header header = {.recipe = allowed_sorts(settings, frame),
                             .block_size = frame->block_size,
                             .length = length,
                             .version = frame->version,
                             .schindler_log = MAX_SCHINDLER_LOG};
    if (has_effort(frame->version, frame->is_compressed) && !settings->block_size)
        header.schindler_log = effort_of(settings)->schindler_log;
    if (frame->is_compressed)
        header.recipe |= allowed_parts(settings, frame) | allowed_filters(settings, frame) |
                         allowed_for_tables(settings, frame) |
                         allowed_for_arrays(settings, frame, length) | MATCHES_STAGE |
                         allowed_coders(settings, frame, length);
    return header;
}
