/* Describes an archive from its headers. */
#include "api/call.h"
#include "archive/frame_reader.h"
#include "codec/chains.h"
#include "schedule/plan.h"

static void note_frame(st5_info *info, const frame_header *frame)
{
    info->frames++;
    info->compressed_frames += frame->is_compressed;
    info->block_size = max_u64(info->block_size, frame->block_size);
    info->segment_size = max_u64(info->segment_size, frame->segment_size);
}

static void note_segment(st5_context *context, st5_info *info, const frame_reader *reader,
                         const segment_header *header)
{
    info->segments++;
    info->memory_needed = max_u64(info->memory_needed, segment_memory(context, NULL, header));
    if (!context->visit_segment)
        return;
    char recipe[RECIPE_TEXT_BYTES];
    describe_recipe(header->recipe, recipe);
    context->visit_segment(
        context->visit_segment_user,
        &(st5_segment_info){.frame = info->frames,
                            .format = header->version,
                            .content_offset = reader->content_size - header->length,
                            .content_size = header->length,
                            .archive_offset = reader->source->position - SEGMENT_HEADER_BYTES,
                            .archive_size = segment_span(header),
                            .block_size = header->block_size,
                            .recipe = recipe});
}

/* Reads the segment's side information into `side`. */
static void list_chains(st5_context *context, source *source, const segment_header *header,
                        batch *batch, region *side)
{
    failure *failure = &context->failure;
    if (!batch->queue)
        batch->queue = create_host_queue(choose_host_program(false), &context->host, failure);
    if (!batch->queue || !region_reserve(side, header->side_size, failure))
        return;
    batch->queue->is_cancelled = &context->is_cancelled;
    while (!read_source(source, side->bytes, header->side_size, failure))
        if (has_failed(failure) || !check_tick(context, failure))
            return;
    (void)visit_chains(batch, header, side->bytes, context->visit_chain, context->visit_chain_user,
                       failure);
}

static st5_info read_headers(st5_context *context, source *source)
{
    frame_reader reader = {.source = source, .skips_precheck = true};
    st5_info info = {0};
    batch batch = {0};
    region side = {0};
    for (segment_header header; !has_failed(&context->failure);) {
        const found_record found = read_record(&reader, &header, &context->failure);
        if (found == FOUND_FRAME_END)
            note_frame(&info, &reader.frame.header);
        if (found == FOUND_SEGMENT)
            note_segment(context, &info, &reader, &header);
        if (found == FOUND_SEGMENT && context->visit_chain)
            list_chains(context, source, &header, &batch, &side);
        if (found == FOUND_NOTHING &&
            !(source->is_starved && check_tick(context, &context->failure)))
            break;
    }
    info.content_size = reader.content_size;
    info.archive_size = source->position;
    free_reader(&reader);
    free_batch(&batch);
    region_free(&side);
    return info;
}

st5_status inspect_request(st5_context *context, request request, st5_info *info, size_t info_size)
{
    if (!begin_request(context, &request) || !require(context, info != NULL, "the info is NULL"))
        return end_call(context);
    request.source.is_cancelled = &context->is_cancelled;
    context->is_busy = true;
    const st5_info found = read_headers(context, &request.source);
    context->is_busy = false;
    close_source(&request.source);
    if (request.residence != ON_HOST)
        (void)finish_device_io(context->device_io, &(failure){0});
    memset(info, 0, info_size);
    memcpy(info, &found, min_u64(info_size, sizeof found));
    return end_call(context);
}

st5_status st5_inspect(st5_context *context, const void *in, size_t size, st5_info *info,
                       size_t info_size)
{
    return inspect_request(context, in_memory(in, size, NULL, 0, NULL), info, info_size);
}

st5_status st5_inspect_fd(st5_context *context, int in, st5_info *info, size_t info_size)
{
    return inspect_request(context, in_files(in, ST5_DISCARD), info, info_size);
}
