/* The match list and its expansion, against copying a byte at a time. */
#include "harness.h"

#include "format/expansion.h"

#define LENGTH 12000U

size_t seed_from(u8 **archive, size_t size)
{
    *archive += FRAME_HEADER_BYTES + SEGMENT_HEADER_BYTES;
    return min_u64(size, 100);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    static side_info side;
    failure failure = {0};
    if (!parse_matches(&side, &(bit_reader){data, size, 0}, LENGTH, &failure))
        return 0;
    u8 *literals = malloc(side.literal_size);
    u8 *content = malloc(LENGTH);
    for (u32 i = 0; i < side.literal_size; i++)
        literals[i] = (u8)(i % 251);
    expansion expansion = begin_expansion(&side, content, NULL);
    const u32 part_size = 1 + data[size - 1];
    for (u32 done = 0; done < side.literal_size; done += part_size)
        expand_literals(&expansion, literals + done, min_u32(part_size, side.literal_size - done));
    const match_span *match = side.matches.bytes;
    const match_span *end = match + side.match_count;
    for (u32 at = 0, next = 0; at < LENGTH; at++) {
        match += match < end && at == match->start + match->length;
        if (content[at] !=
            (match < end && at >= match->start ? content[at - match->distance] : next++ % 251))
            abort();
    }
    free(literals);
    free(content);
    return 0;
}
