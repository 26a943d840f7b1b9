/* Getting part of an archive back: ranges, and recovery. */
#include "archive/recovery.h"
#include "support/archives.h"

#include <inttypes.h>
#include <stdio.h>

#define BLOCK ((size_t)40)
#define SEGMENT (BLOCK * MAX_SEGMENT_BLOCKS)
#define FRAME_CONTENT (5 * SEGMENT - 100)

static st5_context *context;
static bytes content;
static bytes archive; /* two frames of five segments */
static size_t second_frame;

static u32 version;

static void set_up(void)
{
    context = open_host(BLOCK);
    content = make_data(TWO_SYMBOLS, 2 * FRAME_CONTENT);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FORMAT, version));
    archive = encode(context, ST5_COMPRESS, (bytes){content.data, FRAME_CONTENT});
    second_frame = archive.size;
    const bytes second =
        encode(context, ST5_TRANSFORM, (bytes){content.data + FRAME_CONTENT, FRAME_CONTENT});
    append_bytes(&archive, second.data, second.size);
    free(second.data);
}

static void set_up_format_1(void)
{
    version = 1;
    set_up();
}

static void set_up_format_2(void)
{
    version = 2;
    set_up();
}

static void set_up_format_3(void)
{
    version = 3;
    set_up();
}

static void tear_down(void)
{
    st5_destroy(context);
    free(content.data);
    free(archive.data);
}

static st5_status read_range(u64 offset, u64 length)
{
    bytes part = new_bytes(min_u64(length, content.size - min_u64(offset, content.size)));
    const bytes expected = {content.data + min_u64(offset, content.size), part.size};
    const st5_status status = st5_decompress_range(context, archive.data, archive.size, offset,
                                                   length, part.data, part.size, &part.size);
    ck_assert(status != ST5_OK || are_equal(part, expected));
    free(part.data);
    return status;
}

