/* A stage maps streams to streams, on any queue, and takes all those of a batch in shared launches.
 * Its binding owns its buffers, both its directions and its side information. It chooses nothing:
 * when encoding, each stream's `choice` says what to do.
 *
 * An encoder reads its streams from INPUT, and writes their outputs to OUTPUT. A decoder reads the
 * outputs from INPUT, and restores the streams in OUTPUT. Neither touches other streams' bytes. */
#ifndef ST5_STAGES_STAGE_H
#define ST5_STAGES_STAGE_H

#include "backend/queue.h"
#include "stages/stream.h"

/* Every stage has these. Its own enum of names starts at FIRST_OWN_BUFFER. */
enum {
    INPUT,
    OUTPUT,
    DAMAGE, /* decoding: a word for each segment, which kernels raise from 0 to refuse it */
    SLICES, /* of stream_slice; see plan_slices() */
    FIRST_OWN_BUFFER,
    MAX_STAGE_BUFFERS = 32
};

/* A stage numbers the moments of its work from 0, to say which buffers are in use together. */
#define LAST_MOMENT 15U

/* Upper bounds on a batch. All but the first are for one segment. */
typedef struct batch_extent {
    u32 count;
    u32 stride; /* a multiple of STREAM_ALIGNMENT that holds its content, or its body */
    u32 room;   /* likewise, its streams at any step */
    u32 streams;
    u32 longest_block;
    u32 segment_blocks; /* that its streams would fill if they were joined */
    u32 longest_schindler_block;
    u32 schindler_blocks;
} batch_extent;

INLINE u64 batch_bytes(const batch_extent *extent)
{
    return (u64)extent->count * extent->stride;
}

/* No stream reaches past this offset, so it sizes the buffers that have an entry for each byte. */
INLINE u64 batch_room(const batch_extent *extent)
{
    return (u64)extent->count * extent->room;
}

INLINE u32 batch_streams(const batch_extent *extent)
{
    return extent->count * extent->streams;
}

INLINE u32 segment_slices(const batch_extent *extent)
{
    return divide_up(extent->room, SLICE_BYTES) + extent->streams - 1;
}

INLINE u32 batch_slices(const batch_extent *extent)
{
    return extent->count * segment_slices(extent);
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
    bool chooses;    /* encoding: the data decides which stages run */
    u32 input_until; /* encoding: the last moment that reads INPUT; LAST_MOMENT unless lowered */
    u32 output_from; /* encoding: the first that writes OUTPUT; 0 unless raised */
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

/* One stage's work on one batch. */
typedef struct stage_run {
    recipe stage;
    queue *queue;
    const batch_extent *extent;
    stream **streams; /* that take it; none is empty */
    u32 count;
    stream_list *outputs;
    buffer buffers[MAX_STAGE_BUFFERS];
    /* Counts for the stage's own use, which start at 0. */
    u32 listed; /* chunks, matches or slices */
    u32 block_count;
    u32 largest_block;
} stage_run;

/* Rough figures for one direction. They choose routes, and never change the bytes. */
typedef struct stage_costs {
    double host_nanoseconds; /* for a byte of text on one thread */
    u64 gpu_batch_bytes;     /* that a thread needs to keep a GPU busy */
    double gpu_nanoseconds; /* for each byte of a Schindler block, if a GPU walks them one by one */
    u32 max_gpu_block;      /* of those; 0 for no limit */
} stage_costs;

#define STAGE_TEXT_BYTES 48U

typedef struct stage {
    const char *name;
    const char *kernels;  /* the define that puts them in a program */
    stage_costs costs[2]; /* encoding, decoding */

    void (*plan)(stage_plan *plan);
    /* Both leave work in the queue, and wait for it only where the host needs a result. A failure
     * is in the queue. The encoder adds outputs in the order of its streams. One that it gives none
     * passes the step as it is. A sort may change its INPUT, which is also its decoder's OUTPUT. */
    void (*encode)(stage_run *run);
    void (*decode)(stage_run *run);
    /* For each stream that got outputs, in order, once the encoder's fetches are complete. */
    void (*write_side)(const stage_run *run, u32 s, bit_writer *out);
    /* For each stream in order, before decode(). It adds the outputs, except that a coder finds its
     * one there. It checks all that its kernels trust, and lists nothing if it refuses. */
    bool (*read_side)(stage_run *run, u32 s, bit_reader *in);
    /* Optional: the name with what read_side() found, for listings. */
    void (*describe)(const stream *stream, char text[STAGE_TEXT_BYTES]);
} stage;

#define AS_DECLARATION(name, bit, step, binding) extern const stage binding;
STAGE_TABLE(AS_DECLARATION)

/* See place_outputs(). They are then at run->streams[s]->outputs. */
INLINE bool add_outputs(stage_run *run, u32 s, const u32 *sizes, u32 count)
{
    return place_outputs(run->outputs, run->streams[s], run->stage, sizes, count);
}

INLINE bool add_output(stage_run *run, u32 s, u32 size)
{
    return add_outputs(run, s, &size, 1);
}

/* A coder's output must be shorter. Before format 3, only the whole segment could stay uncoded. */
INLINE u32 coded_limit(const stream *stream)
{
    return stream->segment->version < 3 ? stream->segment->length : stream->size;
}

/* slices.c: a slice is SLICE_BYTES of a stream, or its end, and the unit of most kernels' grids. */

void plan_slices(stage_plan *plan);
/* Lists the slices of the run's streams, in order, in SLICES. Returns how many. */
u32 send_slices(const stage_run *run);

INLINE u32 slices_in(const stream *stream)
{
    return divide_up(stream->size, SLICE_BYTES);
}

#endif
