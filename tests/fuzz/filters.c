/* The filters' side information, and their kernels both ways. The input is both the side
 * information and the filtered bytes. */
#include "harness.h"

#include "stages/filter.h"

#define ENCODES
#define DECODES
#include "filter/apply.cl"

#define REGIONS 2U /* that the list describes; only the first has bytes */

size_t seed_from(u8 **archive, size_t size)
{
    *archive += FRAME_HEADER_BYTES + SEGMENT_HEADER_BYTES;
    return min_u64(size, 100);
}

static void check_bijection(const u8 *filtered, u32 length, const region_filter *filters)
{
    const stream_slice slice = {.size = length};
    u8 *content = calloc(length, 1), *again = calloc(length, 1);
    unfilter_regions(filtered, &slice, filters, content);
    filter_regions(content, &slice, filters, again);
    if (memcmp(again, filtered, length) != 0)
        abort();
    free(content);
    free(again);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    region_filter filters[REGIONS];
    if (read_filters(&(bit_reader){data, size, 0}, filters, REGIONS))
        check_bijection(data, (u32)min_u64(size, REGION_BYTES), filters);
    return 0;
}
