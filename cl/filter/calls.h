/* Call addresses: the calls to one function differ as long as each is relative to its own position,
 * and are equal once that is added. `sign` is 1 to add it, and -1 to take it off again. */
#ifndef ST5_CL_FILTER_CALLS_H
#define ST5_CL_FILTER_CALLS_H

#include "filter/region.h"

#define SITE_BYTES 6U /* x86: two that name the instruction, and its operand */

INLINE u32 read_le32(const GLOBAL u8 *bytes)
{
    return bytes[0] | (u32)bytes[1] << 8 | (u32)bytes[2] << 16 | (u32)bytes[3] << 24;
}

INLINE void write_le32(GLOBAL u8 *bytes, u32 word)
{
    UNROLL
    for (u32 k = 0; k < 4; k++)
        bytes[k] = (u8)(word >> 8 * k);
}

INLINE bool is_x86_call(const GLOBAL u8 *site)
{
    return site[1] == 0xE8;
}

/* MOV or LEA, with an address relative to RIP. In 32-bit code that address is absolute. */
INLINE bool is_x86_reference(const GLOBAL u8 *site)
{
    return (site[1] & 0xC7) == 5 && (site[0] == 0x89 || site[0] == 0x8B || site[0] == 0x8D);
}

INLINE bool has_near_operand(const GLOBAL u8 *site)
{
    return (u8)(site[5] + 1) < 2;
}

/* The operand stays near, so the decoder finds the same sites. */
INLINE u32 moved_x86(u32 operand, u32 position, i32 sign)
{
    const u32 sum = (operand + position * (u32)sign) & 0x1FFFFFF;
    return (sum ^ 0x1000000) - 0x1000000;
}

/* Sites overlap, but not those of one pass. So each pass is a bijection whose sites are
 * independent, and the decoder runs the passes backward. */
INLINE void convert_x86(GLOBAL u8 *text, region_span region, bool with_references, i32 sign)
{
    for (u32 pass = 0; pass < SITE_BYTES; pass++) {
        const u32 first = sign > 0 ? pass : SITE_BYTES - 1 - pass;
        global_barrier();
        for (u32 at = first + SITE_BYTES * item_id(); at + SITE_BYTES <= region.size;
             at += SITE_BYTES * GROUP_ITEMS) {
            GLOBAL u8 *site = text + at;
            if ((is_x86_call(site) || (with_references && is_x86_reference(site))) &&
                has_near_operand(site))
                write_le32(site + 2, moved_x86(read_le32(site + 2), region.start + at, sign));
        }
    }
}

INLINE bool is_arm64_call(u32 word)
{
    return word >> 26 == 0x25;
}

/* BL counts instructions, and ADRP pages, with its two low bits apart from the rest. */
INLINE u32 moved_arm64(u32 word, u32 position, i32 sign)
{
    if (is_arm64_call(word))
        return (word & 0xFC000000) | ((word + (position >> 2) * (u32)sign) & 0x3FFFFFF);
    if ((word & 0x9F000000) != 0x90000000)
        return word;
    const u32 page = ((word >> 29 & 3) | (word >> 3 & 0x1FFFFC)) + (position >> 12) * (u32)sign;
    return (word & 0x9F00001F) | (page & 3) << 29 | (page & 0x1FFFFC) << 3;
}

INLINE void convert_arm64(GLOBAL u8 *text, region_span region, u32 first, i32 sign)
{
    global_barrier();
    for (u32 at = first + 4 * item_id(); at + 4 <= region.size; at += 4 * GROUP_ITEMS) {
        const u32 word = read_le32(text + at), moved = moved_arm64(word, region.start + at, sign);
        if (moved != word)
            write_le32(text + at, moved);
    }
}

/* Any filter but planes. */
INLINE void convert_calls(GLOBAL u8 *target, const GLOBAL u8 *source, region_span region,
                          region_filter filter, i32 sign)
{
    region_copy(target, source, region.size);
    if (filter.kind == ARM64_FILTER)
        convert_arm64(target, region, filter.parameter, sign);
    else if (filter.kind != NO_FILTER)
        convert_x86(target, region, filter.kind == X86_64_FILTER, sign);
}

#endif
