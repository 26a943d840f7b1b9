/* Chooses ranks, planes or tokens for the streams that are arrays. It looks at all streams together
 * in each round, since a GPU is waited for once a round, and most drop out after the first. */
#include "chooser/arrays.h"
#include "chooser/samples.h"
#include "stages/items.h"

#define ARRAY_STAGES (RANKS_STAGE | PLANES_STAGE | TOKENS_STAGE)
#define SHORTEST_ARRAY_PART (64U << 10) /* where a segment has many streams to look at */
#define BYTES_PER_PLACE (32U << 10)
#define FEWEST_PLACES 8U
#define PLACE_UNIT 24U /* a multiple of every item size */
#define LEAD_ITEMS (LONGEST_SHORT_ROW + MAX_DIFFERENCES)
#define RAW_BITS_OUTPUT 2U /* these two as sets of outputs */
#define LOW_PLANE 1U
#define NO_PRICE (UINT32_MAX / 2)
#define LAG_GAIN (ONE_BIT_PRICE / 3)
/* Neighbouring weights are alike in scale, which is too little for tokens to gain by. */
#define WEIGHTS_LAG_GAIN ONE_BIT_PRICE
#define ROW_GAIN (ONE_BIT_PRICE / 8) /* that shows a row to be true */
#define MOST_ROUNDS 3U /* after the first: a wrong hint's prices, the row, and its prices */

typedef enum next_round { IS_SETTLED, NEEDS_PRICES, NEEDS_ROW } next_round;

/* One stream's, between rounds. */
typedef struct finding {
    next_round next;
    array_verdict verdict;
    bool may_search;
    u32 short_row;
    u32 token_price; /* of the prediction in the stream's choice */
    plane_trial planes;
    run_pairs runs;
    row_windows windows;
} finding;

typedef struct array_scratch {
    array_look look;
    u32 sort[]; /* for least_bits() */
} array_scratch;

enum { FINDINGS = FIRST_CHOOSER_BUFFER };

static u32 places_in(u32 size)
{
    const u32 fewest = min_u32(divide_up(size, 4 * PLACE_BYTES), FEWEST_PLACES);
    return min_u32(max_u32(size / BYTES_PER_PLACE, fewest), MOST_PLACES);
}

static u32 place_bytes(const stream *stream)
{
    return min_u32(stream->size, PLACE_BYTES);
}

/* A round takes a sixteenth of a stream, or two runs from each of the fewest places. */
static void plan_arrays(stage_plan *plan)
{
    const batch_extent *extent = plan->extent;
    plan_samples(plan, extent->room / 16 + extent->streams * FEWEST_PLACES * 3 * PLACE_BYTES);
    need_on_host(plan, FINDINGS, batch_streams(extent) * sizeof(finding));
    plan_scratch(plan, sizeof(array_scratch) +
                           ESTIMATE_WORDS(places_in(extent->room) * PLACE_BYTES) * sizeof(u32));
}

/* The start of part k of `count`, in `room`. The golden ratio keeps it off any grid's rhythm. */
static u32 spread(u32 room, u32 k, u32 count)
{
    return (u32)((u64)room * (256 * k + 32 + (k + 1) * 158 % 192) / (256 * count));
}

static bool is_forced(const settings *settings)
{
    return settings->filter >= ST5_FILTER_ITEM_PLANES && settings->filter <= ST5_FILTER_RANKS;
}

static item_type hinted_type(const settings *settings)
{
    const u32 size = settings->item_size <= 4 || settings->item_size == 8 ? settings->item_size : 0;
    return (item_type){(u8)size, 0, (settings->item_type & ST5_ITEM_FLOAT) != 0,
                       size > 1 && settings->item_type & ST5_ITEM_BIG_ENDIAN};
}

static void leave_alone(stream *stream, finding *found)
{
    found->next = IS_SETTLED;
    stream->choice.stages &= ~(recipe)ARRAY_STAGES;
}

/* Above the default level, a sort may take an output wherever it gains at all. Where an item takes
 * only a bit or two, it mostly gains much. */
