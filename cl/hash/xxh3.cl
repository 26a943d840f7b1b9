/* XXH3-64 with seed 0, for segments of more than 240 bytes that stay on the device. The stripes of
 * each KiB are summed in parallel, and only the scramble between KiBs is serial. */
#include "common/platform.h"

#define STRIPE_BYTES 64U
#define STAGED_KIBS GROUP_ITEMS

/* The default secret of the XXH3 specification. */
__constant u64 xxh3_secret[24] = {
    0xBE4BA423396CFEB8UL, 0x1CAD21F72C81017CUL, 0xDB979083E96DD4DEUL, 0x1F67B3B7A4A44072UL,
    0x78E5C0CC4EE679CBUL, 0x2172FFCC7DD05A82UL, 0x8E2443F7744608B8UL, 0x4C263A81E69035E0UL,
    0xCB00C391BB52283CUL, 0xA32E531B8B65D088UL, 0x4EF90DA297486471UL, 0xD8ACDEA946EF1938UL,
    0x3F349CE33F76FAA8UL, 0x1D4F0BC7C7BBDCF9UL, 0x3159B4CD4BE0518AUL, 0x647378D9C97E9FC8UL,
    0xC3EBD33483ACC5EAUL, 0xEB6313FAFFA081C5UL, 0x49DAF0B751DD0D17UL, 0x9E68D429265516D3UL,
    0xFCA1477D58BE162BUL, 0xCE31D07AD1B8F88FUL, 0x280416958F3ACB45UL, 0x7E404BBBCAFBD7AFUL};

__constant u64 xxh3_start[8] = {0xC2B2AE3DUL,         0x9E3779B185EBCA87UL, 0xC2B2AE3D27D4EB4FUL,
                                0x165667B19E3779F9UL, 0x85EBCA77C2B2AE63UL, 0x85EBCA77UL,
                                0x27D4EB2F165667C5UL, 0x9E3779B1UL};

/* `offset` is not a multiple of 8. */
INLINE u64 secret_at(u32 offset)
{
    return xxh3_secret[offset / 8] >> offset % 8 * 8 | xxh3_secret[offset / 8 + 1]
                                                           << (64 - offset % 8 * 8);
}

INLINE u64 mixed_halves(u64 word)
{
    return (u64)(u32)word * (u32)(word >> 32);
}

/* An item sums two of the eight accumulators over one KiB. The last KiB leaves out its last stripe.
 */
KERNEL(GROUP_ITEMS)
sum_stripes(const GLOBAL u8 *restrict content, const GLOBAL u32 *restrict lengths, u32 stride,
            u32 segment_groups, GLOBAL u64 *restrict sums)
{
    const u32 segment = group_id() / segment_groups;
    const u32 item = group_id() % segment_groups * GROUP_ITEMS + item_id();
    const u32 start = item / 4 * HASH_BLOCK_BYTES;
    if (start >= lengths[segment])
        return;
    const u32 stripes = min(lengths[segment] - 1 - start, HASH_BLOCK_BYTES) / STRIPE_BYTES;
    const GLOBAL ulong2 *pairs =
        (const GLOBAL ulong2 *)(content + segment * stride + start) + item % 4;
    ulong2 sum = 0;
    UNROLL
    for (u32 stripe = 0; stripe < HASH_BLOCK_BYTES / STRIPE_BYTES; stripe++) {
        const ulong2 pair = pairs[4 * stripe];
        const u32 word = stripe + item % 4 * 2;
        if (stripe < stripes) {
            sum.x += pair.y + mixed_halves(pair.x ^ xxh3_secret[word]);
            sum.y += pair.x + mixed_halves(pair.y ^ xxh3_secret[word + 1]);
        }
    }
    ((GLOBAL ulong2 *)sums)[segment * (stride / HASH_BLOCK_BYTES) * 4 + item] = sum;
}

INLINE u64 merge_accumulators(const LOCAL u64 *accumulators, const GLOBAL u8 *content, u32 length)
{
    u64 hash = length * 0x9E3779B185EBCA87UL;
    for (u32 k = 0; k < 8; k += 2) {
        const u64 even = load_u64(content, length - STRIPE_BYTES + 8 * k);
        const u64 odd = load_u64(content, length - STRIPE_BYTES + 8 * k + 8);
        const u64 a = (accumulators[k] + odd + mixed_halves(even ^ secret_at(121 + 8 * k))) ^
                      secret_at(11 + 8 * k);
        const u64 b = (accumulators[k + 1] + even + mixed_halves(odd ^ secret_at(129 + 8 * k))) ^
                      secret_at(19 + 8 * k);
        hash += a * b ^ mul_hi(a, b);
    }
    hash = (hash ^ hash >> 37) * 0x165667919E3779F9UL;
    return hash ^ hash >> 32;
}

/* Scrambles an accumulator, and adds the next KiB's sum. In halves, a GPU's chain is shorter. */
INLINE u64 scramble_and_add(u64 accumulator, u64 key, u64 sum)
{
    const u32 prime = 0x9E3779B1U;
    const uint2 own = as_uint2(accumulator), keys = as_uint2(key);
    uint2 added = as_uint2(sum);
    added.y += (own.y ^ keys.y) * prime;
    return (u64)(own.x ^ own.y >> 15 ^ keys.x) * prime + as_ulong(added);
}

/* An accumulator's sums lie 8 apart. */
INLINE u64 scramble_staged(u64 accumulator, u64 key, const LOCAL u64 *sums, u32 blocks)
{
#pragma unroll 32
    for (u32 i = 0; i < blocks; i++)
        accumulator = scramble_and_add(accumulator, key, sums[8 * i]);
    return accumulator;
}

/* A group takes a segment. All its items fetch the next sums while the eight chains run. */
KERNEL(GROUP_ITEMS)
scramble_sums(const GLOBAL u8 *content, const GLOBAL u32 *lengths, u32 stride,
              const GLOBAL u64 *all_sums, GLOBAL u64 *hashes)
{
    LOCAL u64 staged[8 * STAGED_KIBS];
    LOCAL u64 accumulators[8];
    const u32 length = lengths[group_id()];
    const GLOBAL u64 *sums = all_sums + group_id() * (stride / HASH_BLOCK_BYTES) * 8;
    const u32 last = (length - 1) / HASH_BLOCK_BYTES;
    u64 fetched[8];
    for (u32 k = item_id(); k < 8; k += GROUP_ITEMS)
        accumulators[k] = xxh3_start[k] + sums[k];
    /* Each round scrambles the `count` sums that the last one staged. */
    for (u32 first = 1, count = 0; first <= last || count > 0; first += STAGED_KIBS) {
        UNROLL
        for (u32 i = 0; i < 8; i++)
            fetched[i] = sums[min(8 * first + i * GROUP_ITEMS + item_id(), 8 * last + 7)];
        for (u32 k = item_id(); k < 8 && count > 0; k += GROUP_ITEMS)
            accumulators[k] =
                scramble_staged(accumulators[k], xxh3_secret[16 + k], staged + k, count);
        group_barrier();
        UNROLL
        for (u32 i = 0; i < 8; i++)
            staged[i * GROUP_ITEMS + item_id()] = fetched[i];
        count = min(sub_sat(last + 1, first), (u32)STAGED_KIBS);
        group_barrier();
    }
    group_barrier();
    if (item_id() == 0 && length > SHORT_HASH_BYTES)
        hashes[group_id()] =
            merge_accumulators(accumulators, content + group_id() * stride, length);
}