START_TEST(ranges_cross_segments_and_frames)
{
    const u64 edges[] = {
        1, SEGMENT, 4 * SEGMENT, FRAME_CONTENT, FRAME_CONTENT + SEGMENT, content.size - 1};
    const u64 lengths[] = {0, 1, 2, SEGMENT, FRAME_CONTENT + 1, UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        for (u64 offset = edges[i] - 1; offset <= edges[i] + 1; offset++)
            for (size_t k = 0; k < COUNT_OF(lengths); k++)
                EXPECT_OK(context, read_range(offset, lengths[k]));
    EXPECT_STATUS(context, read_range(content.size + 1, 1), ST5_ERROR_ARGUMENT);
    EXPECT_STATUS(context, read_range(UINT64_MAX, UINT64_MAX), ST5_ERROR_ARGUMENT);
}
END_TEST

/* Format 1 needs the other headers to tie a segment to its frame. */
START_TEST(a_range_touches_only_its_segments)
{
    const size_t kept = version == 1 ? SEGMENT_HEADER_BYTES : 0;
    for (u32 number = 2; number >= 1; number--) {
        const size_t start = segment_position(archive, number) + kept;
        memset(archive.data + start, 0, segment_position(archive, number + 1) - start);
    }
    EXPECT_OK(context, read_range(0, SEGMENT));
    EXPECT_OK(context, read_range(3 * SEGMENT, UINT64_MAX));
    EXPECT_STATUS(context, read_range(0, SEGMENT + 1), ST5_ERROR_CORRUPT);
    EXPECT_STATUS(context, read_range(3 * SEGMENT - 1, 1), ST5_ERROR_CORRUPT);
    archive.data[FRAME_HEADER_BYTES + 9] ^= 1;
    EXPECT_STATUS(context, read_range(3 * SEGMENT, 1), version == 1 ? ST5_ERROR_CORRUPT : ST5_OK);
    EXPECT_OK(context, read_range(FRAME_CONTENT, UINT64_MAX));
}
END_TEST

static void note_loss(void *user, uint64_t offset, uint64_t length)
{
    char *notes = user;
    (void)snprintf(notes + strlen(notes), 40, "%" PRIu64 "+%" PRIu64 " ", offset, length);
}

/* Expects the first `size` bytes, with zeros in one range, and a note if the end is in doubt. */
static void expect_recovery(size_t size, size_t lost_offset, size_t lost_length,
                            bool is_end_unknown)
{
    char notes[1024] = "";
    char expected[1024] = "";
    bytes made = new_bytes(size);
    EXPECT_STATUS(context,
                  st5_recover(context, archive.data, archive.size, made.data, size, &made.size,
                              note_loss, notes),
                  ST5_ERROR_DATA_LOST);
    if (lost_length)
        note_loss(expected, lost_offset, lost_length);
    if (is_end_unknown)
        note_loss(expected, size, 0);
    ck_assert_str_eq(notes, expected);
    memset(content.data + lost_offset, 0, lost_length);
    expect_equal(made, (bytes){content.data, size});
}

static void cut_out(size_t start, size_t size)
{
    memmove(archive.data + start, archive.data + start + size, archive.size - start - size);
    archive.size -= size;
}

START_TEST(recovering_a_sound_archive_succeeds)
{
    bytes made = new_bytes(content.size);
    EXPECT_OK(context, st5_recover(context, archive.data, archive.size, made.data, made.size,
                                   &made.size, NULL, NULL));
    expect_equal(made, content);
    EXPECT_STATUS(context,
                  st5_recover(context, content.data, content.size, NULL, 0, NULL, NULL, NULL),
                  ST5_ERROR_FORMAT);
}
END_TEST

START_TEST(one_damaged_segment_loses_only_itself)
{
    const size_t start = segment_position(archive, 1);
    const size_t end = segment_position(archive, 2);
    const size_t places[] = {start, start + 20, start + SEGMENT_HEADER_BYTES + 5, end - 9};
    if (_i < 4)
        archive.data[places[_i]] ^= 0x10;
    else
        cut_out(_i == 4 ? start + 200 : start, _i == 4 ? 77 : end - start);
    expect_recovery(content.size, SEGMENT, SEGMENT, false);
}
END_TEST

START_TEST(a_lost_last_segment_keeps_later_frames_in_place)
{
    const size_t start = segment_position(archive, 3) + 70;
    memset(archive.data + start, 0xAA, segment_position(archive, 5) + 8 - start);
    expect_recovery(content.size, 3 * SEGMENT, FRAME_CONTENT - 3 * SEGMENT, false);
}
END_TEST

START_TEST(damaged_frame_headers_and_indexes_lose_nothing)
{
    const size_t places[] = {0, 13, second_frame + 1, segment_position(archive, 5),
                             segment_position(archive, 5) + 6};
    archive.data[places[_i]] ^= 0xFF;
    expect_recovery(content.size, 0, 0, false);
}
END_TEST

START_TEST(a_lost_start_is_filled)
{
    const size_t size = segment_position(archive, 1) + 10;
    if (_i)
        cut_out(0, size);
    else
        memset(archive.data, 0, size);
    expect_recovery(content.size, 0, 2 * SEGMENT, false);
}
END_TEST

START_TEST(a_lost_end_is_reported)
{
    archive.size = _i ? segment_position(archive, 5) : segment_position(archive, 3) - 5;
    if (_i)
        expect_recovery(FRAME_CONTENT, 0, 0, true);
    else
        expect_recovery(3 * SEGMENT, 2 * SEGMENT, SEGMENT, true);
}
END_TEST

static void replace(bytes *old, bytes new)
{
    free(old->data);
    *old = new;
}

/* Three stored segments, with a whole archive in the first and in the second. */
static void store_nested_archives(void)
{
    replace(&content, make_data(NOISE, 3 * SEGMENT));
    const bytes nested = store(version, (bytes){content.data, 600}, 256);
    memcpy(content.data + 700, nested.data, nested.size);
    memcpy(content.data + SEGMENT + 500, nested.data, nested.size);
    replace(&archive, store(version, content, SEGMENT));
    free(nested.data);
}

START_TEST(an_archive_inside_a_stored_segment_is_not_mistaken)
{
    store_nested_archives();
    const size_t number = (size_t)_i % 3;
    const size_t start = segment_position(archive, (u32)number);
    if (_i < 3)
        archive.data[start + 9] ^= 1;
    else if (_i < 6)
        cut_out(start + 100, 150);
    else
        cut_out(number ? start : 0, 150);
    expect_recovery(content.size, number * SEGMENT, SEGMENT, false);
}
END_TEST

START_TEST(an_archive_inside_a_cut_segment_is_not_appended)
{
    store_nested_archives();
    archive.size = segment_position(archive, 1) + (_i ? SEGMENT : 1000);
    expect_recovery(2 * SEGMENT, SEGMENT, SEGMENT, true);
}
END_TEST

/* Its records have the very positions and offsets that the outer ones have. */
START_TEST(an_archive_stored_twice_is_not_mistaken)
{
    const bytes noise = make_data(NOISE, 4 * SEGMENT);
    replace(&content, store(version, noise, SEGMENT));
    replace(&archive, store(version, content, SEGMENT));
    archive.data[segment_position(archive, (u32)_i) + 9] ^= 1;
    expect_recovery(content.size, (size_t)_i * SEGMENT, SEGMENT, false);
    free(noise.data);
}
END_TEST

/* Each segment of the inner archive claims a later place than the outer ones have reached. */
START_TEST(an_intact_piece_of_an_archive_is_not_searched)
{
    const bytes inner = store(version, content, SEGMENT);
    replace(&content, copy_bytes(inner.data + 4 * SEGMENT, 3 * SEGMENT));
    memset(content.data + SEGMENT, 1, SEGMENT);
    replace(&archive, store(version, content, SEGMENT));
    archive.data[segment_position(archive, 1) + 9] ^= 1;
    expect_recovery(content.size, SEGMENT, SEGMENT, false);
    free(inner.data);
}
END_TEST

/* Frees the input, and returns the notes on what was lost. */
static const char *recover_to(bytes input, bytes expected)
{
    static char notes[1024];
    bytes made = new_bytes(expected.size);
    notes[0] = '\0';
    EXPECT_STATUS(context,
                  st5_recover(context, input.data, input.size, made.data, made.size, &made.size,
                              note_loss, notes),
                  ST5_ERROR_DATA_LOST);
    expect_equal(made, expected);
    free(input.data);
    return notes;
}

START_TEST(an_archive_after_a_cut_one_is_recovered)
{
    const bytes tiny = store(version, (bytes){content.data + SEGMENT, 10}, SEGMENT);
    const bytes rest = store(version, (bytes){content.data + SEGMENT + 10, 2 * SEGMENT}, SEGMENT);
    bytes joined = store(version, (bytes){content.data, SEGMENT}, SEGMENT);
    joined.size = 200;
    append_bytes(&joined, tiny.data, tiny.size);
    append_bytes(&joined, rest.data, rest.size);
    memset(content.data, 0, SEGMENT);
    ck_assert_str_eq(recover_to(joined, (bytes){content.data, 3 * SEGMENT + 10}),
                     "0+10240 10240+0 ");
    free(tiny.data);
    free(rest.data);
}
END_TEST

START_TEST(padding_between_frames_is_no_loss)
{
    const bytes zeros = make_data(ZEROS, 20000);
    bytes padded = copy_bytes(archive.data, second_frame);
    append_bytes(&padded, zeros.data, zeros.size);
    append_bytes(&padded, archive.data + second_frame, archive.size - second_frame);
    replace(&archive, padded);
    archive.data[segment_position(archive, 1) + 9] ^= 1;
    expect_recovery(content.size, SEGMENT, SEGMENT, false);
    free(zeros.data);
}
END_TEST

START_TEST(frames_stay_apart_when_their_boundary_is_lost)
{
    const size_t start = segment_position(archive, 5);
    const size_t size = second_frame + FRAME_HEADER_BYTES - start;
    const bytes twice = copy_bytes(content.data, content.size);
    if (_i) {
        archive.size = second_frame;
        const bytes first = copy_bytes(archive.data, archive.size);
        append_bytes(&archive, first.data, first.size);
        memcpy(twice.data + FRAME_CONTENT, content.data, FRAME_CONTENT);
        free(first.data);
    }
    memset(archive.data + start, 0xAA, size);
    ck_assert_str_eq(recover_to(copy_bytes(archive.data, archive.size), twice), "51100+0 ");
    free(twice.data);
}
END_TEST

START_TEST(segments_out_of_order_or_repeated_lose_nothing)
{
    static const char *const orders[] = {"H40123T",   "H43210T",     "H012034T", "H0011223344T",
                                         "H0134T2",   "H01234T0",    "H1234T0",  "H40?123T",
                                         "H01?1234T", "H0?1?2?3?4?T"};
    const bytes first = {archive.data, second_frame};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        bytes spliced = rearrange(first, first, orders[i]);
        append_bytes(&spliced, archive.data + second_frame, archive.size - second_frame);
        ck_assert_msg(!*recover_to(spliced, content), "%s", orders[i]);
    }
}
END_TEST

