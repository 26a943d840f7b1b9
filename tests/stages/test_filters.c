/* The filters, forced and chosen, on every route and against the plain decoder. */
#include "format/frame.h"
#include "oracles/plain_bits.h"
#include "stages/filter.h"
#include "support/support.h"

#define BLOCK_BYTES (128 * KIB)
#define REGION ((size_t)REGION_BYTES)
#define MAX_REGIONS 16U

static u32 next_random(u64 *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (u32)(*state >> 32);
}

/* Each record is a rising 16-bit number, and then bytes that drift in their own ways. */
static bytes make_records(u32 width, size_t size)
{
    const bytes made = new_bytes(size);
    u64 state = width;
    for (size_t i = 0, number = 0; i < size; i++) {
        const size_t field = i % width;
        number += field == 0 ? 3 + next_random(&state) % 4 : 0;
        if (field < 2)
            made.data[i] = (u8)(number >> 8 * field);
        else
            made.data[i] =
                (u8)(next_random(&state) % 2 + (i < width ? i * 83 : made.data[i - width]));
    }
    return made;
}

/* Calls to 50 functions among other instructions. Before it is linked, they are all to 0. */
static bytes make_code(u32 kind, bool is_linked, size_t size)
{
    const bytes made = new_bytes(size);
    u64 state = kind;
    for (size_t i = 0; i < size; i++)
        made.data[i] = (u8)(next_random(&state) % 24 * 3 + 1);
    for (u32 at = 0; at + 8 <= size; at += 20 + next_random(&state) % 8 * 4) {
        const u32 distance = is_linked ? next_random(&state) % 50 * 4000 - at : 0;
        if (kind == ARM64_FILTER) {
            put_u32(made.data + at, 0x94000000 | (distance >> 2 & 0x3FFFFFF));
        } else {
            const bool is_reference = kind == X86_64_FILTER && at % 8 == 0;
            memcpy(made.data + at, is_reference ? "\x8D\x35" : "\x90\xE8", 2);
            put_u32(made.data + at + 2, distance);
        }
    }
    return made;
}

/* Sites of every kind overlap all through it. */
static bytes make_tangle(size_t size)
{
    static const u8 symbols[] = {0xE8, 0x00, 0xFF, 0x8B, 0x05, 0x94, 0xF0, 0x00};
    const bytes made = new_bytes(size);
    u64 state = 1;
    for (size_t i = 0; i < size; i++)
        made.data[i] = symbols[next_random(&state) % COUNT_OF(symbols)];
    return made;
}

static void append(bytes *to, bytes part)
{
    append_bytes(to, part.data, part.size);
    free(part.data);
}

/* In format 2, no other stage can take the data before the filters do. */
static bytes compress_with(st5_context *context, st5_filter filter, bytes content)
{
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FORMAT, 2));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FILTER, filter));
    return encode(context, ST5_COMPRESS, content);
}

static segment_header header_of(bytes archive, u32 segment)
{
    segment_header header;
    failure failure = {0};
    ck_assert(
        parse_segment_header(archive.data + segment_position(archive, segment), &header, &failure));
    return header;
}

/* Of the first segment, which must have the stage. */
static void list_filters(bytes archive, region_filter filters[MAX_REGIONS])
{
    const segment_header header = header_of(archive, 0);
    bit_reader side = {archive.data + FRAME_HEADER_BYTES + SEGMENT_HEADER_BYTES, header.side_size,
                       0};
    ck_assert(header.recipe & FILTERS_STAGE);
    ck_assert_uint_le(header.length, MAX_REGIONS * REGION);
    ck_assert(read_filters(&side, filters, divide_up(header.length, REGION_BYTES)));
}

static void expect_plain_decoding(bytes archive, bytes content)
{
    const bytes decoded = new_bytes(content.size);
    ck_assert_uint_eq(plain_decode(archive.data, archive.size, decoded.data, decoded.size),
                      content.size);
    expect_equal(decoded, content);
}

