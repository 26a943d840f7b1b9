/* Damaged and hostile archives give an error, never wrong bytes. */
#include "format/frame.h"
#include "support.h"

typedef struct subject {
    st5_context *context;
    bytes content;
    bytes archive;
} subject;

static subject open_subject(route route, st5_operation operation, size_t block_size, bytes content)
{
    st5_context *host = open_host(block_size);
    const subject made = {open_route(route, block_size), content, encode(host, operation, content)};
    st5_destroy(host);
    return made;
}

static void close_subject(subject subject)
{
    st5_destroy(subject.context);
    free(subject.content.data);
    free(subject.archive.data);
}

static st5_status decode_status(const subject *subject, bytes archive)
{
    bytes decoded;
    const st5_status status =
        try_decode(subject->context, archive, 2 * subject->content.size, &decoded);
    ck_assert(status == ST5_OK ? are_equal(decoded, subject->content)
                               : *st5_error_detail(subject->context));
    free(decoded.data);
    return status;
}

/* Two segments each: transformed, stored, and compressed. */
static subject small_subject(int kind)
{
    return open_subject(routes[0], kind ? ST5_COMPRESS : ST5_TRANSFORM, kind == 2 ? 32 : 1,
                        make_data(kind == 2 ? PERIOD_3 : NOISE, kind == 2 ? 9000 : 260));
}

START_TEST(a_cut_at_any_offset_is_refused)
{
    const subject subject = small_subject(_i);
    for (size_t size = 0; size < subject.archive.size; size++) {
        const bytes cut = copy_bytes(subject.archive.data, size);
        st5_info info;
        ck_assert_int_eq(decode_status(&subject, cut), ST5_ERROR_TRUNCATED);
        EXPECT_STATUS(subject.context,
                      st5_inspect(subject.context, cut.data, size, &info, sizeof info),
                      ST5_ERROR_TRUNCATED);
        free(cut.data);
    }
    close_subject(subject);
}
END_TEST

START_TEST(any_flipped_bit_is_refused)
{
    const subject subject = small_subject(_i);
    for (size_t bit = 0; bit < 8 * subject.archive.size; bit++) {
        subject.archive.data[bit / 8] ^= 1U << bit % 8;
        ck_assert_msg(decode_status(&subject, subject.archive) != ST5_OK, "bit %zu", bit);
        subject.archive.data[bit / 8] ^= 1U << bit % 8;
    }
    close_subject(subject);
}
END_TEST

START_TEST(dropped_repeated_swapped_or_foreign_segments_are_refused)
{
    static const char *const orders[] = {"12", "02", "01", "0112", "0122", "102", "021", "0x2", ""};
    const subject subject =
        open_subject(routes[0], ST5_TRANSFORM, 1, make_data(NOISE, (size_t)3 * 256));
    const struct subject other =
        open_subject(routes[0], ST5_TRANSFORM, 1, make_data(RUNS, (size_t)3 * 256));
    const size_t span = segment_position(subject.archive, 1) - FRAME_HEADER_BYTES;
    const size_t index = segment_position(subject.archive, 3);
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        bytes spliced = copy_bytes(subject.archive.data, FRAME_HEADER_BYTES);
        for (const char *next = orders[i]; *next; next++)
            append_bytes(&spliced,
                         *next == 'x' ? other.archive.data + FRAME_HEADER_BYTES + span
                                      : subject.archive.data +
                                            segment_position(subject.archive, (u32)(*next - '0')),
                         span);
        append_bytes(&spliced, subject.archive.data + index, subject.archive.size - index);
        ck_assert_int_eq(decode_status(&subject, spliced), ST5_ERROR_CORRUPT);
        free(spliced.data);
    }
    close_subject(subject);
    close_subject(other);
}
END_TEST

START_TEST(bytes_after_the_last_frame_are_refused)
{
    subject subject = small_subject(1);
    append_bytes(&subject.archive, "", 1);
    ck_assert_int_eq(decode_status(&subject, subject.archive), ST5_ERROR_CORRUPT);
    close_subject(subject);
}
END_TEST

