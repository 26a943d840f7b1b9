/* The encoder's look at a slice: which table each quarter of a line selects, the tables, and
 * whether four of them, one or none is the shortest. */
#ifndef ST5_CL_ORDER0_TABLES_H
#define ST5_CL_ORDER0_TABLES_H

#include "common/logarithm.h"
#include "order0/model.h"

#define JOINT_TABLE SELECTED_TABLES /* the number of the one that stands for all four */

#ifdef SHAPE_CPU
#define COUNT_COPIES 4U /* so that a run does not wait on its own increments */
#else
#define COUNT_COPIES 1U
#endif

typedef struct order0_encoder {
    u32 counts[JOINT_TABLE + 1][256][COUNT_COPIES];
    u32 ranges[JOINT_TABLE + 1][256];
    u32 octets[JOINT_TABLE + 1]; /* a bit for each eight bytes of which some have codes */
    u8 codes[JOINT_TABLE + 1][256];
    u16 sums[4 * SLICE_LINES]; /* of each quarter's bytes */
    u8 selectors[SLICE_LINES];
    u32 shared[TEAM_ITEMS];
#ifdef HAS_QUADS
    u64 gathers[16 + 1]; /* for each mask of a quad, the order that brings its words to the end */
#endif
} order0_encoder;

INLINE u32 team_sum(LOCAL order0_encoder *encoder, u32 value)
{
    u32 total = 0;
    team_scan(encoder->shared, value, &total);
    return total;
}

INLINE u64 quarter_word(const GLOBAL u8 *slice, u32 quarter, u32 word)
{
    return ((const GLOBAL aliased_u64 *)slice)[quarter * (QUARTER_BYTES / 8) + word];
}

/* Returns the sum of all. */
INLINE u32 sum_quarters(LOCAL order0_encoder *encoder, const GLOBAL u8 *slice, u32 quarters)
{
    const u64 even_bytes = 0x00FF00FF00FF00FFUL;
    u32 own = 0;
    for (u32 quarter = item_id(); quarter < quarters; quarter += TEAM_ITEMS) {
        u64 sums = 0;
        UNROLL
        for (u32 word = 0; word < QUARTER_BYTES / 8; word++) {
            const u64 bytes = quarter_word(slice, quarter, word);
            sums += (bytes & even_bytes) + (bytes >> 8 & even_bytes);
        }
        encoder->sums[quarter] = (u16)(sums * 0x0001000100010001UL >> 48);
        own += encoder->sums[quarter];
    }
    return team_sum(encoder, own);
}

/* Quarters are classed by their sums: about the mean, and then about the mean of each side. Tokens
 * and exponents both grow with the scale of what they stand for. */
INLINE void select_tables(LOCAL order0_encoder *encoder, const GLOBAL u8 *slice, u32 lines)
{
    const u32 quarters = 4 * lines, total = sum_quarters(encoder, slice, quarters);
    const u32 middle = total / quarters;
    u32 low_total = 0, low_count = 0;
    for (u32 quarter = item_id(); quarter < quarters; quarter += TEAM_ITEMS) {
        low_total += encoder->sums[quarter] <= middle ? encoder->sums[quarter] : 0;
        low_count += encoder->sums[quarter] <= middle;
    }
    low_total = team_sum(encoder, low_total);
    low_count = team_sum(encoder, low_count);
    const u32 low = low_total / low_count;
    const u32 high = (total - low_total) / max_u32(quarters - low_count, 1);
    group_barrier();
    for (u32 line = item_id(); line < lines; line += TEAM_ITEMS) {
        u32 selectors = 0;
        for (u32 k = 0; k < 4; k++) {
            const u32 sum = encoder->sums[4 * line + k];
            selectors |= (u32)((sum > low) + (sum > middle) + (sum > max_u32(high, middle)))
                         << 2 * k;
        }
        encoder->selectors[line] = (u8)selectors;
    }
}

