/* What the CPU shape's full transform has of its own. The kernels are compiled in, so that a test
 * can choose the sort, cancel at any poll, and give them exactly the scratch that they ask for. */
#include "support/support.h"

#include "common/platform.h"

static u64 polls_left = UINT64_MAX;

static bool poll_cancel(void)
{
    (void)current_cancel;
    if (polls_left == 0)
        return true;
    polls_left--;
    return false;
}

#undef is_cancelled
#define is_cancelled() poll_cancel()
#define ENCODES
#define DECODES
#include "bwt/cpu.cl"

#define NO_PATIENCE 0U
#define ENDLESS_PATIENCE (1U << 20)
#define LOAD_SLACK 7U

static u32 next_random(u32 *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 8;
}

/* What follows the block must not matter, so it is the highest byte. */
static bytes new_block(u32 size)
{
    bytes block = new_bytes(size + LOAD_SLACK);
    memset(block.data, 0xFF, block.size);
    block.size = size;
    return block;
}

static bytes padded(bytes text)
{
    const bytes block = new_block((u32)text.size);
    memcpy(block.data, text.data, text.size);
    free(text.data);
    return block;
}

static u32 *dirty_scratch(u32 words)
{
    return memset(new_bytes(words * sizeof(u32)).data, 0xA5, words * sizeof(u32));
}

/* Small alphabets, with runs, periods and a few edits. */
static bytes make_knotty(u32 seed, u32 size)
{
    const u32 alphabet = 1U << next_random(&seed) % 4 << next_random(&seed) % 2 * 5;
    const u32 period = 1 + next_random(&seed) % (seed >> 31 ? 9 : size);
    const u32 edit_gap = 1U << next_random(&seed) % 10;
    const u32 run_length = 1 + next_random(&seed) % 3 * 6;
    const bytes text = new_block(size);
    for (u32 i = 0; i < size; i++) {
        if (i >= period && next_random(&seed) % edit_gap)
            text.data[i] = text.data[i - period];
        else if (i > 0 && next_random(&seed) % run_length)
            text.data[i] = text.data[i - 1];
        else
            text.data[i] = (u8)((next_random(&seed) >> 8) % alphabet);
    }
    return text;
}

static bytes make_fibonacci(u32 size)
{
    const bytes text = new_block(size);
    memcpy(text.data, "ab", 2);
    for (u32 shorter = 1, longer = 2; longer < size; shorter = longer - shorter) {
        memcpy(text.data + longer, text.data, min_u32(shorter, size - longer));
        longer += shorter;
    }
    return text;
}

static bytes make_twice(pattern pattern, u32 size)
{
    const bytes text = padded(make_data(pattern, size));
    memcpy(text.data + size / 2, text.data, size / 2);
    return text;
}

static void invert_in_parts(bytes column, u32 index, u32 parts)
{
    const block_span block = {0, (u32)column.size};
    u32 *scratch = dirty_scratch(bwt_inverse_words(block.size));
    u32 *pair_links = (u32 *)new_bytes(BIGRAMS * sizeof(u32)).data;
    for (u32 phase = LINK_PHASE; phase <= JOIN_PHASE; phase *= 2) {
        u32 ticket = 0;
        invert_bwt_blocks(column.data, &block, &index, 1, parts, phase, &ticket, scratch, 0,
                          pair_links);
    }
    free(pair_links);
    free(scratch);
}

static void invert(bytes column, u32 index)
{
    invert_in_parts(column, index, 1);
}

/* Frees `text`. */
static void expect_both_ways(bytes text, u32 patience)
{
    const u32 size = (u32)text.size;
    const bytes expected = new_bytes(size), column = new_bytes(size);
    const size_t index = naive_bwt(text.data, size, expected.data);
    u32 *scratch = dirty_scratch(bwt_sort_words(size));
    ck_assert_uint_eq(transform_block(text.data, size, scratch, patience, column.data), index);
    ck_assert(are_equal(column, expected));
    invert(column, (u32)index);
    expect_equal(column, text);
    free(scratch);
    free(expected.data);
    free(text.data);
}

