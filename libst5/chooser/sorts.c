/* Chooses each stream's sort, its direction and the coder, by estimates on a sample. */
#include "chooser/estimate.h"
#include "chooser/spots.h"
#include "filter/layout.h"

#define RUN_CODERS (STATIC_STAGE | ADAPTIVE_STAGE)
#define LEAST_SAMPLE_BYTES 512U
#define LONG_PIECE_BYTES (16U << 10) /* shorter ones hide what a table's rows have in common */
#define PROBE_BYTES 4096U            /* for a quick look before a sample, or a second one after */
#define LEAST_PROBE_BYTES 1024U
#define BLANK_BYTES 256U /* a run this long is taken for padding */
#define WORDS_ORDER 5U   /* by which words show whether longer contexts help them */

enum { JUDGEMENTS = FIRST_CHOOSER_BUFFER, TOTALS };

/* Bounds on a stream's sample, and on those of a whole segment. */
typedef struct sample_budget {
    u32 share;  /* one byte in this many */
    u32 factor; /* times the square root of the stream's size */
    u32 stream_bytes;
    u32 segment_bytes;
} sample_budget;

/* The usual one takes up to 2 ms for a segment, which a GPU's host thread can spare. */
static const sample_budget usual_budget = {32, 12, 32 << 10, 48 << 10};
static const sample_budget thorough_budget = {4, 128, MAX_SAMPLE_BYTES, 512 << 10};

typedef struct sort_trial {
    u32 order; /* 0 for no sort */
    block_direction direction;
    u32 bits;
    bool only_counts; /* a coder of order 0 is as good as any */
} sort_trial;

typedef struct judgement {
    spot_list pieces; /* none if nothing was asked for */
    bool is_made;
    sort_trial best;
    u64 bytes; /* that the whole stream may come to; 0 if unknown */
} judgement;

/* Of the bytes that a segment's streams may come to. */
typedef struct segment_total {
    u64 all;
    u64 schindler;
} segment_total;

static void plan_sorts(stage_plan *plan)
{
    const u32 room = plan->chooses ? plan->extent->room : 0;
    const u32 bytes = min_u32(room / thorough_budget.share, thorough_budget.segment_bytes);
    const u32 longest = min_u32(bytes, MAX_SAMPLE_BYTES);
    plan_samples(plan, bytes);
    need_on_host(plan, JUDGEMENTS, batch_streams(plan->extent) * sizeof(judgement));
    need_on_host(plan, TOTALS, plan->extent->count * sizeof(segment_total));
    plan_scratch(plan, ESTIMATE_WORDS(longest) * sizeof(u32) + longest);
}

static u32 square_root(u32 value)
{
    u32 root = 0;
    for (u32 bit = 1U << 15; bit > 0; bit /= 2)
        root += (root + bit) * (root + bit) <= value ? bit : 0;
    return root;
}

/* A segment's streams share its budget by their sizes. 0 if too little is left to judge by. */
static u32 sample_size(const stream *stream, const level_effort *effort)
{
    const sample_budget *budget = effort->is_thorough ? &thorough_budget : &usual_budget;
    const u32 share =
        (u32)((u64)budget->segment_bytes * stream->size / stream->segment->stream_bytes);
    const u32 size = min_u32(min_u32(stream->size / budget->share, budget->stream_bytes),
                             min_u32(budget->factor * square_root(stream->size), share));
    if (size < LEAST_SAMPLE_BYTES)
        return 0;
    /* A periodic stream adds little to its segment's size. A short sample shows a column's period,
     * and longer lines want the longest context. */
    if (stream->choice.is_periodic && !effort->is_thorough)
        return stream->choice.is_column ? LEAST_SAMPLE_BYTES : 0;
    return size;
}

/* Each lies in the middle of its share of the stream. The golden ratio moves the most pieces off
 * that, so that no period hides from them. */
static spot_list request_pieces(stage_run *run, const stream *stream, u32 bytes, u32 count)
{
    spot_list pieces = {.count = count, .size = bytes / count / 64 * 64};
    for (u32 k = 0; k < count; k++) {
        const u32 phase = count == MAX_SPOTS ? (k + 1) * 0x9E3779B1U >> 16 : 32768;
        const u64 start = (u64)(stream->size - pieces.size) * (k << 16 | phase) / (count << 16);
        pieces.each[k] = request_sample(run, stream, (u32)start / 64 * 64, pieces.size);
    }
    return pieces;
}

