/* Cuts a stream into runs, which never cross a slice. A run is recorded as its last
 * byte's offset in the slice << 8 | its symbol, so a length is the difference of two records. */
#include "common/team.h"

/* The top bit of each of the 8 bytes from `position` that ends a run. */
INLINE u64 run_ends(const GLOBAL u8 *bytes, u32 position, u32 end)
{
    if (position >= end)
        return 0;
    const u64 ends = nonzero_bytes(load_u64(bytes + position, 0) ^ load_u64(bytes + position, 1));
    if (position + 8 < end)
        return ends;
    const u64 last = (u64)0x80 << 8 * (end - 1 - position);
    return (ends & (last - 1)) | last;
}

KERNEL(TEAM_ITEMS)
count_runs(const GLOBAL u8 *batch, const GLOBAL stream_slice *slices, GLOBAL u32 *counts)
{
    LOCAL u32 shared[TEAM_ITEMS];
    const stream_slice slice = slices[group_id() / SLICE_SHARES];
    const u32 first = share_start(slice, group_id() % SLICE_SHARES);
    const u32 stop = share_start(slice, group_id() % SLICE_SHARES + 1), end = slice_end(slice);
    const GLOBAL u8 *bytes = batch + slice.base;
    u32 count = 0;
    for (u32 position = first + 8 * item_id(); position < stop; position += 8 * TEAM_ITEMS)
        count += count_ones(run_ends(bytes, position, end));
    u32 total = 0;
    team_scan(shared, count, &total);
    if (item_id() == 0)
        counts[group_id()] = total;
}

/* `places` says where each share's runs start in its stream. */
KERNEL(TEAM_ITEMS)
emit_runs(const GLOBAL u8 *restrict batch, const GLOBAL stream_slice *slices,
          const GLOBAL u32 *places, GLOBAL u32 *restrict runs)
{
    LOCAL u32 shared[TEAM_ITEMS];
    const stream_slice slice = slices[group_id() / SLICE_SHARES];
    const u32 first = share_start(slice, group_id() % SLICE_SHARES);
    const u32 stop = share_start(slice, group_id() % SLICE_SHARES + 1), end = slice_end(slice);
    const GLOBAL u8 *bytes = batch + slice.base;
    u32 next = slice.base + places[group_id()];
    for (u32 start = first; start < stop; start += 8 * TEAM_ITEMS) {
        const u32 position = start + 8 * item_id();
        u64 ends = run_ends(bytes, position, end);
        const u64 symbols = position < end ? load_u64(bytes + position, 0) : 0;
        u32 place = next;
        place += team_scan(shared, count_ones(ends), &next);
        for (; ends; ends &= ends - 1) {
            const u32 k = trailing_zeros(ends) / 8;
            runs[place++] = (position - slice.start + k) << 8 | ((u32)(symbols >> 8 * k) & 255);
        }
    }
}
