#include "format/expansion.h"

expansion begin_expansion(const side_info *side, u8 *content, XXH3_state_t *hash)
{
    (void)XXH3_64bits_reset(hash);
    return (expansion){.side = side, .content = content, .hash = hash};
}

static void hash_new_content(expansion *expansion)
{
    (void)XXH3_64bits_update(expansion->hash, expansion->content + expansion->hashed,
                             expansion->done - expansion->hashed);
    expansion->hashed = expansion->done;
}

static void append(expansion *expansion, const u8 *bytes, u32 size)
{
    memcpy(expansion->content + expansion->done, bytes, size);
    expansion->done += size;
    if (expansion->done - expansion->hashed >= SLICE_BYTES)
        hash_new_content(expansion);
}

/* A match that overlaps its source is periodic, so each copy may be twice the last. */
static void append_match(expansion *expansion, match_span match)
{
    const u32 source = match.start - match.distance;
    const u32 end = match.start + match.length;
    while (expansion->done < end)
        append(expansion, expansion->content + source,
               min_u32(expansion->done - source, end - expansion->done));
}

void expand_literals(expansion *expansion, const u8 *literals, u32 size)
{
    const match_span *matches = expansion->side->matches.bytes;
    for (u32 used = 0;;) {
        const u32 next = expansion->next_match;
        const u32 gap =
            next < expansion->side->match_count ? matches[next].start - expansion->done : size;
        const u32 step = min_u32(min_u32(gap, size - used), SLICE_BYTES);
        if (step > 0)
            append(expansion, literals + used, step);
        else if (gap == 0 && next < expansion->side->match_count)
            append_match(expansion, matches[expansion->next_match++]);
        else
            return;
        used += step;
    }
}

u64 end_expansion(expansion *expansion)
{
    hash_new_content(expansion);
    return XXH3_64bits_digest(expansion->hash);
}
