/* Each record that a decoder reads from a device is a round trip, which waits for the work that is
 * running. So the records are fetched together, beforehand. If that fails, they are just not there.
 */
#include "api/call.h"
#include "schedule/plan.h"

#include <stdlib.h>

/* What a small frame has before its body, as a rule, and after it. */
#define HEAD_BYTES KIB
#define TAIL_BYTES 64U

static piece *fetch_spans(device_io *io, const device_span *spans, size_t count)
{
    failure ignored = {0};
    size_t total = count * sizeof(piece);
    for (size_t i = 0; spans && i < count; i++)
        total += spans[i].size;
    piece *pieces = spans ? allocate(1, total, &ignored) : NULL;
    u8 *bytes = pieces ? (u8 *)(pieces + count) : NULL;
    for (size_t i = 0; pieces && i < count; bytes += spans[i++].size)
        pieces[i] = (piece){spans[i].offset, spans[i].size, bytes, false};
    if (pieces && gather_device(io, spans, count, (u8 *)(pieces + count), &ignored))
        return pieces;
    free(pieces);
    return NULL;
}

static device_span span_of(const source *source, u64 position, u64 size)
{
    return (device_span){source->buffer, source->origin + position,
                         min_u64(size, bytes_after(source, position))};
}

static piece *fetch_ends(device_io *io, job *jobs, size_t count)
{
    device_span *spans = allocate(count, 2 * sizeof *spans, &(failure){0});
    for (size_t i = 0; spans && i < count; i++) {
        const source *source = &jobs[i].source;
        spans[2 * i] = span_of(source, 0, HEAD_BYTES);
        spans[2 * i + 1] = span_of(source, bytes_after(source, TAIL_BYTES), TAIL_BYTES);
    }
    piece *pieces = fetch_spans(io, spans, 2 * count);
    for (size_t i = 0; pieces && i < count; i++) {
        jobs[i].source.fetched = pieces + 2 * i;
        jobs[i].source.fetched_count = 2;
    }
    free(spans);
    return pieces;
}

/* Of a frame with an index: first every header, and then each with its side information, as far as
 * a 64th of the memory goes. Frees the `ends` if it has more. */
static piece *fetch_headers(const st5_context *context, source *source, piece *ends)
{
    failure ignored = {0};
    archive_index index = {0};
    u64 end = source->size;
    end_marker marker;
    const bool has_index =
        find_marker(source, bytes_after(source, TAIL_BYTES), &end, &marker, &ignored) &&
        marker.frame_size == end && marker.version > 1 && marker.segment_count > 2 &&
        load_index(&index, source, 0, UINT64_MAX, &ignored);
    const size_t count = index.segments.count;
    device_span *spans = has_index ? allocate(count + 2, sizeof *spans, &ignored) : NULL;
    for (u32 has_headers = 0; spans && has_headers < 2; has_headers++) {
        spans[0] = span_of(source, 0, FRAME_HEADER_BYTES);
        for (size_t i = 0; i < count; i++) {
            const segment_place *place = place_of(&index, i);
            segment_header header;
            const bool has_side = has_headers &&
                                  read_listed_header(source, place, &header, &ignored) &&
                                  header.side_size <= usual_budget(context) / 64 / count;
            spans[i + 1] = span_of(source, place->position,
                                   SEGMENT_HEADER_BYTES + (has_side ? header.side_size : 0));
            spans[i + 2] = span_of(source, place->position + place->entry.span, MIB);
        }
        piece *more = fetch_spans(source->device_io, spans, count + 2);
        if (!more)
            break;
        free(ends);
        source->fetched = ends = more;
        source->fetched_count = count + 2;
    }
    free(spans);
    free_index(&index);
    return ends;
}

piece *prefetch_records(const st5_context *context, job *jobs, size_t count)
{
    if (jobs->source.kind != FROM_DEVICE || !is_framed(jobs))
        return NULL;
    piece *ends = fetch_ends(context->device_io, jobs, count);
    return count == 1 ? fetch_headers(context, &jobs->source, ends) : ends;
}