START_TEST(each_sort_is_right_alone)
{
    const u32 patience = _i ? ENDLESS_PATIENCE : NO_PATIENCE;
    for (u32 seed = 0; seed < 2000; seed++)
        expect_both_ways(make_knotty(seed, 1 + seed * 7 % (seed % 20 ? 150 : 5000)), patience);
    expect_both_ways(make_fibonacci(3000), patience);
    /* More LMS suffixes than a radix sort takes, and more samples than walkers. */
    expect_both_ways(padded(make_data(NOISE, 250000)), patience);
    expect_both_ways(padded(make_data(TWO_SYMBOLS, 300000)), patience);
}
END_TEST

/* Every second suffix is an LMS suffix, and few names repeat: the most scratch that a block can
 * use. */
START_TEST(the_densest_lms_fit)
{
    for (u32 size = 2; size < 200000; size = size * 5 + 1) {
        const bytes text = padded(make_data(NOISE, size));
        for (u32 i = 0; i < size; i++)
            text.data[i] = i % 2 ? text.data[i] % 64 + i % 4 / 2 * 64 : text.data[i] | 128;
        memcpy(text.data + (size_t)size / 8 * 4, text.data, min_u32(size / 8 * 4, 8));
        expect_both_ways(text, _i ? ENDLESS_PATIENCE : NO_PATIENCE);
    }
}
END_TEST

/* Frees `text`. Asserts that the work stays linear either way. */
static bool bytes_suffice(bytes text)
{
    const u32 size = (u32)text.size;
    u32 *scratch = dirty_scratch(bwt_sort_words(size));
    tie_breaker ties = carve_tie_breaker(text.data, size, scratch);
    const u32 count = find_lms((symbol_text){text.data, size, 256, 0, false}, ties.lms);
    const bool is_sorted = sort_by_bytes(&ties, count, SORT_PATIENCE);
    ck_assert_uint_le(ties.work, (u64)size * SORT_PATIENCE / 2);
    free(scratch);
    free(text.data);
    return is_sorted;
}

START_TEST(only_hopeless_blocks_are_sorted_by_names)
{
    ck_assert(bytes_suffice(padded(read_file("data/sample.txt"))));
    ck_assert(bytes_suffice(make_twice(NOISE, 400000)));
    ck_assert(bytes_suffice(make_twice(RUNS, 400000)));
    ck_assert(!bytes_suffice(make_fibonacci(400000)));
    ck_assert(!bytes_suffice(padded(make_data(PERIOD_3, 400000))));
}
END_TEST

/* The walk from the empty suffix gives the block's end. Whatever it does not reach is zero. */
static bytes walk_plainly(bytes column, u32 index)
{
    const u32 size = (u32)column.size;
    const bytes text = new_bytes(size);
    u32 *steps = dirty_scratch(size);
    u32 rows[257] = {1};
    for (u32 i = 0; i < size; i++)
        rows[column.data[i] + 1]++;
    for (u32 byte = 0; byte < 256; byte++)
        rows[byte + 1] += rows[byte];
    for (u32 i = 0; i < size; i++)
        steps[i] = rows[column.data[i]]++;
    memset(text.data, 0, size);
    for (u32 row = 0, left = size; row != index; row = steps[row - (row > index)])
        text.data[--left] = column.data[row - (row > index)];
    free(steps);
    return text;
}

START_TEST(any_column_inverts_within_its_block)
{
    for (u32 seed = 0; seed < 600; seed++) {
        const u32 size = 1 + seed * 131 % (seed % 100 ? seed % 4 ? 40 : 5000 : 100000);
        const u32 index = seed % 3 ? 1 + seed * 977 % size : seed % 2 ? size : 1;
        const bytes column = make_knotty(seed, size);
        const bytes expected = walk_plainly(column, index);
        invert(column, index);
        expect_equal(column, expected);
        free(expected.data);
    }
}
END_TEST

