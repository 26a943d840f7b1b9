/* A stream is a run of bytes in a batch's buffer. A segment starts as one, and each stage that a
 * stream takes makes others of it, its outputs. Those that remain at the end are the body. */
#ifndef ST5_STAGES_STREAM_H
#define ST5_STAGES_STREAM_H

#include "format/bits.h"
#include "format/container.h"
#include "items/layout.h"

/* Every stream starts at a multiple of this, and owns the bytes up to the next. Only the outputs of
 * the coder step differ: they lie side by side. */
#define STREAM_ALIGNMENT 4096U

#define MAX_PARTS 8U

typedef struct segment {
    u32 number; /* in the batch */
    u32 version;
    u32 length;
    u32 block_size;
    u32 schindler_block_size;
    recipe allowed; /* encoding */
    recipe recipe;  /* when encoding, of the stages so far */
    u32 side_size;
    u32 body_size; /* of the streams that have their place in it so far */
    bool is_damaged;
    bool is_spread;   /* decoding: by spread_body() */
    bool is_given_up; /* encoding: it will be stored */
    u64 content_hash; /* only if the plan hashes */
    bit_writer side;
    u32 stream_count; /* these two after the stages so far */
    u32 stream_bytes;
} segment;

/* What is known of a stream's bytes, from a survey or from the stage that made it. */
typedef enum stream_kind {
    ANY_BYTES,
    TEXT_BYTES,
    BINARY_BYTES,
    NOISE_BYTES,
    PADDING_BYTES /* each slice seems to be one byte repeated */
} stream_kind;

/* For ranks, planes and tokens. */
typedef struct array_choice {
    item_type type; /* of size 0 until it is known */
    prediction prediction;
    u32 row;         /* found or hinted, whether or not the prediction uses it */
    u32 most_values; /* with more distinct ones, ranks are declined */
    bool is_settled;
    recipe output_stages[MAX_ITEM_SIZE]; /* of planes or tokens */
} array_choice;

/* What the chooser has settled for a stream. The outputs of a stage that splits start afresh, and
 * others inherit it. When decoding, a stage may keep here what its side information says. */
typedef struct choice {
    recipe stages; /* starts as all that the segment allows; a step runs the one that is left */
    stream_kind kind;
    bool has_repeats; /* the survey found long ones; it does not look for them in text */
    bool has_content; /* the survey saw more than padding */
    const struct choice *outputs; /* if set, what they start with instead */
    const u8 *parts;              /* one for each slice */
    bool is_column;
    bool is_periodic; /* but for its numbers, if it is to lose them */
    u32 delimiter;    /* at which to split it, or that ends its lines */
    u32 columns;
    u32 number_flags;
    u32 piece_stride;
    u32 list_count;
    const struct number_list *lists;
    array_choice array;
    const struct region_filter *filters; /* one for each slice */
    u32 repetitive_limit; /* with more bytes in repetitive matches, those are left to the sort */
    u32 order;            /* of Schindler's transform */
    block_direction direction;
} choice;

typedef struct stream {
    segment *segment;
    u32 offset;    /* in the buffer that holds the streams of its step */
    u32 size;      /* an empty one takes no stage */
    recipe taken;  /* its stage, or 0 if it passes the step as it is */
    bool is_alone; /* its segment has no other */
    u32 output_count;
    u32 first_listed; /* its stage may note here where its entries start in a list */
    struct stream *outputs;
    choice choice;
} stream;

/* The streams that one step makes, in the order in which they are made. */
typedef struct stream_list {
    stream *each;
    u32 count;
    step step;
    u32 stride; /* between the segments' bodies */
    u32 end;    /* of the offsets given out, if the step splits */
} stream_list;

void add_root(stream_list *list, segment *segment, u32 offset);
/* Places the outputs that stage `taken` makes of `input`. Returns false, and does nothing, if they
 * are past a limit of the format. A step that does not split has one output. Unless that is a
 * coder's, it keeps its input's offset, and must be no longer. */
bool place_outputs(stream_list *list, stream *input, recipe taken, const u32 *sizes, u32 count);

#endif
