/* Ranks, planes, tokens and the order-0 coder: exact on any bytes, and safe on hostile ones. */
#include "format/frame.h"
#include "support/arrays.h"

static const u32 item_sizes[] = {1, 2, 3, 4, 8};

static const struct {
    st5_filter filter;
    const char *name;
} stages[] = {
    {ST5_FILTER_ITEM_PLANES, "planes"}, {ST5_FILTER_TOKENS, "tokens"}, {ST5_FILTER_RANKS, "ranks"}};

static st5_context *open_forced(route route, st5_filter filter)
{
    st5_context *context = open_format_3(route);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FILTER, filter));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_CODER, ST5_CODER_ORDER0));
    return context;
}

/* Rows on both sides of a vector, of a work-group and of the usual tile; lengths on both sides of a
 * tile and of a slice. */
static array_spec draw_spec(u64 *state, u32 round)
{
    static const u32 rows[] = {1, 2, 3, 7, 8, 9, 100, 255, 256, 257, 1025, 65536};
    static const u32 counts[] = {8192, 16384, 65536, 65600};
    array_spec spec = {.texture = round % TEXTURE_COUNT, .item_size = item_sizes[round % 5]};
    spec.is_big_endian = draw_below(state, 3) == 0;
    spec.row = rows[draw_below(state, COUNT_OF(rows))];
    spec.count = counts[draw_below(state, COUNT_OF(counts))] - 1;
    spec.count += draw_below(state, 3);
    spec.head = draw_below(state, 2) ? draw_below(state, 20) : 0;
    spec.tail = draw_below(state, 9);
    spec.seed = *state;
    return spec;
}

/* A stage may decline an array, and one that does not shrink is stored. Most do neither. */
START_TEST(seeded_arrays_round_trip_alike_on_every_route)
{
    const u32 stage = _i % COUNT_OF(stages), rounds = 5 * TEXTURE_COUNT;
    st5_context *context = open_forced(routes[_i / COUNT_OF(stages)], stages[stage].filter);
    u64 state = stage;
    u32 taken = 0;
    for (u32 round = 0; round < rounds; round++) {
        const array_spec spec = draw_spec(&state, round);
        hint_at(context, spec);
        taken += strstr(check_chains(context, make_array(spec)).text, stages[stage].name) != NULL;
    }
    ck_assert_uint_ge(taken, rounds * 3 / 4);
    st5_destroy(context);
}
END_TEST

START_TEST(short_arrays_round_trip)
{
    st5_context *context = open_forced(routes[0], stages[_i].filter);
    for (u32 size = 1; size < 400; size += 1 + size / 40) {
        const array_spec spec = {SPECIALS, item_sizes[size % 5], size % 2,    1 + size % 11,
                                 size / 4, .tail = 1 + size % 4, .seed = size};
        hint_at(context, spec);
        check_chains(context, make_array(spec));
    }
    st5_destroy(context);
}
END_TEST

/* The host restores an array straight into the caller's memory, which may start anywhere. */
START_TEST(arrays_touch_nothing_around_their_output)
{
    st5_context *context = open_forced(routes[0], stages[_i].filter);
    for (u32 margin = 1; margin <= 40; margin++) {
        const array_spec spec = {MEASURED,        item_sizes[margin % 5], margin % 2,
                                 4 + margin % 13, 2048 + 4 + margin % 13, .seed = margin};
        hint_at(context, spec);
        const bytes content = make_array(spec), archive = encode(context, ST5_COMPRESS, content);
        const bytes room = make_data(NOISE, content.size + 2 * margin);
        const bytes expected = copy_bytes(room.data, room.size);
        size_t written;
        memcpy(expected.data + margin, content.data, content.size);
        EXPECT_OK(context, st5_decompress(context, archive.data, archive.size, room.data + margin,
                                          content.size, &written));
        expect_equal(room, expected);
        free(expected.data);
        free(archive.data);
        free(content.data);
    }
    st5_destroy(context);
}
END_TEST

/* Every rank size, and on each side of the limits between them. */
START_TEST(ranks_widen_with_their_values)
{
    static const u32 distinct[] = {1, 256, 257, 65536, 65537};
    st5_context *context = open_forced(routes[_i], ST5_FILTER_RANKS);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_ITEM_SIZE, sizeof(u32)));
    for (u32 k = 0; k < COUNT_OF(distinct); k++) {
        const bytes content = new_bytes(sizeof(u32) * (2 * distinct[k] + 3000));
        for (u32 i = 0; i < content.size / sizeof(u32); i++)
            put_u32(content.data + i * sizeof(u32), i % distinct[k] * 0x9E37U + 0x7FFF0000U);
        ck_assert_ptr_nonnull(strstr(check_chains(context, content).text, "ranks[0]"));
    }
    st5_destroy(context);
}
END_TEST

