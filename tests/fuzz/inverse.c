/* Each inverse on bytes that are no transform, and the round trip of those same bytes. */
#include "harness.h"

size_t seed_from(u8 **archive, size_t size)
{
    *archive += FRAME_HEADER_BYTES + SEGMENT_HEADER_BYTES;
    return min_u64(size, 300);
}

static void try_order(st5_order order, const u8 *data, size_t size)
{
    size_t index = ((size_t)data[0] << 8 | data[size - 1]) % size + (order == ST5_ORDER_FULL);
    if (st5_set_option(context, ST5_OPTION_ORDER, order) != ST5_OK ||
        st5_inverse_block(context, data, size, output, size, index) != ST5_OK ||
        st5_transform_block(context, data, size, output, size, &index) != ST5_OK ||
        st5_inverse_block(context, output, size, output + size, size, index) != ST5_OK ||
        memcmp(data, output + size, size) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    if (size == 0 || size > OUTPUT_BYTES / 2)
        return 0;
    try_order(ST5_ORDER_SCHINDLER + 1 + data[size / 2] % MAX_ORDER, data, size);
    try_order(ST5_ORDER_FULL, data, size);
    return 0;
}
