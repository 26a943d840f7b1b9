/* Prints a race as tab-separated rows: each contender's figures, and their ratios to each peer's.
 */
#include "bench.h"

#include <math.h>
#include <string.h>

enum {
    SIZE,
    SPEED,
    PEAK = SPEED + DIRECTIONS,
    SECONDS = PEAK + DIRECTIONS,
    COLUMNS = SECONDS + DIRECTIONS
};

/* A figure that does not apply is 0. */
typedef struct figures {
    double at[COLUMNS];
} figures;

/* For each contender and peer, over the files. */
static struct {
    figures log_sum, count;
} ratios[MAX_CONTENDERS][MAX_CONTENDERS];

void print_heading(const race *race)
{
    const char *gpu = gpu_name();
    memset(ratios, 0, sizeof ratios);
    (void)printf("\n# %s: %s time, on %u x %s, %s\n", race->title,
                 race->counts_cpu_time ? "CPU" : "wall", cpu_count(), cpu_name(),
                 gpu ? gpu : "no GPU");
    (void)puts("input\tprogram\tsize %\tMB/s\tback\tpeak MiB\tback\tseconds\tback");
}

static figures figures_of(const input *input, const result *result)
{
    figures made = {{100 * (double)result->best[COMPRESS].archive_bytes / (double)input->size}};
    for (direction way = COMPRESS; way < DIRECTIONS; way++) {
        const double seconds = made.at[SECONDS + way] = result->best[way].seconds;
        made.at[SPEED + way] = seconds > 0 ? (double)input->size / seconds / 1e6 : 0;
        made.at[PEAK + way] = (double)result->best[way].peak_bytes / (double)MIB;
    }
    return made;
}

static void print_row(const char *input, const contender *own, const contender *peer, figures row)
{
    (void)printf("%s\t%s%s%s", input, own->name, peer ? " / " : "", peer ? peer->name : "");
    for (u32 i = 0; i < (peer ? SECONDS : COLUMNS); i++)
        if (row.at[i] <= 0)
            (void)fputs("\t-", stdout);
        else
            (void)printf(peer ? "\t%.3fx" : row.at[i] < 1000 ? "\t%.4g" : "\t%.0f", row.at[i]);
    (void)putchar('\n');
}

static void print_ratios(const race *race, const input *input, const result *results, u32 own,
                         u32 peer)
{
    figures row = figures_of(input, &results[own]);
    const figures others = figures_of(input, &results[peer]);
    for (u32 i = 0; i < COLUMNS; i++) {
        row.at[i] = others.at[i] > 0 ? row.at[i] / others.at[i] : 0;
        ratios[own][peer].log_sum.at[i] += row.at[i] > 0 ? log(row.at[i]) : 0;
        ratios[own][peer].count.at[i] += row.at[i] > 0;
    }
    print_row(input->name, &race->contenders[own], &race->contenders[peer], row);
}

void print_results(const race *race, const input *input, const result *results)
{
    const contender *all = race->contenders;
    if (all->method == &by_commands && !race->has_holes &&
        input->period < min_u64(input->size, LONGEST_SEGMENT))
        (void)printf("# %s repeats within a segment, which flatters commands\n", input->name);
    for (u32 i = 0; i < race->count; i++)
        if (results[i].is_valid)
            print_row(input->name, &all[i], NULL, figures_of(input, &results[i]));
    for (u32 own = 0; own < race->count; own++)
        for (u32 peer = 0; peer < race->count; peer++)
            if (!all[own].is_peer && all[peer].is_peer && results[own].is_valid &&
                results[peer].is_valid)
                print_ratios(race, input, results, own, peer);
}

void print_means(const race *race)
{
    for (u32 own = 0; own < race->count; own++)
        for (u32 peer = 0; peer < race->count; peer++) {
            const figures *count = &ratios[own][peer].count;
            figures row = ratios[own][peer].log_sum;
            char name[32];
            for (u32 i = 0; i < COLUMNS; i++)
                row.at[i] = count->at[i] > 0 ? exp(row.at[i] / count->at[i]) : 0;
            PRINT_TO(name, "mean of %.0f", count->at[SPEED]);
            if (count->at[SPEED] > 1)
                print_row(name, &race->contenders[own], &race->contenders[peer], row);
        }
}
