/* The side information of the filters: runs of regions that have the same one. */
#include "stages/filter.h"

enum { KIND_BITS = 3, WIDTH_BITS = 5, OFFSET_BITS = 2 };

void write_filters(bit_writer *out, const region_filter *filters, u32 count)
{
    for (u32 first = 0, end = 0; first < count; first = end) {
        const region_filter filter = filters[first];
        while (end < count && memcmp(&filters[end], &filter, sizeof filter) == 0)
            end++;
        put_number(out, end - first - 1, 0);
        put_bits(out, filter.kind, KIND_BITS);
        if (filter.kind == PLANES_FILTER) {
            put_bits(out, filter.parameter - 1U, WIDTH_BITS);
            put_bits(out, filter.differences, filter.parameter);
        } else if (filter.kind == ARM64_FILTER) {
            put_bits(out, filter.parameter, OFFSET_BITS);
        }
    }
}

bool read_filters(bit_reader *in, region_filter *filters, u32 count)
{
    for (u32 done = 0; done < count;) {
        const u64 end = done + get_number(in, 0) + 1;
        region_filter filter = {.kind = (u16)get_bits(in, KIND_BITS)};
        if (end > count || filter.kind >= FILTER_KINDS)
            return false;
        if (filter.kind == PLANES_FILTER) {
            filter.parameter = (u16)(get_bits(in, WIDTH_BITS) + 1);
            filter.differences = get_bits(in, filter.parameter);
        } else if (filter.kind == ARM64_FILTER) {
            filter.parameter = (u16)get_bits(in, OFFSET_BITS);
        }
        while (done < end)
            filters[done++] = filter;
    }
    return in->position <= 8 * (u64)in->size;
}
