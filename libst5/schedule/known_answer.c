#include "schedule/known_answer.h"

#include "schedule/trust_sample.h"

#include <string.h>

#define ROOM_BYTES (2 * SAMPLE_SEGMENT_BYTES) /* for any sample's body */

typedef struct samples {
    segment_header headers[SAMPLE_KINDS];
    u8 *contents[SAMPLE_KINDS];
    u8 *answer;
} samples;

static bool make_samples(known_answer_test *test, const segment_header *model, samples *made)
{
    static const u32 lengths[2][SAMPLE_KINDS] = {{24001, 6003, 8192},
                                                 {SAMPLE_SEGMENT_BYTES, 70003, 65536}};
    made->answer =
        region_reserve(&test->bytes, (1 + SAMPLE_KINDS) * ROOM_BYTES, &test->host.queue->failure);
    for (sample_kind kind = 0; made->answer && kind < SAMPLE_KINDS; kind++) {
        made->headers[kind] = *model;
        made->headers[kind].length = lengths[model->block_size == LONG_BLOCK_BYTES][kind];
        made->contents[kind] = made->answer + (1 + kind) * ROOM_BYTES;
        make_sample(kind, made->contents[kind], made->headers[kind].length);
    }
    return made->answer != NULL;
}

static bool begin_samples(batch *batch, const samples *samples, const encoding *encoding,
                          bool hashes)
{
    batch_plan plan = plan_for(&samples->headers[0], !encoding);
    for (u32 s = 1; s < SAMPLE_KINDS; s++)
        plan = joined_plan(plan, plan_for(&samples->headers[s], !encoding));
    plan.hashes = hashes;
    plan.extent.count = SAMPLE_KINDS;
    return begin_batch(batch, &plan, encoding, UINT64_MAX);
}

static void add_sample(batch *batch, const segment_header *header, const u8 *bytes)
{
    const buffer_span span = input_span(batch, header);
    queue_write(batch->queue, span.buffer, span.start, bytes, span.end - span.start);
    (void)add_to_batch(batch, header);
}

static bool encode_samples(batch *batch, const samples *samples, const encoding *encoding,
                           bool hashes)
{
    if (!begin_samples(batch, samples, encoding, hashes))
        return false;
    for (u32 s = 0; s < SAMPLE_KINDS; s++)
        add_sample(batch, &samples->headers[s], samples->contents[s]);
    return encode_batch(batch);
}

static const u8 *body_on_host(const batch *host, u32 s)
{
    const buffer_span span = result_span(host, s);
    return (const u8 *)span.buffer.handle + span.start;
}

static bool decode_samples(known_answer_test *test, samples *samples)
{
    const segment *encoded = test->host.segments;
    for (u32 s = 0; s < SAMPLE_KINDS; s++) {
        samples->headers[s].recipe = encoded[s].recipe;
        samples->headers[s].side_size = encoded[s].side_size;
        samples->headers[s].body_size = encoded[s].body_size;
    }
    if (!begin_samples(&test->suspect, samples, NULL, test->hashes))
        return false;
    for (u32 s = 0; s < SAMPLE_KINDS; s++) {
        add_sample(&test->suspect, &samples->headers[s], body_on_host(&test->host, s));
        (void)read_side(&test->suspect, s, encoded[s].side.bytes, encoded[s].side_size,
                        &(failure){0});
    }
    return decode_batch(&test->suspect);
}

static bool has_result(batch *batch, u32 s, const u8 *expected, u32 size, u8 *answer)
{
    const buffer_span span = result_span(batch, s);
    if (span.end - span.start != size)
        return false;
    queue_read(batch->queue, span.buffer, span.start, answer, size);
    return queue_finish(batch->queue) && memcmp(answer, expected, size) == 0;
}

static bool is_right(known_answer_test *test, const samples *samples, u32 s)
{
    const segment *found = &test->suspect.segments[s];
    const segment *known = &test->host.segments[s];
    const u32 length = samples->headers[s].length;
    if (test->hashes && found->content_hash != hash_bytes(samples->contents[s], length))
        return false;
    if (test->decodes)
        return !found->is_damaged &&
               has_result(&test->suspect, s, samples->contents[s], length, samples->answer);
    return memcmp(&found->recipe, &known->recipe, sizeof known->recipe) == 0 &&
           found->side_size == known->side_size &&
           memcmp(found->side.bytes, known->side.bytes, known->side_size) == 0 &&
           has_result(&test->suspect, s, body_on_host(&test->host, s), known->body_size,
                      samples->answer);
}

program_verdict compare_with_host(known_answer_test *test, const encoding *encoding,
                                  const segment_header *model)
{
    samples samples;
    if (!make_samples(test, model, &samples) ||
        !encode_samples(&test->host, &samples, encoding, false) ||
        !(test->decodes ? decode_samples(test, &samples)
                        : encode_samples(&test->suspect, &samples, encoding, test->hashes)))
        return IS_UNTRIED;
    for (u32 s = 0; s < SAMPLE_KINDS; s++)
        if (!is_right(test, &samples, s))
            return has_failed(&test->suspect.queue->failure) ? IS_UNTRIED : IS_WRONG;
    return IS_RIGHT;
}