START_TEST(the_examples_of_the_format)
{
    u8 planes[] = {0x10, 0x01, 0x02, 0x20, 0x21, 0x23, 0x30, 0x31};
    plain_unfilter(&(bits){(const u8[]){0x23, 0x02}, 2, 0}, planes, sizeof planes);
    ck_assert_mem_eq(planes, "\x10\x20\x30\x11\x21\x31\x13\x23", sizeof planes);
    u8 code[] = {0x90, 0x90, 0x90, 0xE8, 0x01, 0x00, 0x00, 0x00};
    plain_unfilter(&(bits){(const u8[]){0x05}, 1, 0}, code, sizeof code);
    ck_assert_mem_eq(code, "\x90\x90\x90\xE8\xFF\xFF\xFF\xFF", sizeof code);
}
END_TEST

/* The last region has `rest` bytes. */
static void check_forced(st5_context *context, st5_context *host, st5_filter filter, size_t rest)
{
    const u32 width = filter > ST5_FILTER_PLANES ? filter - ST5_FILTER_PLANES : 0;
    const bytes content = width ? make_records(width, REGION + rest) : make_tangle(REGION + rest);
    const bytes archive = compress_with(host, filter, content);
    region_filter filters[MAX_REGIONS];
    list_filters(archive, filters);
    for (u32 r = 0; r < 2; r++) {
        if (width)
            ck_assert(filters[r].kind == PLANES_FILTER && filters[r].parameter == width);
        else if (filter == ST5_FILTER_ARM64)
            ck_assert_uint_eq(filters[r].kind, ARM64_FILTER);
        else
            ck_assert(filters[r].kind == X86_32_FILTER || filters[r].kind == X86_64_FILTER);
    }
    if (context == host)
        expect_plain_decoding(archive, content);
    else
        expect_equal(compress_with(context, filter, content), archive);
    expect_decodes_to(context, archive, content);
    free(content.data);
    free(archive.data);
}

START_TEST(every_forced_filter_decodes_plainly)
{
    st5_context *host = open_host(BLOCK_BYTES);
    for (u32 width = MIN_WIDTH; width <= MAX_WIDTH; width++)
        check_forced(host, host, ST5_FILTER_PLANES + width,
                     width % 2 ? width / 2 : 2016 + 2 * width);
    for (size_t rest = 1; rest < 9; rest++) {
        check_forced(host, host, ST5_FILTER_X86, rest);
        check_forced(host, host, ST5_FILTER_ARM64, rest);
    }
    st5_destroy(host);
}
END_TEST

START_TEST(forced_filters_agree_on_every_route)
{
    st5_context *context = open_route(routes[_i], BLOCK_BYTES), *host = open_host(BLOCK_BYTES);
    check_forced(context, host, ST5_FILTER_PLANES + 2, 1);
    check_forced(context, host, ST5_FILTER_PLANES + 31, MIN_SURVEYED_BYTES);
    check_forced(context, host, ST5_FILTER_X86, 4099);
    check_forced(context, host, ST5_FILTER_ARM64, 7);
    st5_destroy(context);
    st5_destroy(host);
}
END_TEST

/* A region of each kind, a segment of text, and a short one of numbers. */
START_TEST(each_region_gets_its_own_filter)
{
    static const region_filter expected[] = {{NO_FILTER, 0, 0},
                                             {PLANES_FILTER, 12, 0},
                                             {X86_32_FILTER, 0, 0},
                                             {X86_64_FILTER, 0, 0},
                                             {ARM64_FILTER, 3, 0}};
    const size_t segment_size = COUNT_OF(expected) * REGION;
    bytes content = make_data(PROSE, REGION);
    append(&content, make_records(12, REGION));
    append(&content, make_code(X86_32_FILTER, true, REGION));
    append(&content, make_code(X86_64_FILTER, true, REGION + 3));
    append(&content, make_code(ARM64_FILTER, true, REGION - 3));
    append(&content, make_data(PROSE, segment_size));
    append(&content, make_records(3, 9001));
    st5_context *context = open_route(routes[_i], REGION), *host = open_host(REGION);
    EXPECT_OK(host, st5_set_option(host, ST5_OPTION_SEGMENT_SIZE, segment_size));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SEGMENT_SIZE, segment_size));
    const bytes archive = compress_with(context, ST5_FILTER_AUTO, content);
    region_filter filters[MAX_REGIONS];
    list_filters(archive, filters);
    for (size_t r = 0; r < COUNT_OF(expected); r++) {
        ck_assert_uint_eq(filters[r].kind, expected[r].kind);
        ck_assert_uint_eq(filters[r].parameter, expected[r].parameter);
    }
    ck_assert(!(header_of(archive, 1).recipe & FILTERS_STAGE));
    ck_assert(header_of(archive, 2).recipe & FILTERS_STAGE);
    expect_equal(compress_with(host, ST5_FILTER_AUTO, content), archive);
    expect_decodes_to(context, archive, content);
    st5_destroy(context);
    st5_destroy(host);
    free(content.data);
    free(archive.data);
}
END_TEST

