#include "format/side.h"

#define WIDTHS 32U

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

/* Writes and returns the order that is about the cheapest for a field. */
static u32 put_order(bit_writer *writer, const width_counts *counts)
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
    put_bits(writer, best, ORDER_BITS);
    return best;
}

static u32 join_matches(repeat *matches, u32 count)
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

static void match_fields(const repeat *matches, u32 i, u32 fields[3])
{
    fields[0] = matches[i].start - (i ? matches[i - 1].start + matches[i - 1].length : 0);
    fields[1] = matches[i].length - MIN_MATCH;
    fields[2] = matches[i].distance - 1;
}

void write_matches(bit_writer *writer, repeat *matches, u32 count)
{
    width_counts counts[3] = {0};
    u32 fields[3];
    u32 orders[3];
    count = join_matches(matches, count);
    put_number(writer, count, 0);
    for (u32 i = 0; i < count; i++) {
        match_fields(matches, i, fields);
        for (u32 k = 0; k < 3; k++)
            counts[k].each[bit_width(fields[k])]++;
    }
    for (u32 k = 0; k < 3; k++)
        orders[k] = put_order(writer, &counts[k]);
    for (u32 i = 0; i < count; i++) {
        match_fields(matches, i, fields);
        for (u32 k = 0; k < 3; k++)
            put_number(writer, fields[k], orders[k]);
    }
}

static void write_tables(bit_writer *writer, const u8 *codes)
{
    static const u8 unused[16];
    for (const u8 *table = codes; table < codes + (size_t)TABLE_SLOTS; table += 16) {
        const bool is_used = memcmp(table, unused, sizeof unused) != 0;
        put_bits(writer, is_used, 1);
        for (u32 symbol = 0; is_used && symbol < 16; symbol++)
            put_bits(writer, 2U * table[symbol] + (table[symbol] != 0), table[symbol] ? 7 : 1);
    }
}

static void write_directory(bit_writer *writer, u32 run_count, const chunk_size *chunks)
{
    const u32 count = divide_up(run_count, CHUNK_RUNS);
    width_counts words = {0};
    width_counts bytes = {0};
    for (u32 i = 0; i < count; i++) {
        words.each[bit_width(chunks[i].words - 2)]++;
        bytes.each[bit_width(chunks[i].bytes - runs_in_chunk(run_count, i))]++;
    }
    put_number(writer, run_count, 0);
    const u32 word_order = put_order(writer, &words);
    const u32 byte_order = put_order(writer, &bytes);
    for (u32 i = 0; i < count; i++) {
        put_number(writer, chunks[i].words - 2, word_order);
        put_number(writer, chunks[i].bytes - runs_in_chunk(run_count, i), byte_order);
    }
}

void write_coding(bit_writer *writer, const u32 *indices, u32 block_count, const u8 *codes,
                  u32 run_count, const chunk_size *chunks)
{
    for (u32 block = 0; block < block_count; block++)
        put_bits(writer, indices[block], 32);
    write_tables(writer, codes);
    write_directory(writer, run_count, chunks);
}