static recipe stages_for_output(const stream *stream, const settings *settings, u32 price)
{
    const bool is_quick = settings->level <= ST5_DEFAULT_LEVEL && !settings->order &&
                          stream->segment->allowed & ORDER0_STAGE &&
                          price >= ONE_BIT_PRICE * divide_up(stream->choice.array.type.size, 4);
    return is_quick ? ORDER0_STAGE : stages_between(MATCH_STEP, CODER_STEP);
}

/* Where ranks are taken, this is for a stream that they then decline. Their outputs are looked at
 * afresh. Ranks and planes must agree on the items' size. */
static recipe stage_for_items(const stream *stream, const finding *found)
{
    const u32 size = stream->choice.array.type.size, planes = found->planes.type.size;
    if (found->verdict.wants_ranks && found->verdict.has_repeats)
        return 0;
    if (!planes || found->token_price + found->token_price / 64 < found->planes.byte_price * size)
        return TOKENS_STAGE;
    return planes == size || !(stream->choice.stages & RANKS_STAGE) ? PLANES_STAGE : 0;
}

static void settle_items(stream *stream, const settings *settings, finding *found)
{
    array_choice *array = &stream->choice.array;
    const recipe stage = stage_for_items(stream, found);
    const bool has_planes = stage == PLANES_STAGE;
    const u32 price = has_planes ? found->planes.byte_price * array->type.size : found->token_price;
    const u32 noise = has_planes ? found->planes.noise : RAW_BITS_OUTPUT;
    settle_step(stream, ITEMS_STEP, stage);
    for (u32 k = 0; k < MAX_ITEM_SIZE; k++)
        array->output_stages[k] =
            (noise >> k & 1 ? 0 : stages_for_output(stream, settings, price)) |
            (stream->choice.has_repeats ? MATCHES_STAGE : 0);
    if (has_planes) {
        array->type.size = found->planes.type.size;
        array->type.head = found->planes.type.head;
    }
    array->is_settled = true;
    found->next = IS_SETTLED;
}

/* Blank places make anything look like an array of few values. So where there are many, the others
 * must show one by themselves. This spends the look. */
static bool is_array_without_blanks(array_scratch *scratch, item_type type)
{
    array_look *look = &scratch->look;
    byte_sample *sample = &look->bytes;
    const u32 places = sample->places, size = sample->place_bytes;
    sample->places = 0;
    for (const u8 *place = sample->bytes; place < sample->bytes + places * size; place += size)
        if (!is_blank(place, size))
            memmove(sample->bytes + sample->places++ * size, place, size);
    if (sample->places == 0 || sample->places > places - places / 4)
        return sample->places > 0;
    read_numbers(sample, type, MOST_PLACES, &look->numbers);
    look->lag = nearest_lag(&look->numbers, LAG_GAIN);
    const u32 plane_price = try_planes(sample, type, false).byte_price * type.size;
    return judge_array(look, plane_price, scratch->sort).is_array;
}

/* Returns whether the stream may be an array. */
static bool judge(array_scratch *scratch, stream *stream, const settings *settings, finding *found)
{
    array_look *look = &scratch->look;
    look->is_float = stream->choice.array.type.is_float;
    look->item_count = item_count(array_of(stream));
    look->is_hinted = settings->item_type != ST5_ITEM_UNKNOWN;
    found->verdict =
        judge_array(look, found->planes.byte_price * stream->choice.array.type.size, scratch->sort);
    stream->choice.array.most_values = look->item_count / 8 * 5;
    if (!found->verdict.wants_ranks)
        stream->choice.stages &= ~(recipe)RANKS_STAGE;
    return found->verdict.is_array && is_array_without_blanks(scratch, stream->choice.array.type);
}

static void join_places(const stream *stream, const run_pairs *runs, byte_sample *bytes)
{
    bytes->places = places_in(stream->size);
    bytes->place_bytes = place_bytes(stream);
    for (u32 k = 0; k < bytes->places; k++)
        memcpy(bytes->bytes + k * bytes->place_bytes, runs->own[k], bytes->place_bytes);
    memset(bytes->bytes + bytes->places * bytes->place_bytes, 0, sizeof(u64));
}

/* A model's tensors come by the hundred, and a GPU waits for the look at each. So floats that are
 * said to be of 16 bits need only show what weights do: noise in the low plane alone, and no
 * likeness between neighbours. That leaves nothing for ranks, tokens or a sort. Returns whether
 * they do. */
