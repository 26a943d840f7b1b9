/* Whether a region is machine code whose calls would repeat more as addresses than they do now. */
#ifndef ST5_CL_FILTER_SURVEY_CALLS_H
#define ST5_CL_FILTER_SURVEY_CALLS_H

#include "filter/calls.h"
#include "filter/sampling.h"

#define CALL_SET_WORDS (SURVEY_WORDS / 4)
#define X86_SITES 4U
#define MIN_X86_SITES 2U   /* in the probes, where random bytes have 0.06 */
#define MIN_ARM64_SITES 5U /* and 0.25 at each offset */

enum { OPERANDS, ADDRESSES, REFERENCE_OPERANDS, REFERENCE_ADDRESSES };

/* A BL that reaches no further than 4 MiB. */
INLINE bool is_near_arm64_call(u32 word)
{
    return word >> 20 == 0x940 || word >> 20 == 0x97F;
}

/* Counts in `sums` the probes' ARM64 calls at each of four offsets, and then their x86 sites.
 * Returns the best offset. */
INLINE u16 count_sites(LOCAL survey_memory *memory, const GLOBAL u8 *text, u32 size)
{
    region_fill(memory->sums, X86_SITES + 1, 0);
    for (u32 i = item_id(); i < PROBES * PROBE_BYTES; i += GROUP_ITEMS) {
        const u32 at = probe_start(i / PROBE_BYTES, size) + i % PROBE_BYTES;
        if (is_near_arm64_call(read_le32(text + at)))
            local_add(&memory->sums[at % 4], 1);
        if ((is_x86_call(text + at) || is_x86_reference(text + at)) && has_near_operand(text + at))
            local_add(&memory->sums[X86_SITES], 1);
    }
    group_barrier();
    u16 best = 0;
    for (u16 offset = 1; offset < 4; offset++)
        best = memory->sums[offset] > memory->sums[best] ? offset : best;
    return best;
}

INLINE region_filter likely_code(LOCAL survey_memory *memory, const GLOBAL u8 *text, u32 size,
                                 u32 forced_kind)
{
    const u16 offset = count_sites(memory, text, size);
    const u32 arm64_sites = memory->sums[offset], x86_sites = memory->sums[X86_SITES];
    const bool is_forced = forced_kind != NO_FILTER;
    region_filter code = {NO_FILTER, 0, 0};
    if (is_forced ? forced_kind == ARM64_FILTER
                  : arm64_sites >= max_u32(MIN_ARM64_SITES, x86_sites)) {
        code.kind = ARM64_FILTER;
        code.parameter = offset;
    } else if (is_forced || x86_sites >= MIN_X86_SITES) {
        code.kind = X86_32_FILTER;
    }
    return code;
}

INLINE void add_call(LOCAL survey_memory *memory, u32 sets, const GLOBAL u8 *operand, u32 address)
{
    add_to_set(memory->table + (sets + OPERANDS) * CALL_SET_WORDS, CALL_SET_WORDS,
               read_le32(operand));
    add_to_set(memory->table + (sets + ADDRESSES) * CALL_SET_WORDS, CALL_SET_WORDS, address);
}

/* Tests eight sites at once for their second byte, and for a last byte whose bits are all equal. */
INLINE void collect_x86(LOCAL survey_memory *memory, const GLOBAL u8 *text, u32 size)
{
    const u64 each_byte = 0x0101010101010101UL;
    for (u32 first = 8 + 8 * item_id(); first + 12 <= size; first += 8 * GROUP_ITEMS) {
        const u64 seconds = load_u64(text, first), lasts = load_u64(text, first + 4);
        const u64 others = nonzero_bytes(seconds ^ 0xE8 * each_byte) &
                           nonzero_bytes((seconds & 0xC7 * each_byte) ^ 5 * each_byte);
        const u64 far = nonzero_bytes((lasts ^ lasts >> 1) & 0x7F * each_byte);
        u64 likely = (others | far) ^ 0x80 * each_byte;
        for (; likely != 0; likely &= likely - 1) {
            const u32 at = first + trailing_zeros(likely) / 8 - 1;
            const GLOBAL u8 *site = text + at;
            if (is_x86_call(site) || is_x86_reference(site))
                add_call(memory, is_x86_call(site) ? OPERANDS : REFERENCE_OPERANDS, site + 2,
                         moved_x86(read_le32(site + 2), at, 1));
        }
    }
}

INLINE void collect_arm64(LOCAL survey_memory *memory, const GLOBAL u8 *text, u32 size, u32 first)
{
    for (u32 at = first + 4 * item_id(); at + 4 <= size; at += 4 * GROUP_ITEMS) {
        const u32 word = read_le32(text + at);
        if (is_arm64_call(word))
            add_call(memory, OPERANDS, text + at, moved_arm64(word, at, 1));
    }
}

INLINE i32 distinct_calls(LOCAL survey_memory *memory, u32 set)
{
    return (i32)set_size(memory, memory->table + set * CALL_SET_WORDS, CALL_SET_WORDS);
}

/* An operand that the filter makes a repeat saves about two bytes; moving any costs a little. */
INLINE region_survey survey_calls(LOCAL survey_memory *memory, const GLOBAL u8 *text, u32 size,
                                  region_filter code)
{
    region_fill(memory->table, SURVEY_WORDS, 0);
    if (code.kind == ARM64_FILTER)
        collect_arm64(memory, text, size, code.parameter);
    else
        collect_x86(memory, text, size);
    i32 operands = distinct_calls(memory, OPERANDS);
    i32 addresses = distinct_calls(memory, ADDRESSES);
    const i32 reference_operands = distinct_calls(memory, REFERENCE_OPERANDS);
    const i32 reference_addresses = distinct_calls(memory, REFERENCE_ADDRESSES);
    if (reference_operands > reference_addresses) {
        code.kind = X86_64_FILTER;
        operands += reference_operands;
        addresses += reference_addresses;
    }
    const region_survey survey = {
        code, 2 * (operands - addresses) - operands / 4, {(u32)operands * 5, 0}};
    return survey;
}

#endif