static bool is_mostly_planes(const stream *stream)
{
    u32 count = 0;
    for (u32 r = 0; stream->choice.stages & FILTERS_STAGE && r < slices_in(stream); r++)
        count += stream->choice.filters[r].kind == PLANES_FILTER;
    return 2 * count > slices_in(stream);
}

/* Two pieces show a drift, a long stream may be many files, and each plane is data of its own. */
static u32 pieces_for_sample(const stream *stream, u32 bytes)
{
    if (is_mostly_planes(stream))
        return min_u32(bytes / 64, MAX_SPOTS);
    const u32 count = max_u32(bytes / LONG_PIECE_BYTES, stream->size / (u32)(8 * MIB));
    return bytes < LONG_PIECE_BYTES ? 1 : min_u32(max_u32(count, 2), MAX_SPOTS);
}

static u32 probe_size(const spot_list *sample)
{
    return min_u32(sample->count * sample->size / 4, PROBE_BYTES);
}

/* After the words that its estimates take. */
static stream_sample join_pieces(const stream *stream, const spot_list *pieces, u32 *scratch)
{
    u8 *joined = (u8 *)(scratch + ESTIMATE_WORDS(pieces->count * pieces->size));
    for (u32 k = 0; k < pieces->count; k++)
        memcpy(joined + (size_t)k * pieces->size, pieces->each[k], pieces->size);
    return (stream_sample){joined, pieces->count * pieces->size,
                           min_u32(stream->size, stream->segment->block_size)};
}

/* Prose and source have few digits, and few of the bytes 1 to 8 that mark binary data. Some of
 * their pieces may be tables. */
static bool is_wordy(const spot_list *pieces)
{
    const u32 size = pieces->size / 4;
    u32 wordy = 0;
    for (u32 k = 0; k < pieces->count; k++) {
        u32 marks = 0;
        for (const u8 *at = pieces->each[k]; at < pieces->each[k] + size; at++)
            marks += ((u8)(*at - '0') < 10) + 8U * ((u8)(*at - 1) < 8);
        wordy += marks < size / 8;
    }
    return 2 * wordy >= pieces->count;
}

static sort_trial try_direction(stream_sample sample, block_direction direction, u32 last,
                                u32 *scratch, u32 bits[FULL_ORDER + 1])
{
    estimate_orders(sample, direction == BACKWARD, last, scratch, bits);
    sort_trial best = {0, direction, bits[0], false};
    for (u32 order = 1; order <= min_u32(last, MAX_ORDER); order++)
        if (bits[order] < best.bits)
            best = (sort_trial){order, direction, bits[order], false};
    return best;
}

static bool is_near(u32 bits, u32 least)
{
    return bits - bits / 64 <= least;
}

/* Backward is the better direction for nearly all text, and forward is tried only near a winner. */
static sort_trial try_sorts(stream_sample sample, u32 last, bool tries_both, u32 *scratch)
{
    u32 bits[FULL_ORDER + 1];
    sort_trial best = try_direction(sample, BACKWARD, last, scratch, bits);
    const sort_trial full = {FULL_ORDER, FORWARD, bits[FULL_ORDER], false};
    if (tries_both && is_near(best.bits, full.bits)) {
        const u32 last_forward = min_u32(best.order + 2, min_u32(last, MAX_ORDER));
        const sort_trial forward = try_direction(sample, FORWARD, last_forward, scratch, bits);
        best = forward.bits < best.bits ? forward : best;
    }
    best = full.bits < best.bits ? full : best;
    const u32 counted = (u32)unsorted_bits(sample.bytes, sample.size);
    if (is_too_skewed(counted, sample.size) || counted + counted / 64 > best.bits)
        return best;
    return (sort_trial){0, FORWARD, counted, true};
}

static u64 whole_bytes(const stream *stream, stream_sample sample, u32 bits)
{
    return (u64)bits * stream->size / max_u32(8 * sample.size, 1);
}

static bool is_free(const stream *stream)
{
    return stream->segment->version >= 3 && is_coded(stream->segment->allowed);
}