/* Leaves each count in its first copy. */
INLINE void count_selected(LOCAL order0_encoder *encoder, const GLOBAL u8 *slice, u32 lines)
{
    LOCAL u32 *all = (LOCAL u32 *)encoder->counts;
    for (u32 k = item_id(); k < SELECTED_TABLES * 256 * COUNT_COPIES; k += TEAM_ITEMS)
        all[k] = 0;
    group_barrier();
    for (u32 quarter = item_id(); quarter < 4 * lines; quarter += TEAM_ITEMS) {
        const u32 table = encoder->selectors[quarter / 4] >> quarter % 4 * 2 & 3;
        UNROLL_ON_GPU
        for (u32 word = 0; word < QUARTER_BYTES / 8; word++) {
            const u64 bytes = quarter_word(slice, quarter, word);
            UNROLL
            for (u32 k = 0; k < 8; k++)
                local_add(&encoder->counts[table][bytes >> 8 * k & 255][k % COUNT_COPIES], 1);
        }
    }
    group_barrier();
    for (u32 byte = item_id(); byte < 256; byte += TEAM_ITEMS) {
        u32 joint = 0;
        for (u32 table = 0; table < SELECTED_TABLES; table++) {
            for (u32 copy = 1; copy < COUNT_COPIES; copy++)
                encoder->counts[table][byte][0] += encoder->counts[table][byte][copy];
            joint += encoder->counts[table][byte][0];
        }
        encoder->counts[JOINT_TABLE][byte][0] = joint;
    }
}

INLINE u32 code_of_weight(u32 weight)
{
    const u32 dropped = 59 - leading_zeros(weight | 16);
    return 16 * dropped + ((2 * weight >> dropped) + 1) / 2;
}

INLINE u32 coded_octets(LOCAL order0_encoder *encoder, u32 table)
{
    u32 octets = 0;
    group_barrier();
    for (u32 octet = item_id(); octet < 32; octet += TEAM_ITEMS)
        for (u32 k = 0; k < 8; k++)
            octets |= (u32)(encoder->codes[table][8 * octet + k] != 0) << octet;
    return team_sum(encoder, octets);
}

/* Returns the bits that the table and its bytes would take. */
INLINE u32 build_table(LOCAL order0_encoder *encoder, u32 table, u32 bits)
{
    u32 total = 0, cost = 0;
    for (u32 byte = item_id(); byte < 256; byte += TEAM_ITEMS)
        total += encoder->counts[table][byte][0];
    total = team_sum(encoder, total);
    for (u32 byte = item_id(); byte < 256; byte += TEAM_ITEMS) {
        /* A weight leaves out the one slot that every byte gets. No table may be empty. */
        const u32 count = encoder->counts[table][byte][0], given = total >> bits;
        encoder->codes[table][byte] =
            (u8)(count > given ? code_of_weight(count - given) : count > 0 || total + byte == 0);
    }
    share_slots(encoder->shared, encoder->codes[table], bits, encoder->ranges[table]);
    for (u32 byte = item_id(); byte < 256; byte += TEAM_ITEMS)
        if (encoder->counts[table][byte][0])
            cost += encoder->counts[table][byte][0] *
                    (ONE_BIT * bits - scaled_log2(encoder->ranges[table][byte] >> 16));
    const u32 octets = coded_octets(encoder, table);
    if (item_id() == 0)
        encoder->octets[table] = octets;
    return team_sum(encoder, cost) / ONE_BIT + 16 * table_words(octets);
}

/* Returns the number of tables, or 0 if they would save too little for the time that they take. */
INLINE u32 choose_tables(LOCAL order0_encoder *encoder, u32 size, u32 lines)
{
    u32 selected = 8 * lines, joint = 0;
    for (u32 table = 0; table <= JOINT_TABLE; table++) {
        selected += joint;
        joint = build_table(encoder, table, slot_bits(table == JOINT_TABLE ? 1 : SELECTED_TABLES));
    }
    group_barrier();
    if (min_u32(selected, joint) / 8 + 4 * STATES > size - size / 128)
        return 0;
    return selected < joint ? SELECTED_TABLES : 1;
}

#endif
