/* The container's records and frames, and the samples of format 2. */
#include "archive/frame_writer.h"
#include "support/archives.h"

#include <glob.h>

static const u32 lengths[] = {700, 1, 1000, 1000, 30};

/* What a stream writes when it is flushed after each of `lengths`. */
static bytes write_short_segments(u32 version, bytes content)
{
    bytes archive = new_bytes(content.size + 1000);
    sink sink = {.kind = TO_MEMORY, .capacity = archive.size, .bytes = archive.data};
    frame_writer writer = {.sink = &sink, .header = {true, 300, 1000, version, 0}};
    failure failure = {0};
    for (size_t i = 0; i < COUNT_OF(lengths); content.data += lengths[i++]) {
        segment_header header = {.block_size = 300,
                                 .length = lengths[i],
                                 .body_size = lengths[i],
                                 .content_hash = hash_bytes(content.data, lengths[i]),
                                 .side_check = (u32)hash_bytes("", 0)};
        u64 offset;
        ck_assert(place_segment(&writer, &header, &offset, &failure));
        write_segment_header(archive.data + offset, &header);
        memcpy(archive.data + offset + SEGMENT_HEADER_BYTES, content.data, lengths[i]);
    }
    ck_assert(finish_frames(&writer, &failure));
    archive.size = writer.size;
    return archive;
}

static void expect_plain_decoding(bytes archive, bytes content)
{
    bytes plain = new_bytes(content.size);
    plain.size = plain_decode(archive.data, archive.size, plain.data, plain.size);
    expect_equal(plain, content);
}

static void expect_readable(st5_context *context, bytes archive, bytes content)
{
    expect_decodes_to(context, archive, content);
    expect_plain_decoding(archive, content);
    for (size_t offset = 0; offset <= content.size; offset += 1 + content.size / 200) {
        bytes part = new_bytes(40);
        EXPECT_OK(context, st5_decompress_range(context, archive.data, archive.size, offset, 40,
                                                part.data, part.size, &part.size));
        expect_equal(part, (bytes){content.data + offset, min_u64(40, content.size - offset)});
    }
}

