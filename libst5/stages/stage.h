/* A stage is one way to do one step of a recipe. It owns its buffers, both its directions and its
 * side information, and works on all segments of a batch at once.
 *
 * Segment s lies at s * stride in INPUT and OUTPUT, and is never empty. Transforms and coders touch
 * only the segments that use them. Filters and matches also pass the other segments through. */
#ifndef ST5_STAGES_STAGE_H
#define ST5_STAGES_STAGE_H

#include "backend/queue.h"
#include "codec/encoding.h"
#include "format/bits.h"
#include "format/recipe.h"

/* Every stage has these. Its own enum of names starts at FIRST_OWN_BUFFER. */
enum {
    INPUT,
    OUTPUT,
    DAMAGE, /* decoding: a word for each segment, which kernels raise from 0 to refuse it */
    FIRST_OWN_BUFFER,
    MAX_STAGE_BUFFERS = 32
};

/* A stage numbers the moments of its work from 0, to say which buffers are in use together. */
#define LAST_MOMENT 15U

/* Upper bounds on a batch. */
typedef struct batch_extent {
    u32 count;
    u32 stride; /* a multiple of CHUNK_RUNS that holds any of the segments */
    u32 longest_block;
    u32 segment_blocks;
} batch_extent;

INLINE u64 batch_bytes(const batch_extent *extent)
{
    return (u64)extent->count * extent->stride;
}

INLINE u32 block_limit(const batch_extent *extent)
{
    return extent->count * extent->segment_blocks;
}

typedef struct buffer_need {
    u64 size;
    u64 host_size;
    u32 first; /* moment; its content is undefined until then */
    u32 last;
} buffer_need;

/* What a stage needs for any batch within `extent`. Ask for no more when the extent is smaller. */
typedef struct stage_plan {
    const queue_traits *traits;
    const batch_extent *extent;
    bool decodes;
    u32 input_until; /* the last moment that reads INPUT; LAST_MOMENT unless lowered */
    u32 output_from; /* the first that writes OUTPUT; 0 unless raised */
    u64 side_bytes;  /* encoding: the most that it writes for one segment */
    buffer_need needs[MAX_STAGE_BUFFERS];
} stage_plan;

INLINE void need(stage_plan *plan, u32 name, u64 size, u32 first, u32 last)
{
    plan->needs[name] = (buffer_need){size, 0, first, last};
}

/* With a copy in host memory, which lasts as long as the batch. */
INLINE void need_shared(stage_plan *plan, u32 name, u64 size)
{
    plan->needs[name] = (buffer_need){size, size, 0, LAST_MOMENT};
}

INLINE void need_on_host(stage_plan *plan, u32 name, u64 size)
{
    plan->needs[name] = (buffer_need){.host_size = size};
}

typedef struct segment {
    recipe recipe; /* the filter stage may take itself out when it encodes */
    u32 block_size;
    u32 length;
    u32 literal_size; /* the length less the matches: what the transform and the coder see */
    u32 body_size;    /* a coder that gives up leaves it at `length`, and the segment is stored */
    u32 side_size;
    bool is_damaged;
    u64 content_hash; /* only from the hash stage */
    bit_writer side;
} segment;

typedef struct stage stage;

/* One stage's work on one batch. */
typedef struct stage_run {
    const stage *stage;
    queue *queue;
    const batch_extent *extent;
    const settings *options;
    segment *segments;
    buffer buffers[MAX_STAGE_BUFFERS];
    /* Counts for the stage's own use, which start at 0. */
    u32 listed; /* chunks or matches */
    u32 listed_segments;
    u32 block_count;
    u32 largest_block;
} stage_run;

/* Rough figures for one direction. They choose routes, and never change the bytes. */
typedef struct stage_costs {
    double host_nanoseconds; /* for a byte of text on one thread */
    u64 gpu_batch_bytes;     /* that a thread needs to keep a GPU busy */
    double gpu_nanoseconds;  /* for each byte of a block, if a GPU takes them one by one */
    u32 max_gpu_block;       /* 0 for no limit */
} stage_costs;

struct stage {
    const char *name;
    const char *kernels; /* the define that puts them in a program */
    recipe_step step;
    u8 id;
    bool decodes_in_place; /* OUTPUT is INPUT; true of every transform */
    stage_costs costs[2];  /* encoding, decoding */

    void (*plan)(stage_plan *plan);
    /* Both leave work in the queue, and wait for it only where the host needs a result. A failure
     * is in the queue. The first encoder may set OUTPUT to INPUT if it changes nothing. */
    void (*encode)(stage_run *run);
    void (*decode)(stage_run *run);
    /* For each segment that uses the stage, in order: after encode() and its fetches, and before
     * decode(). The reader checks all that its kernels trust, and lists nothing if it refuses. */
    void (*write_side)(const stage_run *run, u32 s, bit_writer *out);
    bool (*read_side)(stage_run *run, u32 s, bit_reader *in);
    /* Optional: once the whole batch is complete. */
    void (*conclude)(stage_run *run);
};

INLINE bool uses_stage(const stage_run *run, u32 s)
{
    return run->segments[s].recipe.stages[run->stage->step] == run->stage->id;
}

INLINE u32 segment_slices(const batch_extent *extent)
{
    return divide_up(extent->stride, SLICE_BYTES);
}

extern const stage filter_stage;
extern const stage match_stage;
extern const stage st5_stage;
extern const stage bwt_stage;
extern const stage static_stage;
extern const stage adaptive_stage;
extern const stage hash_stage;

#endif
