/* Every reader of the container. */
#include "harness.h"

size_t seed_from(u8 **archive, size_t size)
{
    memcpy(*archive + size, *archive, size);
    return size < 1000 ? 2 * size : size;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    st5_info info;
    size_t whole;
    size_t part;
    const st5_status listed = st5_inspect(context, data, size, &info, sizeof info);
    const st5_status decoded = st5_decompress(context, data, size, output, OUTPUT_BYTES, &whole);
    const size_t offset = size % 700;
    const st5_status ranged =
        st5_decompress_range(context, data, size, offset, 300, output, OUTPUT_BYTES, &part);
    if (decoded == ST5_OK &&
        (listed != ST5_OK || info.content_size != whole ||
         (offset <= whole && (ranged != ST5_OK || part != min_u64(300, whole - offset)))))
        abort();
    const st5_status recovered =
        st5_recover(context, data, size, output, OUTPUT_BYTES, &part, NULL, NULL);
    if (decoded == ST5_OK && (recovered != ST5_OK || part != whole))
        abort();
    return 0;
}