/* The index is a sampled row, then the first row of a part. More parts are offered than fit. */
START_TEST(parts_of_any_column_make_the_whole)
{
    const u32 size = 3 * MIB + 77;
    const u32 indices[] = {sampled_row(&(inversion){0}, 2000), MIB, size};
    const bytes column = make_data(_i == 0 ? NOISE : _i == 1 ? RUNS : ZEROS, size);
    const bytes expected = walk_plainly(column, indices[_i]);
    invert_in_parts(column, indices[_i], 4);
    expect_equal(column, expected);
    free(expected.data);
}
END_TEST

/* Two blocks for six threads: the first is shared three ways, and the second is too small. */
START_TEST(idle_workers_share_a_block)
{
    const bytes content = make_data(PROSE, 3 * MIB + 5000);
    st5_context *contexts[] = {
        open_host(3 * MIB),
        open_route((route){"cpu", ST5_SHAPE_CPU, ST5_GATHER_AUTO, false}, 3 * MIB)};
    EXPECT_OK(contexts[0], st5_set_option(contexts[0], ST5_OPTION_ORDER, ST5_ORDER_FULL));
    const bytes archive = encode(contexts[0], ST5_TRANSFORM, content);
    for (u32 i = 0; i < 2; i++) {
        EXPECT_OK(contexts[i], st5_set_option(contexts[i], ST5_OPTION_THREADS, 6));
        expect_decodes_to(contexts[i], archive, content);
        st5_destroy(contexts[i]);
    }
    free(archive.data);
    free(content.data);
}
END_TEST

/* Each phase must bear what the one before left unfinished. Returns the polls that it made. */
static u64 cancel_after(bytes text, bool inverts, u64 polls)
{
    const block_span block = {0, (u32)text.size};
    const bytes column = copy_bytes(text.data, text.size);
    u32 *scratch = dirty_scratch(bwt_sort_words(block.size));
    u32 ticket = 0, index = 0;
    polls_left = polls;
    if (inverts)
        invert(column, block.size / 2);
    else
        sort_bwt_blocks(text.data, &block, 1, &ticket, scratch, 0, SORT_PATIENCE, column.data,
                        &index);
    free(scratch);
    free(column.data);
    return polls - polls_left;
}

START_TEST(a_cancel_is_safe_at_any_poll)
{
    const bytes texts[] = {make_fibonacci(600), padded(make_data(NOISE, 210000))};
    const bytes text = texts[_i / 2];
    const u64 total = cancel_after(text, _i % 2, UINT64_MAX);
    ck_assert_uint_gt(total, 4);
    for (u64 polls = 0; polls < total; polls += 1 + (text.size > 1000 ? polls / 3 : 0))
        ck_assert_uint_eq(cancel_after(text, _i % 2, polls), polls);
    polls_left = UINT64_MAX;
    free(texts[0].data);
    free(texts[1].data);
}
END_TEST

Suite *bwt_cpu_suite(void)
{
    Suite *suite = suite_create("bwt_cpu");
    TCase *tests = add_case(suite, "kernels");
    tcase_add_loop_test(tests, each_sort_is_right_alone, 0, 2);
    tcase_add_loop_test(tests, the_densest_lms_fit, 0, 2);
    tcase_add_test(tests, only_hopeless_blocks_are_sorted_by_names);
    tcase_add_test(tests, any_column_inverts_within_its_block);
    tcase_add_loop_test(tests, parts_of_any_column_make_the_whole, 0, 3);
    tcase_add_test(tests, idle_workers_share_a_block);
    tcase_add_loop_test(tests, a_cancel_is_safe_at_any_poll, 0, 4);
    return suite;
}
