/* The first look at a segment. It tells text, binary data, noise and padding apart, leaves noise as
 * it is, and cuts a segment that holds several kinds into parts. */
#include "chooser/survey.h"

#define LEAST_GAIN_SHARE 256U  /* noise shrinks by less than this part of itself */
#define LEAST_REPEAT_SHARE 64U /* of binary data, that is worth looking for matches */
#define PAIRS_PER_GAIN 11U     /* 2 ln 2 for a bit, and 8 bits for a byte */

enum { SETS = FIRST_OWN_BUFFER, LOOKS, SLICE_PARTS, PART_CHOICES };

static u64 set_bytes(const batch_extent *extent)
{
    return batch_bytes(extent) / BYTES_PER_SET_WORD * ANCHOR_KINDS * sizeof(u32);
}

static void plan_survey(stage_plan *plan)
{
    const batch_extent *extent = plan->extent;
    plan_slices(plan);
    need(plan, SETS, set_bytes(extent), 0, LAST_MOMENT);
    need_shared(plan, LOOKS, batch_slices(extent) * sizeof(slice_look));
    need_on_host(plan, SLICE_PARTS, batch_slices(extent));
    need_on_host(plan, PART_CHOICES, sizeof(choice) * extent->count * MAX_PARTS);
}

/* Whether more than one in `share` recurs, and more than chance gives by three deviations. */
static bool has_repeats(const stream *stream, const slice_look *looks, u32 kind, u32 share)
{
    anchor_count anchors = {0, 0};
    for (const slice_look *look = looks; look < looks + slices_in(stream); look++) {
        anchors.all += look->anchor_kind == kind ? look->anchors.all : 0;
        anchors.seen_before += look->anchor_kind == kind ? look->anchors.seen_before : 0;
    }
    const u64 by_chance = (u64)anchors.all * anchors.all >> (anchor_set_log(stream->size) + 1);
    const u64 excess = anchors.seen_before - min_u64(anchors.seen_before, by_chance);
    return excess > anchors.all / share && excess * excess > 9 * by_chance + 4;
}

/* Bytes that are more alike than noise is show what an order-0 coder would gain. Bytes that are
 * less alike follow some rule. */
static stream_kind kind_of_part(const survey *survey, const u8 *parts, u32 part)
{
    byte_mix mix = {0};
    u64 pairs = 0, in_noise = 0;
    bool has_content = false;
    for (u32 slice = 0; slice < survey->count; slice++) {
        const u32 before = mix.bytes;
        if (parts[slice] != part)
            continue;
        add_look(&mix, &survey->looks[slice]);
        const u32 expected = pairs_in_noise(mix.bytes - before);
        pairs += min_u32(survey->looks[slice].equal_pairs, PAIRS_PER_GAIN * expected + expected);
        in_noise += expected;
        has_content |= !is_padding(survey, slice);
    }
    if (!has_content)
        return PADDING_BYTES;
    const u64 excess = max_u64(pairs, in_noise) - min_u64(pairs, in_noise);
    if (!survey->noise_repeats && excess * LEAST_GAIN_SHARE < in_noise * PAIRS_PER_GAIN)
        return NOISE_BYTES;
    return is_text(&mix) ? TEXT_BYTES : BINARY_BYTES;
}

static void settle_parts(stream *stream, const survey *survey, u8 *parts, choice *choices)
{
    const u32 count = choose_parts(survey, parts);
    settle_step(stream, PARTS_STEP, 0);
    for (u32 part = 0; part < count; part++) {
        const stream_kind kind = kind_of_part(survey, parts, part);
        choices[part] = (choice){.stages = kind == NOISE_BYTES ? 0 : stream->choice.stages,
                                 .kind = kind,
                                 .has_content = kind != PADDING_BYTES,
                                 .has_repeats = survey->noise_repeats || survey->binary_repeats};
    }
    stream->choice =
        count == 1 ? *choices : (choice){.stages = PARTS_STAGE, .outputs = choices, .parts = parts};
}

static void survey_streams(stage_run *run, const settings *settings)
{
    queue *queue = run->queue;
    const buffer *at = run->buffers;
    const u32 slices = send_slices(run);
    (void)settings;
    queue_fill(queue, at[SETS], 0, set_bytes(run->extent));
    launch_look_at_slices(queue, slices, at[INPUT], at[SLICES], at[SETS], at[LOOKS]);
    queue_fetch(queue, at[LOOKS], slices * sizeof(slice_look));
    if (!queue_finish(queue))
        return;
    for (u32 s = 0, first = 0; s < run->count; first += slices_in(run->streams[s++])) {
        stream *stream = run->streams[s];
        const slice_look *looks = (const slice_look *)at[LOOKS].host + first;
        const survey survey = {looks, slices_in(stream),
                               has_repeats(stream, looks, NOISE_ANCHORS, LEAST_GAIN_SHARE),
                               has_repeats(stream, looks, BINARY_ANCHORS, LEAST_REPEAT_SHARE)};
        settle_parts(stream, &survey, (u8 *)at[SLICE_PARTS].host + first,
                     (choice *)at[PART_CHOICES].host + (size_t)s * MAX_PARTS);
    }
}

const step_chooser survey_chooser = {PARTS_STEP, PARTS_STEP, plan_survey, survey_streams};
