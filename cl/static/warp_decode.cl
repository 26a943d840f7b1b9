/* decode_chunks() with a warp to each chunk. */
#include "static/warp_model.h"

/* An item tries one symbol. */
INLINE i32 warp_get_symbol(rans_reader *reader, const GLOBAL u16 *cdfs, u32 table)
{
    const u32 value = reader->state & (PROBABILITY_ONE - 1);
    const u32 pair = load_pairs(cdfs + item_id() % 16 + 16 * table, 0);
    const u32 symbol = 15 - clz(warp_ballot((pair & 0xFFFF) <= value));
    reader->state = warp_read(state_after(reader->state, pair), symbol);
    refill(reader);
    return (i32)symbol;
}

KERNEL(TEAM_ITEMS)
decode_by_warps(const GLOBAL u16 *restrict words, const GLOBAL chunk_span *chunks,
                const GLOBAL u16 *restrict all_cdfs, GLOBAL u8 *restrict out, GLOBAL u32 *damaged)
{
    const chunk_span chunk = chunks[group_id()];
    const GLOBAL u16 *cdfs = all_cdfs + chunk.first_cdf;
    const u32 end = chunk.first_byte + chunk.bytes;
    rans_reader reader = {load_pairs(words, (i32)chunk.first_word), 0, (i32)chunk.first_word + 2,
                          (i32)(chunk.first_word + chunk.words)};
    warp_model state;
    warp_model_start(&state);
    u32 at = chunk.first_byte;
    for (u32 step = 0; step < chunk.runs; step++) {
        look_ahead(&reader, words);
        const i32 rank = warp_get_symbol(&reader, cdfs, (u32)model_rank_table(&state.common));
        i32 escaped = 0;
        if (rank == ESCAPE) {
            const u32 high = (u32)state.common.previous >> 4 & 15;
            look_ahead(&reader, words);
            const u32 top = (u32)warp_get_symbol(&reader, cdfs, HIGH_NIBBLE_TABLES + high);
            escaped =
                (i32)top << 4 | warp_get_symbol(&reader, cdfs, LOW_NIBBLE_TABLES + 16 * high + top);
        }
        look_ahead(&reader, words);
        const i32 entry = warp_model_take(&state, rank, escaped);
        const u32 table = CLASS_TABLES + (u32)model_class_table(&state.common, entry);
        const i32 run_class = warp_get_symbol(&reader, cdfs, table);
        model_update(&state.common, entry, rank, run_class);
        const u32 start = at;
        at += (u32)get_length(&reader, run_class);
        const u32 stop = min(at, end);
        u32 i = start + item_id();
        if (i < stop)
            out[i] = (u8)entry;
        if (at - start > TEAM_ITEMS)
            for (i += TEAM_ITEMS; i < stop; i += TEAM_ITEMS)
                out[i] = (u8)entry;
    }
    if (item_id() == 0 && (reader.state != RANS_LOW || reader.next != reader.end || at != end))
        global_add(&damaged[chunk.segment], 1);
}
