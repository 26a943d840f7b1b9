/* Finds the delimiter of a stream whose lines are regular, and tries the split on a sample, since
 * it loses where the columns depend on each other. */
#include "chooser/estimate.h"
#include "chooser/spots.h"
#include "tables/layout.h"

enum { SPOTS = FIRST_CHOOSER_BUFFER };

#define GLANCE_SPOTS 4U
/* Results of try_split(). */
#define WORTH_SPLITTING 982U
#define UNSPLIT 1024U
#define WORTH_A_LONG_TRIAL 1060U

/* Commas count for less, as they may be decimal ones, and spaces only if nothing else does. */
static const struct {
    u8 byte;
    u8 weight;
} delimiters[] = {{'\t', 128}, {';', 128}, {'|', 128}, {',', 64}, {' ', 1}};

typedef struct column_scratch {
    u8 joined[2 * MAX_TRIAL_BYTES]; /* a trial's lines, and then their cells */
    u32 words[];                    /* for estimates */
} column_scratch;

static void plan_column_choice(stage_plan *plan)
{
    const u32 trial = min_u32(plan->extent->stride, MAX_TRIAL_BYTES);
    plan_samples(plan,
                 min_u32(plan->extent->room, MAX_PARTS * (MAX_TRIAL_BYTES + 64 * TRIAL_SPOTS)));
    need_on_host(plan, SPOTS, batch_streams(plan->extent) * sizeof(spot_list));
    plan_scratch(plan, sizeof(column_scratch) + ESTIMATE_WORDS(trial) * sizeof(u32));
}

/* Without the parts of lines at its ends, which may leave nothing. */
static stream_sample whole_lines(const u8 *bytes, u32 size)
{
    const u8 *newline = memchr(bytes, '\n', size);
    if (!newline)
        return (stream_sample){bytes, 0, 0};
    while (bytes[size - 1] != '\n')
        size--;
    return (stream_sample){newline + 1, (u32)(bytes + size - newline - 1), 0};
}

/* The fewest of each delimiter that a regular line has: one with as many as the line before it.
 * 0 unless most lines are so. Those at a line's ends are indentation, or end a statement. */
static void count_delimiters(stream_sample lines, u32 counts[COUNT_OF(delimiters)])
{
    static const u8 shifts[256] = {['\t'] = 12, [';'] = 24, ['|'] = 36, [','] = 48, [' '] = 60};
    u32 regular[COUNT_OF(delimiters)] = {0}, line_count = 0;
    const u8 *const end = lines.bytes + lines.size;
    u64 before = 0;
    memset(counts, 0, COUNT_OF(delimiters) * sizeof *counts);
    for (const u8 *at = lines.bytes; at < end; line_count++) {
        const u8 *newline = memchr(at, '\n', (size_t)(end - at));
        while (at < newline && (*at == '\t' || *at == ' '))
            at++;
        u64 tally = 0; /* 12 bits for each delimiter, which a glance cannot overflow */
        for (; at + 1 < newline; at++)
            tally += (u64)1 << shifts[*at] >> 12;
        for (u32 d = 0; d < COUNT_OF(delimiters); d++) {
            const u32 count = tally >> 12 * d & 4095;
            const bool is_regular = count > 0 && count == (before >> 12 * d & 4095);
            regular[d] += is_regular;
            counts[d] = is_regular ? count : counts[d];
        }
        before = tally;
        at = newline + 1;
    }
    for (u32 d = 0; d < COUNT_OF(delimiters); d++)
        counts[d] = line_count > 2 && 8 * regular[d] >= 5 * (line_count - 1) ? counts[d] : 0;
}

/* One that is regular in every spot, or 0. */
static u32 find_delimiter(const spot_list *glance)
{
    u32 scores[COUNT_OF(delimiters)], best = 0;
    memset(scores, 0xFF, sizeof scores);
    for (u32 k = 0; k < glance->count; k++) {
        u32 counts[COUNT_OF(delimiters)];
        count_delimiters(whole_lines(glance->each[k], glance->size), counts);
        for (u32 d = 0; d < COUNT_OF(delimiters); d++)
            scores[d] = min_u32(scores[d], counts[d] * delimiters[d].weight);
        best = 0;
        for (u32 d = 1; d < COUNT_OF(delimiters); d++)
            best = scores[d] > scores[best] ? d : best;
        if (scores[best] == 0)
            return 0;
    }
    return delimiters[best].byte;
}

static stream_sample join_lines(const spot_list *spots, u8 *joined, u32 length)
{
    u32 size = 0;
    for (u32 k = 0; k < spots->count; k++) {
        const stream_sample lines = whole_lines(spots->each[k], spots->size);
        memcpy(joined + size, lines.bytes, lines.size);
        size += lines.size;
    }
    return (stream_sample){joined, size, length};
}

