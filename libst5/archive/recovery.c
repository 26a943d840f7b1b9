#include "archive/recovery.h"

#include <inttypes.h>

#define MAX_LOST_ENTRY_BYTES (16 * MIB)

bool count_zeros(recovery *recovery, u64 length, failure *failure)
{
    const u64 total = atomic_fetch_add(&recovery->zeros, length) + length;
    return (total >= length && total <= recovery->max_zeros) ||
           FAIL(failure, ST5_ERROR_LIMIT,
                "recovery would fill in at least %" PRIu64
                " bytes of zeros, and the limit on zeros is %" PRIu64,
                total, recovery->max_zeros);
}

/* Bytes that belong to no frame may hide lost content. `end` is where the last frame ended. */
static bool has_stray_bytes(const recovery *recovery, u64 end)
{
    const record *next = &recovery->scanner.last;
    return next->kind == NO_RECORD ? next->follows_gap : next->frame_start > (int64_t)end;
}

/* A first pass over the records, so that a refusal comes before any output. */
static bool count_losses(recovery *recovery, failure *failure)
{
    scanner *scanner = &recovery->scanner;
    *scanner = (struct scanner){.source = recovery->source};
    if (!scan_record(scanner, failure))
        return false;
    if (scanner->last.kind == NO_RECORD) {
        u8 start[TAG_BYTES];
        const size_t size = min_u64(sizeof start, recovery->source->size);
        if (read_bytes_at(recovery->source, 0, start, size, failure))
            record_foreign_format(start, size, failure);
        return false;
    }
    recovery->has_doubt = has_stray_bytes(recovery, 0);
    salvaged_frame frame = {0};
    struct scanner ahead = *scanner;
    while (ahead.last.kind && salvage_frame(&frame, &ahead, failure) &&
           count_zeros(recovery, frame.lost_size, failure)) {
    }
    free_list(&frame.segments);
    return !has_failed(failure);
}

bool recover_segment(recovery *recovery, segment_header *header, bool *is_lost, failure *failure)
{
    salvaged_frame *frame = &recovery->frame;
    if (!recovery->scanner.source && !count_losses(recovery, failure))
        return false;
    while (recovery->frame_offset == frame->content_size && !recovery->has_doubt) {
        recovery->source->position = recovery->source->size;
        if (!recovery->scanner.last.kind || !salvage_frame(frame, &recovery->scanner, failure))
            return false;
        recovery->next_segment = recovery->frame_offset = 0;
        recovery->has_doubt = frame->is_in_doubt || has_stray_bytes(recovery, frame->end);
    }
    const found_segment *next = recovery->next_segment < frame->segments.count
                                    ? found_at(frame, recovery->next_segment)
                                    : NULL;
    const u64 lost = (next ? next->header.offset : frame->content_size) - recovery->frame_offset;
    *is_lost = !next || lost > 0;
    *header = *is_lost ? (segment_header){.length = (u32)min_u64(lost, MAX_LOST_ENTRY_BYTES)}
                       : next->header;
    if (!*is_lost) {
        recovery->source->position = next->start + SEGMENT_HEADER_BYTES;
        recovery->next_segment++;
    }
    recovery->has_doubt &= header->length > 0; /* an empty one reports it */
    recovery->frame_offset += header->length;
    return true;
}

void free_recovery(recovery *recovery)
{
    free_list(&recovery->frame.segments);
}

bool has_sound_structure(source *source, failure *failure)
{
    frame_reader strict = {.source = source, .skips_precheck = true};
    struct failure met = {0};
    while (read_record(&strict, &(segment_header){0}, &met) != FOUND_NOTHING)
        continue;
    free_reader(&strict);
    source->position = 0;
    return excuse_damage(&met, failure) && !has_failed(&met);
}
