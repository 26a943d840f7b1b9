#include "support/arrays.h"

#include <string.h>

u32 draw_below(u64 *state, u32 limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (u32)((*state >> 32) * limit >> 32);
}

static u64 draw_bits(u64 *state)
{
    const u64 high = draw_below(state, UINT32_MAX);
    return high << 32 | draw_below(state, UINT32_MAX);
}

/* Items under 8 bytes are the top of a float32, as a bfloat16 is. */
static u64 float_item(double value, u32 size)
{
    const float single = (float)value;
    u64 bits = 0;
    memcpy(&bits, size == 8 ? (const void *)&value : &single, size == 8 ? 8 : 4);
    return size < 4 ? bits >> (32 - 8 * size) : bits;
}

static u64 special_item(u64 *state, u32 size)
{
    const u64 top = (u64)1 << (8 * size - 1), infinity = float_item(__builtin_inf(), size);
    const u64 kinds[] = {0, 1, top - 1, infinity, infinity | 1, infinity | draw_bits(state)};
    const u32 kind = draw_below(state, COUNT_OF(kinds) + 1);
    const u64 sign = top * draw_below(state, 2);
    return kind < COUNT_OF(kinds) ? kinds[kind] ^ sign : draw_bits(state);
}

/* `slopes` are the last row's steps from left to right. */
static i64 next_height(u64 *state, i64 height, i64 *slopes, u32 column)
{
    slopes[column] += (i64)draw_below(state, 5) - 2;
    return (column ? height : 0) + slopes[column];
}

static u64 make_item(const array_spec *spec, u64 *state, u32 index, i64 height)
{
    const u32 size = spec->item_size;
    switch (spec->texture) {
    case WEIGHTS:
        return float_item(((double)draw_bits(state) / 0x1p64 - 0.5) / 16, size);
    case WAVES:
        return float_item(((double)height + (double)draw_bits(state) / 0x1p64) / 1000, size);
    case MEASURED:
        return float_item(index / 50 % 7 == 3 ? -1e10 : (double)height * 0.01, size);
    case SPECIALS:
        return index < spec->count / 2 ? special_item(state, size) : 0;
    default:
        return (u64)height;
    }
}

bytes make_array(array_spec spec)
{
    const bytes made = new_bytes(spec.head + (size_t)spec.count * spec.item_size + spec.tail);
    i64 *slopes = calloc(spec.row + 3, sizeof *slopes), height = 0;
    u64 state = spec.seed;
    if (spec.item_size == 0 || spec.row == 0)
        abort();
    for (size_t at = 0; at < made.size; at++)
        made.data[at] = (u8)('a' + at % 26);
    for (u32 column = 0; column < spec.row + 3; column++)
        slopes[column] = ((i64)draw_below(&state, 201) - 100) * (spec.texture == CHANNELS ? 99 : 1);
    for (u32 index = 0; index < spec.count; index++) {
        height = spec.texture == CHANNELS ? next_height(&state, 0, slopes, index % 3)
                                          : next_height(&state, height, slopes, index % spec.row);
        const u64 item = make_item(&spec, &state, index, height);
        u8 *place = made.data + spec.head + (size_t)index * spec.item_size;
        for (u32 k = 0; k < spec.item_size; k++)
            place[spec.is_big_endian ? spec.item_size - 1 - k : k] = (u8)(item >> 8 * k);
    }
    free(slopes);
    return made;
}

void hint_at(st5_context *context, array_spec spec)
{
    const bool is_integer = spec.texture == TERRAIN || spec.texture == CHANNELS;
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_ITEM_SIZE, spec.item_size));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_ROW_ITEMS, spec.row));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_ITEM_TYPE,
                                      (is_integer ? ST5_ITEM_INTEGER : ST5_ITEM_FLOAT) +
                                          (spec.is_big_endian ? ST5_ITEM_BIG_ENDIAN : 0)));
}
