/* The model, for NVIDIA's encoder. It knows both nibbles beforehand, so it needs only three entries
 * of their mixtures, and takes both at once. Half a subwarp has the high nibble and half the low,
 * and each item has one expert's distributions and weights to itself. */
#ifndef ST5_CL_ADAPTIVE_WARP_MODEL_H
#define ST5_CL_ADAPTIVE_WARP_MODEL_H

#include "adaptive/model.h"

#define has_low_nibble() (subwarp_item() >= EXPERTS)
#define own_nibble(byte) ((byte) >> (has_low_nibble() ? 0 : 4) & 15)
#define own_set(byte) (has_low_nibble() ? (byte) >> 4 : HIGH_SET)
#define from_item(value, item)                                                                     \
    warp_read(value, subwarp_id() * SUBWARP_ITEMS + (item) % SUBWARP_ITEMS)
#define other_half(value) warp_read(value, item_id() ^ EXPERTS)

/* A symbol's span in a mixture. */
typedef struct symbol_span {
    u32 ends; /* where it stops << 16 | where it starts */
    u32 total;
} symbol_span;

/* The rate must be a multiple of 8. The nibbles start with different halves, to use all banks. */
INLINE void learn_alone(LOCAL cdf16 *cdf, u32 symbol, u32 rate)
{
    LOCAL uint4 *halves = (LOCAL uint4 *)cdf;
    const uint4 before[2] = {halves[has_low_nibble()], halves[!has_low_nibble()]};
    /* Bits i and 16 + i are set if the two entries of part i gain. */
    const u32 gains = 0xFFU << (symbol + 1) / 2 | 0xFF0000U << symbol / 2;
    UNROLL
    for (u32 k = 0; k < 2; k++) {
        const u32 which = k ^ has_low_nibble();
        u32 parts[4] = {before[k].x, before[k].y, before[k].z, before[k].w};
        UNROLL
        for (u32 i = 0; i < 4; i++)
            parts[i] =
                scaled(parts[i], 65536 - rate) + (gains >> 4 * which & 0x10001U << i) * (rate >> i);
        halves[which] = (uint4)(parts[0], parts[1], parts[2], parts[3]);
    }
}

/* What mix_experts() would give. */
INLINE symbol_span mix_span(const nibble_guess *guess, const LOCAL cdf16 *cdf, u32 symbol,
                            u32 barred_symbol)
{
    const u32 barred = guess->factors * guess->barred >> 16;
    const u32 start =
        (guess->factors * mass_below(cdf, symbol) >> 16) - (symbol > barred_symbol ? barred : 0);
    const u32 stop =
        (guess->factors * cdf->each[symbol] >> 16) - (symbol >= barred_symbol ? barred : 0);
    return (symbol_span){experts_sum(start + (stop << 16)) + symbol * 0x10001 + 0x10000,
                         experts_sum((guess->factors * cdf->each[15] >> 16) - barred) + 16};
}

INLINE void hold(symbol_span *span, bool is_holder, u32 ends, u32 total)
{
    span->ends = is_holder ? ends : span->ends;
    span->total = is_holder ? total : span->total;
}

/* Learns a run, and gives the item that holds it the spans of its three symbols. */
INLINE void model_run(run_model *model, u32 byte, u32 run_class, bool is_holder, symbol_span *spans)
{
    LOCAL run_tables *tables = model->tables;
    const u32 last = model->last_byte, symbol = own_nibble(byte);
    const bool is_same = byte >> 4 == last >> 4;
    const u32 both = model->last_low_masses * other_half(model->last_low_masses) >> 16;
    nibble_guess guess = {.set = own_set(byte)};
    guess.follower = has_low_nibble() ? low_follower(model, byte >> 4) : high_follower(model);
    guess.barred = !has_low_nibble() ? both : is_same ? model->last_low_masses : 0;
    weigh_experts(tables, &guess);
    const LOCAL cdf16 *cdf = by_kind(&tables->plain[guess.set][own_expert()], guess.follower);
    const u32 mass = mass_of(cdf, symbol);
    const symbol_span own = mix_span(&guess, cdf, symbol, own_nibble(last));
    UNROLL
    for (u32 nibble = 0; nibble < 2; nibble++)
        hold(&spans[nibble], is_holder, from_item(own.ends, nibble * EXPERTS),
             from_item(own.total, nibble * EXPERTS));
    const LOCAL cdf16 *classes = mix_classes(model, byte, mass * other_half(mass) >> 16);

    const u32 rate = (own_expert() == FAST_EXPERT) * fast_rate(model) +
                     (own_expert() == MEDIUM_EXPERT) * medium_rate(model) +
                     by_kind((own_expert() == SLOW_EXPERT) * SLOW_RATE, FOLLOWER_RATE);
    learn_alone(by_kind(&tables->plain[own_set(last)][own_expert()], guess.follower),
                by_kind(own_nibble(last), symbol), rate);
    judge_experts(tables, &guess, mass - (is_same && !has_low_nibble() ? both : 0));
    subwarp_barrier();
    model->last_low_masses = mass_of(cdf, symbol) & by_kind(0xFFFFU, 0U);
    hold(&spans[2], is_holder, mass_below(classes, run_class) | (u32)classes->each[run_class] << 16,
         classes->each[15]);
    const cdf_lesson lessons[] = {CLASS_LESSONS(model, run_class)};
    learn_symbols(lessons, 2);
    remember_run(model, byte, run_class);
}

#endif
