/* The match list, as side information. */
#include "stages/match.h"

enum match_field { MATCH_GAP, MATCH_AGE, MATCH_DISTANCE, MATCH_LENGTH, MATCH_FIELDS };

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
    u32 *restrict latest; /* a match's number + 1 */
} source_table;

static void clear_sources(source_table *table, u32 count)
{
    const u32 bits = min_u32(bit_width(count) + 1, bit_width(SOURCE_TABLE_WORDS - 1));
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

void write_matches(bit_writer *out, match_span *matches, u32 count, u32 scratch[SOURCE_TABLE_WORDS])
{
    bit_writer writer = *out; /* a copy that the stores cannot alias stays in registers */
    width_counts counts[MATCH_FIELDS] = {0};
    u32 orders[MATCH_FIELDS];
    source_table table = {.latest = scratch};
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

u32 read_matches(bit_reader *in, u32 segment_length, placed_match *list)
{
    const u64 count = get_number(in, 0);
    if (count > segment_length / MIN_MATCH)
        return 0;
    u32 orders[MATCH_FIELDS];
    for (u32 k = 0; k < MATCH_FIELDS; k++)
        orders[k] = get_bits(in, ORDER_BITS);
    list[0] = (placed_match){0};
    u64 end = 0;
    for (u32 i = 1; i <= count; i++) {
        const u64 start = end + get_number(in, orders[MATCH_GAP]);
        const bool shares_source = get_bits(in, 1);
        const bool has_length = !shares_source || get_bits(in, 1);
        const u64 back = get_number(in, orders[shares_source ? MATCH_AGE : MATCH_DISTANCE]) + 1;
        if (back > (shares_source ? i - 1 : start))
            return 0;
        const placed_match earlier = list[shares_source ? i - back : 0];
        const u64 distance = shares_source ? start - (earlier.start - earlier.distance) : back;
        end = start +
              (has_length ? get_number(in, orders[MATCH_LENGTH]) + MIN_MATCH : earlier.length);
        if (end > segment_length)
            return 0;
        const u32 length = (u32)(end - start);
        list[i] = (placed_match){(u32)start, length, (u32)distance, list[i - 1].removed + length};
    }
    list[count + 1] = (placed_match){.start = segment_length, .removed = list[count].removed};
    return (u32)count + 2;
}