static bool settle_weights(array_look *look, stream *stream, const settings *settings,
                           finding *found)
{
    const item_type type = hinted_type(settings);
    if (type.size != 2 || !type.is_float || type.is_big_endian || settings->row_items ||
        is_forced(settings) || stream->choice.array.type.size || stream->choice.has_repeats)
        return false;
    const plane_trial planes = try_planes(&look->bytes, type, true);
    read_numbers(&look->bytes, type, FEWEST_PLACES, &look->numbers);
    if (planes.noise != LOW_PLANE || nearest_lag(&look->numbers, WEIGHTS_LAG_GAIN))
        return false;
    *found = (finding){.planes = planes, .token_price = NO_PRICE};
    stream->choice.array.type = type;
    stream->choice.stages &= ~(recipe)RANKS_STAGE;
    settle_items(stream, settings, found);
    return true;
}

static void take_first_look(const stage_run *run, u32 s, const settings *settings, void *scratch)
{
    stream *stream = run->streams[s];
    finding *found = (finding *)run->buffers[FINDINGS].host + s;
    if (found->next == IS_SETTLED)
        return;
    array_look *look = &((array_scratch *)scratch)->look;
    byte_sample *bytes = &look->bytes;
    array_choice *array = &stream->choice.array;
    const bool is_new = array->type.size == 0, binds = is_new && is_forced(settings);
    join_places(stream, &found->runs, bytes);
    if (settle_weights(look, stream, settings, found))
        return;
    if (is_new) {
        array->type = find_item_type(bytes, hinted_type(settings), binds);
        array->row = settings->row_items <= MAX_ROW_ITEMS ? settings->row_items : 0;
    }
    read_numbers(bytes, array->type, MOST_PLACES, &look->numbers);
    const u32 lag = look->lag = nearest_lag(&look->numbers, LAG_GAIN);
    /* What ranks make has its row already. Its planes are worth a look only if it is rough. */
    const bool splits = binds ? settings->filter == ST5_FILTER_ITEM_PLANES : is_new || !lag;
    *found = (finding){.next = array->row || !is_new ? NEEDS_PRICES : NEEDS_ROW,
                       .may_search = is_new && array->row && lag && !binds,
                       .short_row = lag > 1 ? lag : 0,
                       .token_price = NO_PRICE};
    if (splits)
        found->planes = try_planes(bytes, array->type, binds);
    array->most_values = UINT32_MAX;
    if (is_new && !binds && !judge(scratch, stream, settings, found))
        leave_alone(stream, found);
    else if (binds ? splits : !lag && !array->row && array->type.size != 3)
        settle_items(stream, settings, found);
}

static void request_first_look(stage_run *run, stream *stream, const settings *settings,
                               finding *found)
{
    const choice *choice = &stream->choice;
    const bool is_worth_a_look =
        choice->array.type.size || is_forced(settings) ||
        ((choice->kind == ANY_BYTES || choice->kind == BINARY_BYTES) &&
         !(choice->stages & NUMBERS_STAGE) &&
         stream->size >= (stream->is_alone ? SHORTEST_ARRAY : SHORTEST_ARRAY_PART));
    found->next = is_worth_a_look && !choice->array.is_settled ? NEEDS_PRICES : IS_SETTLED;
    if (!is_worth_a_look)
        leave_alone(stream, found);
    const u32 places = found->next == IS_SETTLED ? 0 : places_in(stream->size);
    for (u32 k = 0; k < places; k++) {
        const u32 start = spread(stream->size - place_bytes(stream), k, places);
        found->runs.own[k] =
            request_sample(run, stream, start / PLACE_UNIT * PLACE_UNIT, place_bytes(stream));
    }
}

static const u8 *request_items(stage_run *run, const stream *stream, u32 first, u32 count)
{
    const item_type type = stream->choice.array.type;
    return request_sample(run, stream, type.head + first * type.size, count * type.size);
}

