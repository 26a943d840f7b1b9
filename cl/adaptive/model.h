/* The adaptive model, shared by encoder and decoder; docs/format-adaptive.md defines it.
 *
 * A run is three symbols: its byte's high nibble, the low nibble, and its length's class. Four
 * experts predict each nibble, and are mixed by how well they have done lately. A run's byte is
 * not the last run's, so that byte's mass is taken out of the mixture. The experts that know no
 * context learn each byte one run late, or it would crowd out the very bytes that can come next. */
#ifndef ST5_CL_ADAPTIVE_MODEL_H
#define ST5_CL_ADAPTIVE_MODEL_H

#include "adaptive/experts.h"

#define HIGH_SET 16U /* sets 0 to 15 are for the low nibble under each high one */
#define NIBBLE_SETS 17U
#define LOW_FOLLOWERS 64U
#define FIRST_RAW_CLASS 4U
#define LONGEST_CLASS 15U

/* In local memory, whose size decides how many chunks a GPU codes at once. */
typedef struct run_tables {
    cdf16 mixtures[3]; /* one for each symbol of a run, which saves barriers */
    cdf16 plain[NIBBLE_SETS][PLAIN_EXPERTS];
    cdf16 high_followers[16];
    cdf16 low_followers[LOW_FOLLOWERS];
    cdf16 classes_by_outlook[16];
    cdf16 classes_by_habit[16];
    stored_experts weights[NIBBLE_SETS];
    u16 habits[256]; /* each byte's average class, times 4096 */
} __attribute__((aligned(32))) run_tables;

/* One nibble, from its prediction until it is learnt. */
typedef struct nibble_guess {
    experts weights;
    experts factors;
    experts barred; /* of the mass of the last run's nibble */
    experts masses; /* of the nibble that came */
    LOCAL cdf16 *follower;
    u32 set;
} nibble_guess;

typedef struct run_model {
    nibble_guess high;
    nibble_guess low;
    experts last_low_masses;
    LOCAL run_tables *tables;
    LOCAL cdf16 *by_outlook;
    LOCAL cdf16 *by_habit;
    u32 last_byte;
    u32 last_class;
    u32 recent_class; /* an average, times 4096 */
    u32 habit;
} run_model;

INLINE void start_run_model(run_model *model, LOCAL run_tables *tables)
{
    *model = (run_model){.tables = tables};
    for (u32 set = 0; set < NIBBLE_SETS; set++) {
        fill_cdfs(tables->plain[set], PLAIN_EXPERTS, 4000);
        store_experts(tables->weights[set], by_kind(4096U, 4096U));
    }
    /* These start empty, so that they have more say as they learn. */
    fill_cdfs(tables->high_followers, 16, 0);
    fill_cdfs(tables->low_followers, LOW_FOLLOWERS, 0);
    fill_cdfs(tables->classes_by_habit, 16, 0);
    for (u32 outlook = subwarp_item(); outlook < 16; outlook += SUBWARP_ITEMS) {
        const u32 ratio = 256 * (2 * outlook + 1) / (2 * outlook + 11);
        u32 rest = 8192;
        for (u32 i = 0; i < 16; i++) {
            rest = rest * ratio >> 8;
            tables->classes_by_outlook[outlook].each[i] = (u16)(8192 - rest);
        }
    }
    for (u32 i = subwarp_item(); i < 256; i += SUBWARP_ITEMS)
        tables->habits[i] = 0;
    subwarp_barrier();
}

/* A factor roughly makes up for the barred mass, without a division. */
INLINE void weigh_experts(LOCAL run_tables *tables, nibble_guess *guess)
{
    guess->weights = load_experts(tables->weights[guess->set]);
    guess->factors = guess->weights + (guess->weights * guess->barred >> 15);
}

/* The weights add up to less than 17,000 and a factor is under three times its weight, so the
 * total fits 16 bits. No more is taken from a symbol than it was given, so each keeps a mass. */
