/* Damaged and hostile archives give an error, never wrong bytes. */
#include "support/archives.h"

#include <unistd.h>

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

/* Two segments each: transformed, stored and compressed. Then format 2 without and with an index.
 */
static subject small_subject(int kind)
{
    if (kind > 2) {
        const bytes content = make_data(NOISE, 60);
        return (subject){open_host(1), content, store(2, content, kind == 3 ? 60 : 25)};
    }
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

/* Returns how many bytes came out before the error. They must be the content's first. */
static size_t prefix_before_error(st5_context *context, int in, bytes content)
{
    const int out = file_with((bytes){0});
    const st5_status status = st5_decompress_fd(context, in, out);
    ck_assert(status == ST5_ERROR_CORRUPT || status == ST5_ERROR_TRUNCATED);
    const bytes prefix = drain_file(out);
    ck_assert_uint_le(prefix.size, content.size);
    expect_equal(prefix, (bytes){content.data, prefix.size});
    close(in);
    return prefix.size;
}

/* How many segments come out, from a file in each format and from a pipe in format 2. */
static const struct {
    const char *order;
    size_t good[3];
} splices[] = {{"H12T", {0, 0, 0}},   {"H02T", {1, 1, 1}},   {"H01T", {2, 2, 2}},
               {"H0112T", {2, 2, 2}}, {"H0122T", {3, 3, 3}}, {"H102T", {0, 0, 0}},
               {"H021T", {0, 1, 1}},  {"Ha12T", {0, 0, 0}},  {"H0b2T", {0, 1, 1}},
               {"H01cT", {0, 2, 2}},  {"HabcT", {0, 0, 0}},  {"HT", {0, 0, 0}},
               {"H01", {2, 2, 2}},    {"H01?2T", {2, 2, 2}}, {"H012?", {3, 3, 3}}};

START_TEST(dropped_repeated_swapped_or_foreign_segments_leave_a_true_prefix)
{
    const u32 version = _i ? 2 : 1;
    st5_context *context = open_host(KIB);
    const bytes content = make_data(NOISE, 3 * KIB);
    const bytes foreign = make_data(RUNS, 3 * KIB);
    const bytes own = store(version, content, KIB);
    const bytes other = store(version, foreign, KIB);
    for (size_t i = 0; i < COUNT_OF(splices); i++) {
        const bytes spliced = rearrange(own, other, splices[i].order);
        const size_t size =
            prefix_before_error(context, (_i == 2 ? pipe_with : file_with)(spliced), content);
        ck_assert_msg(size == splices[i].good[_i] * KIB, "%s gave %zu", splices[i].order, size);
        free(spliced.data);
    }
    free(foreign.data);
    free(other.data);
    close_subject((subject){context, content, own});
}
END_TEST

static void expect_range_refused(st5_context *context, bytes archive, u64 offset, u64 length)
{
    u8 out[4 * KIB];
    EXPECT_STATUS(context,
                  st5_decompress_range(context, archive.data, archive.size, offset, length, out,
                                       sizeof out, NULL),
                  ST5_ERROR_CORRUPT);
}

/* The other archive is an older copy: all that comes before the foreign segment is the same in
 * both, and the segment may differ in size. The frame is the second of two. */
START_TEST(a_segment_of_a_similar_archive_is_refused)
{
    static const char *const orders[] = {"Ha12T", "H0b2T", "H01cT"};
    const u32 version = 1 + (u32)_i % 3;
    const size_t number = (size_t)_i / 3;
    st5_context *context = open_host(KIB);
    bytes content = make_data(NOISE, 3 * KIB);
    const bytes older = copy_bytes(content.data, content.size);
    older.data[number * KIB + 5] ^= 1;
    bytes archive = store(version, content, KIB);
    const bytes other = store(version, (bytes){older.data, older.size - 9}, KIB);
    const bytes spliced = rearrange(archive, other, orders[number]);
    ck_assert_uint_eq(prefix_before_error(context, file_with(spliced), content),
                      version == 1 ? 0 : number * KIB);
    expect_range_refused(context, spliced, number * KIB + 100, 1);
    const int pipe = pipe_with(spliced);
    EXPECT_STATUS(context, st5_decompress_range_fd(context, pipe, number * KIB, 1, ST5_DISCARD),
                  ST5_ERROR_CORRUPT);
    close(pipe);
    append_bytes(&archive, spliced.data, spliced.size);
    expect_range_refused(context, archive, 3 * KIB - 1, number * KIB + 2);
    free(older.data);
    free(other.data);
    free(spliced.data);
    close_subject((subject){context, content, archive});
}
END_TEST

START_TEST(a_false_length_does_not_shift_a_range)
{
    const u32 version = 1 + (u32)_i % 3;
    st5_context *context = open_host(KIB);
    const bytes content = make_data(NOISE, _i < 3 ? 1000 : 3000);
    bytes archive = store(version, content, KIB);
    const bytes second = copy_bytes(archive.data, archive.size);
    u8 *end = archive.data + archive.size - end_marker_bytes(version);
    end_marker marker;
    ck_assert(parse_end_marker(end, version, &marker, &(failure){0}));
    marker.content_size -= 100;
    write_end_marker(end, &marker);
    expect_range_refused(context, archive, marker.content_size - 1, 50);
    expect_range_refused(context, archive, marker.content_size, 50);
    append_bytes(&archive, second.data, second.size);
    expect_range_refused(context, archive, content.size + 500, 50);
    free(second.data);
    close_subject((subject){context, content, archive});
}
END_TEST

START_TEST(the_damaged_samples_are_refused)
{
    st5_context *context = open_host(KIB);
    const bytes content = read_file("data/damaged/original-4096");
    const bytes foreign = read_file("data/damaged/foreign-segment.st5");
    const bytes shifted = read_file("data/damaged/false-length.st5");
    expect_range_refused(context, foreign, 1024, 100);
    expect_range_refused(context, foreign, 0, UINT64_MAX);
    expect_range_refused(context, shifted, 4000, 50);
    ck_assert_uint_eq(prefix_before_error(context, file_with(foreign), content), 0);
    free(shifted.data);
    close_subject((subject){context, content, foreign});
}
END_TEST

static void expect_every_call(st5_context *context, bytes archive, bytes content, bool is_sound)
{
    const st5_status status = is_sound ? ST5_OK : ST5_ERROR_CORRUPT;
    const int pipe = pipe_with(archive);
    st5_info info;
    bytes out = new_bytes(content.size);
    EXPECT_STATUS(context, st5_decompress_fd(context, pipe, ST5_DISCARD), status);
    EXPECT_STATUS(context, st5_inspect(context, archive.data, archive.size, &info, sizeof info),
                  status);
    EXPECT_STATUS(context,
                  st5_decompress(context, archive.data, archive.size, out.data, out.size, NULL),
                  status);
    EXPECT_STATUS(context,
                  st5_decompress_range(context, archive.data, archive.size, 9, UINT64_MAX, out.data,
                                       out.size, NULL),
                  status);
    ck_assert(!is_sound || memcmp(out.data, content.data + 9, content.size - 9) == 0);
    EXPECT_STATUS(
        context,
        st5_recover(context, archive.data, archive.size, out.data, out.size, &out.size, NULL, NULL),
        is_sound ? ST5_OK : ST5_ERROR_DATA_LOST);
    expect_equal(out, content);
    close(pipe);
}

static void expect_reader_gives(st5_context *context, bytes archive, bytes content, u64 offset)
{
    st5_reader *reader;
    bytes out = new_bytes(content.size);
    EXPECT_OK(context, st5_reader_open(context, archive.data, archive.size, &reader));
    if (offset)
        EXPECT_OK(context, st5_reader_seek(reader, offset));
    EXPECT_OK(context, st5_reader_read(reader, out.data, out.size, &out.size));
    expect_equal(out, (bytes){content.data + offset, content.size - offset});
    st5_reader_close(reader);
}

/* The content is two equal halves, and `frame` holds one. */
static void expect_frame_after(st5_context *context, bytes padded, bytes frame, bytes half)
{
    bytes joined = copy_bytes(padded.data, padded.size);
    bytes content = copy_bytes(half.data, half.size);
    append_bytes(&joined, frame.data, frame.size);
    append_bytes(&content, half.data, half.size);
    expect_every_call(context, joined, content, true);
    expect_reader_gives(context, joined, content, 0);
    expect_reader_gives(context, joined, content, half.size + 1);
    free(joined.data);
    free(content.data);
}

START_TEST(only_zeros_or_a_frame_may_follow_a_frame)
{
    static const size_t counts[] = {1, 3, 23, 24, 25, 39, 41, 10240, 40000};
    st5_context *context = open_host(KIB);
    const bytes content = make_data(NOISE, 1500);
    const bytes zeros = make_data(ZEROS, 40000);
    bytes archive = {0};
    do { /* until the end marker itself ends in a zero */
        free(archive.data);
        put_u32(content.data, get_u32(content.data) + 1);
        archive = store((u32)_i, content, KIB);
    } while (archive.data[archive.size - 1] != 0);
    expect_every_call(context, archive, content, true);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        bytes padded = copy_bytes(archive.data, archive.size);
        append_bytes(&padded, zeros.data, counts[i]);
        expect_every_call(context, padded, content, true);
        expect_frame_after(context, padded, archive, content);
        for (size_t half = 0; half <= 2; half++) {
            u8 *stray = padded.data + archive.size + (counts[i] - 1) * half / 2;
            *stray = 1;
            expect_every_call(context, padded, content, false);
            *stray = 0;
        }
        free(padded.data);
    }
    EXPECT_STATUS(context, st5_decompress(context, zeros.data, zeros.size, NULL, 0, NULL),
                  ST5_ERROR_FORMAT);
    free(zeros.data);
    close_subject((subject){context, content, archive});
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
              parse_segment_header(segment, &header, &failure));
    begin_frame(&state, &frame);
    header.side_check = (u32)hash_bytes(segment + SEGMENT_HEADER_BYTES, header.side_size);
    write_segment_header(segment, &header);
    ck_assert(add_segment(&state, &header, &failure));
    memcpy(segment + segment_span(&header), end_frame(&state), trailer_bytes(frame.version, 1));
    free_frame(&state);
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
    write_frame_header(subject.archive.data, &(frame_header){true, 1U << 30, 1U << 30, 1, 0});
    ck_assert_int_eq(decode_status(&subject, subject.archive), ST5_ERROR_LIMIT);
    ck_assert_ptr_nonnull(strstr(st5_error_detail(subject.context), "1073741824"));

    const u32 most = MAX_SEGMENT_BYTES;
    write_frame_header(subject.archive.data, &(frame_header){true, most, most, 1, 0});
    write_segment_header(subject.archive.data + FRAME_HEADER_BYTES,
                         &(segment_header){ST5_STATIC_RECIPE, most, most, 0, FRAME_HEADER_BYTES, 9,
                                           9, .version = 1});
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
    tcase_add_loop_test(tests, a_cut_at_any_offset_is_refused, 0, 5);
    tcase_add_loop_test(tests, any_flipped_bit_is_refused, 0, 5);
    tcase_add_loop_test(tests, dropped_repeated_swapped_or_foreign_segments_leave_a_true_prefix, 0,
                        3);
    tcase_add_loop_test(tests, a_segment_of_a_similar_archive_is_refused, 0, 9);
    tcase_add_loop_test(tests, a_false_length_does_not_shift_a_range, 0, 6);
    tcase_add_test(tests, the_damaged_samples_are_refused);
    tcase_add_loop_test(tests, only_zeros_or_a_frame_may_follow_a_frame, 1, LATEST_FORMAT + 1);
    tcase_add_loop_test(add_case(suite, "payloads"), hostile_payloads_are_refused_on_every_route, 0,
                        carry_route_count);
    tcase_add_test(tests, a_huge_header_is_refused_with_the_amount);
    return suite;
}