START_TEST(a_short_segment_ends_a_frame_in_format_1_only)
{
    st5_context *context = open_host(KIB);
    const bytes content = make_data(NOISE, 2731);
    const bytes archive = write_short_segments((u32)_i, content);
    st5_info info;
    expect_readable(context, archive, content);
    EXPECT_OK(context, st5_inspect(context, archive.data, archive.size, &info, sizeof info));
    ck_assert_uint_eq(info.frames, _i == 1 ? 3 : 1);
    ck_assert_uint_eq(info.segments, COUNT_OF(lengths));
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

START_TEST(a_small_frame_costs_little)
{
    static const size_t overheads[] = {52, 108, 192, 260};
    st5_context *context = open_host(KIB);
    for (size_t count = 0; count < COUNT_OF(overheads); count++) {
        const bytes content = make_data(NOISE, 10 * count);
        const bytes archive = store(2, content, 10);
        ck_assert_uint_eq(archive.size - content.size, overheads[count]);
        expect_readable(context, archive, content);
        free(archive.data);
        free(content.data);
    }
    st5_destroy(context);
}
END_TEST

START_TEST(a_frame_allocates_in_proportion_to_its_segments)
{
    frame_state frame = {0};
    failure failure = {0};
    begin_frame(&frame, &(frame_header){true, 1, 1, (u32)_i, 0});
    for (u32 count = 1; count <= MAX_FRAME_SEGMENTS; count++) {
        const bool was_full = is_full(&frame);
        if (was_full || !add_segment(&frame, &(segment_header){.length = 1}, &failure) ||
            frame.trailer.size > (count <= 4 ? 0 : 2 * (40 + 13 * count)))
            ck_abort_msg("at %u segments", count);
    }
    ck_assert(is_full(&frame));
    free_frame(&frame);
}
END_TEST

START_TEST(only_recipes_that_make_sense_are_accepted)
{
    u32 accepted = 0;
    for (u32 n = 0; n < 256; n++) {
        const u8 values[] = {n & 3, n >> 2 & 3, n >> 4 & 3, n >> 6};
        const bool is_known = values[0] < 2 && values[1] < 2 && values[2] < 3 && values[3] < 3;
        segment_header header = {.block_size = 100,
                                 .length = 100,
                                 .offset = ((u64)1 << 45) - 1,
                                 .position = ((u64)1 << 46) - 3,
                                 .side_size = values[2] ? 4 : 0,
                                 .body_size = values[3] ? 50 : 100,
                                 .version = 2,
                                 .link = UINT32_MAX - n};
        segment_header parsed;
        failure failure = {0};
        u8 bytes[SEGMENT_HEADER_BYTES];
        u8 again[SEGMENT_HEADER_BYTES];
        write_segment_header(bytes, &header);
        memcpy(bytes + TAG_BYTES, values, sizeof values);
        put_u32(bytes + sizeof bytes - 4, (u32)hash_bytes(bytes, sizeof bytes - 4));
        if (parse_segment_header(bytes, &parsed, &failure)) {
            write_segment_header(again, &parsed);
            ck_assert_mem_eq(again, bytes, sizeof bytes);
            ck_assert(parsed.offset == header.offset && parsed.position == header.position &&
                      parsed.link == header.link);
            accepted++;
        } else {
            ck_assert_int_eq(failure.status, is_known ? ST5_ERROR_CORRUPT : ST5_ERROR_UNSUPPORTED);
        }
    }
    /* Stored; two transforms alone; and filter, matches, transform and coder two ways each. */
    ck_assert_uint_eq(accepted, 1 + 2 + 16);
}
END_TEST

static recipe first_recipe(bytes archive)
{
    segment_header header;
    return archive.size > FRAME_HEADER_BYTES + SEGMENT_HEADER_BYTES &&
                   parse_segment_header(archive.data + FRAME_HEADER_BYTES, &header, &(failure){0})
               ? header.recipe
               : 0;
}

/* A good sample's own checksums say what it holds. Returns the stages of their first segments. */
static recipe check_samples(const char *names, int route)
{
    st5_context *context = open_route(routes[route], 1);
    recipe stages = 0;
    glob_t found;
    ck_assert_int_eq(glob(names, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = found.gl_pathv[i];
        const bytes archive = read_file(name);
        const st5_status expected = strstr(name, "/good-")          ? ST5_OK
                                    : strstr(name, "/unsupported-") ? ST5_ERROR_UNSUPPORTED
                                    : strstr(name, "-truncated")    ? ST5_ERROR_TRUNCATED
                                                                    : ST5_ERROR_CORRUPT;
        bytes decoded;
        const st5_status status = try_decode(context, archive, MIB, &decoded);
        ck_assert_msg(status == expected, "%s gave %d: %s", name, status,
                      st5_error_detail(context));
        if (status == ST5_OK)
            stages |= first_recipe(archive);
        if (status == ST5_OK && route == 0)
            expect_plain_decoding(archive, decoded);
        free(archive.data);
        free(decoded.data);
    }
    globfree(&found);
    st5_destroy(context);
    return stages;
}

START_TEST(samples_of_format_2_are_read_or_refused)
{
    ck_assert_uint_eq(check_samples("data/archives-2/*.st5", _i), stages_of_format(2));
}
END_TEST

START_TEST(samples_of_format_3_are_read_or_refused)
{
    ck_assert_uint_eq(check_samples("data/archives-3/*.st5", _i), stages_of_format(3));
}
END_TEST

Suite *format_suite(void)
{
    Suite *suite = suite_create("format");
    TCase *tests = add_case(suite, "format");
    tcase_add_loop_test(tests, a_short_segment_ends_a_frame_in_format_1_only, 1, 3);
    tcase_add_test(tests, a_small_frame_costs_little);
    tcase_add_loop_test(tests, a_frame_allocates_in_proportion_to_its_segments, 1, 3);
    tcase_add_test(tests, only_recipes_that_make_sense_are_accepted);
    tcase_add_test(tests, samples_of_format_2_are_read_or_refused);
    tcase_add_test(tests, samples_of_format_3_are_read_or_refused);
    tcase_add_loop_test(add_case(suite, "routes"), samples_of_format_2_are_read_or_refused, 1,
                        carry_route_count);
    tcase_add_loop_test(add_case(suite, "routes"), samples_of_format_3_are_read_or_refused, 1,
                        carry_route_count);
    return suite;
}
