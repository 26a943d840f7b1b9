/* The filters' side information and kernels, both ways, and the choice. The input is side
 * information, and repeated, the content. */
#include "harness.h"

#include "stages/filter.h"

#define ENCODES
#define DECODES
#include "filter/apply.cl"

#define REGIONS 2U

size_t seed_from(u8 **archive, size_t size)
{
    *archive += FRAME_HEADER_BYTES + SEGMENT_HEADER_BYTES;
    return min_u64(size, 100);
}

static void check_bijection(const u8 *filtered, u32 length, const region_filter *filters)
{
    const segment_state segment = {.size = length};
    u8 *content = calloc(length, 1), *again = calloc(length, 1);
    for (current_group = 0; current_group < REGIONS; current_group++) {
        unfilter_regions(filtered, &segment, 0, REGIONS, filters, content);
        filter_regions(content, &segment, 0, REGIONS, filters, again);
    }
    if (memcmp(again, filtered, length) != 0)
        abort();
    free(content);
    free(again);
}

static void check_round_trip(const u8 *content, size_t length, u8 item_size)
{
    u8 *restored = malloc(length);
    size_t size = 0;
    if (st5_set_option(context, ST5_OPTION_ITEM_SIZE, item_size) != ST5_OK ||
        st5_compress(context, content, length, output, OUTPUT_BYTES, &size) != ST5_OK ||
        st5_decompress(context, output, size, restored, length, &size) != ST5_OK ||
        size != length || memcmp(restored, content, length) != 0)
        abort();
    free(restored);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    if (size == 0)
        return 0;
    const u32 length = REGION_BYTES + 1 + data[size - 1];
    u8 *content = calloc(length, 1);
    for (u32 i = 0; i < length; i++)
        content[i] = (u8)(data[i % size] + (i % size == 0 ? i / size : 0));
    region_filter filters[REGIONS];
    if (read_filters(&(bit_reader){data, size, 0}, filters, REGIONS))
        check_bijection(content, length, filters);
    else
        check_round_trip(content, MIN_SURVEYED_BYTES + data[size - 1], data[size / 2] % 40);
    free(content);
    return 0;
}
