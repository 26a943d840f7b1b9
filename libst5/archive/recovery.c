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

bool recover_segment(recovery *recovery, segment_entry *entry, failure *failure)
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
    *entry = (segment_entry){.content_offset = recovery->content_size, .is_lost = true};
    if (recovery->frame_offset == frame->content_size) {
        recovery->has_doubt = false;
        return true;
    }
    const found_segment *next = recovery->next_segment < frame->segments.count
                                    ? found_at(frame, recovery->next_segment)
                                    : NULL;
    if (next && next->header.offset == recovery->frame_offset) {
        entry->header = next->header;
        entry->is_lost = false;
        recovery->source->position = next->start + SEGMENT_HEADER_BYTES;
        recovery->next_segment++;
    } else {
        const u64 end = next ? next->header.offset : frame->content_size;
        entry->header.length = (u32)min_u64(end - recovery->frame_offset, MAX_LOST_ENTRY_BYTES);
    }
    recovery->frame_offset += entry->header.length;
    recovery->content_size += entry->header.length;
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
    segment_entry entry;
    while (read_segment(&strict, &entry, &met))
        skip_source(source, payload_size(&entry.header));
    free_reader(&strict);
    source->position = 0;
    return excuse_damage(&met, failure) && !has_failed(&met);
}
