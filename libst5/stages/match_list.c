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

/* A match as it is written. It takes that match's place in the list. */
typedef struct __attribute__((may_alias)) coded_match {
    u32 gap;
    u32 origin; /* its age if it shares a source, or else its distance */
    u32 length : 30;
    u32 shares_source : 1;
    u32 has_length : 1;
} coded_match;

_Static_assert(sizeof(coded_match) == sizeof(match_span), "they share the list");

/* The table finds, for most matches, the latest earlier one with the same source. Neither pass has
 * a branch to guess, because a GPU waits for this. */
static void code_matches(match_span *matches, u32 count, known_source *restrict table,
                         width_counts *restrict counts)
{
    const u32 bits = min_u32(bit_width(count) + 1, SOURCE_TABLE_LOG);
    memset(table, UINT8_MAX, sizeof *table << bits);
    for (u32 i = 0, end = 0; i < count; i++) {
        const match_span match = matches[i];
        const u32 source = match.start - match.distance;
        known_source *slot = &table[source * 0x9E3779B1U >> (32 - bits)];
        const u32 shares = slot->source == source;
        const u32 has_length = 1 ^ (shares & (slot->length == match.length));
        const u32 gap = match.start - end, length = match.length - MIN_MATCH;
        const u32 origin = (((i - slot->number) & -shares) | (match.distance & (shares - 1))) - 1;
        counts[MATCH_GAP].each[bit_width(gap)]++;
        counts[MATCH_DISTANCE - shares].each[bit_width(origin)]++;
        counts[MATCH_LENGTH].each[bit_width(length)] += has_length;
        *slot = (known_source){source, match.length, i};
        ((coded_match *)matches)[i] = (coded_match){gap, origin, length, shares, has_length};
        end = match.start + match.length;
    }
}

void write_matches(bit_writer *out, match_span *matches, u32 count, known_source *table)
{
    bit_writer writer = *out; /* a copy that the stores cannot alias stays in registers */
    width_counts counts[MATCH_FIELDS] = {0};
    u32 orders[MATCH_FIELDS];
    count = join_matches(matches, count);
    put_number(&writer, count, 0);
    code_matches(matches, count, table, counts);
    for (u32 k = 0; k < MATCH_FIELDS; k++) {
        orders[k] = best_order(&counts[k]);
        put_bits(&writer, orders[k], ORDER_BITS);
    }
    for (u32 i = 0; i < count; i++) {
        const coded_match match = ((const coded_match *)matches)[i];
        const u32 shares = match.shares_source;
        put_number(&writer, match.gap, orders[MATCH_GAP]);
        put_bits(&writer, shares | (shares & match.has_length) << 1, 1 + shares);
        put_number(&writer, match.origin, orders[MATCH_DISTANCE - shares]);
        put_number_if(&writer, match.has_length, match.length, orders[MATCH_LENGTH]);
    }
    *out = writer;
}

u32 read_matches(bit_reader *in, u32 stream_size, placed_match *list)
{
    const u64 count = get_number(in, 0);
    if (count > stream_size / MIN_MATCH)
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
        if (end > stream_size)
            return 0;
        const u32 length = (u32)(end - start);
        list[i] = (placed_match){(u32)start, length, (u32)distance, list[i - 1].removed + length};
    }
    list[count + 1] = (placed_match){.start = stream_size, .removed = list[count].removed};
    return (u32)count + 2;
}