/* Format 1 can only cast doubt on the frame. */
START_TEST(a_foreign_segment_is_not_taken_on_trust)
{
    static const char *const orders[] = {"H0b2T", "H0b2", "H01cT", "H0b12T"};
    static const char *const notes[][2] = {{"30720+0 ", "10240+10240 "},
                                           {"30720+0 ", "10240+10240 30720+0 "},
                                           {"30720+0 ", "20480+10240 "},
                                           {"30720+0 ", ""}};
    const bytes own = store(version, (bytes){content.data, 3 * SEGMENT}, SEGMENT);
    const bytes other = store(version, (bytes){content.data + 1, 3 * SEGMENT}, SEGMENT);
    u8 *foreign = content.data + (_i == 2 ? 2 : 1) * SEGMENT;
    if (version == 1)
        memmove(foreign, foreign + 1, SEGMENT);
    else if (_i < 3)
        memset(foreign, 0, SEGMENT);
    ck_assert_str_eq(
        recover_to(rearrange(own, other, orders[_i]), (bytes){content.data, 3 * SEGMENT}),
        notes[_i][version > 1]);
    free(own.data);
    free(other.data);
}
END_TEST

typedef enum mishap { ZEROED, CUT_OUT, INSERTED, MISHAP_COUNT } mishap;