/* Adds up each column's bytes in `cursors`, and with `cells` also puts them there. */
static void deal_cells(stream_sample lines, u32 delimiter, u32 columns, u32 *cursors, u8 *cells)
{
    for (u32 i = 0, column = 0; i < lines.size; i++) {
        const u8 byte = lines.bytes[i];
        if (cells)
            cells[cursors[column]] = byte;
        cursors[column]++;
        column = byte == '\n' ? 0 : column + (byte == delimiter && column + 1 < columns);
    }
}

/* The last column takes those that few lines reach. Two streams are left for numbers. */
static u32 count_columns(const stream *stream, stream_sample lines)
{
    const u32 spare = stream_limit(stream->segment->length) - stream->segment->stream_count;
    u32 sizes[MAX_COLUMNS] = {0}, columns = MAX_COLUMNS;
    deal_cells(lines, stream->choice.delimiter, columns, sizes, NULL);
    for (u32 rest = 0; columns > 2 && (rest += sizes[columns - 1]) <= lines.size / 256;)
        columns--;
    return min_u32(columns, max_u32(spare, 2) - 1);
}

/* The bits of some lines once they are split, in 1024ths of theirs before. */
static u32 try_split(const stream *stream, const spot_list *spots, column_scratch *scratch)
{
    const stream_sample lines = join_lines(spots, scratch->joined, stream->size);
    u8 *cells = scratch->joined + lines.size;
    const u32 delimiter = stream->choice.delimiter, columns = stream->choice.columns;
    u32 starts[MAX_COLUMNS + 1] = {0};
    deal_cells(lines, delimiter, columns, starts + 1, NULL);
    for (u32 column = 0; column < columns; column++)
        starts[column + 1] += starts[column];
    deal_cells(lines, delimiter, columns, starts, cells);
    u64 bits = (u64)columns * STREAM_BITS * lines.size / stream->size;
    for (u32 column = 0, start = 0; column < columns; start = starts[column++]) {
        const u32 size = starts[column] - start;
        const u32 length = (u32)((u64)size * stream->size / max_u32(lines.size, 1));
        bits +=
            least_bits((stream_sample){cells + start, size, length}, COLUMN_ORDER, scratch->words);
    }
    const u32 whole = least_bits(lines, MAX_ORDER, scratch->words);
    return whole ? (u32)(UNSPLIT * bits / whole) : UNSPLIT;
}

/* A short trial is harder on a split, since each column must learn its cells afresh. */
static bool gains_by_columns(const stream *stream, const spot_list *spots, column_scratch *scratch)
{
    spot_list shorter = *spots;
    shorter.size /= SHORT_TRIAL_SHARE;
    const u32 first = try_split(stream, &shorter, scratch);
    return first < WORTH_SPLITTING ||
           (first < WORTH_A_LONG_TRIAL && try_split(stream, spots, scratch) < WORTH_SPLITTING);
}

static bool is_forced(const settings *settings)
{
    return forced_table_stages(settings) & COLUMNS_STAGE;
}

static void judge_glance(const stage_run *run, u32 s, const settings *settings, void *scratch)
{
    const spot_list *glance = (const spot_list *)run->buffers[SPOTS].host + s;
    const u32 found = glance->count > 0 ? find_delimiter(glance) : 0;
    (void)scratch;
    run->streams[s]->choice.delimiter = found || !is_forced(settings) ? found : ',';
}

static void judge_trial(const stage_run *run, u32 s, const settings *settings, void *scratch)
{
    const spot_list *spots = (const spot_list *)run->buffers[SPOTS].host + s;
    stream *stream = run->streams[s];
    bool takes = stream->choice.delimiter != 0;
    if (takes) {
        u8 *joined = ((column_scratch *)scratch)->joined;
        stream->choice.columns = count_columns(stream, join_lines(spots, joined, stream->size));
        takes = is_forced(settings) || gains_by_columns(stream, spots, scratch);
    }
    settle_step(stream, COLUMNS_STEP, takes ? COLUMNS_STAGE : 0);
}

static void choose_columns(stage_run *run, const settings *settings)
{
    spot_list *spots = run->buffers[SPOTS].host;
    for (u32 s = 0; s < run->count; s++) {
        spots[s].count = 0;
        if (is_forced(settings) || may_be_table(run->streams[s]))
            request_glance(run, run->streams[s], GLANCE_SPOTS, &spots[s]);
    }
    if (!judge_samples(run, settings, judge_glance))
        return;
    for (u32 s = 0; s < run->count; s++)
        if (run->streams[s]->choice.delimiter)
            request_spots(run, run->streams[s], TRIAL_SPOTS,
                          trial_bytes(run->streams[s]) / TRIAL_SPOTS, &spots[s]);
    (void)judge_samples(run, settings, judge_trial);
}

const step_chooser column_chooser = {COLUMNS_STEP, COLUMNS_STEP, plan_column_choice,
                                     choose_columns};
