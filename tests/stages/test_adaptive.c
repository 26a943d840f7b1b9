#include "adaptive/layout.h"
#include "support/support.h"

#define BLOCK_SIZE MIB

static st5_context *with_adaptive_coder(st5_context *context)
{
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_CODER, ST5_CODER_ADAPTIVE));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FILTER, ST5_FILTER_NONE));
    return context;
}

static segment_header header_of(bytes archive, u32 number)
{
    segment_header header;
    ck_assert(parse_segment_header(archive.data + segment_position(archive, number), &header,
                                   &(failure){0}));
    return header;
}

static void append_data(bytes *to, pattern pattern, size_t size)
{
    const bytes part = make_data(pattern, size);
    append_bytes(to, part.data, part.size);
    free(part.data);
}

/* Records that are too short for matches. Their column has runs of every class, runs that are cut
 * for their length, and a chunk that ends for its pages. */
static bytes make_long_runs(void)
{
    const bytes noise = make_data(NOISE, 64 * KIB);
    const u8 *next = noise.data;
    bytes content = {0};
    for (u32 copies = 1, kind = 1; copies < 3000; copies += 1 + copies / 4, kind++)
        for (u32 i = 0; i < copies; i++, next += 2) {
            const u8 record[] = {(u8)kind, 1, 2, 3, 4, (u8)kind, next[0], next[1]};
            append_bytes(&content, record, sizeof record);
        }
    for (u32 i = 0; i < 6000; i++, next += 4) {
        const u8 record[100] = {next[0], next[1], next[2], next[3]};
        append_bytes(&content, record, sizeof record);
    }
    free(noise.data);
    return content;
}

/* The host's archive, once the route has written the same and all three decoders have read it. */
static bytes check_route(st5_context *context, bytes content, u32 segment_size)
{
    st5_context *host = with_adaptive_coder(open_host(min_u32(BLOCK_SIZE, segment_size)));
    EXPECT_OK(host, st5_set_option(host, ST5_OPTION_SEGMENT_SIZE, segment_size));
    EXPECT_OK(context,
              st5_set_option(context, ST5_OPTION_BLOCK_SIZE, min_u32(BLOCK_SIZE, segment_size)));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SEGMENT_SIZE, segment_size));
    const bytes archive = encode(host, ST5_COMPRESS, content);
    expect_equal(encode(context, ST5_COMPRESS, content), archive);
    expect_decodes_to(context, archive, content);
    const bytes plain = new_bytes(content.size);
    ck_assert_uint_eq(plain_decode(archive.data, archive.size, plain.data, plain.size), plain.size);
    expect_equal(plain, content);
    st5_destroy(host);
    free(content.data);
    return archive;
}

START_TEST(codes_runs_of_every_length)
{
    st5_context *context = with_adaptive_coder(open_route(routes[_i], BLOCK_SIZE));
    const bytes archive = check_route(context, make_long_runs(), BLOCK_SIZE);
    ck_assert(header_of(archive, 0).recipe & ADAPTIVE_STAGE);
    ck_assert_uint_lt(archive.size, 80 * KIB);
    free(archive.data);
    st5_destroy(context);
}
END_TEST

/* Chunks of unlike lengths share a work-group, and the last is as short as it can be. */
START_TEST(codes_segments_of_any_size)
{
    static const u32 sizes[] = {12, 13, 63, 64, 65, 129, PAGE_BYTES, PAGE_BYTES + 1};
    st5_context *context = with_adaptive_coder(open_route(routes[_i], BLOCK_SIZE));
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        bytes content = {0};
        append_data(&content, ZEROS, sizes[i]);
        append_data(&content, TWO_SYMBOLS, sizes[i]);
        append_data(&content, NOISE, sizes[i]);
        append_data(&content, RUNS, sizes[i]);
        append_data(&content, PROSE, sizes[i] + 1);
        free(check_route(context, content, sizes[i]).data);
    }
    st5_destroy(context);
}
END_TEST