static bytes with_mishap(bytes sound, mishap mishap, size_t start, size_t size)
{
    bytes made = copy_bytes(sound.data, start);
    const bytes filler = make_data(mishap == ZEROED ? ZEROS : NOISE, mishap == CUT_OUT ? 0 : size);
    const size_t rest = start + (mishap == INSERTED ? 0 : size);
    append_bytes(&made, filler.data, filler.size);
    append_bytes(&made, sound.data + rest, sound.size - rest);
    free(filler.data);
    return made;
}

/* Wherever it strikes in a frame, each segment that it spares is restored at its place. More
 * inserted bytes than the frame had so far could hide the start of another, and are left out. */
START_TEST(one_mishap_loses_only_the_segments_that_it_touches)
{
    const size_t length = 100;
    const u32 count = 6;
    replace(&content, make_data(NOISE, count * length));
    replace(&archive, store(version, content, length));
    for (size_t size = 1; size < 700; size = 3 * size + 1)
        for (size_t start = _i == INSERTED ? size + 2 * length : 0; start + size <= archive.size;
             start += 7) {
            const bytes damaged = with_mishap(archive, _i, start, size);
            const size_t end = _i == INSERTED ? start : start + size;
            bytes made = new_bytes(content.size);
            const st5_status status = st5_recover(context, damaged.data, damaged.size, made.data,
                                                  made.size, &made.size, NULL, NULL);
            bool is_right = status == ST5_OK || status == ST5_ERROR_DATA_LOST;
            for (u32 i = 0; i < count; i++)
                if (end <= segment_position(archive, i) ||
                    start >= segment_position(archive, i + 1))
                    is_right &= made.size >= (i + 1) * length &&
                                !memcmp(made.data + i * length, content.data + i * length, length);
            if (!is_right)
                ck_abort_msg("%zu bytes at %zu gave %d", size, start, status);
            free(made.data);
            free(damaged.data);
        }
}
END_TEST

START_TEST(the_damaged_samples_are_recovered_or_refused)
{
    static const char *const huge[] = {"data/damaged/huge-end-marker.st5",
                                       "data/damaged/huge-offset.st5"};
    replace(&content, read_file("data/damaged/original-4096"));
    ck_assert_str_eq(recover_to(read_file("data/damaged/last-segment-first.st5"), content), "");
    ck_assert_str_eq(recover_to(read_file("data/damaged/first-segment-again.st5"), content), "");
    for (size_t i = 0; i < COUNT_OF(huge); i++) {
        replace(&archive, read_file(huge[i]));
        EXPECT_STATUS(context,
                      st5_recover(context, archive.data, archive.size, NULL, 0, NULL, NULL, NULL),
                      ST5_ERROR_LIMIT);
        ck_assert_ptr_nonnull(strstr(st5_error_detail(context), "4294967296"));
    }
}
END_TEST

/* Returns how many bytes of payload the decoder would have to read. */
static u64 payload_to_read(u64 max_zeros, st5_status expected)
{
    source source = {.kind = FROM_MEMORY, .size = archive.size, .bytes = archive.data};
    recovery recovery = {.source = &source, .max_zeros = max_zeros};
    failure failure = {0};
    u64 total = 0;
    for (segment_header header; recover_segment(&recovery, &header, &(bool){0}, &failure);)
        total += payload_size(&header);
    ck_assert_int_eq(failure.status, expected);
    ck_assert_uint_le(recovery.scanner.effort, 18 * archive.size);
    free_recovery(&recovery);
    return total;
}