/* A slice of each kind: constant, noise, skewed with every byte present, and patchy. */
static bytes make_slices(u32 last_size)
{
    const bytes made = new_bytes(4 * SLICE_BYTES + last_size);
    u64 state = last_size;
    for (u32 at = 0; at < made.size; at++) {
        const u32 limits[] = {1, 256, at % 97 ? 2 : 256, 1U << at / 100 % 4 * 2, 5};
        made.data[at] = (u8)(7 + draw_below(&state, limits[at / SLICE_BYTES]));
    }
    return made;
}

/* The three coded slices have entropies of 1.1, 3 and 2.3 bits. One table would take 4.3 for the 3.
 */
START_TEST(order0_codes_each_slice_by_its_kind)
{
    static const u32 last_sizes[] = {1, 2, 3, 127, 129, 1000, 4096, 4097, SLICE_BYTES - 1};
    st5_context *context = open_forced(routes[_i], ST5_FILTER_NONE);
    for (u32 k = 0; k < COUNT_OF(last_sizes); k++) {
        const chains made = check_chains(context, make_slices(last_sizes[k]));
        ck_assert_ptr_nonnull(strstr(made.text, "order0"));
        ck_assert_uint_lt(made.archive_size,
                          SLICE_BYTES / 8 * (80 + 13 + 40) / 10 + last_sizes[k] * 3 / 10 + 500);
    }
    st5_destroy(context);
}
END_TEST

#define NUMBER(order) (100 + (order))
#define ITEMS(size, head)                                                                          \
    {                                                                                              \
        (size) - 1 + 8 * (head), 6                                                                 \
    }
#define NOT_CODED "do not decode"

/* Each is 512 bytes of zeros, but for one fault. */
static const struct hand_made {
    const char *error;
    recipe recipe;
    u32 side[6][2]; /* values, and their bits */
    u32 body_size;
    u8 body[16];
} samples[] = {
    {NULL, RANKS_STAGE, {ITEMS(8, 0), {0, NUMBER(8)}}, 64 + 8, {0}},
    {NOT_CODED, RANKS_STAGE, {ITEMS(8, 0), {0, NUMBER(8)}}, 64 + 8, {0, 1}},
    {"(ranks)", RANKS_STAGE, {ITEMS(8, 0), {64, NUMBER(8)}}, 64 + 8, {0}},
    {"(ranks)", RANKS_STAGE, {ITEMS(8, 0), {1U << 29, NUMBER(8)}}, 64 + 8, {0}},
    {"(ranks)", RANKS_STAGE, {ITEMS(5, 0), {0, NUMBER(8)}}, 102 + 7, {0}},
    {"(ranks)", RANKS_STAGE, {ITEMS(4, 4), {0, NUMBER(8)}}, 127 + 8, {0}},
    {"(planes)", PLANES_STAGE, {ITEMS(3, 0), {0, 1}}, 100, {0}},
    {NULL, TOKENS_STAGE, {ITEMS(4, 0), {0, 4}, {65536, NUMBER(8)}, {0, NUMBER(12)}}, 128, {0}},
    {"(tokens)",
     TOKENS_STAGE,
     {ITEMS(4, 0), {0, 4}, {65537, NUMBER(8)}, {0, NUMBER(12)}},
     128,
     {0}},
    {"(tokens)", TOKENS_STAGE, {ITEMS(4, 0), {12, 4}, {0, NUMBER(8)}, {0, NUMBER(12)}}, 128, {0}},
    {"(tokens)",
     TOKENS_STAGE,
     {ITEMS(4, 0), {0, 4}, {0, NUMBER(8)}, {1U << 29, NUMBER(12)}},
     128,
     {0}},
    /* Too few raw bits, too many, and a token for a wider item. */
    {NOT_CODED,
     TOKENS_STAGE,
     {ITEMS(4, 0), {0, 4}, {9, NUMBER(8)}, {0, NUMBER(12)}},
     128,
     {127, 127}},
    {NOT_CODED, TOKENS_STAGE, {ITEMS(4, 0), {0, 4}, {0, NUMBER(8)}, {1, NUMBER(12)}}, 132, {0}},
    {NOT_CODED, TOKENS_STAGE, {ITEMS(4, 0), {0, 4}, {0, NUMBER(8)}, {1, NUMBER(12)}}, 132, {128}},
    /* A table of one byte takes no words, and the states are filled in below. */
    {NULL, ORDER0_STAGE, {{70, 15}}, 142, {1, 0, 1, 0, 0, 0, 1}},
    {NOT_CODED, ORDER0_STAGE, {{70, 15}}, 142, {2, 0, 1, 0, 0, 0, 1}},
    {NOT_CODED, ORDER0_STAGE, {{70, 15}}, 142, {1, 0, 1, 0, 0, 0, 0}},
    {NOT_CODED, ORDER0_STAGE, {{70, 15}}, 142, {1, 0, 1, 0, 0, 0, 255, 255}},
    {NOT_CODED, ORDER0_STAGE, {{70, 15}}, 142, {4, 0, 255, 255, 255, 255, 1}},
    {NOT_CODED, ORDER0_STAGE, {{71, 15}}, 144, {1, 0, 1, 0, 0, 0, 1}},
    {NOT_CODED, ORDER0_STAGE, {{69, 15}}, 140, {1, 0, 1, 0, 0, 0, 1}},
    {"(order0)", ORDER0_STAGE, {{70, 15}}, 143, {1, 0, 1, 0, 0, 0, 1}},
    {"(order0)", ORDER0_STAGE, {{256, 15}}, 142, {1, 0, 1, 0, 0, 0, 1}},
};

