/* The chooser finds arrays in bare bytes, is not misled by hints, and leaves other data alone. */
#include "support/arrays.h"

#define CHUNK_ITEMS 65536U

static const struct {
    array_spec spec;
    const char *chain;
} arrays[] = {
    {{WEIGHTS, 2, .row = 1}, "planes(float16)[1]+order0"},
    {{WEIGHTS, 4, .row = 1}, "planes(float32)[3]+order0"},
    {{WEIGHTS, 4, true, .row = 1}, "planes(float32)[0]+order0"},
    {{TERRAIN, 2, .row = 256}, "tokens(int16,row=256,differences=1)[0]"},
    {{TERRAIN, 4, true, .row = 1001}, "tokens(int32be,row=1001,differences=1)[0]"},
    {{TERRAIN, 8, .row = 37}, "tokens(int64,row=37,differences=1)[0]"},
    {{WAVES, 4, true, .row = 360}, "tokens(float32be,row=360,"},
    {{WAVES, 8, .row = 500}, "tokens(float64,row=500,"},
    {{MEASURED, 4, .row = 350}, "ranks[0]+tokens(int16,row=350,"},
};

static array_spec spec_of(int number)
{
    array_spec spec = arrays[number].spec;
    spec.count = CHUNK_ITEMS;
    spec.seed = (u64)number;
    return spec;
}

START_TEST(bare_arrays_are_recognised)
{
    st5_context *context = open_format_3(routes[0]);
    const chains made = check_chains(context, make_array(spec_of(_i)));
    ck_assert_msg(strstr(made.text, arrays[_i].chain), "%s", made.text);
    st5_destroy(context);
}
END_TEST

static void expect_about(st5_context *context, array_spec spec, size_t size)
{
    const chains made = check_chains(context, make_array(spec));
    ck_assert_msg(made.archive_size <= size + size / 50 + spec.head, "head %u: %zu, not %zu: %s",
                  spec.head, made.archive_size, size, made.text);
}

START_TEST(headers_odd_lengths_and_wrong_hints_cost_little)
{
    st5_context *context = open_format_3(routes[0]);
    array_spec spec = spec_of(_i);
    hint_at(context, spec);
    const size_t size = check_chains(context, make_array(spec)).archive_size;
    hint_at(context,
            (array_spec){TERRAIN, spec.item_size == 2 ? 8 : 2, !spec.is_big_endian, .row = 99});
    expect_about(context, spec, size);
    hint_at(context, (array_spec){WAVES, 12, .row = UINT32_MAX});
    expect_about(context, spec, size);
    st5_destroy(context);
    context = open_format_3(routes[0]);
    for (spec.head = 128; spec.head < 128 + spec.item_size; spec.head++, spec.tail += 3)
        expect_about(context, spec, size);
    st5_destroy(context);
}
END_TEST

/* With this hint, the chooser takes only a glance at data that looks like weights. */
START_TEST(a_hint_of_weights_costs_no_array_much)
{
    st5_context *context = open_format_3(routes[0]);
    const size_t size = check_chains(context, make_array(spec_of(_i))).archive_size;
    hint_at(context, (array_spec){WEIGHTS, 2, .row = 1});
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_ROW_ITEMS, 0));
    expect_about(context, spec_of(_i), size);
    st5_destroy(context);
}
END_TEST

static bytes joined(bytes first, bytes second)
{
    append_bytes(&first, second.data, second.size);
    free(second.data);
    return first;
}

START_TEST(tensors_of_several_types_share_planes)
{
    st5_context *context = open_format_3(routes[0]);
    const array_spec singles = {WEIGHTS, 4, .row = 1, .count = 4 * CHUNK_ITEMS, .head = 1000};
    const array_spec halves = {WEIGHTS, 2, .row = 1, .count = 16 * CHUNK_ITEMS};
    const size_t apart = check_chains(context, make_array(singles)).archive_size +
                         check_chains(context, make_array(halves)).archive_size;
    const chains made = check_chains(context, joined(make_array(singles), make_array(halves)));
    ck_assert_msg(made.archive_size < apart + apart / 100, "%s", made.text);
    st5_destroy(context);
}
END_TEST

/* Tables of addresses, which are smooth and sparse, between stretches of other data. */
static bytes make_program(void)
{
    const bytes made = make_data(PROSE, 400000);
    for (u32 at = 0; at < made.size; at += sizeof(u64))
        if (at / 4096 % 4 > 0)
            memcpy(made.data + at, &(u64){0x400000 + at / 64 % 500 * 48}, sizeof(u64));
    return made;
}

START_TEST(other_data_is_no_array)
{
    st5_context *context = open_format_3(routes[0]);
    const bytes others[] = {make_data(PROSE, 100000), make_data(NOISE, 100000),
                            make_data(PERIOD_6, 100000), read_file("libst5/st5.h"), make_program()};
    for (u32 k = 0; k < COUNT_OF(others); k++) {
        hint_at(context, (array_spec){WAVES, 4, .row = 100});
        const chains made = check_chains(context, others[k]);
        ck_assert_msg(!strstr(made.text, "planes(") && !strstr(made.text, "tokens("), "%s",
                      made.text);
    }
    st5_destroy(context);
}
END_TEST

START_TEST(an_array_that_recurs_is_not_coded_again)
{
    st5_context *context = open_format_3(routes[0]);
    const array_spec spec = {WEIGHTS, 4, .row = 1, .count = CHUNK_ITEMS + 1};
    const size_t once = check_chains(context, make_array(spec)).archive_size;
    const chains twice = check_chains(context, joined(make_array(spec), make_array(spec)));
    ck_assert_msg(twice.archive_size < once + once / 20, "%s", twice.text);
    st5_destroy(context);
}
END_TEST

START_TEST(values_that_recur_far_apart_get_ranks)
{
    st5_context *context = open_format_3(routes[0]);
    const bytes values = make_array((array_spec){WEIGHTS, 8, .row = 1, .count = 20000});
    const bytes drawn = new_bytes(MIB);
    u64 state = 1;
    for (size_t at = 0; at < drawn.size; at += sizeof(u64))
        memcpy(drawn.data + at, values.data + sizeof(u64) * draw_below(&state, 20000), sizeof(u64));
    const chains made = check_chains(context, drawn);
    ck_assert_msg(made.archive_size < MIB / 4 + values.size, "%s", made.text);
    free(values.data);
    st5_destroy(context);
}
END_TEST

START_TEST(every_route_chooses_alike)
{
    st5_context *context = open_format_3(routes[_i]);
    for (int k = 0; k < (int)COUNT_OF(arrays); k += 4)
        ck_assert(strstr(check_chains(context, make_array(spec_of(k))).text, arrays[k].chain));
    st5_destroy(context);
}
END_TEST

Suite *array_choice_suite(void)
{
    Suite *suite = suite_create("array_choice");
    TCase *host = add_case(suite, "host");
    tcase_add_loop_test(host, bare_arrays_are_recognised, 0, COUNT_OF(arrays));
    tcase_add_loop_test(host, headers_odd_lengths_and_wrong_hints_cost_little, 0, COUNT_OF(arrays));
    tcase_add_loop_test(host, a_hint_of_weights_costs_no_array_much, 0, COUNT_OF(arrays));
    tcase_add_test(host, tensors_of_several_types_share_planes);
    tcase_add_test(host, an_array_that_recurs_is_not_coded_again);
    tcase_add_test(host, values_that_recur_far_apart_get_ranks);
    tcase_add_test(host, other_data_is_no_array);
    tcase_add_loop_test(add_case(suite, "routes"), every_route_chooses_alike, 1, carry_route_count);
    return suite;
}
