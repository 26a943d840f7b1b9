/* Decodes chunks straight into bytes. Whatever the words say, a chunk takes a fixed number of
 * steps and touches only its own spans; one that does not add up sets its segment's flag. */
#include "common/team.h"
#include "static/model.h"

#ifdef SHAPE_CPU
#define CHUNK_SETS CPU_CHUNK_SETS
#else
#define CHUNK_SETS 1U
#endif

/* The last symbol whose cumulative frequency is not above `value`. */
INLINE u32 find_symbol(const GLOBAL u16 *cdf, u32 value)
{
#ifdef HAS_AVX2
    const __m256i above = _mm256_cmpgt_epi16(_mm256_load_si256((const __m256i *)cdf),
                                             _mm256_set1_epi16((int16_t)value));
    return _tzcnt_u32((u32)_mm256_movemask_epi8(above)) / 2 - 1;
#elif defined HAS_NEON
    return entries_up_to(cdf, (u16)value) - 1;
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

/* For each lane, in the table that starts at slot `first`. */
INLINE lanes find_symbols(const GLOBAL u16 *cdfs, lanes first, lanes value)
{
    const lane_array firsts = {first};
    lane_array values = {value << 16 | value};
#ifdef HAS_AVX2
    /* Each compare leaves -1 for a slot above the value; a tree of sums counts them. */
    __m256i above[LANES];
    KEEP_IN_MEMORY(values);
    UNROLL
    for (u32 lane = 0; lane < LANES; lane++)
        above[lane] =
            _mm256_cmpgt_epi16(_mm256_load_si256((const __m256i *)(cdfs + firsts.each[lane])),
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
    UNROLL
    for (u32 lane = 0; lane < LANES; lane++)
        values.each[lane] = (i32)find_symbol(cdfs + firsts.each[lane], values.each[lane] & 0xFFFF);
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

INLINE lanes get_symbol(rans_reader *reader, const GLOBAL u16 *cdfs, lanes table)
{
    const unsigned_lanes value = reader->state & (PROBABILITY_ONE - 1);
    const lanes symbol = find_symbols(cdfs, table * 16, to_signed(value));
    const unsigned_lanes pairs = load_pairs(cdfs, table * 16 + symbol);
    reader->state =
        frequency_of(pairs) * (reader->state >> PROBABILITY_BITS) + value - (pairs & 0xFFFF);
    refill(reader);
    return symbol;
}

/* Escapes are too rare to fill a vector, so each lane reads its own. */
INLINE u32 get_nibble(u32 *state, u32 *next, const GLOBAL u16 *words, const GLOBAL u16 *cdfs,
                      u32 table)
{
    const GLOBAL u16 *cdf = cdfs + (u64)table * 16;
    const u32 value = *state & (PROBABILITY_ONE - 1);
    const u32 symbol = find_symbol(cdf, value);
    const u32 pair = cdf[symbol] | (u32)cdf[symbol + 1] << 16;
    const u32 rest = frequency_of(pair) * (*state >> PROBABILITY_BITS) + value - cdf[symbol];
    const u32 is_due = rest < RANS_LOW;
    *state = rest << 16 * is_due | (words[*next] & (0 - is_due));
    *next += is_due;
    return symbol;
}

INLINE lanes get_escaped(rans_reader *reader, const GLOBAL u16 *words, const GLOBAL u16 *cdfs,
                         lanes previous, u32 escapes)
{
    const lane_array highs = {previous >> 4 & 15};
    lanes symbols = lanes_of(0);
    const lane_array states = {.as_unsigned = reader->state};
    const lane_array nexts = {reader->next};
    for (; escapes; escapes &= escapes - 1) {
        const u32 lane = LANES > 1 ? trailing_zeros(escapes) : 0;
        const u32 high = (u32)highs.each[lane];
        u32 state = (u32)states.each[lane];
        u32 next = (u32)nexts.each[lane];
        const u32 top = get_nibble(&state, &next, words, cdfs, HIGH_NIBBLE_TABLES + high);
        const u32 bottom =
            get_nibble(&state, &next, words, cdfs, LOW_NIBBLE_TABLES + 16 * high + top);
        reader->state = to_unsigned(with_lane(to_signed(reader->state), lane, state));
        reader->next = with_lane(reader->next, lane, next);
        symbols = with_lane(symbols, lane, top << 4 | bottom);
    }
    return symbols;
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

/* LANES chunks that step together. */
typedef struct chunk_set {
    rans_reader reader;
    model state;
    lane_array is_live;
    lanes rank;
    lanes escaped;
    lanes run_class;
    lane_array entry;
    lane_array length;
} chunk_set;

INLINE void start_set(chunk_set *set, const GLOBAL chunk_span *chunks, const GLOBAL u16 *words)
{
    lane_array firsts;
    lane_array ends;
    for (u32 lane = 0; lane < LANES; lane++) {
        firsts.each[lane] = (i32)chunks[lane].first_word;
        ends.each[lane] = (i32)(chunks[lane].first_word + chunks[lane].words);
    }
    set->reader.state = load_pairs(words, firsts.all);
    set->reader.next = firsts.all + 2;
    set->reader.end = ends.all;
    set->is_live.all = lanes_of(-1);
    model_start(&set->state);
}

#define EACH_SET() UNROLL for (chunk_set *set = sets; set < sets + CHUNK_SETS; set++)

/* Each phase is a long chain of dependent steps, which a CPU overlaps with the other set's. */
INLINE void decode_run(chunk_set *sets, const GLOBAL u16 *words, const GLOBAL u16 *cdfs)
{
    EACH_SET () {
        look_ahead(&set->reader, words);
        set->rank = get_symbol(&set->reader, cdfs, model_rank_table(&set->state));
    }
    EACH_SET () {
        set->escaped = get_escaped(&set->reader, words, cdfs, set->state.previous,
                                   lane_bits(mask_of(set->rank == ESCAPE) & set->is_live.all));
    }
    EACH_SET () {
        look_ahead(&set->reader, words);
        set->entry.all = model_take(&set->state, set->rank, set->escaped);
    }
    EACH_SET () {
        const lanes table = model_class_table(&set->state, set->entry.all) + (i32)CLASS_TABLES;
        set->run_class = get_symbol(&set->reader, cdfs, table);
    }
    EACH_SET () {
        set->length.all = get_length(&set->reader, set->run_class);
        model_update(&set->state, set->entry.all, set->rank, set->run_class);
    }
}

#define ITEM_CHUNKS (CHUNK_SETS * LANES)

/* An item's chunks are all of one stream; the host pads the list with empty ones. Only a
 * stream's last chunk is short, so the chunks that are still live are always the first ones. The
 * others go on stepping, to no effect. */
KERNEL(TEAM_ITEMS)
decode_chunks(const GLOBAL u16 *restrict words, const GLOBAL chunk_span *all_chunks,
              const GLOBAL u16 *restrict all_cdfs, GLOBAL u8 *restrict out, GLOBAL u32 *damaged)
{
    const GLOBAL chunk_span *chunks =
        all_chunks + (u64)(group_id() * TEAM_ITEMS + item_id()) * ITEM_CHUNKS;
    const GLOBAL u16 *cdfs = all_cdfs + chunks[0].first_cdf;
    if (chunks[0].runs == 0)
        return;
    chunk_set sets[CHUNK_SETS];
    u32 places[ITEM_CHUNKS];
    u32 ends[ITEM_CHUNKS];
    for (u32 k = 0; k < ITEM_CHUNKS; k++) {
        places[k] = chunks[k].first_byte;
        ends[k] = chunks[k].first_byte + chunks[k].bytes;
    }
    EACH_SET ()
        start_set(set, chunks + (set - sets) * LANES, words);

    u32 step = 0;
    for (u32 last = ITEM_CHUNKS; last-- > 0;) {
        for (const u32 steps = chunks[last].runs; step < steps; step++) {
            decode_run(sets, words, cdfs);
            UNROLL
            for (u32 k = 0; k < ITEM_CHUNKS; k++)
                if (k <= last)
                    places[k] = write_run(out, places[k], ends[k],
                                          (u32)sets[k / LANES].entry.each[k % LANES] & 255,
                                          (u32)sets[k / LANES].length.each[k % LANES]);
        }
        chunk_set *set = &sets[last / LANES];
        const lane_array is_spent = {mask_of(set->reader.state == RANS_LOW) &
                                     mask_of(set->reader.next == set->reader.end)};
        if (step > 0 && (!is_spent.each[last % LANES] || places[last] != ends[last]))
            global_add(&damaged[chunks[0].segment], 1);
        set->is_live.each[last % LANES] = 0;
    }
}