static bytes build_sample(const struct hand_made *sample, bytes content)
{
    u8 archive[1000] = {0}, *const payload = archive + FRAME_HEADER_BYTES + SEGMENT_HEADER_BYTES;
    bit_writer side = {.bytes = payload};
    for (const u32(*field)[2] = sample->side; (*field)[1]; field++) {
        if ((*field)[1] >= NUMBER(0))
            put_number(&side, (*field)[0], (*field)[1] - NUMBER(0));
        else
            put_bits(&side, (*field)[0], (*field)[1]);
    }
    const u32 side_size = (u32)units_in(side.position, 8), length = (u32)content.size;
    const u64 hash = hash_bytes(content.data, length);
    memcpy(payload + side_size, sample->body, sizeof sample->body);
    for (u32 state = 0; state < 32 && sample->recipe == ORDER0_STAGE; state++)
        put_u32(payload + side_size + 14 + 4 * state, 1U << 15);
    const frame_header frame = {true, length, length, 3, (u32)hash};
    frame_state state = {0};
    write_frame_header(archive, &frame);
    begin_frame(&state, &frame);
    const segment_header header = {.recipe = sample->recipe,
                                   .block_size = length,
                                   .length = length,
                                   .position = state.size,
                                   .side_size = side_size,
                                   .body_size = sample->body_size,
                                   .content_hash = hash,
                                   .side_check = (u32)hash_bytes(payload, side_size),
                                   .version = 3,
                                   .link = state.link,
                                   .schindler_log = MAX_SCHINDLER_LOG};
    write_segment_header(archive + state.size, &header);
    ck_assert(add_segment(&state, &header, &(failure){0}));
    const size_t end = state.size, trailer_size = trailer_bytes(3, 1);
    memcpy(archive + end, end_frame(&state), trailer_size);
    free_frame(&state);
    return copy_bytes(archive, end + trailer_size);
}

START_TEST(hostile_fields_and_bodies_get_a_clear_error)
{
    st5_context *context = open_format_3(routes[_i]);
    const bytes zeros = make_data(ZEROS, 512);
    for (const struct hand_made *sample = samples; sample < samples + COUNT_OF(samples); sample++) {
        const bytes archive = build_sample(sample, zeros);
        bytes decoded;
        const st5_status status = try_decode(context, archive, zeros.size, &decoded);
        const char *detail = st5_error_detail(context);
        ck_assert_msg(sample->error ? status == ST5_ERROR_CORRUPT && strstr(detail, sample->error)
                                    : status == ST5_OK && are_equal(decoded, zeros),
                      "sample %td: %s", sample - samples, detail);
        free(decoded.data);
        free(archive.data);
    }
    free(zeros.data);
    st5_destroy(context);
}
END_TEST

Suite *arrays_suite(void)
{
    Suite *suite = suite_create("arrays");
    tcase_add_loop_test(add_case(suite, "seeded"), seeded_arrays_round_trip_alike_on_every_route, 0,
                        carry_route_count * (int)COUNT_OF(stages));
    tcase_add_loop_test(add_case(suite, "short"), short_arrays_round_trip, 0, COUNT_OF(stages));
    tcase_add_loop_test(add_case(suite, "margins"), arrays_touch_nothing_around_their_output, 0,
                        COUNT_OF(stages));
    tcase_add_loop_test(add_case(suite, "ranks"), ranks_widen_with_their_values, 0,
                        carry_route_count);
    tcase_add_loop_test(add_case(suite, "order0"), order0_codes_each_slice_by_its_kind, 0,
                        carry_route_count);
    tcase_add_loop_test(add_case(suite, "hostile"), hostile_fields_and_bodies_get_a_clear_error, 0,
                        carry_route_count);
    return suite;
}
