#include "format/side.h"

static bool refuse(failure *failure, const char *part)
{
    return FAIL(failure, ST5_ERROR_CORRUPT, "a segment has invalid %s", part);
}

bool parse_matches(side_info *side, bit_reader *reader, u32 length, failure *failure)
{
    side->literal_size = length;
    const u64 count = get_number(reader, 0);
    if (count > length / MIN_MATCH)
        return refuse(failure, "matches");
    match_span *matches = region_reserve(&side->matches, count * sizeof *matches, failure);
    if (!matches)
        return false;
    u32 orders[MATCH_FIELDS];
    for (u32 k = 0; k < MATCH_FIELDS; k++)
        orders[k] = get_bits(reader, ORDER_BITS);
    u64 end = 0;
    for (u32 i = 0; i < count; i++) {
        const u64 start = end + get_number(reader, orders[MATCH_GAP]);
        const bool shares_source = get_bits(reader, 1);
        const bool has_length = !shares_source || get_bits(reader, 1);
        const u64 back = get_number(reader, orders[shares_source ? MATCH_AGE : MATCH_DISTANCE]) + 1;
        if (back > (shares_source ? i : start))
            return refuse(failure, "matches");
        const match_span earlier = shares_source ? matches[i - back] : (match_span){0};
        const u64 distance = shares_source ? start - (earlier.start - earlier.distance) : back;
        end = start +
              (has_length ? get_number(reader, orders[MATCH_LENGTH]) + MIN_MATCH : earlier.length);
        if (end > length)
            return refuse(failure, "matches");
        matches[i] = (match_span){(u32)start, (u32)(end - start), (u32)distance};
        side->literal_size -= matches[i].length;
    }
    side->match_count = (u32)count;
    return true;
}

static bool parse_indices(side_info *side, bit_reader *reader, const segment_header *header,
                          failure *failure)
{
    const u32 block_size = header->block_size;
    for (u32 block = 0; block < divide_up(side->literal_size, block_size); block++) {
        side->indices[block] = get_bits(reader, INDEX_BITS);
        side->is_reversed[block] = (u8)get_bits(reader, 1);
        if ((side->is_reversed[block] && !is_coded(header->recipe)) ||
            side->indices[block] >= min_u32(block_size, side->literal_size - block * block_size))
            return refuse(failure, "primary indices");
    }
    return true;
}

static void parse_tables(side_info *side, bit_reader *reader)
{
    for (u32 table = 0; table < TABLE_COUNT; table++) {
        const bool is_used = get_bits(reader, 1);
        for (u32 symbol = 0; symbol < 16; symbol++)
            side->codes[16 * table + symbol] =
                is_used && get_bits(reader, 1) ? (u8)get_bits(reader, 6) : 0;
    }
}

static bool parse_directory(side_info *side, bit_reader *reader, u32 body_size, failure *failure)
{
    const u64 run_count = get_number(reader, 0);
    if (run_count > side->literal_size)
        return refuse(failure, "chunks");
    side->run_count = (u32)run_count;
    const u32 count = divide_up(side->run_count, CHUNK_RUNS);
    chunk_size *chunks = region_reserve(&side->chunks, count * sizeof *chunks, failure);
    if (!chunks)
        return false;
    const u32 word_order = get_bits(reader, ORDER_BITS);
    const u32 byte_order = get_bits(reader, ORDER_BITS);
    u64 all_words = 0;
    u64 all_bytes = 0;
    for (u32 i = 0; i < count; i++) {
        const u64 words = get_number(reader, word_order) + 2;
        const u64 bytes = get_number(reader, byte_order) + runs_in_chunk(side->run_count, i);
        chunks[i] = (chunk_size){(u32)words, (u32)bytes};
        all_words += words;
        all_bytes += bytes;
    }
    return (2 * all_words == body_size && all_bytes == side->literal_size) ||
           refuse(failure, "chunks");
}

bool parse_side(side_info *side, const segment_header *header, const u8 *bytes, failure *failure)
{
    bit_reader reader = {bytes, header->side_size, 0};
    side->literal_size = header->length;
    side->match_count = 0;
    side->run_count = 0;
    if ((u32)hash_bytes(bytes, header->side_size) != header->side_check)
        return FAIL(failure, ST5_ERROR_CORRUPT, "a segment's side information is damaged");
    if (is_stored(header->recipe))
        return true;
    if (!is_coded(header->recipe))
        return parse_indices(side, &reader, header, failure);
    if (!parse_matches(side, &reader, header->length, failure) ||
        !parse_indices(side, &reader, header, failure))
        return false;
    parse_tables(side, &reader);
    return parse_directory(side, &reader, header->body_size, failure) &&
           (units_in(reader.position, 8) == header->side_size ||
            refuse(failure, "side information"));
}

void free_side(side_info *side)
{
    region_free(&side->matches);
    region_free(&side->chunks);
}
