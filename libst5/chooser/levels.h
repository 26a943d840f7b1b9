/* What the options and the level leave for the data to choose from. */
#ifndef ST5_CHOOSER_LEVELS_H
#define ST5_CHOOSER_LEVELS_H

#include "format/container.h"

#define SHORTEST_ARRAY (8U << 10) /* below, the tables and states of order 0 cost too much */

/* The options that change the bytes, as the user gave them. All but the level may be 0. */
typedef struct settings {
    u32 level;
    u32 block_size;
    u32 segment_size;
    u32 format;
    st5_order order;
    st5_coder coder;
    st5_filter filter;
    u32 item_size;
    st5_item_type item_type;
    u64 row_items;
} settings;

/* How much time a level spends, in format 3. */
typedef struct level_effort {
    u32 block_log;     /* of the full transform */
    u32 schindler_log; /* short, since a walk through one of its blocks is serial */
    u32 last_order;    /* that is tried: up to FULL_ORDER */
    bool is_thorough;  /* takes larger samples */
} level_effort;

const level_effort *effort_of(const settings *settings);
/* 1 to FULL_ORDER, or 0 if the settings name none. */
u32 named_order(const settings *settings);

frame_header choose_frame(const settings *settings, bool compresses);
/* Its recipe is of the stages that it may be given, even those that the frame's format lacks. */
segment_header open_segment(const settings *settings, const frame_header *frame, u32 length);
/* Of columns and numbers, those that every stream must try. */
recipe forced_table_stages(const settings *settings);

#endif
