/* Every reader of the container, in both formats. */
#include "harness.h"

static const st5_option options[] = {ST5_OPTION_FORMAT, ST5_OPTION_ORDER, ST5_OPTION_CODER,
                                     ST5_OPTION_FILTER, ST5_OPTION_SEGMENT_SIZE};
static const u64 variants[][COUNT_OF(options)] = {
    {2, ST5_ORDER_FULL, ST5_CODER_ADAPTIVE, ST5_FILTER_NONE, 100},
    {1, 0, 0, 0, 256},
    {2, ST5_ORDER_5, ST5_CODER_ADAPTIVE, ST5_FILTER_PLANES + 2, 250},
    {2, ST5_ORDER_FULL, ST5_CODER_STATIC, ST5_FILTER_X86, 0}};

static void set_options(const u64 values[COUNT_OF(options)])
{
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (st5_set_option(context, options[i], values[i]) != ST5_OK)
            abort();
}

/* Adds a frame of the same content's start with other options, and zeros after that. */
size_t seed_from(u8 **archive, size_t size)
{
    static size_t count;
    u8 content[700];
    size_t length;
    size_t added;
    if (st5_decompress_range(context, *archive, size, 0, sizeof content, content, sizeof content,
                             &length) != ST5_OK)
        abort();
    set_options(variants[count++ % COUNT_OF(variants)]);
    if (st5_compress(context, content, length, *archive + size, OUTPUT_BYTES / 2, &added) != ST5_OK)
        abort();
    set_options((const u64[COUNT_OF(options)]){0});
    memset(*archive + size + added, 0, count % 3);
    return size + added + count % 3;
}

static bool reader_agrees(const u8 *data, size_t size, size_t offset, size_t whole, bool is_sound)
{
    st5_reader *reader;
    u8 bytes[300];
    size_t got = 0;
    const bool is_same = st5_reader_open(context, data, size, &reader) == ST5_OK &&
                         st5_reader_seek(reader, offset) == ST5_OK &&
                         st5_reader_read(reader, bytes, sizeof bytes, &got) == ST5_OK && is_sound &&
                         st5_reader_size(reader) == whole &&
                         got == min_u64(sizeof bytes, whole - min_u64(whole, offset)) &&
                         memcmp(bytes, output + offset, got) == 0;
    st5_reader_close(reader);
    return is_same || !is_sound;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    st5_info info;
    size_t whole;
    size_t part;
    const size_t offset = size % 700;
    const st5_status listed = st5_inspect(context, data, size, &info, sizeof info);
    const st5_status decoded = st5_decompress(context, data, size, output, OUTPUT_BYTES, &whole);
    if (!reader_agrees(data, size, offset, whole, decoded == ST5_OK))
        abort();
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
