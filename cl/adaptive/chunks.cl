/* Finds where runs end, for the host to make chunks of them, and closes up the coded chunks. */
#include "adaptive/layout.h"
#include "common/team.h"

/* Bit k is set if the byte at `position` + k differs from the next. */
INLINE u64 changes_from(const GLOBAL u8 *bytes, u32 position)
{
    const GLOBAL aliased_u64 *words = (const GLOBAL aliased_u64 *)(bytes + position);
    u64 changes = 0;
    UNROLL
    for (u32 k = 0; k < MARK_BYTES / 8; k++) {
        const u64 following = words[k] >> 8 | words[k + 1] << 56;
        changes |= (u64)low_bits_of_bytes(nonzero_bytes(words[k] ^ following) >> 7) << 8 * k;
    }
    return changes;
}

/* With a run that ends at `end`, if the word of marks from `position` reaches that far. */
INLINE u64 marks_until(u64 marks, u32 position, u32 end)
{
    const u64 last = (u64)1 << (end - 1) % MARK_BYTES;
    return position + MARK_BYTES < end ? marks : (marks & (last - 1)) | last;
}

/* Sets a bit for the last byte of each run, and counts them by page. No run crosses a slice. */
KERNEL(TEAM_ITEMS)
mark_run_ends(const GLOBAL u8 *restrict batch, const GLOBAL stream_slice *slices,
              GLOBAL u64 *restrict marks, GLOBAL u16 *restrict page_runs)
{
    LOCAL u32 shared[TEAM_ITEMS];
    const stream_slice slice = slices[group_id()];
    const u32 end = slice.base + slice_end(slice);
    for (u32 page = slice.base + slice.start; page < end; page += PAGE_BYTES) {
        u32 count = 0;
        for (u32 at = page + MARK_BYTES * item_id(); at < min_u32(page + PAGE_BYTES, end);
             at += MARK_BYTES * TEAM_ITEMS) {
            const u64 ends = marks_until(changes_from(batch, at), at, end);
            marks[at / MARK_BYTES] = ends;
            count += count_ones(ends);
        }
        u32 total = 0;
        team_scan(shared, count, &total);
        if (item_id() == 0)
            page_runs[page / PAGE_BYTES] = (u16)total;
    }
}

typedef struct run_source {
    u32 next; /* where the next run starts */
    u32 end;
    u32 marks_start;
    u64 marks; /* from there, less those that have been passed */
} run_source;

INLINE u64 load_marks(const run_source *source, const GLOBAL u64 *marks)
{
    return marks_until(marks[source->marks_start / MARK_BYTES], source->marks_start, source->end);
}

/* The chunks of a stream that stays uncoded have no size. */
KERNEL(TEAM_ITEMS)
pack_adaptive(const GLOBAL u8 *batch, const GLOBAL u8 *coded, const GLOBAL adaptive_chunk *chunks,
              GLOBAL u8 *bodies)
{
    const adaptive_chunk chunk = chunks[group_id()];
    const bool is_stored = chunk.coded == chunk.bytes;
    team_copy(bodies, chunk.first_coded, is_stored ? batch : coded, chunk.first_byte + !is_stored,
              chunk.coded);
}
