/* Getting part of an archive back: ranges, and recovery. */
#include "support.h"

#include <inttypes.h>
#include <stdio.h>

#define BLOCK ((size_t)40)
#define SEGMENT (BLOCK * MAX_SEGMENT_BLOCKS)
#define FRAME_CONTENT (5 * SEGMENT - 100)

static st5_context *context;
static bytes content;
static bytes archive; /* two frames of five segments */
static size_t second_frame;

static void set_up(void)
{
    context = open_host(BLOCK);
    content = make_data(TWO_SYMBOLS, 2 * FRAME_CONTENT);
    archive = encode(context, ST5_COMPRESS, (bytes){content.data, FRAME_CONTENT});
    second_frame = archive.size;
    const bytes second =
        encode(context, ST5_TRANSFORM, (bytes){content.data + FRAME_CONTENT, FRAME_CONTENT});
    append_bytes(&archive, second.data, second.size);
    free(second.data);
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

START_TEST(a_range_touches_only_its_segments)
{
    const size_t start = segment_position(archive, 1);
    memset(archive.data + start, 0, segment_position(archive, 3) - start);
    EXPECT_OK(context, read_range(0, SEGMENT));
    EXPECT_OK(context, read_range(3 * SEGMENT, UINT64_MAX));
    EXPECT_STATUS(context, read_range(0, SEGMENT + 1), ST5_ERROR_CORRUPT);
    EXPECT_STATUS(context, read_range(3 * SEGMENT - 1, 1), ST5_ERROR_CORRUPT);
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

START_TEST(an_archive_inside_a_stored_segment_is_not_mistaken)
{
    st5_context *inner = open_host(1);
    free(content.data);
    free(archive.data);
    content = make_data(NOISE, 3 * SEGMENT);
    const bytes nested = encode(inner, ST5_COMPRESS, (bytes){content.data, 600});
    memcpy(content.data + SEGMENT + 500, nested.data, nested.size);
    archive = encode(context, ST5_COMPRESS, content);
    archive.data[segment_position(archive, 1 + (u32)_i) + 9] ^= 1;
    expect_recovery(content.size, (1 + (size_t)_i) * SEGMENT, SEGMENT, false);
    free(nested.data);
    st5_destroy(inner);
}
END_TEST

Suite *recovery_suite(void)
{
    Suite *suite = suite_create("recovery");
    TCase *tests = add_case(suite, "recovery");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, ranges_cross_segments_and_frames);
    tcase_add_test(tests, a_range_touches_only_its_segments);
    tcase_add_test(tests, recovering_a_sound_archive_succeeds);
    tcase_add_loop_test(tests, one_damaged_segment_loses_only_itself, 0, 6);
    tcase_add_test(tests, a_lost_last_segment_keeps_later_frames_in_place);
    tcase_add_loop_test(tests, damaged_frame_headers_and_indexes_lose_nothing, 0, 5);
    tcase_add_loop_test(tests, a_lost_start_is_filled, 0, 2);
    tcase_add_loop_test(tests, a_lost_end_is_reported, 0, 2);
    tcase_add_loop_test(tests, an_archive_inside_a_stored_segment_is_not_mistaken, 0, 2);
    return suite;
}
