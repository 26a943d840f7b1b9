/* Sizes, counts and contents that no encoder of columns or numbers writes. */
#include "archive/frame_writer.h"
#include "stages/pieces.h"
#include "support/support.h"
#include "tables/number.h"
#include "tokens/token.h"

#include <stdio.h>

#define LINES 30U
#define LINE_BYTES 12U
#define LENGTH (LINES * LINE_BYTES)
#define FIRST_VALUE 1000000000U

/* With checks that hold, so that only the stages can refuse it. */
static bytes seal(segment_header header, const u8 *side, const u8 *body)
{
    failure failure = {0};
    bytes archive = new_bytes(payload_size(&header) + 200);
    sink sink = {.kind = TO_MEMORY, .capacity = archive.size, .bytes = archive.data};
    frame_writer writer = {
        .sink = &sink,
        .header = {.is_compressed = true, .block_size = MIB, .segment_size = MIB, .version = 3}};
    u64 offset;
    header.side_check = (u32)hash_bytes(side, header.side_size);
    ck_assert(place_segment(&writer, &header, &offset, &failure) &&
              finish_frames(&writer, &failure));
    write_segment_header(archive.data + offset, &header);
    memcpy(archive.data + offset + SEGMENT_HEADER_BYTES, side, header.side_size);
    memcpy(archive.data + offset + SEGMENT_HEADER_BYTES + header.side_size, body, header.body_size);
    archive.size = writer.size;
    return archive;
}

static bytes counting_lines(void)
{
    char text[LENGTH + 1];
    for (u32 line = 0; line < LINES; line++)
        (void)snprintf(text + (size_t)line * LINE_BYTES, LINE_BYTES + 1, "a%u\n",
                       FIRST_VALUE + line);
    return copy_bytes(text, sizeof text - 1);
}

/* Each is added to a field of a sound segment of counting_lines(). */
typedef struct harm {
    const char *error;
    i32 stride, lists, key, form, tokens, length, removed, words, last_token, last_digit;
} harm;

#define BAD_FIELDS "invalid side information (numbers)"
#define BAD_STREAMS "do not decode"

static const harm harms[] = {
    {NULL, .lists = 0},
    {BAD_FIELDS, .stride = 5},
    {BAD_FIELDS, .lists = 2},
    {BAD_FIELDS, .lists = 1 << 30},
    {BAD_FIELDS, .key = 1 << KEY_BITS},
    {BAD_FIELDS, .form = 1}, /* whose bias is too large for a byte */
    {BAD_FIELDS, .tokens = 1 << 30},
    {BAD_FIELDS, .tokens = 2 * LENGTH - LINES},
    {BAD_FIELDS, .length = -1},
    {BAD_FIELDS, .length = 1 << 20},
    {BAD_FIELDS, .removed = LENGTH},
    {BAD_FIELDS, .words = 1 << 28},
    {BAD_STREAMS, .key = 1},
    {BAD_STREAMS, .tokens = -1},
    {BAD_STREAMS, .tokens = 1},
    {BAD_STREAMS, .words = -1},
    {BAD_STREAMS, .words = 1},
    {BAD_STREAMS, .removed = 1},
    {BAD_STREAMS, .last_digit = 1},
    {BAD_STREAMS, .last_token = 253},
    {BAD_STREAMS, .last_token = 253, .words = 2}, /* which makes a number too long for its piece */
    {BAD_STREAMS, .form = -1},                    /* which makes all but one too short */
};

