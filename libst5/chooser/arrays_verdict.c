/* Whether a stream is better off as an array than under a sort. A sort gains only by repeats, so a
 * sample without them settles it. With them, a wrong yes can double the size, while a wrong no
 * costs little but time, so an array must prove itself. */
#include "chooser/arrays.h"

#define FEW_REPEATS 5U                /* of 256 */
#define SHORTEST_DOUBTFUL (64U << 10) /* in bytes, with repeats and with no hint */

static u32 sample_size(const array_look *look)
{
    return look->bytes.places * look->bytes.place_bytes;
}

static u32 price_of_bits(const array_look *look, u64 bits, u32 bytes)
{
    return (u32)(bits * ONE_BIT_PRICE * look->numbers.item_size / bytes);
}

/* Whether text or code lies at more than a place or two, which tokens would ruin. */
static bool has_strangers(const array_look *look)
{
    const number_sample *sample = &look->numbers;
    const u32 size = look->bytes.place_bytes;
    u32 strangers = 0;
    for (u32 place = 0; place < sample->places; place++) {
        const u64 *numbers = sample->numbers + place * sample->place_items;
        u32 bits = 0;
        for (u32 k = 1; k < sample->place_items; k++) {
            const u64 difference = numbers[k] - numbers[k - 1];
            bits += difference ? residual_length(difference, sample->item_size) -
                                     trailing_zeros(difference)
                               : 0;
        }
        const u32 plain =
            price_of_bits(look, unsorted_bits(look->bytes.bytes + place * size, size), size);
        strangers += bits * ONE_BIT_PRICE / (sample->place_items - 1) > plain + plain / 8;
    }
    return strangers > sample->places / 16;
}

/* As times in whole seconds do, if they are counted in milliseconds. Raw bits would be no noise. */
static bool moves_in_coarse_steps(array_look *look)
{
    number_sample *sample = &look->numbers;
    for (u32 k = sample->places * sample->place_items; k-- > 1;)
        sample->numbers[k] -= sample->numbers[k - 1];
    const rank_trial steps = try_ranks(sample, look->item_count, &look->ranks);
    return steps.is_sparse && steps.is_complete;
}

/* Returns the price of the best way. */
static u32 guess_price(array_look *look, u32 plane_price, array_verdict *verdict)
{
    number_sample *numbers = &look->numbers;
    const rank_trial ranks = numbers->item_size > 1
                                 ? try_ranks(numbers, look->item_count, &look->ranks)
                                 : (rank_trial){0};
    const u32 values_price = (u32)((u64)ranks.values * 16 * ONE_BIT_PRICE / look->item_count);
    u32 price = 0;
    if (!look->lag) {
        price = fixed_log2(ranks.values) + values_price;
        verdict->wants_ranks = ranks.is_sparse && (ranks.is_complete || !verdict->has_repeats) &&
                               price + price / 16 < plane_price;
        return verdict->wants_ranks ? price : plane_price;
    }
    verdict->wants_ranks = ranks.is_sparse;
    price = guess_token_price(numbers, look->lag, ranks.is_sparse ? ranks.hidden_price : 0);
    return min_u32(price + (ranks.is_sparse ? values_price : 0), plane_price);
}

/* On a whole stream a sort does better than on its sample, except where the repeats are by chance,
 * as in a grid or in floats with few bits. */
static void weigh_against_sort(const array_look *look, u32 price, u32 *sort_scratch,
                               array_verdict *verdict)
{
    const u32 size = sample_size(look);
    const u32 sorted = price_of_bits(
        look, least_bits((stream_sample){look->bytes.bytes, size, size}, 3, sort_scratch), size);
    const bool is_clear = price < sorted - sorted / 4;
    verdict->needs_rows = look->lag && !is_clear;
    verdict->is_array =
        is_clear || (look->lag ? price < sorted + sorted / 8 : look->is_float && price < sorted);
}

static u32 stream_bytes(const array_look *look)
{
    return look->item_count * look->numbers.item_size;
}

/* Short records with repeats are the region filters'. */
static bool are_repeats_suspect(const array_look *look)
{
    return look->lag > 1 || (stream_bytes(look) < SHORTEST_DOUBTFUL && !look->is_hinted) ||
           (look->lag && has_strangers(look));
}

array_verdict judge_array(array_look *look, u32 plane_price, u32 *sort_scratch)
{
    const u32 size = sample_size(look), item_size = look->numbers.item_size, lag = look->lag;
    const u64 plain_bits = unsorted_bits(look->bytes.bytes, size);
    const u32 plain = price_of_bits(look, plain_bits, size);
    const bool is_sure = look->is_hinted || (look->is_float && plane_price < plain - plain / 18);
    const bool has_no_items = !lag && (item_size == 1 || plane_price > plain - plain / 64);
    const bool is_sound_or_pixels = lag > 1 && item_size <= 2 && !is_sure;
    array_verdict verdict = {0};
    if (has_no_items || is_sound_or_pixels || is_too_skewed(plain_bits, size))
        return verdict;
    verdict.has_repeats = repeated_share(&look->bytes, item_size, look->strings) >= FEW_REPEATS;
    if (verdict.has_repeats && are_repeats_suspect(look))
        return verdict;
    const u32 price = guess_price(look, plane_price, &verdict);
    if (!verdict.has_repeats) /* smooth data that gains little is seldom all of one type */
        verdict.is_array = price < plain - plain / (lag && !is_sure ? 8 : 64);
    else if (price < plain - plain / 4 &&
             (!lag || verdict.wants_ranks || !moves_in_coarse_steps(look)))
        weigh_against_sort(look, price, sort_scratch, &verdict);
    /* Short lists of integers are mostly a program's tables, with patterns for a sort to find. */
    verdict.needs_rows |= lag && !look->is_hinted && !look->is_float && stream_bytes(look) < MIB;
    return verdict;
}