static u32 chosen_width(st5_context *host, u32 width, u32 item_size)
{
    const bytes content = make_records(width, 20000);
    EXPECT_OK(host, st5_set_option(host, ST5_OPTION_ITEM_SIZE, item_size));
    const bytes archive = compress_with(host, ST5_FILTER_AUTO, content);
    const bytes plain = compress_with(host, ST5_FILTER_NONE, content);
    region_filter filters[MAX_REGIONS];
    list_filters(archive, filters);
    ck_assert_uint_eq(filters[0].kind, PLANES_FILTER);
    ck_assert_uint_lt(archive.size, plain.size);
    free(content.data);
    free(archive.data);
    free(plain.data);
    return filters[0].parameter;
}

START_TEST(every_width_is_found)
{
    st5_context *host = open_host(BLOCK_BYTES);
    for (u32 width = MIN_WIDTH; width <= MAX_WIDTH; width++)
        ck_assert_uint_eq(chosen_width(host, width, 0), width);
    st5_destroy(host);
}
END_TEST

START_TEST(the_item_size_is_a_hint)
{
    st5_context *host = open_host(BLOCK_BYTES);
    ck_assert_uint_eq(chosen_width(host, 12, 4), 12);
    ck_assert_uint_eq(chosen_width(host, 4, 8), 8);
    ck_assert_uint_eq(chosen_width(host, 5, 1), 5);
    ck_assert_uint_eq(chosen_width(host, 5, 100), 5);
    st5_destroy(host);
}
END_TEST

enum { TEXT, WIDE_TEXT, RANDOM, OBJECT_CODE, TWO_COPIES, FEW_FLOATS, MANY_FLOATS, TRAPS };

/* Values from a list, whose low bytes look like noise. */
static bytes make_floats(u32 distinct, size_t size)
{
    const bytes made = new_bytes(size);
    u64 state = 1;
    for (size_t at = 0; at < size; at += sizeof(double)) {
        const double value = 1000.0 / (3 + next_random(&state) % distinct);
        memcpy(made.data + at, &value, sizeof value);
    }
    return made;
}

static bytes make_trap(int trap)
{
    if (trap == OBJECT_CODE)
        return make_code(X86_64_FILTER, false, 2 * REGION);
    if (trap == FEW_FLOATS || trap == MANY_FLOATS)
        return make_floats(trap == FEW_FLOATS ? 300 : 20000, 16 * REGION);
    if (trap == TWO_COPIES) {
        bytes made = make_code(X86_32_FILTER, true, 100001);
        append(&made, make_code(X86_32_FILTER, true, 100001));
        return made;
    }
    const bytes made = make_data(trap == RANDOM ? NOISE : PROSE, 2 * REGION);
    for (size_t i = 1; i < made.size && trap == WIDE_TEXT; i += 2)
        made.data[i] = 4; /* Cyrillic, in UTF-16 */
    return made;
}

START_TEST(no_filter_is_chosen_where_none_helps)
{
    st5_context *host = open_host(MIB);
    const bytes content = make_trap(_i), plain = compress_with(host, ST5_FILTER_NONE, content);
    expect_equal(compress_with(host, ST5_FILTER_AUTO, content), plain);
    st5_destroy(host);
    free(content.data);
    free(plain.data);
}
END_TEST

/* Puts `fields` before the side information of an archive's only segment, which then claims to
 * hold `content`. */
static bytes with_filters(bytes archive, bytes fields, bytes content)
{
    const size_t first = FRAME_HEADER_BYTES + SEGMENT_HEADER_BYTES;
    segment_header header = header_of(archive, 0);
    frame_header frame;
    frame_state state = {0};
    failure failure = {0};
    bytes made = copy_bytes(archive.data, first);
    append_bytes(&made, fields.data, fields.size);
    append_bytes(&made, archive.data + first, payload_size(&header));
    header.recipe |= FILTERS_STAGE;
    header.side_size += (u32)fields.size;
    header.side_check = (u32)hash_bytes(made.data + first, header.side_size);
    header.content_hash = hash_bytes(content.data, content.size);
    ck_assert(parse_frame_header(archive.data, &frame, &failure));
    frame.first_hash = (u32)header.content_hash;
    write_frame_header(made.data, &frame);
    begin_frame(&state, &frame);
    header.link = state.link;
    write_segment_header(made.data + FRAME_HEADER_BYTES, &header);
    ck_assert(add_segment(&state, &header, &failure));
    append_bytes(&made, end_frame(&state), trailer_bytes(frame.version, 1));
    free_frame(&state);
    return made;
}