static void request_first_look(stage_run *run, u32 s, const settings *settings, judgement *judged)
{
    const stream *stream = run->streams[s];
    const bool has_choice =
        is_free(stream) && !settings->order && stream->choice.stages & SCHINDLER_STAGE;
    const u32 bytes = has_choice ? sample_size(stream, effort_of(settings)) : 0;
    judged->is_made = false;
    judged->bytes = 0;
    judged->pieces.count = 0;
    if (bytes > 0)
        judged->pieces = request_pieces(run, stream, bytes, pieces_for_sample(stream, bytes));
}

/* Words want the longest context that they may have, unless they are a sorted list. */
static bool dismiss_words(const stream *stream, judgement *judged, u32 *scratch)
{
    const stream_kind kind = stream->choice.kind;
    if (kind == BINARY_BYTES || kind == PADDING_BYTES ||
        stream->size <= stream->segment->length / 2 || !is_wordy(&judged->pieces))
        return false;
    spot_list starts = judged->pieces;
    starts.size = probe_size(&starts) / starts.count;
    const stream_sample probe = join_pieces(stream, &starts, scratch);
    if (probe.size < LEAST_PROBE_BYTES)
        return true;
    u32 bits[FULL_ORDER + 1];
    const sort_trial best = try_direction(probe, BACKWARD, WORDS_ORDER, scratch, bits);
    judged->bytes = whole_bytes(stream, probe, best.bits);
    return best.order >= 2 && bits[WORDS_ORDER] <= best.bits + best.bits / 32;
}

/* A quarter of the largest sample is enough where the full transform wins it clearly. */
static bool is_clearly_full(const stream *stream, judgement *judged, u32 *scratch)
{
    if (judged->pieces.count < MAX_SPOTS || !(stream->choice.stages & BWT_STAGE) ||
        is_mostly_planes(stream))
        return false;
    const spot_list some = some_spots(&judged->pieces, MAX_SPOTS / 4);
    const stream_sample sample = join_pieces(stream, &some, scratch);
    u32 bits[FULL_ORDER + 1];
    const sort_trial best = try_direction(sample, BACKWARD, FULL_ORDER, scratch, bits);
    judged->bytes = whole_bytes(stream, sample, bits[FULL_ORDER]);
    return !is_near(best.bits, bits[FULL_ORDER]);
}

/* The survey saw content, but the sample has too little of it to judge by. */
static bool missed_content(const stream *stream, const spot_list *pieces)
{
    if (!stream->choice.has_content)
        return false;
    u32 blank = 0;
    for (u32 k = 0; k < pieces->count; k++)
        for (u32 at = 0; at + BLANK_BYTES <= pieces->size; at += BLANK_BYTES)
            blank += BLANK_BYTES * is_blank(pieces->each[k] + at, BLANK_BYTES);
    return blank > pieces->count * pieces->size / 4 * 3;
}

static void take_first_look(const stage_run *run, u32 s, const settings *settings, void *scratch)
{
    const stream *stream = run->streams[s];
    const level_effort *effort = effort_of(settings);
    judgement *judged = (judgement *)run->buffers[JUDGEMENTS].host + s;
    if (judged->pieces.count == 0 || missed_content(stream, &judged->pieces) ||
        (effort->is_thorough ? is_clearly_full : dismiss_words)(stream, judged, scratch))
        return;
    const u32 last =
        min_u32(effort->last_order, stream->choice.stages & BWT_STAGE ? FULL_ORDER : MAX_ORDER);
    const bool tries_both = effort->is_thorough || stream->choice.kind != TEXT_BYTES;
    const stream_sample sample = join_pieces(stream, &judged->pieces, scratch);
    judged->best = try_sorts(sample, last, tries_both, scratch);
    judged->bytes = whole_bytes(stream, sample, judged->best.bits);
    judged->is_made = true;
}

/* The lowest orders lose much where they are wrong, so they must hold all over a stream. */
static void request_second_look(stage_run *run, u32 s, judgement *judged)
{
    const stream *stream = run->streams[s];
    const u32 bytes = max_u32(probe_size(&judged->pieces), LEAST_PROBE_BYTES);
    const bool is_risky = judged->is_made && judged->best.order <= 2 && !stream->choice.is_periodic;
    judged->pieces.count = 0;
    if (is_risky && bytes <= stream->size / thorough_budget.share)
        judged->pieces = request_pieces(run, stream, bytes, MAX_SPOTS);
}