START_TEST(too_many_zeros_are_refused_before_any_output)
{
    archive.data[second_frame + FRAME_HEADER_BYTES + 9] ^= 1;
    archive.data[segment_position(archive, 3) + 9] ^= 1;
    ck_assert_uint_gt(payload_to_read(2 * SEGMENT, ST5_OK), 0);
    ck_assert_uint_eq(payload_to_read(2 * SEGMENT - 1, ST5_ERROR_LIMIT), 0);
}
END_TEST

START_TEST(damaged_payloads_count_towards_the_limit_on_zeros)
{
    archive.data[segment_position(archive, 2) - 9] ^= 1;
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MAX_ZEROS, SEGMENT - 1));
    EXPECT_STATUS(context,
                  st5_recover(context, archive.data, archive.size, content.data, content.size, NULL,
                              NULL, NULL),
                  ST5_ERROR_LIMIT);
    replace(&content, make_data(TWO_SYMBOLS, content.size));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MAX_ZEROS, SEGMENT));
    expect_recovery(content.size, SEGMENT, SEGMENT, false);
}
END_TEST

/* Headers back to back, each claiming the half of the file that follows it. */
START_TEST(overlapping_claims_cost_linear_work)
{
    const u32 claim = 256 * KIB;
    replace(&archive, make_data(ZEROS, 2 * (size_t)claim));
    for (u32 i = 0; i < claim / SEGMENT_HEADER_BYTES; i++) {
        const segment_header header = {.recipe = _i & 2 ? ST5_STATIC_RECIPE : STORED_RECIPE,
                                       .block_size = claim,
                                       .length = claim + (_i & 2),
                                       .offset = (u64)i * (claim + 2),
                                       .position = _i & 1 ? (u64)i * (claim + SEGMENT_HEADER_BYTES)
                                                          : FRAME_HEADER_BYTES,
                                       .body_size = claim,
                                       .version = version,
                                       .schindler_log = MAX_SCHINDLER_LOG};
        write_segment_header(archive.data + i * SEGMENT_HEADER_BYTES, &header);
    }
    ck_assert_uint_le(payload_to_read(UINT64_MAX, ST5_OK), archive.size);
}
END_TEST

static void add_tests(TCase *tests, void (*set_up_format)(void))
{
    tcase_add_checked_fixture(tests, set_up_format, tear_down);
    tcase_add_test(tests, ranges_cross_segments_and_frames);
    tcase_add_test(tests, a_range_touches_only_its_segments);
    tcase_add_test(tests, recovering_a_sound_archive_succeeds);
    tcase_add_loop_test(tests, one_damaged_segment_loses_only_itself, 0, 6);
    tcase_add_test(tests, a_lost_last_segment_keeps_later_frames_in_place);
    tcase_add_loop_test(tests, damaged_frame_headers_and_indexes_lose_nothing, 0, 5);
    tcase_add_loop_test(tests, a_lost_start_is_filled, 0, 2);
    tcase_add_loop_test(tests, a_lost_end_is_reported, 0, 2);
    tcase_add_loop_test(tests, an_archive_inside_a_stored_segment_is_not_mistaken, 0, 9);
    tcase_add_loop_test(tests, an_archive_inside_a_cut_segment_is_not_appended, 0, 2);
    tcase_add_loop_test(tests, an_archive_stored_twice_is_not_mistaken, 0, 4);
    tcase_add_test(tests, an_intact_piece_of_an_archive_is_not_searched);
    tcase_add_test(tests, an_archive_after_a_cut_one_is_recovered);
    tcase_add_test(tests, padding_between_frames_is_no_loss);
    tcase_add_loop_test(tests, frames_stay_apart_when_their_boundary_is_lost, 0, 2);
    tcase_add_test(tests, segments_out_of_order_or_repeated_lose_nothing);
    tcase_add_loop_test(tests, a_foreign_segment_is_not_taken_on_trust, 0, 4);
    tcase_add_loop_test(tests, one_mishap_loses_only_the_segments_that_it_touches, 0, MISHAP_COUNT);
    tcase_add_test(tests, the_damaged_samples_are_recovered_or_refused);
    tcase_add_test(tests, too_many_zeros_are_refused_before_any_output);
    tcase_add_test(tests, damaged_payloads_count_towards_the_limit_on_zeros);
    tcase_add_loop_test(tests, overlapping_claims_cost_linear_work, 0, 4);
}

Suite *recovery_suite(void)
{
    Suite *suite = suite_create("recovery");
    add_tests(add_case(suite, "format 1"), set_up_format_1);
    add_tests(add_case(suite, "format 2"), set_up_format_2);
    add_tests(add_case(suite, "format 3"), set_up_format_3);
    return suite;
}
