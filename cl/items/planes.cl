/* Plane k holds byte k of every item. Of floats, each pair of bytes is first rotated left by a bit.
 * That brings a whole exponent into one plane in either byte order, and even where float32 and
 * bfloat16 are mixed. A work-group takes a slice. */
#include "items/item.h"

/* Here a GPU needs the constants too, to keep several loads in flight. */
#define WITH_PLANE_TYPE(type, statement)                                                           \
    if ((type).size == 2)                                                                          \
        WITH_VALUE(item_size, 2, WITH_ROTATION(type, statement));                                  \
    else if ((type).size == 4)                                                                     \
        WITH_VALUE(item_size, 4, WITH_ROTATION(type, statement));                                  \
    else                                                                                           \
        WITH_VALUE(item_size, 8, WITH_ROTATION(type, statement))

#ifdef __OPENCL_VERSION__
#define WITH_ROTATION(type, statement) WITH_VALUE(rotates, (type).is_float, statement)
#else
#define WITH_ROTATION(type, statement)                                                             \
    if ((type).is_float)                                                                           \
        WITH_VALUE(rotates, true, statement);                                                      \
    else                                                                                           \
        WITH_VALUE(rotates, false, statement)
#endif

#ifdef ENCODES
INLINE void split_item(u32 size, bool rotates, u64 bits, GLOBAL u8 *planes, plane_set set,
                       size_t index)
{
    bits = rotates ? pairs_rotated_left(bits) : bits;
    UNROLL
    for (u32 k = 0; k < size; k++)
        (planes + set.planes[k])[index] = (u8)(bits >> 8 * k);
}

#ifndef SHAPE_CPU
/* The items of one aligned word, since a GPU takes as long to store a byte as to store four. */
INLINE void split_word(u32 size, bool rotates, u64 bits, GLOBAL u8 *planes, plane_set set,
                       u32 index)
{
    bits = rotates ? pairs_rotated_left(bits) : bits;
    UNROLL
    for (u32 k = 0; k < size; k++) {
        u32 bytes = 0;
        UNROLL
        for (u32 item = 0; item < 8 / size; item++)
            bytes |= (u32)(bits >> 8 * (item * size + k) & 255) << 8 * item;
        if (size == 2)
            ((GLOBAL u32 *)(planes + set.planes[k]))[index] = bytes;
        else
            ((GLOBAL u16 *)(planes + set.planes[k]))[index] = (u16)bytes;
    }
}
#endif

INLINE void split_range(u32 size, bool rotates, const GLOBAL u8 *items, GLOBAL u8 *planes,
                        plane_set set, item_range range)
{
#ifndef SHAPE_CPU
    if (size < 8 && set.array.type.head == 0) {
        const item_range words = {range.first * size / 8, range.end * size / 8};
        FOR_EACH_INDEX(words, split_word(size, rotates, ((const GLOBAL u64 *)items)[index], planes,
                                         set, index));
        range.first = words.end * (8 / size);
    }
#endif
    FOR_EACH_INDEX(range,
                   split_item(size, rotates, load_item(items, size, index), planes, set, index));
}

KERNEL(GROUP_ITEMS)
split_items(const GLOBAL u8 *restrict streams, const GLOBAL stream_slice *slices,
            const GLOBAL plane_set *sets, GLOBAL u8 *restrict planes)
{
    const stream_slice slice = slices[group_id()];
    const plane_set set = sets[slice.stream];
    const item_array array = set.array;
    if (array.size == 0)
        return;
    WITH_PLANE_TYPE(array.type,
                    split_range(item_size, rotates, streams + array.base + array.type.head, planes,
                                set, items_of_slice(array, slice)));
    if (slice.start == 0)
        take_loose_bytes(planes + set.planes[0] + item_count(array), streams, array);
}
#endif

#ifdef DECODES
INLINE u64 joined_item(u32 size, bool rotates, const GLOBAL u8 *planes, plane_set set, size_t index)
{
    u64 bits = 0;
    UNROLL
    for (u32 k = 0; k < size; k++)
        bits |= (u64)(planes + set.planes[k])[index] << 8 * k;
    return rotates ? pairs_rotated_right(bits) : bits;
}

INLINE void join_range(u32 size, bool rotates, const GLOBAL u8 *planes, GLOBAL u8 *items,
                       plane_set set, item_range range)
{
    FOR_EACH_INDEX(range,
                   store_item(items, size, index, joined_item(size, rotates, planes, set, index)));
}

KERNEL(GROUP_ITEMS)
join_items(const GLOBAL u8 *restrict planes, const GLOBAL stream_slice *slices,
           const GLOBAL plane_set *sets, GLOBAL u8 *restrict streams)
{
    const stream_slice slice = slices[group_id()];
    const plane_set set = sets[slice.stream];
    const item_array array = set.array;
    WITH_PLANE_TYPE(array.type,
                    join_range(item_size, rotates, planes, streams + array.base + array.type.head,
                               set, items_of_slice(array, slice)));
    if (slice.start == 0)
        restore_loose_bytes(streams, planes + set.planes[0] + item_count(array), array);
}
#endif
