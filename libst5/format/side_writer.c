#include "format/side.h"

#define WIDTHS 32U
#define SOURCE_TABLE_BITS 15U

/* How many of a field's values have each bit width. */
typedef struct width_counts {
    u32 each[WIDTHS];
} width_counts;

size_t side_bound(u32 match_count, u32 segment_size)
{
    const size_t numbers =
        3 * (size_t)match_count + 2 * (size_t)divide_up(segment_size, CHUNK_RUNS);
    return (numbers + 8) * MAX_NUMBER_BYTES + sizeof(u32) * MAX_SEGMENT_BLOCKS + TABLE_SLOTS;
}

/* About the cheapest for a field. */
static u32 best_order(const width_counts *counts)
{
    u32 best = 0;
    u64 best_cost = UINT64_MAX;
    for (u32 order = 0; order < WIDTHS - 2; order++) {
        u64 cost = 0;
        for (u32 width = 0; width < WIDTHS; width++)
            cost += (u64)counts->each[width] *
                    (order + 1 + (width > order ? 2 * (width - order) - (width > order + 1) : 0));
        best = cost < best_cost ? order : best;
        best_cost = min_u64(cost, best_cost);
    }
    return best;
}

static u32 join_matches(match_span *matches, u32 count)
{
    u32 kept = 0;
    for (u32 i = 0; i < count; i++) {
        if (kept > 0 && matches[kept - 1].distance == matches[i].distance &&
            matches[kept - 1].start + matches[kept - 1].length == matches[i].start)
            matches[kept - 1].length += matches[i].length;
        else
            matches[kept++] = matches[i];
    }
    return kept;
}

/* Finds, for most matches, the latest earlier one with the same source. */
typedef struct source_table {
    u32 shift;
    u32 latest[1U << SOURCE_TABLE_BITS]; /* a match's number + 1 */
} source_table;

static void clear_sources(source_table *table, u32 count)
{
    const u32 bits = min_u32(bit_width(count) + 1, SOURCE_TABLE_BITS);
    table->shift = 32 - bits;
    memset(table->latest, 0, sizeof *table->latest << bits);
}

/* Of the four fields, only those with a bit in `present` are written. */
typedef struct match_fields {
    u32 values[MATCH_FIELDS];
    u32 present;
} match_fields;

INLINE match_fields fields_of(source_table *table, const match_span *matches, u32 i)
{
    const match_span match = matches[i];
    const u32 source = match.start - match.distance;
    u32 *slot = &table->latest[source * 0x9E3779B1U >> table->shift];
    const match_span *earlier = &matches[*slot ? *slot - 1 : i];
    const bool shares_source = *slot && earlier->start - earlier->distance == source;
    const bool shares_length = shares_source && earlier->length == match.length;
    const match_fields fields = {
        {[MATCH_GAP] = match.start - (i ? matches[i - 1].start + matches[i - 1].length : 0),
         [MATCH_AGE] = i - *slot,
         [MATCH_DISTANCE] = match.distance - 1,
         [MATCH_LENGTH] = match.length - MIN_MATCH},
        1U << MATCH_GAP | 1U << (shares_source ? MATCH_AGE : MATCH_DISTANCE) |
            (u32)!shares_length << MATCH_LENGTH};
    *slot = i + 1;
    return fields;
}

void write_matches(bit_writer *out, match_span *matches, u32 count)
{
    bit_writer writer = *out; /* a copy that the stores cannot alias stays in registers */
    width_counts counts[MATCH_FIELDS] = {0};
    u32 orders[MATCH_FIELDS];
    source_table table;
    count = join_matches(matches, count);
    put_number(&writer, count, 0);
    clear_sources(&table, count);
    for (u32 i = 0; i < count; i++) {
        const match_fields fields = fields_of(&table, matches, i);
#pragma GCC unroll 4
        for (u32 k = 0; k < MATCH_FIELDS; k++)
            counts[k].each[bit_width(fields.values[k])] += fields.present >> k & 1;
    }
    for (u32 k = 0; k < MATCH_FIELDS; k++) {
        orders[k] = best_order(&counts[k]);
        put_bits(&writer, orders[k], ORDER_BITS);
    }
    clear_sources(&table, count);
    for (u32 i = 0; i < count; i++) {
        const match_fields fields = fields_of(&table, matches, i);
        const u32 shares_source = fields.present >> MATCH_AGE & 1;
        const u32 has_length = fields.present >> MATCH_LENGTH & 1;
        const u32 origin = shares_source ? MATCH_AGE : MATCH_DISTANCE;
        put_number(&writer, fields.values[MATCH_GAP], orders[MATCH_GAP]);
        put_bits(&writer, shares_source | (shares_source & has_length) << 1, 1 + shares_source);
        put_number(&writer, fields.values[origin], orders[origin]);
        if (has_length)
            put_number(&writer, fields.values[MATCH_LENGTH], orders[MATCH_LENGTH]);
    }
    *out = writer;
}

INLINE void write_tables(bit_writer *writer, const u8 *codes)
{
    static const u8 unused[16];
    for (const u8 *table = codes; table < codes + (size_t)TABLE_SLOTS; table += 16) {
        const bool is_used = memcmp(table, unused, sizeof unused) != 0;
        put_bits(writer, is_used, 1);
        for (u32 symbol = 0; is_used && symbol < 16; symbol++)
            put_bits(writer, 2U * table[symbol] + (table[symbol] != 0), table[symbol] ? 7 : 1);
    }
}

INLINE void write_directory(bit_writer *writer, u32 run_count, const chunk_size *chunks)
{
    const u32 count = divide_up(run_count, CHUNK_RUNS);
    width_counts words = {0};
    width_counts bytes = {0};
    for (u32 i = 0; i < count; i++) {
        words.each[bit_width(chunks[i].words - 2)]++;
        bytes.each[bit_width(chunks[i].bytes - runs_in_chunk(run_count, i))]++;
    }
    put_number(writer, run_count, 0);
    const u32 word_order = best_order(&words);
    const u32 byte_order = best_order(&bytes);
    put_bits(writer, word_order | byte_order << ORDER_BITS, 2 * ORDER_BITS);
    for (u32 i = 0; i < count; i++) {
        put_number(writer, chunks[i].words - 2, word_order);
        put_number(writer, chunks[i].bytes - runs_in_chunk(run_count, i), byte_order);
    }
}

void write_blocks(bit_writer *out, const u32 *indices, const u8 *is_reversed, u32 count)
{
    for (u32 block = 0; block < count; block++)
        put_bits(out, indices[block] | (u32)is_reversed[block] << INDEX_BITS, 32);
}

void write_coding(bit_writer *out, const u8 *codes, u32 run_count, const chunk_size *chunks)
{
    bit_writer writer = *out;
    write_tables(&writer, codes);
    write_directory(&writer, run_count, chunks);
    *out = writer;
}
