/* Writes a chunk's runs as bytes, in whole words where it can, and nothing past the chunk's end. */
#ifndef ST5_CL_STATIC_RUN_WRITER_H
#define ST5_CL_STATIC_RUN_WRITER_H

#include "common/platform.h"

typedef struct run_writer {
    u32 at;
    u32 end;
#ifndef SHAPE_CPU
    u32 first;
    u64 word; /* the aligned word that `at` lies in, which is stored once it is full */
#endif
} run_writer;

#ifdef SHAPE_CPU

#define start_writer(chunk) ((run_writer){(chunk).first_byte, (chunk).first_byte + (chunk).bytes})
#define end_writer(writer, out) ((void)0)

INLINE void write_run(run_writer *writer, GLOBAL u8 *out, u32 symbol, u32 length)
{
    const u64 pattern = symbol * 0x0101010101010101UL;
    const u32 at = writer->at, stop = min_u32(at + length, writer->end);
    writer->at = at + length;
    u32 i = at;
    /* Later runs overwrite the excess. */
    if (at + length + 32 <= writer->end) {
        do {
            UNROLL
            for (u32 k = 0; k < 32; k += 8)
                store_u64(out + i, k, pattern);
            i += 32;
        } while (i < stop);
        return;
    }
    for (; i < stop; i++)
        out[i] = (u8)symbol;
}

#else

INLINE run_writer start_writer(chunk_span chunk)
{
    const run_writer writer = {chunk.first_byte, chunk.first_byte + chunk.bytes, chunk.first_byte,
                               0};
    return writer;
}

/* For a word that the chunk shares with a neighbour. */
INLINE void store_part(GLOBAL u8 *out, u32 from, u32 to, u64 word)
{
#pragma unroll 1
    for (u32 i = from; i < to; i++)
        out[i] = (u8)(word >> i % 8 * 8);
}

INLINE void end_writer(const run_writer *writer, GLOBAL u8 *out)
{
    store_part(out, max(writer->first, writer->end & ~7U), writer->end, writer->word);
}

INLINE void write_run(run_writer *writer, GLOBAL u8 *out, u32 symbol, u32 length)
{
    const u64 pattern = upsample(symbol * 0x01010101U, symbol * 0x01010101U);
    const u32 at = writer->at, stop = min(at + length, writer->end);
    const u64 fresh = ~(u64)0 << at % 8 * 8;
    writer->word = (writer->word & ~fresh) | (pattern & fresh);
    writer->at = at + length;
    u32 i = at & ~7U;
    if (i + 8 <= stop) {
        if (i < writer->first)
            store_part(out, writer->first, i + 8, writer->word);
        else
            store_u64(out, i, writer->word);
#pragma unroll 1
        for (i += 8; i + 8 <= stop; i += 8)
            store_u64(out, i, pattern);
        writer->word = pattern;
    }
}

#endif

#endif