INLINE void mix_experts(LOCAL run_tables *tables, nibble_guess *guess, u32 barred_symbol,
                        LOCAL cdf16 *mixture)
{
    weigh_experts(tables, guess);
    cdf_part factors[EXPERTS];
    UNROLL
    for (u32 expert = 0; expert < EXPERTS; expert++)
        factors[expert] = expert_part(guess->factors, expert);
    const cdf_part barred = common_part(experts_sum(guess->factors * guess->barred >> 16));
    UNROLL
    for (u32 k = 0; k < ITEM_PARTS; k++) {
        const u32 part = part_index(k);
        cdf_part sum =
            flat(part, 1) + scaled(guess->follower->parts[part], factors[FOLLOWER_EXPERT]);
        UNROLL
        for (u32 expert = 0; expert < PLAIN_EXPERTS; expert++)
            sum += scaled(tables->plain[guess->set][expert].parts[part], factors[expert]);
        mixture->parts[part] = sum - spike(part, barred_symbol, barred);
    }
}

/* Each weight moves a quarter of the way to its expert's share of the symbol's mass. Only their
 * ratios matter, so a shift serves for the division. */
INLINE void judge_experts(LOCAL run_tables *tables, const nibble_guess *guess, experts masses)
{
    const experts shares = guess->factors * masses;
    const u32 shift = 20 - zeros_above(common_word(experts_sum(shares)) + 65536);
    store_experts(tables->weights[guess->set],
                  guess->weights - (guess->weights >> 2) + (shares >> shift) + by_kind(24U, 64U));
}

#define high_follower(model) (&(model)->tables->high_followers[(model)->last_byte >> 4])
#define low_follower(model, high_nibble)                                                           \
    (&(model)->tables->low_followers[((model)->last_byte + 25 * (high_nibble)) % LOW_FOLLOWERS])

#define fast_rate(model) (16384 + 6144 * min_u32((model)->last_class, 7))
#define medium_rate(model) (2048 + 512 * (model)->last_class)
#define SLOW_RATE 256U
#define FOLLOWER_RATE 1024U
#define CLASS_LESSONS(model, run_class)                                                            \
    {(model)->by_outlook, run_class, 64},                                                          \
    {                                                                                              \
        (model)->by_habit, run_class, 256                                                          \
    }

/* A run is likely to be long if its byte was expected, and if its byte's and recent runs were. */
INLINE const LOCAL cdf16 *mix_classes(run_model *model, u32 byte, experts masses)
{
    LOCAL run_tables *tables = model->tables;
    model->habit = tables->habits[byte];
    const u32 score = expert_word(masses, FAST_EXPERT) + 2 * expert_word(masses, MEDIUM_EXPERT) +
                      8 * model->habit + 4 * model->recent_class;
    model->by_outlook = &tables->classes_by_outlook[min_u32(score >> 14, 15)];
    model->by_habit = &tables->classes_by_habit[min_u32(model->habit >> 11, 15)];
    UNROLL
    for (u32 k = 0; k < ITEM_PARTS; k++) {
        const u32 part = part_index(k);
        tables->mixtures[2].parts[part] = flat(part, 1) +
                                          scaled(model->by_outlook->parts[part], part_of(49152)) +
                                          scaled(model->by_habit->parts[part], part_of(12288));
    }
    return &tables->mixtures[2];
}

INLINE u32 moved_average(u32 average, u32 run_class)
{
    return (7 * average + 4096 * run_class) >> 3;
}

INLINE void remember_run(run_model *model, u32 byte, u32 run_class)
{
    if (subwarp_item() == 0)
        model->tables->habits[byte] = (u16)moved_average(model->habit, run_class);
    model->recent_class = moved_average(model->recent_class, run_class);
    model->last_byte = byte;
    model->last_class = run_class;
    subwarp_barrier();
}