static void request_round(stage_run *run, const stream *stream, finding *found)
{
    const array_choice *array = &stream->choice.array;
    if (found->next == IS_SETTLED)
        return;
    const u32 count = item_count(array_of(stream));
    if (found->next == NEEDS_ROW) {
        row_windows *windows = &found->windows;
        *windows = windows_for(count);
        for (u32 k = 0; k < windows->count; k++)
            windows->each[k] = request_items(
                run, stream, spread(count - windows->items, k, windows->count), windows->items);
    } else {
        run_pairs *runs = &found->runs;
        const u32 row = array->row <= count / 2 ? array->row : 0;
        const u32 items =
            min_u32(min_u32(PLACE_ITEMS, PLACE_BYTES / array->type.size) + LEAD_ITEMS, count - row);
        runs->count = items > LEAD_ITEMS ? places_in(stream->size) : 0;
        runs->items = items - LEAD_ITEMS;
        for (u32 k = 0; k < runs->count; k++) {
            const u32 first = spread(count - row - items, k, runs->count);
            runs->own[k] = request_items(run, stream, first + row, items);
            runs->above[k] = row ? request_items(run, stream, first, items) : NULL;
        }
    }
}

/* Returns the price of its best prediction. Each step more must earn its time. */
static u32 try_row(array_choice *array, finding *found, u32 row)
{
    const u32 lead = LONGEST_SHORT_ROW * array->type.size;
    run_pairs runs = found->runs;
    u32 prices[MAX_DIFFERENCES + 1];
    for (u32 k = 0; k < runs.count; k++) {
        runs.own[k] += lead;
        runs.above[k] = row == 0                   ? NULL
                        : row <= LONGEST_SHORT_ROW ? runs.own[k] - row * array->type.size
                                                   : runs.above[k] + lead;
    }
    price_tokens(&runs, array->type, prices);
    for (u32 differences = 0; differences <= MAX_DIFFERENCES; differences++) {
        if (prices[differences] + prices[differences] / 256 < found->token_price) {
            array->prediction = (prediction){row, differences};
            found->token_price = prices[differences];
        }
    }
    return min_u32(prices[0], min_u32(prices[1], prices[2]));
}

static void take_prices(stream *stream, const settings *settings, finding *found)
{
    array_choice *array = &stream->choice.array;
    bool has_rows = false;
    if (found->runs.count > 0) {
        u32 price = try_row(array, found, 0);
        if (found->short_row)
            price = min_u32(price, try_row(array, found, found->short_row));
        has_rows = found->runs.above[0] && try_row(array, found, array->row) + ROW_GAIN < price;
    }
    if (is_forced(settings) && settings->row_items)
        array->prediction.row = array->row;
    if (!has_rows && found->may_search)
        found->next = NEEDS_ROW;
    else if (!has_rows && found->verdict.needs_rows)
        leave_alone(stream, found);
    else
        settle_items(stream, settings, found);
}

static void take_round(const stage_run *run, u32 s, const settings *settings, void *scratch)
{
    stream *stream = run->streams[s];
    finding *found = (finding *)run->buffers[FINDINGS].host + s;
    array_look *look = &((array_scratch *)scratch)->look;
    array_choice *array = &stream->choice.array;
    if (found->next == NEEDS_PRICES) {
        take_prices(stream, settings, found);
    } else if (found->next == NEEDS_ROW) {
        array->row = found->windows.count ? find_row(&found->windows, array->type, &look->row) : 0;
        found->may_search = false;
        found->next = NEEDS_PRICES;
    }
}

static void choose_arrays(stage_run *run, const settings *settings)
{
    finding *found = run->buffers[FINDINGS].host;
    for (u32 s = 0; s < run->count; s++)
        request_first_look(run, run->streams[s], settings, &found[s]);
    bool is_healthy = judge_samples(run, settings, take_first_look);
    for (u32 round = 0; is_healthy && round < MOST_ROUNDS; round++) {
        for (u32 s = 0; s < run->count; s++)
            request_round(run, run->streams[s], &found[s]);
        is_healthy = judge_samples(run, settings, take_round);
    }
}

/* The second sees what the first has not: the outputs of ranks. */
const step_chooser array_chooser = {VALUES_STEP, ITEMS_STEP, plan_arrays, choose_arrays};
const step_chooser rank_output_chooser = {ITEMS_STEP, ITEMS_STEP, plan_arrays, choose_arrays};
