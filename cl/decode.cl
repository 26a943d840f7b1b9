/* Decodes chunks straight into bytes. Whatever the words say, a chunk takes a fixed number of
 * steps and touches only its own spans; one that does not add up sets its segment's flag. */
#include "model.h"
#include "team.h"

/* The last symbol, in the table that starts at slot `first`, whose cumulative frequency is not
 * above `value`. */
INLINE lanes find_symbols(const GLOBAL u16 *cdfs, lanes first, lanes value)
{
    const lane_array firsts = {first};
    lane_array values = {value << 16 | value};
#ifdef HAS_AVX2
    /* Each compare leaves -1 for a slot above the value; a tree of sums counts them. */
    __m256i above[LANES];
    __asm__("" : "+m"(values)); /* a broadcast from memory is cheaper than one from a register */
    UNROLL
    for (u32 lane = 0; lane < LANES; lane++)
        above[lane] = _mm256_cmpgt_epi16(_mm256_load_si256((const __m256i *)(cdfs + firsts.each[lane])),
                                         _mm256_set1_epi32(values.each[lane]));
    __m256i sums[LANES / 2];
    UNROLL
    for (u32 k = 0; k < LANES / 2; k++)
        sums[k] = _mm256_maddubs_epi16(_mm256_set1_epi8(1),
                                       _mm256_packs_epi16(above[2 * k], above[2 * k + 1]));
    const __m256i low = _mm256_packs_epi16(sums[0], sums[1]);
    const __m256i high = _mm256_packs_epi16(sums[2], sums[3]);
    const __m256i bytes = _mm256_add_epi8(_mm256_permute2x128_si256(low, high, 0x20),
                                          _mm256_permute2x128_si256(low, high, 0x31));
    return 15 + (lanes)_mm256_madd_epi16(_mm256_maddubs_epi16(_mm256_set1_epi8(1), bytes),
                                         _mm256_set1_epi16(1));
#else
    /* Four subtractions to a word; a field keeps its top bit where no borrow was needed. */
    const u64 fields = 0x0001000100010001UL;
    UNROLL
    for (u32 lane = 0; lane < LANES; lane++) {
        const u64 four = (u64)((u32)values.each[lane] | 0x80008000) * 0x100000001UL;
        u64 sums = 0;
        UNROLL
        for (u32 i = 0; i < 4; i++)
            sums += (four - ((const GLOBAL aliased_u64 *)(cdfs + firsts.each[lane]))[i]) >> 15 & fields;
        values.each[lane] = (i32)(sums * fields >> 48) - 1;
    }
    return values.all;
#endif
}

typedef struct rans_reader {
    unsigned_lanes state;
    unsigned_lanes ahead; /* serves two refills after look_ahead() */
    lanes next;
    lanes end;
} rans_reader;

/* A reader that has overrun stays just past its end, within the buffer's slack. */
INLINE void look_ahead(rans_reader *reader, const GLOBAL u16 *words)
{
    reader->next = lanes_min(reader->next, reader->end + 1);
    reader->ahead = load_pairs(words, reader->next);
}

INLINE void refill(rans_reader *reader)
{
    const lanes is_due = mask_of(reader->state >> 16 == 0);
    const unsigned_lanes shift = to_unsigned(is_due & 16);
    reader->state = reader->state << shift | (reader->ahead & to_unsigned(is_due & 0xFFFF));
    reader->ahead >>= shift;
    reader->next -= is_due;
}

/* Lanes outside the mask keep their state. */
INLINE lanes get_symbol(rans_reader *reader, const GLOBAL u16 *cdfs, lanes table, lanes mask)
{
    const unsigned_lanes value = reader->state & (PROBABILITY_ONE - 1);
    const lanes symbol = find_symbols(cdfs, table * 16, to_signed(value));
    const unsigned_lanes pairs = load_pairs(cdfs, table * 16 + symbol);
    const unsigned_lanes state =
        frequency_of(pairs) * (reader->state >> PROBABILITY_BITS) + value - (pairs & 0xFFFF);
    reader->state = (state & to_unsigned(mask)) | (reader->state & ~to_unsigned(mask));
    refill(reader);
    return symbol;
}

