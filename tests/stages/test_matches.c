/* Match lists that this encoder would not write, and streams that have no match. */
#include "archive/frame_writer.h"
#include "stages/match.h"
#include "support/chains.h"

#include <stdio.h>

#define LITERALS ((size_t)3000)
#define MATCHES 150U

/* After the matches come one block, the tables, and one chunk. */
static u64 end_of_side(bit_reader in)
{
    in.position += 32;
    for (u32 table = 0; table < TABLE_COUNT; table++)
        for (u32 symbol = get_bits(&in, 1) ? 0 : 16; symbol < 16; symbol++)
            (void)get_bits(&in, 6 * get_bits(&in, 1));
    (void)get_number(&in, 0);
    const u32 orders = get_bits(&in, 2 * ORDER_BITS);
    (void)get_number(&in, orders % 32);
    (void)get_number(&in, orders / 32);
    return in.position;
}

/* Puts another match list in front of the side information of a segment that has none. */
static bytes with_matches(bytes plain, match_span *matches, bytes content)
{
    static known_source scratch[1U << SOURCE_TABLE_LOG];
    static u8 side[8000];
    failure failure = {0};
    segment_header header;
    const u8 *payload = plain.data + FRAME_HEADER_BYTES + SEGMENT_HEADER_BYTES;
    ck_assert(parse_segment_header(plain.data + FRAME_HEADER_BYTES, &header, &failure));
    bit_reader in = {payload, header.side_size, 1 + 4 * ORDER_BITS};
    bit_writer out = {.bytes = side};
    write_matches(&out, matches, MATCHES, scratch);
    const u64 end = end_of_side(in);
    while (in.position < end)
        put_bits(&out, get_bits(&in, 1), 1);
    const u8 *body = payload + header.side_size;
    header.length = (u32)content.size;
    header.side_size = (u32)units_in(out.position, 8);
    header.side_check = (u32)hash_bytes(side, header.side_size);
    header.content_hash = hash_bytes(content.data, content.size);

    bytes archive = new_bytes(2 * sizeof side);
    sink sink = {.kind = TO_MEMORY, .capacity = archive.size, .bytes = archive.data};
    frame_writer writer = {
        .sink = &sink,
        .header = {.is_compressed = true, .block_size = MIB, .segment_size = MIB, .version = 1}};
    u64 offset;
    ck_assert(place_segment(&writer, &header, &offset, &failure) &&
              finish_frames(&writer, &failure));
    write_segment_header(archive.data + offset, &header);
    memcpy(archive.data + offset + SEGMENT_HEADER_BYTES, side, header.side_size);
    memcpy(archive.data + offset + SEGMENT_HEADER_BYTES + header.side_size, body, header.body_size);
    archive.size = writer.size;
    return archive;
}

/* Each match copies from the one before it: a chain too deep to follow, and then short ones with
 * every small distance. */
START_TEST(nested_and_overlapping_matches_expand_on_every_route)
{
    st5_context *host = open_host(MIB);
    st5_context *context = open_route(routes[_i], MIB);
    const bytes literals = make_data(TWO_SYMBOLS, LITERALS);
    EXPECT_OK(host, st5_set_option(host, ST5_OPTION_FORMAT, 1));
    const bytes plain = encode(host, ST5_COMPRESS, literals);
    for (u32 is_deep = 0; is_deep < 2; is_deep++) {
        match_span matches[MATCHES];
        bytes content = copy_bytes(literals.data, 200);
        size_t used = content.size;
        for (u32 i = 0; i < MATCHES; i++) {
            const u32 gap = i % 3 * 5;
            append_bytes(&content, literals.data + used, gap);
            used += gap;
            matches[i] = (match_span){(u32)content.size, MIN_MATCH + i % 9,
                                      is_deep  ? MIN_MATCH + gap + i % 2
                                      : i % 10 ? i % 23 + 1
                                               : (u32)content.size - i};
            for (u32 k = 0; k < matches[i].length; k++)
                append_bytes(&content, &(u8){content.data[content.size - matches[i].distance]}, 1);
        }
        append_bytes(&content, literals.data + used, LITERALS - used);
        const bytes archive = with_matches(plain, matches, content);
        expect_decodes_to(context, archive, content);
        free(archive.data);
        free(content.data);
    }
    free(plain.data);
    free(literals.data);
    st5_destroy(context);
    st5_destroy(host);
}
END_TEST

/* A log's raw bits have no match, and its skeleton is little else. */
START_TEST(only_streams_with_matches_take_the_stage)
{
    st5_context *context = open_format_3(routes[_i]);
    const bytes noise = make_data(NOISE, 8000);
    bytes log = {0};
    for (size_t at = 0; at < noise.size; at += 2) {
        char line[40];
        const int size = snprintf(line, sizeof line, "it took %u ms\n",
                                  100000U + 256U * noise.data[at] + noise.data[at + 1]);
        append_bytes(&log, line, (size_t)size);
    }
    free(noise.data);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FILTER, ST5_FILTER_NONE));
    chains made = check_chains(context, copy_bytes(log.data, log.size));
    ck_assert_msg(!strstr(made.text, "matches"), "%s", made.text);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FILTER, ST5_FILTER_NUMBERS));
    made = check_chains(context, log);
    ck_assert_msg(strstr(made.text, "[0]+matches") && strstr(made.text, "[2] "), "%s", made.text);
    st5_destroy(context);
}
END_TEST

Suite *matches_suite(void)
{
    Suite *suite = suite_create("matches");
    tcase_add_loop_test(add_case(suite, "matches"),
                        nested_and_overlapping_matches_expand_on_every_route, 0, carry_route_count);
    tcase_add_loop_test(add_case(suite, "none"), only_streams_with_matches_take_the_stage, 0,
                        carry_route_count);
    return suite;
}