/* More chunks than the portable shape takes in one launch on a small device. */
START_TEST(codes_many_segments)
{
    st5_context *context = with_adaptive_coder(open_route(routes[_i], BLOCK_SIZE));
    free(check_route(context, make_data(TWO_SYMBOLS, 30000), 100).data);
    st5_destroy(context);
}
END_TEST

START_TEST(stores_what_does_not_shrink)
{
    enum { NOISE_SIZE = 64 * KIB };
    st5_context *context = with_adaptive_coder(open_route(routes[_i], BLOCK_SIZE));
    bytes content = {0};
    append_data(&content, NOISE, (size_t)4 * NOISE_SIZE);
    /* The second segment shrinks by its match alone, and coding would add 2% to its noise. */
    memset(content.data + (size_t)3 * NOISE_SIZE, 0, NOISE_SIZE);
    const bytes archive = check_route(context, content, 2 * NOISE_SIZE);
    ck_assert(is_stored(header_of(archive, 0).recipe));
    ck_assert(header_of(archive, 1).recipe & ADAPTIVE_STAGE);
    ck_assert_uint_le(header_of(archive, 1).body_size, NOISE_SIZE + 512);
    free(archive.data);
    st5_destroy(context);
}
END_TEST

/* The coder itself must notice, which the text tells from a wrong checksum. */
START_TEST(refuses_damaged_bodies)
{
    st5_context *context = with_adaptive_coder(open_route(routes[_i], BLOCK_SIZE));
    const bytes content = make_data(PROSE, 5000);
    const bytes archive = encode(context, ST5_COMPRESS, content);
    const u32 size = header_of(archive, 0).body_size;
    for (u32 trial = 0; trial < 26; trial++) {
        const bytes damaged = copy_bytes(archive.data, archive.size);
        u8 *body = damaged.data + segment_position(archive, 1) - size;
        if (trial < 24)
            body[(size - 1) * trial / 23] ^= 1 << trial % 8;
        else
            memset(body, trial % 2 ? 0xFF : 0, size);
        bytes restored;
        ck_assert_int_eq(try_decode(context, damaged, content.size, &restored), ST5_ERROR_CORRUPT);
        ck_assert_ptr_nonnull(strstr(st5_error_detail(context), "do not decode"));
        free(restored.data);
        free(damaged.data);
    }
    expect_decodes_to(context, archive, content);
    free(archive.data);
    free(content.data);
    st5_destroy(context);
}
END_TEST

START_TEST(beats_the_static_coder_on_text)
{
    static const size_t sizes[] = {KIB, 4 * KIB, 64 * KIB};
    const bytes text = read_file("data/sample.txt");
    const bytes content = {text.data, min_u64(text.size, sizes[_i])};
    st5_context *context = open_host(BLOCK_SIZE);
    const bytes chosen = encode(context, ST5_COMPRESS, content);
    ck_assert(header_of(chosen, 0).recipe & ADAPTIVE_STAGE);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_CODER, ST5_CODER_STATIC));
    const bytes other = encode(context, ST5_COMPRESS, content);
    ck_assert_uint_lt(chosen.size, other.size);
    free(other.data);
    free(chosen.data);
    free(text.data);
    st5_destroy(context);
}
END_TEST