/* Makes the checks of a one-segment archive match its payload, so that the decoder must cope. */
static void reseal(bytes archive)
{
    failure failure = {0};
    frame_header frame;
    segment_header header;
    frame_state state = {0};
    u8 *segment = archive.data + FRAME_HEADER_BYTES;
    ck_assert(parse_frame_header(archive.data, &frame, &failure) &&
              parse_segment_header(segment, &header, &failure) &&
              begin_frame(&state, &frame, &failure));
    header.side_check = (u32)hash_bytes(segment + SEGMENT_HEADER_BYTES, header.side_size);
    write_segment_header(segment, &header);
    add_segment(&state, &header);
    memcpy(segment + segment_span(&header), end_frame(&state), trailer_bytes(1));
    region_free(&state.trailer);
}

START_TEST(hostile_payloads_are_refused_on_every_route)
{
    const subject subject = open_subject(routes[_i], ST5_COMPRESS, 5000, make_data(PROSE, 24000));
    const size_t start = FRAME_HEADER_BYTES + SEGMENT_HEADER_BYTES;
    const size_t end = segment_position(subject.archive, 1);
    const size_t side_end = start + get_u32(subject.archive.data + FRAME_HEADER_BYTES + 32);
    u32 tried = 0;
    u32 refused = 0;
    for (size_t at = start; at < end;
         at += at < start + 80 || side_end - at < 20 ? 1 : 61, tried++) {
        const bytes hostile = copy_bytes(subject.archive.data, subject.archive.size);
        memset(hostile.data + at, at % 3 ? ~hostile.data[at] : 0, at % 7 ? 1 : end - at);
        reseal(hostile);
        const st5_status status = decode_status(&subject, hostile);
        ck_assert(status == ST5_OK || status == ST5_ERROR_CORRUPT);
        refused += status != ST5_OK;
        free(hostile.data);
    }
    ck_assert_uint_gt(refused, tried * 9 / 10);
    close_subject(subject);
}
END_TEST

START_TEST(a_huge_header_is_refused_with_the_amount)
{
    const subject subject = small_subject(2);
    write_frame_header(subject.archive.data, &(frame_header){true, 1U << 30, 1U << 30, 1});
    ck_assert_int_eq(decode_status(&subject, subject.archive), ST5_ERROR_LIMIT);
    ck_assert_ptr_nonnull(strstr(st5_error_detail(subject.context), "1073741824"));

    const u32 most = MAX_SEGMENT_BYTES;
    write_frame_header(subject.archive.data, &(frame_header){true, most, most, 1});
    write_segment_header(
        subject.archive.data + FRAME_HEADER_BYTES,
        &(segment_header){ST5_STATIC_RECIPE, most, most, 0, FRAME_HEADER_BYTES, 9, 9, 0, 0});
    EXPECT_OK(subject.context, st5_set_option(subject.context, ST5_OPTION_MEMORY, 100 * MIB));
    ck_assert_int_eq(decode_status(&subject, subject.archive), ST5_ERROR_LIMIT);
    ck_assert_ptr_nonnull(
        strstr(st5_error_detail(subject.context), "MiB of memory, and the limit is 100 MiB"));
    close_subject(subject);
}
END_TEST

Suite *damage_suite(void)
{
    Suite *suite = suite_create("damage");
    TCase *tests = add_case(suite, "damage");
    tcase_add_loop_test(tests, a_cut_at_any_offset_is_refused, 0, 3);
    tcase_add_loop_test(tests, any_flipped_bit_is_refused, 0, 3);
    tcase_add_test(tests, dropped_repeated_swapped_or_foreign_segments_are_refused);
    tcase_add_test(tests, bytes_after_the_last_frame_are_refused);
    tcase_add_loop_test(tests, hostile_payloads_are_refused_on_every_route, 0, carry_route_count);
    tcase_add_test(tests, a_huge_header_is_refused_with_the_amount);
    return suite;
}