START_TEST(any_bytes_decode_under_any_filter)
{
    static const region_filter filters[] = {{PLANES_FILTER, 1, 1}, {X86_32_FILTER, 0, 0},
                                            {X86_64_FILTER, 0, 0}, {ARM64_FILTER, 3, 0},
                                            {NO_FILTER, 0, 0},     {PLANES_FILTER, 32, 0xA5C3F00F},
                                            {PLANES_FILTER, 2, 2}, {PLANES_FILTER, 7, 0x55}};
    u8 room[COUNT_OF(filters) * MAX_FILTER_BYTES + 8];
    bit_writer out = {room, 0, 0};
    write_filters(&out, filters, COUNT_OF(filters));
    ck_assert_uint_eq(out.position, 96);
    st5_context *context = open_route(routes[_i], BLOCK_BYTES), *host = open_host(BLOCK_BYTES);
    const bytes content = make_tangle(7 * REGION + 1003), fields = {room, out.position / 8};
    const bytes plain = compress_with(host, ST5_FILTER_NONE, content);
    plain_unfilter(&(bits){fields.data, fields.size, 0}, content.data, content.size);
    const bytes archive = with_filters(plain, fields, content);
    expect_decodes_to(context, archive, content);
    st5_destroy(context);
    st5_destroy(host);
    free(content.data);
    free(plain.data);
    free(archive.data);
}
END_TEST

START_TEST(bad_side_information_is_refused)
{
    /* Of two regions. The first is right; the next valid, but not what the hash is of. */
    static const struct {
        u8 fields[8];
        size_t size;
    } rows[] = {{{0x11}, 1},
                {{0x15}, 1},
                {{0x1B}, 1},
                {{0xF1}, 1},
                {{0x06}, 1},
                {{0x21}, 1},
                {{0, 0, 0, 0x80, 0xFF, 0xFF, 0xFF, 0x7F}, 8},
                {{0}, 8}};
    st5_context *context = open_route(routes[_i], BLOCK_BYTES), *host = open_host(BLOCK_BYTES);
    const bytes content = make_tangle(REGION + 1);
    const bytes plain = compress_with(host, ST5_FILTER_NONE, content);
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        const bytes archive =
            with_filters(plain, (bytes){(u8 *)rows[row].fields, rows[row].size}, content);
        bytes decoded;
        EXPECT_STATUS(context, try_decode(context, archive, content.size, &decoded),
                      row == 0 ? ST5_OK : ST5_ERROR_CORRUPT);
        free(decoded.data);
        free(archive.data);
    }
    region_filter filter;
    ck_assert(!read_filters(&(bit_reader){(const u8[]){0xF3, 0x01}, 2, 0}, &filter, 1));
    st5_destroy(context);
    st5_destroy(host);
    free(content.data);
    free(plain.data);
}
END_TEST

Suite *filters_suite(void)
{
    Suite *suite = suite_create("filters");
    TCase *host = add_case(suite, "host");
    tcase_add_test(host, the_examples_of_the_format);
    tcase_add_test(host, every_forced_filter_decodes_plainly);
    tcase_add_test(host, every_width_is_found);
    tcase_add_test(host, the_item_size_is_a_hint);
    tcase_add_loop_test(host, no_filter_is_chosen_where_none_helps, 0, TRAPS);
    TCase *each = add_case(suite, "routes");
    tcase_add_loop_test(each, forced_filters_agree_on_every_route, 0, carry_route_count);
    tcase_add_loop_test(each, each_region_gets_its_own_filter, 0, carry_route_count);
    tcase_add_loop_test(each, any_bytes_decode_under_any_filter, 0, carry_route_count);
    tcase_add_loop_test(each, bad_side_information_is_refused, 0, carry_route_count);
    return suite;
}
