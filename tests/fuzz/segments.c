/* Any segment of any format through the codec, with and without vector instructions, and with each
 * stage's buffers apart at their exact sizes. The input is a segment's header and payload. What it
 * decodes to is then encoded again, and must come back. */
#include "harness.h"

#include "codec/stage_table.h"

#define MOST_JUNK_BYTES (2 * OUTPUT_BYTES)

typedef struct trial {
    batch batch;
    batch_plan plan;
    u8 junk; /* that its buffers start with, and that must not show in any result */
    u32 count;
    void *blocks[2 * RUN_COUNT * MAX_STAGE_BUFFERS];
} trial;

size_t seed_from(u8 **archive, size_t size)
{
    segment_header header;
    *archive += FRAME_HEADER_BYTES;
    return size > FRAME_HEADER_BYTES + SEGMENT_HEADER_BYTES &&
                   parse_segment_header(*archive, &header, &(failure){0})
               ? segment_span(&header)
               : 0;
}

static void *new_block(trial *trial, u64 size)
{
    void **block = &trial->blocks[trial->count++];
    if (posix_memalign(block, 64, size) != 0)
        abort();
    return memset(*block, trial->junk, min_u64(size, MOST_JUNK_BYTES));
}

static void part_buffers(trial *trial, u32 run, void (*plan)(stage_plan *))
{
    const batch_plan *whole = &trial->plan;
    stage_plan own = {&trial->batch.queue->traits, &whole->extent, .decodes = whole->decodes,
                      .chooses = whole->chooses};
    plan(&own);
    for (u32 name = 0; name < MAX_STAGE_BUFFERS; name++) {
        const buffer_need need = own.needs[name];
        buffer *used = &trial->batch.runs[run].buffers[name];
        if (need.size)
            used->handle = new_block(trial, need.size + BUFFER_SLACK);
        if (need.host_size)
            used->host = new_block(trial, need.host_size);
    }
}

/* `input` is the content, or with no `encoding` the body. NULL leaves junk in its place. */
static void begin_trial(trial *trial, bool allows_simd, const encoding *encoding,
                        const segment_header *header, const u8 *input)
{
    const batch_plan plan = plan_for(header, !encoding);
    batch *batch = &trial->batch;
    *trial = (struct trial){.plan = plan, .junk = allows_simd ? '7' : 0x9D};
    context->host.cpus = 1;
    batch->queue =
        create_host_queue(choose_host_program(allows_simd), &context->host, &(failure){0});
    batch->queue->is_cancelled = &context->is_cancelled;
    if (!begin_batch(batch, &plan, encoding, 0))
        abort();
    for (u32 k = 0; k < MAX_ALLOCATIONS; k++)
        if (batch->allocations[k])
            memset(batch->allocations[k], trial->junk, min_u64(batch->sizes[k], MOST_JUNK_BYTES));
    for (u32 row = 0; row < STAGE_COUNT; row++)
        if (plan.stages & stage_table[row].id)
            part_buffers(trial, row, stage_table[row].stage->plan);
    for (u32 k = 0; k < CHOOSER_COUNT && encoding; k++)
        part_buffers(trial, FIRST_CHOOSER_RUN + k, choosers[k]->plan);
    const buffer_span place = input_span(batch, header);
    if (input)
        memcpy(place.buffer.handle, input, place.end);
    (void)add_to_batch(batch, header);
}

static void end_trial(trial *trial)
{
    while (trial->count > 0)
        free(trial->blocks[--trial->count]);
    free_batch(&trial->batch);
}

/* With vector instructions come the host's shortcuts, into memory with no slack or alignment. */
static bool decode(bool allows_simd, const segment_header *header, const u8 *payload, u8 *content)
{
    static trial trial;
    const u8 *body = payload + header->side_size;
    const bool spreads = allows_simd && may_split(header->recipe);
    begin_trial(&trial, allows_simd, NULL, header, spreads ? NULL : body);
    if (read_side(&trial.batch, 0, payload, header->side_size, &(failure){0}) && spreads) {
        spread_body(&trial.batch, 0, body);
        offer_target(&trial.batch, (u8 *)new_block(&trial, header->length + 1) + 1);
    }
    const bool is_sound = decode_batch(&trial.batch) && !trial.batch.segments->is_damaged;
    if (is_sound)
        memcpy(content, result_span(&trial.batch, 0).buffer.handle, header->length);
    end_trial(&trial);
    return is_sound;
}

static segment_header encode(bool allows_simd, const encoding *encoding, u32 length, u8 *payload)
{
    static trial trial;
    segment_header header = header_for(encoding, length);
    begin_trial(&trial, allows_simd, encoding, &header, output);
    if (!encode_batch(&trial.batch))
        abort();
    const segment *made = trial.batch.segments;
    header.recipe = made->recipe;
    header.side_size = made->side_size;
    header.body_size = made->body_size;
    memcpy(payload, made->side.bytes, made->side_size);
    memcpy(payload + made->side_size, result_span(&trial.batch, 0).buffer.handle, made->body_size);
    end_trial(&trial);
    return header;
}

/* The header's checksums, which count for nothing here, choose the options. */
static void check_round_trip(const segment_header *header)
{
    static u8 plain[OUTPUT_BYTES], vector[OUTPUT_BYTES];
    encoding encoding;
    u8 options[sizeof header->content_hash];
    memcpy(options, &header->content_hash, sizeof options);
    context->settings =
        (settings){.level = 1 + options[0] % ST5_MAX_LEVEL, .format = header->version};
    (void)st5_set_option(context, ST5_OPTION_FILTER, options[1] % 16);
    (void)st5_set_option(context, ST5_OPTION_CODER, options[2] % 4);
    (void)st5_set_option(context, ST5_OPTION_ORDER, options[3] % 32);
    (void)st5_set_option(context, ST5_OPTION_ITEM_SIZE, options[4] % 16);
    (void)st5_set_option(context, ST5_OPTION_ITEM_TYPE, options[5] % 8);
    (void)st5_set_option(context, ST5_OPTION_ROW_ITEMS, options[6] << options[7] % 10);
    if (!choose_encoding(&context->settings, true, &encoding, &(failure){0}))
        return;
    const segment_header made = encode(false, &encoding, header->length, plain);
    const segment_header again = encode(true, &encoding, header->length, vector);
    if (payload_size(&made) != payload_size(&again) ||
        memcmp(plain, vector, payload_size(&made)) != 0 || !decode(true, &made, plain, vector) ||
        memcmp(vector, output, header->length) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    static u8 other[OUTPUT_BYTES];
    segment_header header;
    if (size < SEGMENT_HEADER_BYTES || !parse_segment_header(data, &header, &(failure){0}) ||
        header.length > OUTPUT_BYTES || segment_span(&header) > size)
        return 0;
    const bool is_sound = decode(false, &header, data + SEGMENT_HEADER_BYTES, output);
    if (decode(true, &header, data + SEGMENT_HEADER_BYTES, other) != is_sound ||
        (is_sound && memcmp(output, other, header.length) != 0))
        abort();
    if (is_sound)
        check_round_trip(&header);
    return 0;
}
