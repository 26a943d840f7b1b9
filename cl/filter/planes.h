/* Byte planes: plane p holds bytes p, p + width, p + 2 * width and so on of a region. */
#ifndef ST5_CL_FILTER_PLANES_H
#define ST5_CL_FILTER_PLANES_H

#include "filter/region.h"

#define SPLIT_RECORDS 256U /* at a time, so that they stay in the cache for all their planes */

INLINE u32 plane_start(u32 size, u32 width, u32 plane)
{
    return plane * (size / width) + min_u32(plane, size % width);
}

INLINE u32 plane_size(u32 size, u32 width, u32 plane)
{
    return size / width + (plane < size % width);
}

/* What a plane keeps of the byte before, to subtract it: all or nothing. */
INLINE u8 difference_mask(region_filter filter, u32 plane)
{
    return filter.differences >> plane & 1 ? 0xFF : 0;
}

INLINE void split_planes(GLOBAL u8 *planes, const GLOBAL u8 *text, u32 size, region_filter filter)
{
    const u32 width = filter.parameter;
    for (u32 first = 0; first * width < size; first += SPLIT_RECORDS) {
        for (u32 plane = 0; plane < width; plane++) {
            GLOBAL u8 *target = planes + plane_start(size, width, plane);
            const u32 end = min_u32(first + SPLIT_RECORDS, plane_size(size, width, plane));
            const u8 mask = difference_mask(filter, plane);
            for (u32 record = first + item_id(); record < end; record += GROUP_ITEMS) {
                const u32 at = record * width + plane;
                target[record] = (u8)(text[at] - (record > 0 ? text[at - width] & mask : 0));
            }
        }
    }
}

/* The planes are cut into pieces, about one for each item. An item adds up its piece's differences
 * for those that follow, and then restores it. `sums` has GROUP_ITEMS entries. */
INLINE void join_planes(GLOBAL u8 *text, const GLOBAL u8 *planes, u32 size, region_filter filter,
                        LOCAL u8 *sums)
{
    const u32 width = filter.parameter;
    const u32 plane_pieces = GROUP_ITEMS >= MAX_WIDTH ? GROUP_ITEMS / width : 1;
    const u32 pieces = plane_pieces * width;
    const u32 piece_size = divide_up(size, pieces);
    for (u32 piece = item_id(); piece + width < pieces; piece += GROUP_ITEMS) {
        const u32 plane = piece % width, first = piece / width * piece_size;
        const GLOBAL u8 *source = planes + plane_start(size, width, plane);
        const u32 end = min_u32(first + piece_size, plane_size(size, width, plane));
        u32 sum = 0;
        for (u32 record = first; record < end && difference_mask(filter, plane); record++)
            sum += source[record];
        sums[piece] = (u8)sum;
    }
    group_barrier();
    for (u32 piece = item_id(); piece < pieces; piece += GROUP_ITEMS) {
        const u32 plane = piece % width, first = piece / width * piece_size;
        const GLOBAL u8 *source = planes + plane_start(size, width, plane);
        const u32 end = min_u32(first + piece_size, plane_size(size, width, plane));
        const u8 mask = difference_mask(filter, plane);
        u32 sum = 0;
        for (u32 earlier = 0; earlier < piece / width % plane_pieces; earlier++)
            sum += sums[earlier * width + plane];
        for (u32 record = first; record < end; record++) {
            const u8 byte = source[record];
            text[record * width + plane] = (u8)(byte + (sum & mask));
            sum += byte;
        }
    }
}

#endif