/* A run takes these four calls, in order. A barrier must come before a mixture is read, and before
 * the last call. */

INLINE const LOCAL cdf16 *predict_high(run_model *model)
{
    LOCAL run_tables *tables = model->tables;
    model->high.set = HIGH_SET;
    model->high.follower = high_follower(model);
    mix_experts(tables, &model->high, model->last_byte >> 4, &tables->mixtures[0]);
    return &tables->mixtures[0];
}

INLINE const LOCAL cdf16 *predict_low(run_model *model, u32 high_nibble)
{
    LOCAL run_tables *tables = model->tables;
    nibble_guess *high = &model->high;
    nibble_guess *low = &model->low;
    const u32 is_same = 0U - (high_nibble == model->last_byte >> 4);
    high->masses = masses_of(tables->plain[HIGH_SET], high->follower, high_nibble);
    high->barred &= is_same;
    low->set = high_nibble;
    low->follower = low_follower(model, high_nibble);
    low->barred = model->last_low_masses & is_same;
    mix_experts(tables, low, model->last_byte & 15, &tables->mixtures[1]);
    return &tables->mixtures[1];
}

INLINE const LOCAL cdf16 *predict_class(run_model *model, u32 byte)
{
    model->low.masses = masses_of(model->tables->plain[byte >> 4], model->low.follower, byte & 15);
    return mix_classes(model, byte, model->high.masses * model->low.masses >> 16);
}

INLINE void learn_run(run_model *model, u32 byte, u32 run_class)
{
    LOCAL run_tables *tables = model->tables;
    const u32 last = model->last_byte;
    LOCAL cdf16 *highs = tables->plain[HIGH_SET];
    LOCAL cdf16 *last_lows = tables->plain[last >> 4];
    const cdf_lesson lessons[RUN_LESSONS] = {
        {highs + FAST_EXPERT, last >> 4, fast_rate(model)},
        {highs + MEDIUM_EXPERT, last >> 4, medium_rate(model)},
        {highs + SLOW_EXPERT, last >> 4, SLOW_RATE},
        {last_lows + FAST_EXPERT, last & 15, fast_rate(model)},
        {last_lows + MEDIUM_EXPERT, last & 15, medium_rate(model)},
        {last_lows + SLOW_EXPERT, last & 15, SLOW_RATE},
        {model->high.follower, byte >> 4, FOLLOWER_RATE},
        {model->low.follower, byte & 15, FOLLOWER_RATE},
        CLASS_LESSONS(model, run_class),
    };
    learn_symbols(lessons, RUN_LESSONS);
    judge_experts(tables, &model->high, model->high.masses - model->high.barred);
    judge_experts(tables, &model->low, model->low.masses);
    remember_run(model, byte, run_class);
    /* A follower has seldom seen a byte follow itself, so none of its mass is barred. */
    const LOCAL cdf16 *lows = tables->plain[byte >> 4];
    model->last_low_masses = masses_of(lows, lows, byte & 15) & by_kind(0xFFFFU, 0U);
    model->high.barred = masses_of(highs, highs, byte >> 4) * model->last_low_masses >> 16;
}

/* A run's length less one is its class's base plus a field of raw bits. */

INLINE u32 class_of_run(u32 length)
{
    const u32 rest = length - 1;
    const u32 top = 31 - zeros_above(rest | 2);
    return min_u32(min_u32(2 * top - 2 + (rest >> (top - 1)), max_u32(top + 5, 9)), LONGEST_CLASS);
}

/* These two are for classes from FIRST_RAW_CLASS. */
INLINE u32 raw_bits_of(u32 run_class)
{
    return run_class < 10 ? run_class / 2 - 1 : run_class < LONGEST_CLASS ? run_class - 5 : 16;
}

INLINE u32 base_of(u32 run_class, u32 raw_bits)
{
    return ((run_class < 10 ? 2 + run_class % 2 : 1) << raw_bits) & 0xFFFF;
}

#endif
