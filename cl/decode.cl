/* Decodes chunks straight into bytes. Whatever the words say, a chunk takes a fixed number of
 * steps and touches only its own spans; one that does not add up sets its segment's flag. */
#include "model.h"
#include "team.h"

/* The last symbol whose cumulative frequency is not above `value`. */
INLINE u32 find_symbol(const GLOBAL u16 *cdf, u32 value)
{
#if defined __AVX2__ && !defined __OPENCL_VERSION__
    const __m256i above = _mm256_cmpgt_epi16(_mm256_load_si256((const __m256i *)cdf),
                                             _mm256_set1_epi16((int16_t)value));
    return _tzcnt_u32((u32)_mm256_movemask_epi8(above)) / 2 - 1;
#else
    /* Four subtractions to a word; a field keeps its top bit where no borrow was needed. */
    const u64 fields = 0x0001000100010001UL;
    const u64 values = (value | 0x8000) * fields;
    u64 sums = 0;
    UNROLL
    for (u32 i = 0; i < 4; i++)
        sums += (values - ((const GLOBAL aliased_u64 *)cdf)[i]) >> 15 & fields;
    return (u32)(sums * fields >> 48) - 1;
#endif
}

typedef struct rans_reader {
    u32 state;
    u32 next; /* may pass the chunk's end by one run's words, which the buffer's slack covers */
} rans_reader;

INLINE void refill(rans_reader *reader, const GLOBAL u16 *words)
{
    const u32 is_due = reader->state < RANS_LOW;
    reader->state = reader->state << 16 * is_due | (words[reader->next] & (0 - is_due));
    reader->next += is_due;
}

INLINE u32 get_symbol(rans_reader *reader, const GLOBAL u16 *words, const GLOBAL u16 *cdfs,
                      u32 table)
{
    const GLOBAL u16 *cdf = cdfs + (u64)table * 16;
    const u32 value = reader->state & (PROBABILITY_ONE - 1);
    const u32 symbol = find_symbol(cdf, value);
    reader->state =
        frequency_of(cdf + symbol) * (reader->state >> PROBABILITY_BITS) + value - cdf[symbol];
    refill(reader, words);
    return symbol;
}

INLINE u32 get_length(rans_reader *reader, const GLOBAL u16 *words, u32 run_class)
{
    const u32 range = class_range(run_class);
    const u32 length = (range >> 8) + (reader->state & ((1U << (range & 255)) - 1));
    reader->state >>= range & 255;
    refill(reader, words);
    return length;
}

/* Returns where the run ends; past `end` it writes nothing. */
INLINE u32 write_run(GLOBAL u8 *out, u32 at, u32 end, u32 symbol, u32 length)
{
    const u64 pattern = symbol * 0x0101010101010101UL;
    const u32 stop = min_u32(at + length, end);
    u32 i = at;
#ifdef SHAPE_CPU
    /* Later runs overwrite the excess. */
    if (at + length + 32 <= end) {
        do {
            UNROLL
            for (u32 k = 0; k < 32; k += 8)
                store_u64(out + i, k, pattern);
            i += 32;
        } while (i < stop);
        return stop;
    }
#else
    for (; i < stop && i % 8; i++)
        out[i] = (u8)symbol;
    for (; i + 8 <= stop; i += 8)
        store_u64(out, i, pattern);
#endif
    for (; i < stop; i++)
        out[i] = (u8)symbol;
    return at + length;
}

/* Steps LANES chunks of one segment together; the host pads the list with empty chunks. Only a
 * segment's last chunk is short, so the lanes that are still live are always the first ones. */
KERNEL(TEAM_ITEMS)
decode_chunks(const GLOBAL u16 *restrict words, const GLOBAL chunk_span *all_chunks,
              const GLOBAL u16 *restrict all_cdfs, GLOBAL u8 *restrict out, GLOBAL u32 *damaged)
{
    const GLOBAL chunk_span *chunks = all_chunks + (u64)(group_id() * TEAM_ITEMS + item_id()) * LANES;
    const GLOBAL u16 *cdfs = all_cdfs + chunks[0].first_cdf;
    rans_reader readers[LANES];
    u32 word_ends[LANES];
    u32 places[LANES];
    u32 ends[LANES];
    for (u32 lane = 0; lane < LANES; lane++) {
        const chunk_span chunk = chunks[lane];
        readers[lane].state =
            chunk.runs ? words[chunk.first_word] | (u32)words[chunk.first_word + 1] << 16 : RANS_LOW;
        readers[lane].next = chunk.first_word + (chunk.runs ? 2 : 0);
        word_ends[lane] = chunk.first_word + chunk.words;
        places[lane] = chunk.first_byte;
        ends[lane] = chunk.first_byte + chunk.bytes;
    }
    lane_array rank = {lanes_of(0)};
    lane_array escaped = rank;
    lane_array run_class = rank;
    model state;
    model_start(&state);

    u32 step = 0;
    for (u32 live = LANES; live > 0; live--) {
        for (const u32 steps = chunks[live - 1].runs; step < steps; step++) {
            const lane_array rank_table = {model_rank_table(&state)};
            const lane_array high = {state.previous >> 4 & 15};
            u32 escapes = 0;
            for (u32 lane = 0; lane < live; lane++) {
                /* A reader that has overrun stays one past the end, and fails below. */
                readers[lane].next = min_u32(readers[lane].next, word_ends[lane] + 1);
                rank.each[lane] =
                    (i32)get_symbol(&readers[lane], words, cdfs, (u32)rank_table.each[lane]);
                escapes |= (u32)(rank.each[lane] == ESCAPE) << lane;
            }
            for (; escapes; escapes &= escapes - 1) {
                const u32 lane = LANES > 1 ? trailing_zeros(escapes) : 0;
                const u32 before = (u32)high.each[lane];
                const u32 top = get_symbol(&readers[lane], words, cdfs, HIGH_NIBBLE_TABLES + before);
                const u32 bottom =
                    get_symbol(&readers[lane], words, cdfs, LOW_NIBBLE_TABLES + 16 * before + top);
                escaped.each[lane] = (i32)(top << 4 | bottom);
            }
            const lane_array entry = {model_take(&state, rank.all, escaped.all)};
            const lane_array class_table = {model_class_table(&state, entry.all)};
            for (u32 lane = 0; lane < live; lane++)
                run_class.each[lane] = (i32)get_symbol(&readers[lane], words, cdfs,
                                                       CLASS_TABLES + (u32)class_table.each[lane]);
            for (u32 lane = 0; lane < live; lane++) {
                const u32 length = get_length(&readers[lane], words, (u32)run_class.each[lane]);
                places[lane] =
                    write_run(out, places[lane], ends[lane], (u32)entry.each[lane] & 255, length);
            }
            model_update(&state, entry.all, rank.all, run_class.all);
        }
    }

    for (u32 lane = 0; lane < LANES; lane++)
        if (readers[lane].state != RANS_LOW || readers[lane].next != word_ends[lane] ||
            places[lane] != ends[lane])
            global_add(&damaged[chunks[0].first_cdf / CDF_SLOTS], 1);
}
