/* Looks at a few bytes of each slice. Unless they look like text it reads the whole slice, for
 * repeats, which no sample shows. Its results are sums and unions, whatever the order of work. */
#include "common/quads.h"
#include "survey/layout.h"

#define LOOKS 16U
#define LOOK_BYTES (LOOKED_BYTES / LOOKS)
#define ANCHOR_BYTE 0x9DU
#define SCAN_WORDS 4U

typedef struct look_memory {
    u32 counts[256];
    u32 classes[BYTE_CLASSES];
    u32 equal_pairs;
    anchor_count anchors;
} look_memory;

INLINE u32 class_of_byte(u32 byte)
{
    if (byte >= 128 || byte == 0)
        return byte ? HIGH_BYTES : ZERO_BYTES;
    if (byte < ' ')
        return byte == '\t'                     ? TABS
               : byte == '\n'                   ? LINE_ENDS
               : byte - 1 < 8 || byte - 14 < 13 ? CONTROLS
                                                : OTHER_SIGNS;
    if ((byte | 32) - 'a' < 26)
        return byte & 32 ? SMALL_LETTERS : CAPITALS;
    return byte - '0' < 10 ? NUMERALS
           : byte == ','   ? COMMAS
           : byte == ';'   ? SEMICOLONS
           : byte == '|'   ? BARS
           : byte == ' '   ? SPACES
           : byte == '"'   ? QUOTES
           : byte == '.'   ? POINTS
           : byte == ':'   ? COLONS
                           : OTHER_SIGNS;
}

/* The looks are spread over the slice, each a little further into its share, whatever the size of
 * the data's records. */
INLINE void count_looked_bytes(LOCAL look_memory *memory, const GLOBAL u8 *bytes, u32 size)
{
    const u32 share = max_u32(size / LOOKS, LOOK_BYTES);
    const u32 shift = (share - LOOK_BYTES) / LOOKS;
    for (u32 i = item_id(); i < min_u32(size, LOOKED_BYTES); i += GROUP_ITEMS)
        local_add(&memory->counts[bytes[i / LOOK_BYTES * (share + shift) + i % LOOK_BYTES]], 1);
    group_barrier();
    u32 pairs = 0;
    for (u32 byte = item_id(); byte < 256; byte += GROUP_ITEMS) {
        const u32 count = memory->counts[byte];
        pairs += count * (count - 1) / 2;
        if (count)
            local_add(&memory->classes[class_of_byte(byte)], count);
    }
    local_add(&memory->equal_pairs, pairs);
    group_barrier();
}

/* Bit k is set if byte k of the words is the anchor's. */
INLINE u32 find_anchors(const GLOBAL aliased_u64 *words)
{
    u32 found = 0;
#ifdef HAS_QUADS
    UNROLL
    for (u32 at = 0; at < 8 * SCAN_WORDS; at += sizeof(lanes))
        found |= equal_bytes(load_lanes((const u8 *)words + at, 4, false), ANCHOR_BYTE) << at;
#else
    UNROLL
    for (u32 k = 0; k < SCAN_WORDS; k++)
        found |=
            low_bits_of_bytes(~nonzero_bytes(words[k] ^ ANCHOR_BYTE * 0x0101010101010101UL) >> 7)
            << 8 * k;
#endif
    return found;
}

/* It takes the first of each SCAN_WORDS words, which bounds the work. */
INLINE void count_anchors(LOCAL look_memory *memory, const GLOBAL u8 *text, stream_slice slice,
                          u32 end, u32 kind, GLOBAL u32 *set)
{
    const u32 shift = 24 - anchor_set_log(slice.size);
    anchor_count count = {0, 0};
    for (u32 at = slice.start + 8 * SCAN_WORDS * item_id(); at < end;
         at += 8 * SCAN_WORDS * GROUP_ITEMS) {
        const u32 found = find_anchors((const GLOBAL aliased_u64 *)(text + at));
        const u32 next = at + trailing_zeros(found | (u64)1 << 32) + 1;
        if (!found || next + sizeof(u64) > slice.size)
            continue;
        const u64 anchor = load_u64(text, next);
        const u32 hash = kind == NOISE_ANCHORS ? (u32)anchor * 0x3779B1U & 0xFFFFFF
                                               : (u32)(anchor * 0x9E3779B97F4A7C15UL >> 40);
        const u32 bit = hash >> shift;
        count.all++;
        count.seen_before +=
            global_or(&set[bit / 32 * ANCHOR_KINDS], 1U << bit % 32) >> bit % 32 & 1;
    }
    local_add(&memory->anchors.all, count.all);
    local_add(&memory->anchors.seen_before, count.seen_before);
    group_barrier();
}

/* `sets` starts as zeros. Which slice sees an anchor first is chance, but not their sum. */
KERNEL(GROUP_ITEMS)
look_at_slices(const GLOBAL u8 *batch, const GLOBAL stream_slice *slices, GLOBAL u32 *sets,
               GLOBAL slice_look *looks)
{
    LOCAL look_memory memory;
    const stream_slice slice = slices[group_id()];
    const u32 size = slice_end(slice) - slice.start;
    for (u32 i = item_id(); i < sizeof memory / sizeof(u32); i += GROUP_ITEMS)
        ((LOCAL u32 *)&memory)[i] = 0;
    group_barrier();
    count_looked_bytes(&memory, batch + slice.base + slice.start, size);
    const u32 looked = min_u32(size, LOOKED_BYTES);
    const u32 kind = looks_like_noise(memory.equal_pairs, looked) ? NOISE_ANCHORS : BINARY_ANCHORS;
    const bool is_text =
        looks_like_text(memory.classes[CONTROLS], memory.classes[ZERO_BYTES], looked);
    count_anchors(&memory, batch + slice.base, slice, slice.start + !is_text * size, kind,
                  sets + slice.base / BYTES_PER_SET_WORD * ANCHOR_KINDS + kind);
    for (u32 k = item_id(); k < BYTE_CLASSES; k += GROUP_ITEMS)
        looks[group_id()].classes[k] = (u16)memory.classes[k];
    if (item_id() == 0) {
        looks[group_id()].equal_pairs = memory.equal_pairs;
        looks[group_id()].anchor_kind = kind;
        looks[group_id()].anchors = memory.anchors;
    }
}
