/* The steps of a round for a team of one. take_gpu.h describes them. */
#ifndef ST5_CL_TABLES_TAKE_CPU_H
#define ST5_CL_TABLES_TAKE_CPU_H

typedef u32 number_memory; /* there is nothing to share */
typedef number_scan number_dealer;

#define open_numbers(memory, scan) (scan)
#define deal_numbers(dealer, memory, number) next_number(dealer, number)

INLINE list_peers peers_in_list(LOCAL number_memory *memory, u32 list, u64 value)
{
    (void)memory, (void)list;
    const list_peers alone = {1, 0, 0, value};
    return alone;
}

/* At most 32 bits. */
INLINE void put_raw_part(raw_output *raw, u64 value, u32 count)
{
    raw->pending |= (value & (((u64)1 << count) - 1)) << raw->count;
    raw->count += count;
    if (raw->count >= 32) {
        *raw->next++ = (u32)raw->pending;
        raw->pending >>= 32;
        raw->count -= 32;
    }
}

INLINE void put_raw_bits(raw_output *raw, LOCAL number_memory *memory, u64 number)
{
    (void)memory;
    const u32 bits = raw_bits_of_number(number);
    put_raw_part(raw, number, min_u32(bits, 32));
    if (bits > 32)
        put_raw_part(raw, number >> 32, bits - 32);
}

/* Copies the text from `from` to `until`, with zeros for its digits if `zeroed` is all ones. */
INLINE void put_text(skeleton_output *out, const GLOBAL u8 *text, u32 from, u32 until, u64 zeroed)
{
    for (u32 i = from; i < until; i += 8) {
        const u64 word = load_u64(text, i);
        const u64 digits = ((TOP_BITS ^ non_digits(word)) >> 7) * 15;
        put_bytes(out->bytes, out->at + (i - from), out->end, word & ~(digits & zeroed), until - i);
    }
    out->at += until - from;
}

INLINE void put_skeleton(skeleton_output *out, LOCAL number_memory *memory, const GLOBAL u8 *text,
                         text_edit edit)
{
    (void)memory;
    put_text(out, text, out->copied, edit.start, 0);
    put_text(out, text, edit.mark, edit.end, ~(u64)0);
    out->copied = edit.end;
}

#endif
