/* What a batch must be ready for, and what that takes: memory, kernels and time. Only the codec
 * looks inside a plan's `stages`. */
#ifndef ST5_CODEC_PLAN_H
#define ST5_CODEC_PLAN_H

#include "codec/encoding.h"
#include "stages/stage.h"

#define RECIPE_TEXT_BYTES 128U
#define KERNEL_PARTS_BYTES 320U

typedef struct batch_plan {
    bool decodes;
    bool hashes;     /* the content, which stays on the device */
    bool chooses;    /* the data decides which of the stages run */
    bool only_lists; /* it reads side information, and has no buffers to run in */
    recipe stages;
    batch_extent extent;
} batch_plan;

/* Each of these three is for a batch of one. The first holds just that segment. */
batch_plan plan_for(const segment_header *header, bool decodes);
/* Decodes that segment, and the others that its encoder is likely to have made. */
batch_plan plan_for_neighbours(const segment_header *header);
/* Takes any segment of an input of `size` bytes, which may be ST5_UNKNOWN_SIZE. */
batch_plan plan_for_input(const encoding *encoding, u64 size, bool decodes);

/* Holds what either holds. Its direction and its count are `a`'s. */
batch_plan joined_plan(batch_plan a, batch_plan b);
/* Whatever their counts are. */
bool plan_holds(const batch_plan *whole, const batch_plan *part);

typedef struct memory_need {
    u64 host;
    u64 device; /* the queue's buffers */
    u64 largest_buffer;
} memory_need;

memory_need batch_memory(const queue_traits *traits, const batch_plan *plan);

/* Rough figures, which choose routes and never change the bytes. */
typedef struct plan_costs {
    double host_nanoseconds;   /* for a byte of text on one thread */
    double gpu_serial_seconds; /* that a batch takes at least, where a GPU walks each block alone */
    u64 gpu_batch_bytes;       /* that a thread needs to keep a GPU busy */
    bool suits_gpu;            /* the GPU shapes can run it */
} plan_costs;

plan_costs costs_of(const batch_plan *plan);

/* Whether ST5_OPTION_GATHER bears on it. */
bool may_gather(const batch_plan *plan);
/* "transform", "compress" or "decode". */
const char *work_of(const batch_plan *plan);
/* All that the program which runs this plan can run. */
batch_plan plan_of_program(batch_plan plan);
/* The defines that build that program. */
void name_kernel_parts(const batch_plan *plan, char text[KERNEL_PARTS_BYTES]);
void describe_recipe(recipe recipe, char text[RECIPE_TEXT_BYTES]);

#endif