INLINE lanes get_escaped(rans_reader *reader, const GLOBAL u16 *words, const GLOBAL u16 *cdfs,
                         lanes before, lanes mask)
{
    look_ahead(reader, words);
    const lanes top = get_symbol(reader, cdfs, before + (i32)HIGH_NIBBLE_TABLES, mask);
    return top << 4 | get_symbol(reader, cdfs, before * 16 + top + (i32)LOW_NIBBLE_TABLES, mask);
}

INLINE lanes get_length(rans_reader *reader, lanes run_class)
{
    const lanes bits = class_bits(run_class);
    const lanes raw = to_signed(reader->state) & ((lanes_of(1) << bits) - 1);
    reader->state >>= to_unsigned(bits);
    refill(reader);
    return class_base(run_class, bits) + raw;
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
 * segment's last chunk is short, so the lanes that are still live are always the first ones. The
 * others go on stepping, to no effect. */
KERNEL(TEAM_ITEMS)
decode_chunks(const GLOBAL u16 *restrict words, const GLOBAL chunk_span *all_chunks,
              const GLOBAL u16 *restrict all_cdfs, GLOBAL u8 *restrict out, GLOBAL u32 *damaged)
{
    const GLOBAL chunk_span *chunks = all_chunks + (u64)(group_id() * TEAM_ITEMS + item_id()) * LANES;
    const GLOBAL u16 *cdfs = all_cdfs + chunks[0].first_cdf;
    lane_array firsts;
    lane_array word_ends;
    u32 places[LANES];
    u32 ends[LANES];
    for (u32 lane = 0; lane < LANES; lane++) {
        firsts.each[lane] = (i32)chunks[lane].first_word;
        word_ends.each[lane] = (i32)(chunks[lane].first_word + chunks[lane].words);
        places[lane] = chunks[lane].first_byte;
        ends[lane] = chunks[lane].first_byte + chunks[lane].bytes;
    }
    if (chunks[0].runs == 0)
        return;
    rans_reader reader = {.state = load_pairs(words, firsts.all), .next = firsts.all + 2, .end = word_ends.all};
    lane_array is_live = {lanes_of(-1)};
    model state;
    model_start(&state);

    u32 step = 0;
    for (u32 live = LANES; live > 0; is_live.each[--live] = 0) {
        const u32 last = live - 1;
        for (const u32 steps = chunks[last].runs; step < steps; step++) {
            look_ahead(&reader, words);
            const lanes rank = get_symbol(&reader, cdfs, model_rank_table(&state), lanes_of(-1));
            const lanes escapes = mask_of(rank == ESCAPE) & is_live.all;
            lanes escaped = lanes_of(0);
            if (is_any_set(escapes))
                escaped = get_escaped(&reader, words, cdfs, state.previous >> 4 & 15, escapes);
            look_ahead(&reader, words);
            const lane_array entry = {model_take(&state, rank, escaped)};
            const lanes run_class = get_symbol(
                &reader, cdfs, model_class_table(&state, entry.all) + (i32)CLASS_TABLES, lanes_of(-1));
            const lane_array length = {get_length(&reader, run_class)};
            model_update(&state, entry.all, rank, run_class);
            for (u32 lane = 0; lane < live; lane++)
                places[lane] = write_run(out, places[lane], ends[lane], (u32)entry.each[lane] & 255,
                                         (u32)length.each[lane]);
        }
        const lane_array is_spent = {mask_of(reader.state == RANS_LOW) & mask_of(reader.next == reader.end)};
        if (step > 0 && (!is_spent.each[last] || places[last] != ends[last]))
            global_add(&damaged[chunks[0].first_cdf / CDF_SLOTS], 1);
    }
}
