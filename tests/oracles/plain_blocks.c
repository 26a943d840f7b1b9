/* The sorts' blocks, from docs/format.md. */
#include "oracles.h"
#include "plain_streams.h"

#define FULL_ORDER 0U

/* Returns the blocks' fields, and moves past them. */
static bits pass_blocks(bits *side, const plain_stream *stream, size_t block)
{
    const bits fields = *side;
    side->next += 32 * ((stream->size + block - 1) / block);
    return fields;
}

static void invert_blocks(bits fields, plain_stream *stream, size_t block, uint64_t order)
{
    const uint8_t *column = plain_output(stream, 0, stream->size);
    uint8_t *out = stream->bytes;
    for (size_t start = 0; column && start < stream->size; start += block) {
        const size_t length = stream->size - start < block ? stream->size - start : block;
        const size_t index = field(&fields, 31);
        if (order == FULL_ORDER)
            naive_inverse_bwt(column + start, length, index, out + start);
        else
            naive_inverse(column + start, length, (unsigned)order, index, out + start);
        const bool is_reversed = field(&fields, 1);
        for (size_t i = start, k = start + length - 1; is_reversed && i < k; i++, k--) {
            const uint8_t byte = out[i];
            out[i] = out[k];
            out[k] = byte;
        }
    }
}

void plain_schindler(bits *side, plain_stream *stream)
{
    const size_t block = stream->segment->schindler_block;
    const bits fields = pass_blocks(side, stream, block);
    invert_blocks(fields, stream, block, stream->segment->version < 3 ? 5 : field(side, 3) + 1);
}

void plain_full_transform(bits *side, plain_stream *stream)
{
    const size_t block = stream->segment->block;
    invert_blocks(pass_blocks(side, stream, block), stream, block, FULL_ORDER);
}
