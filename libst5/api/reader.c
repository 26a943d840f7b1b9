/* Reads an archive like a file, out of a cache of its segments. */
#include "api/reader.h"

#include <inttypes.h>

#define FETCHED_PAGES ((size_t)8)
#define PAGE_BYTES 4096U
#define LINE_BYTES 64U

/* Short reads are bound by how fast one core draws from memory, and it draws half again as fast
 * from several pages at once. So a read fetches as much as it took, a part from each of the next
 * pages. Fetching them one after another is slower than fetching nothing. */
static void fetch_following(const packet *segment, size_t start, size_t size)
{
    const size_t reach = FETCHED_PAGES * PAGE_BYTES;
    const size_t step = FETCHED_PAGES * LINE_BYTES;
    if (size > reach || start + size + reach + PAGE_BYTES > segment->size)
        return;
    for (size_t at = round_up(start, step); at < start + size; at += step) {
        const u8 *page = (const u8 *)segment->room.bytes + at - at % PAGE_BYTES;
        for (size_t k = 0; k < FETCHED_PAGES; k++)
            __builtin_prefetch(page + reach - k * PAGE_BYTES +
                                   (k * PAGE_BYTES + at % PAGE_BYTES) / FETCHED_PAGES,
                               0, 2);
    }
}

/* Where the size is not known, the job checks each segment before it decodes it. */
static bool is_within_limit(const st5_reader *reader, failure *failure)
{
    return reader->index.content_size <= reader->context->max_output ||
           FAIL(failure, ST5_ERROR_LIMIT,
                "the content has %" PRIu64 " bytes, and the limit is %" PRIu64,
                reader->index.content_size, reader->context->max_output);
}

st5_status st5_reader_read(st5_reader *reader, void *out, size_t size, size_t *got)
{
    if (got)
        *got = 0;
    if (!reader)
        return ST5_ERROR_ARGUMENT;
    st5_context *context = reader->context;
    clear_failure(&context->failure);
    if (!require(context, got && (out || !size), "a pointer is NULL") ||
        (reader->needs_index && !require_index(reader, &context->failure)) ||
        !is_within_limit(reader, &context->failure))
        return end_call(context);
    atomic_store_explicit(&context->is_read_cancelled, false, memory_order_relaxed);
    if (reader->position != reader->read_end)
        reader->bytes_in_row = 0;
    const bool is_sequential =
        reader->bytes_in_row >= min_u64(SEQUENCE_BYTES, reader->index.largest_segment);
    while (*got < size && reader->position < content_size(reader)) {
        const packet *segment = reader->current;
        const u64 left = content_size(reader) - reader->position;
        const u64 wanted = is_sequential ? left : min_u64(size - *got, left);
        if ((!segment || reader->position - segment->offset >= segment->size) &&
            !fetch_segment(reader, reader->position + wanted - 1, &context->failure))
            break;
        segment = reader->current;
        if (is_sequential && packet_end(segment) != reader->planned_until)
            read_ahead(reader);
        const size_t start = reader->position - segment->offset;
        const size_t part = min_u64(size - *got, segment->size - start);
        memcpy((u8 *)out + *got, (const u8 *)segment->room.bytes + start, part);
        fetch_following(segment, start, part);
        *got += part;
        reader->position += part;
    }
    reader->bytes_in_row += *got;
    reader->read_end = reader->position;
    return end_call(context);
}

st5_status st5_reader_seek(st5_reader *reader, uint64_t offset)
{
    if (!reader)
        return ST5_ERROR_ARGUMENT;
    clear_failure(&reader->context->failure);
    if (require(reader->context, can_seek(&reader->source) || offset >= reader->position,
                "this input cannot seek backwards") &&
        require_index(reader, &reader->context->failure))
        reader->position = offset;
    /* A fresh reader expects to be read through, but not one that is sent somewhere first. */
    if (reader->read_end == 0)
        reader->bytes_in_row = 0;
    return end_call(reader->context);
}

uint64_t st5_reader_tell(const st5_reader *reader)
{
    return reader ? reader->position : 0;
}

/* For the calls that have no status: if the index does not load, the next read says why. No reader
 * is const in itself. */
static bool is_indexed(const st5_reader *reader)
{
    return reader && require_index((st5_reader *)reader, &(failure){0}) && reader->has_index;
}

uint64_t st5_reader_size(const st5_reader *reader)
{
    return is_indexed(reader) ? content_size(reader) : ST5_UNKNOWN_SIZE;
}

uint64_t st5_reader_segment_count(const st5_reader *reader)
{
    return is_indexed(reader) ? reader->index.segments.count : 0;
}

uint64_t st5_reader_segment_offset(const st5_reader *reader, uint64_t number)
{
    return is_indexed(reader) ? segment_offset(reader, number) : ST5_UNKNOWN_SIZE;
}

void st5_reader_frame_start(const st5_reader *reader, uint64_t number, uint64_t *archive_offset,
                            uint64_t *content_offset)
{
    u64 in_archive = is_indexed(reader) ? reader->source.size : ST5_UNKNOWN_SIZE;
    u64 in_content = st5_reader_size(reader);
    if (number < st5_reader_segment_count(reader)) {
        const segment_place *place = place_of(&reader->index, number);
        in_archive = place->frame_start;
        in_content = place->content_offset - place->frame_offset;
    }
    if (archive_offset)
        *archive_offset = in_archive;
    if (content_offset)
        *content_offset = in_content;
}