START_TEST(checks_the_list_of_chunks)
{
    /* A segment of three pages and a byte, in two chunks unless the first covers it. */
    static const struct {
        u32 pages[2];
        u32 first_size;
        u32 body_size;
        u32 listed;
    } lists[] = {
        {{3, 1}, 100, 101, 2},      {{3, 1}, 3 * PAGE_BYTES, 3 * PAGE_BYTES + 1, 2},
        {{4}, 0, 100, 1},           {{5}, 0, 100, 0},
        {{3, 2}, 100, 101, 0},      {{3, 1}, 100, 99, 0},
        {{3, 1}, 100, 102, 0},      {{3, 1}, 3 * PAGE_BYTES + 1, 3 * PAGE_BYTES + 1, 0},
        {{3, 1}, 1U << 29, 100, 0},
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        u8 side[32] = {0};
        bit_writer writer = {.bytes = side};
        put_bits(&writer, lists[i].pages[0] - 1, PAGE_COUNT_BITS);
        if (lists[i].pages[1]) {
            put_number(&writer, lists[i].first_size, 13);
            put_bits(&writer, lists[i].pages[1] - 1, PAGE_COUNT_BITS);
        }
        adaptive_chunk chunks[4];
        stream coded = {.size = lists[i].body_size};
        stream column = {.segment = &(segment){0}, .size = 3 * PAGE_BYTES + 1, .outputs = &coded};
        stage_run run = {.streams = (stream *[]){&column},
                         .buffers[FIRST_OWN_BUFFER].host = chunks};
        const bool is_read = adaptive_stage.read_side(&run, 0, &(bit_reader){side, sizeof side, 0});
        ck_assert_msg(is_read == (lists[i].listed > 0) && run.listed == lists[i].listed, "list %zu",
                      i);
    }
}
END_TEST

static atomic_bool never_cancelled;

/* Runs one work-group of a host kernel. */
#define RUN_KERNEL(name, group, ...)                                                               \
    choose_host_program(true)->kernels[KERNEL_##name](group, (const argument[]){__VA_ARGS__},      \
                                                      &never_cancelled)
#define MEMORY(address)                                                                            \
    {                                                                                              \
        .handle = (address)                                                                        \
    }
#define NUMBER(number)                                                                             \
    {                                                                                              \
        .value = (number)                                                                          \
    }

/* The encoder's own chunks are far below the limit, so this makes one by hand. */
START_TEST(bounds_the_runs_of_a_chunk)
{
    enum { STRIDE = 2 * SLICE_BYTES };
    static _Alignas(64) u8 column[STRIDE], coded[STRIDE], restored[STRIDE];
    static u64 marks[STRIDE / MARK_BYTES];
    u32 size = MAX_ADAPTIVE_RUNS + (u32)_i;
    for (u32 i = 0; i < size; i++)
        column[i] = (u8)(i % 3);
    memset(marks, 0xFF, sizeof marks);
    adaptive_chunk chunk = {.bytes = size, .first_coded = 1};
    u32 damaged = 0;
    RUN_KERNEL(encode_adaptive, 0, MEMORY(column), MEMORY(marks), MEMORY(&chunk), NUMBER(0),
               MEMORY(coded));
    ck_assert_uint_lt(chunk.coded, size);
    RUN_KERNEL(decode_adaptive, 0, MEMORY(coded), MEMORY(&chunk), NUMBER(0), MEMORY(restored),
               MEMORY(&damaged));
    ck_assert_uint_eq(damaged, size > MAX_ADAPTIVE_RUNS);
    ck_assert_mem_eq(restored, column, MAX_ADAPTIVE_RUNS);
}
END_TEST

Suite *adaptive_suite(void)
{
    Suite *suite = suite_create("adaptive");
    TCase *on_routes = add_case(suite, "routes");
    tcase_add_loop_test(on_routes, codes_runs_of_every_length, 0, carry_route_count);
    tcase_add_loop_test(on_routes, codes_segments_of_any_size, 0, carry_route_count);
    tcase_add_loop_test(on_routes, codes_many_segments, 0, carry_route_count);
    tcase_add_loop_test(on_routes, stores_what_does_not_shrink, 0, carry_route_count);
    tcase_add_loop_test(on_routes, refuses_damaged_bodies, 0, carry_route_count);
    TCase *on_host = add_case(suite, "host");
    tcase_add_loop_test(on_host, beats_the_static_coder_on_text, 0, 3);
    tcase_add_test(on_host, checks_the_list_of_chunks);
    tcase_add_loop_test(on_host, bounds_the_runs_of_a_chunk, 0, 2);
    return suite;
}
