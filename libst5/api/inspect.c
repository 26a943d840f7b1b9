/* Describes an archive from its headers. */
#include "api/call.h"
#include "archive/frame_reader.h"
#include "codec/chains.h"
#include "schedule/plan.h"

static void note_frame(st5_info *info, const frame_header *frame)
{
    info->block_size = max_u64(info->block_size, frame->block_size);
    info->segment_size = max_u64(info->segment_size, frame->segment_size);
}

static void note_segment(st5_context *context, st5_info *info, const frame_reader *reader,
                         const segment_entry *entry)
{
    const segment_header *header = &entry->header;
    info->segments++;
    info->memory_needed = max_u64(info->memory_needed, segment_memory(context, NULL, header));
    note_frame(info, &reader->frame.header);
    if (!context->visit_segment)
        return;
    char recipe[RECIPE_TEXT_BYTES];
    describe_recipe(header->recipe, recipe);
    context->visit_segment(
        context->visit_segment_user,
        &(st5_segment_info){.frame = reader->frames - 1,
                            .format = reader->frame.header.version,
                            .content_offset = entry->content_offset,
                            .content_size = header->length,
                            .archive_offset = reader->source->position - SEGMENT_HEADER_BYTES,
                            .archive_size = segment_span(header),
                            .block_size = header->block_size,
                            .recipe = recipe});
}

typedef struct chain_lister {
    batch batch;
    region side;
} chain_lister;

/* Moves past the segment's side information. */
static bool list_chains(st5_context *context, source *source, const segment_header *header,
                        chain_lister *lister)
{
    failure *failure = &context->failure;
    queue **queue = &lister->batch.queue;
    if (!*queue)
        *queue = create_host_queue(choose_host_program(false), &context->host, failure);
    u8 *side = *queue ? region_reserve(&lister->side, header->side_size, failure) : NULL;
    if (!side)
        return false;
    (*queue)->is_cancelled = &context->is_cancelled;
    size_t got;
    while (!read_source(source, side, header->side_size, &got, failure))
        if (has_failed(failure) || !check_tick(context, failure))
            return false;
    if (got < header->side_size)
        return FAIL(failure, ST5_ERROR_TRUNCATED, "the data ends early");
    return visit_chains(&lister->batch, header, side, context->visit_chain,
                        context->visit_chain_user, failure);
}

st5_status inspect_source(st5_context *context, source *source, st5_info *info, size_t info_size)
{
    if (!require(context, info != NULL, "the info is NULL"))
        return end_call(context);
    frame_reader reader = {.source = source, .skips_precheck = true};
    st5_info found = {0};
    segment_entry entry;
    chain_lister lister = {0};
    source->is_cancelled = &context->is_cancelled;
    context->is_busy = true;
    do {
        while (!has_failed(&context->failure) && read_segment(&reader, &entry, &context->failure)) {
            note_segment(context, &found, &reader, &entry);
            if (!context->visit_chain)
                skip_source(source, payload_size(&entry.header));
            else if (list_chains(context, source, &entry.header, &lister))
                skip_source(source, entry.header.body_size);
        }
    } while (!has_failed(&context->failure) && source->is_starved &&
             check_tick(context, &context->failure));
    context->is_busy = false;
    note_frame(&found, &reader.frame.header);
    found.content_size = reader.content_size;
    found.archive_size = source->position;
    found.frames = reader.frames;
    found.compressed_frames = reader.compressed_frames;
    free_reader(&reader);
    free_batch(&lister.batch);
    region_free(&lister.side);
    close_source(source);
    memset(info, 0, info_size);
    memcpy(info, &found, min_u64(info_size, sizeof found));
    return end_call(context);
}

st5_status st5_inspect(st5_context *context, const void *in, size_t size, st5_info *info,
                       size_t info_size)
{
    source source;
    return begin_call(context) && open_memory_source(&source, in, size, &context->failure)
               ? inspect_source(context, &source, info, info_size)
               : end_call(context);
}

st5_status st5_inspect_fd(st5_context *context, int in, st5_info *info, size_t info_size)
{
    source source;
    return begin_call(context) && open_file_source(&source, in, &context->failure)
               ? inspect_source(context, &source, info, info_size)
               : end_call(context);
}