static bytes harmed_numbers(const harm *harm, bytes content)
{
    u8 side[64], body[LENGTH] = {0};
    const u32 skeleton = 3 * LINES - (u32)harm->removed % LENGTH, tokens = LINES + harm->tokens % 2;
    const u32 words = 1 + harm->words % 4;
    for (u32 i = 0; i < skeleton; i++)
        body[i] = (u8) "a0\n"[i % 3];
    body[3 * LINES - 2] += harm->last_digit;
    memset(body + skeleton, (int)fold_sign(1), tokens);
    body[skeleton] = (u8)token_of(fold_sign(FIRST_VALUE));
    body[skeleton + tokens - 1] += harm->last_token;
    put_u32(body + skeleton + tokens, (u32)(fold_sign(FIRST_VALUE) - token_base(body[skeleton])));

    text_number mark;
    number_scan scan = scan_numbers(body, (block_span){0, skeleton}, (number_rules){'\n', 0});
    ck_assert(next_number(&scan, &mark));
    bit_writer out = {.bytes = side};
    put_bits(&out, '\n', 8 + NUMBER_FLAG_BITS);
    put_bits(&out, harm->stride, 3);
    put_number(&out, harm->lists, 0);
    put_number(&out, mark.key + harm->key, KEY_BITS - 1);
    put_bits(&out, LIST_OF_DIFFERENCES + harm->form, 2);
    if (harm->form > 0)
        put_number(&out, 256, 4);
    put_number(&out, LINES + harm->tokens, 12);
    put_size(&out, &NEW_SERIES, LENGTH + harm->length);
    put_size(&out, &NEW_SERIES, LENGTH - 3 * LINES + harm->removed);
    put_size(&out, &NEW_SERIES, 1 + harm->words);
    return seal((segment_header){.recipe = NUMBERS_STAGE,
                                 .block_size = MIB,
                                 .length = LENGTH,
                                 .side_size = (u32)units_in(out.position, 8),
                                 .body_size = skeleton + tokens + 4 * words,
                                 .content_hash = hash_bytes(content.data, content.size),
                                 .version = 3,
                                 .schindler_log = MAX_SCHINDLER_LOG},
                side, body);
}

START_TEST(harmed_numbers_are_refused)
{
    st5_context *context = open_route(routes[_i], MIB);
    const bytes content = counting_lines();
    for (const harm *harm = harms; harm < harms + COUNT_OF(harms); harm++) {
        const bytes archive = harmed_numbers(harm, content);
        if (harm->error) {
            bytes restored;
            EXPECT_STATUS(context, try_decode(context, archive, content.size, &restored),
                          ST5_ERROR_CORRUPT);
            ck_assert_msg(strstr(st5_error_detail(context), harm->error), "harm %d: %s",
                          (int)(harm - harms), st5_error_detail(context));
            free(restored.data);
        } else {
            expect_decodes_to(context, archive, content);
        }
        free(archive.data);
    }
    free(content.data);
    st5_destroy(context);
}
END_TEST

/* Two columns have 13 bits, and then a size each of 13 bits or more. */
START_TEST(harmed_columns_are_refused)
{
    st5_context *context = open_route(routes[_i], MIB), *host = open_host(MIB);
    bytes content = {0};
    for (u32 line = 0; line < 100; line++)
        append_bytes(&content, "left,right\n", 11);
    EXPECT_OK(host, st5_set_option(host, ST5_OPTION_FORMAT, 3));
    EXPECT_OK(host, st5_set_option(host, ST5_OPTION_FILTER, ST5_FILTER_COLUMNS));
    const bytes sound = encode(host, ST5_COMPRESS, content);
    segment_header header;
    u8 *side = sound.data + FRAME_HEADER_BYTES + SEGMENT_HEADER_BYTES;
    ck_assert(parse_segment_header(sound.data + FRAME_HEADER_BYTES, &header, &(failure){0}));
    for (u32 bit = 0; bit < 3 * 13; bit++) {
        side[bit / 8] ^= 1 << bit % 8;
        const bytes archive = seal(header, side, side + header.side_size);
        side[bit / 8] ^= 1 << bit % 8;
        bytes restored;
        EXPECT_STATUS(context, try_decode(context, archive, content.size, &restored),
                      ST5_ERROR_CORRUPT);
        /* A delimiter that the text holds may give other content, which its hash refuses. */
        const char *error = bit >= 8 ? "side information (columns)" : bit == 6 ? "" : BAD_STREAMS;
        ck_assert_msg(strstr(st5_error_detail(context), error), "bit %u: %s", bit,
                      st5_error_detail(context));
        free(restored.data);
        free(archive.data);
    }
    free(sound.data);
    free(content.data);
    st5_destroy(host);
    st5_destroy(context);
}
END_TEST

Suite *hostile_tables_suite(void)
{
    Suite *suite = suite_create("hostile_tables");
    TCase *harmed = add_case(suite, "harmed");
    tcase_add_loop_test(harmed, harmed_numbers_are_refused, 0, carry_route_count);
    tcase_add_loop_test(harmed, harmed_columns_are_refused, 0, carry_route_count);
    return suite;
}