static void take_second_look(const stage_run *run, u32 s, const settings *settings, void *scratch)
{
    judgement *judged = (judgement *)run->buffers[JUDGEMENTS].host + s;
    (void)settings;
    if (judged->pieces.count == 0)
        return;
    u32 bits[FULL_ORDER + 1];
    const sort_trial other = try_direction(join_pieces(run->streams[s], &judged->pieces, scratch),
                                           judged->best.direction, 3, scratch, bits);
    judged->is_made = bits[judged->best.order] <= other.bits + other.bits / 16;
}

static bool wants_schindler(const judgement *judged)
{
    return judged->is_made && judged->best.order > 0 && judged->best.order < FULL_ORDER;
}

/* One block of Schindler's makes a GPU's whole batch wait for its walk, so a segment has none where
 * they would be a trifle of its size. */
static void spare_walks(const stage_run *run, judgement *judged)
{
    segment_total *totals = run->buffers[TOTALS].host;
    memset(totals, 0, run->extent->count * sizeof *totals);
    for (u32 s = 0; s < run->count; s++) {
        segment_total *total = &totals[run->streams[s]->segment->number];
        total->all += judged[s].bytes;
        total->schindler += wants_schindler(&judged[s]) ? judged[s].bytes : 0;
    }
    for (u32 s = 0; s < run->count; s++) {
        const stream *stream = run->streams[s];
        const segment_total *total = &totals[stream->segment->number];
        if (wants_schindler(&judged[s]) && stream->choice.stages & BWT_STAGE &&
            total->schindler < total->all / 32)
            judged[s].is_made = false;
    }
}

/* What a stream gets that has no choice, or no sample to trust. Only formats 1 and 2 reverse the
 * blocks of the full transform, which gains nothing by it. */
static sort_trial usual_sort(const stream *stream, const settings *settings)
{
    const recipe sorts = stream->choice.stages & stages_at(SORT_STEP);
    const u32 named = named_order(settings);
    const u32 unnamed = is_free(stream) ? min_u32(effort_of(settings)->last_order, 5) : 5;
    const u32 order = !sorts ? 0 : sorts & BWT_STAGE ? FULL_ORDER : named ? named : unnamed;
    const bool may_reverse =
        is_free(stream) ? order != FULL_ORDER : is_coded(stream->segment->allowed);
    return (sort_trial){order, may_reverse ? BY_CONTENT : FORWARD, 0, order == 0};
}

static void settle_sort(stream *stream, sort_trial sort)
{
    choice *choice = &stream->choice;
    const bool is_full = sort.order == FULL_ORDER;
    settle_step(stream, SORT_STEP,
                is_full      ? BWT_STAGE
                : sort.order ? ST5_STAGE | SCHINDLER_STAGE
                             : 0);
    if (choice->stages & ORDER0_STAGE && choice->stages & RUN_CODERS)
        settle_step(stream, CODER_STEP, sort.only_counts ? ORDER0_STAGE : RUN_CODERS);
    choice->order = sort.order;
    choice->direction = sort.direction;
    /* The full transform codes repetitive matches better than their list does. The adaptive coder
     * is chosen for size, so with it a smaller gain is worth the slower sort. A periodic text's is
     * many times slower. */
    const bool is_adaptive = choice->stages & ADAPTIVE_STAGE;
    const bool may_leave = is_full && (is_adaptive || !choice->is_periodic);
    choice->repetitive_limit = may_leave ? stream->size / (is_adaptive ? 8 : 5) : UINT32_MAX;
}

static void choose_sorts(stage_run *run, const settings *settings)
{
    judgement *judged = run->buffers[JUDGEMENTS].host;
    for (u32 s = 0; s < run->count; s++)
        request_first_look(run, s, settings, &judged[s]);
    if (!judge_samples(run, settings, take_first_look))
        return;
    for (u32 s = 0; s < run->count; s++)
        request_second_look(run, s, &judged[s]);
    if (!judge_samples(run, settings, take_second_look))
        return;
    spare_walks(run, judged);
    for (u32 s = 0; s < run->count; s++)
        settle_sort(run->streams[s],
                    judged[s].is_made ? judged[s].best : usual_sort(run->streams[s], settings));
}

const step_chooser sort_chooser = {MATCH_STEP, CODER_STEP, plan_sorts, choose_sorts};
