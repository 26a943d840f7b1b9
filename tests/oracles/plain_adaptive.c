/* Decodes the adaptive coder's bodies, step by step as docs/format-adaptive.md has them. */
#include "plain_bits.h"

#include <string.h>

typedef uint64_t distribution[16];

typedef struct state {
    bits in;
    uint64_t range;
    uint64_t code;
    distribution plain[17][3];
    uint64_t weight[17][4];
    distribution high_follower[16];
    distribution low_follower[64];
    distribution by_outlook[16];
    distribution by_habit[16];
    uint64_t habit[256];
    uint64_t last;
    uint64_t last_class;
    uint64_t recent;
    uint64_t high_mass[4];
    uint64_t low_mass[4];
} state;

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t mass(const distribution entries, uint64_t symbol)
{
    return entries[symbol] - (symbol ? entries[symbol - 1] : 0);
}

static uint64_t value_in(const state *now, uint64_t total)
{
    const uint64_t value = now->code / (now->range / total);
    NEED(value < total);
    return value;
}

static void pass(state *now, uint64_t total, uint64_t start, uint64_t size)
{
    const uint64_t unit = now->range / total;
    now->code -= unit * start;
    for (now->range = unit * size; now->range < 1 << 24; now->range *= 256)
        now->code = 256 * now->code + field(&now->in, 8);
}

static uint64_t read_symbol(state *now, const distribution mixed)
{
    for (uint64_t i = 0; i < 16; i++)
        NEED(mixed[i] < 65536 && mixed[i] > (i ? mixed[i - 1] : 0));
    const uint64_t value = value_in(now, mixed[15]);
    uint64_t symbol = 0;
    while (symbol < 15 && mixed[symbol] <= value)
        symbol++;
    pass(now, mixed[15], mixed[symbol] - mass(mixed, symbol), mass(mixed, symbol));
    return symbol;
}

static uint64_t read_nibble(state *now, uint64_t set, const distribution follower,
                            uint64_t barred_symbol, const uint64_t barred[4], uint64_t masses[4])
{
    const uint64_t *experts[4] = {now->plain[set][0], now->plain[set][1], now->plain[set][2],
                                  follower};
    uint64_t *weight = now->weight[set];
    uint64_t factor[4];
    distribution mixed;
    for (int k = 0; k < 4; k++)
        factor[k] = weight[k] + (weight[k] * barred[k] >> 15);
    for (uint64_t i = 0; i < 16; i++) {
        mixed[i] = i + 1;
        for (int k = 0; k < 4; k++)
            mixed[i] += (experts[k][i] * factor[k] >> 16) -
                        (i >= barred_symbol ? barred[k] * factor[k] >> 16 : 0);
    }
    const uint64_t symbol = read_symbol(now, mixed);
    uint64_t share[4];
    uint64_t sum = 65536;
    for (int k = 0; k < 4; k++) {
        masses[k] = mass(experts[k], symbol);
        share[k] = factor[k] * (masses[k] - (set == 16 && symbol == barred_symbol ? barred[k] : 0));
        sum += share[k];
    }
    NEED(sum >> 32 == 0);
    int width = 17;
    while (sum >> width)
        width++;
    for (int k = 0; k < 4; k++)
        weight[k] += (share[k] >> (width - 12)) - (weight[k] >> 2) + (k < 3 ? 24 : 64);
    return symbol;
}

static void teach(distribution entries, uint64_t symbol, uint64_t rate)
{
    for (uint64_t i = 0; i < 16; i++) {
        entries[i] = (entries[i] * (65536 - rate) >> 16) + (i >= symbol ? rate : 0);
        NEED(entries[i] < 65536);
    }
}

/* Returns the run's length, and leaves its byte in `last`. */
static uint64_t read_run(state *now)
{
    static const uint64_t bases[16] = {1, 2, 3, 4, 5, 7, 9, 13, 17, 25, 33, 65, 129, 257, 513, 1};
    static const uint64_t raw_bits[16] = {0, 0, 0, 0, 1, 1, 2, 2, 3, 3, 5, 6, 7, 8, 9, 16};
    const uint64_t h1 = now->last >> 4;
    const uint64_t l1 = now->last % 16;
    uint64_t barred[4], of_high[4], of_low[4];
    for (int k = 0; k < 4; k++)
        barred[k] = now->high_mass[k] * now->low_mass[k] >> 16;
    const uint64_t high = read_nibble(now, 16, now->high_follower[h1], h1, barred, of_high);
    for (int k = 0; k < 4; k++)
        barred[k] = high == h1 ? now->low_mass[k] : 0;
    uint64_t *follower = now->low_follower[(now->last + 25 * high) % 64];
    const uint64_t low = read_nibble(now, high, follower, l1, barred, of_low);
    const uint64_t byte = 16 * high + low;

    const uint64_t score = (of_high[0] * of_low[0] >> 16) + 2 * (of_high[1] * of_low[1] >> 16) +
                           8 * now->habit[byte] + 4 * now->recent;
    uint64_t *a = now->by_outlook[least(15, score >> 14)];
    uint64_t *b = now->by_habit[least(15, now->habit[byte] >> 11)];
    distribution mixed;
    for (uint64_t i = 0; i < 16; i++)
        mixed[i] = i + 1 + (3 * a[i] >> 2) + (3 * b[i] >> 4);
    const uint64_t class = read_symbol(now, mixed);
    uint64_t raw = 0;
    if (raw_bits[class]) {
        raw = value_in(now, (uint64_t)1 << raw_bits[class]);
        pass(now, (uint64_t)1 << raw_bits[class], raw, 1);
    }

    const uint64_t rates[3] = {16384 + 6144 * least(now->last_class, 7),
                               2048 + 512 * now->last_class, 256};
    for (int k = 0; k < 3; k++) {
        teach(now->plain[16][k], h1, rates[k]);
        teach(now->plain[h1][k], l1, rates[k]);
        now->high_mass[k] = mass(now->plain[16][k], high);
        now->low_mass[k] = mass(now->plain[high][k], low);
    }
    teach(now->high_follower[h1], high, 1024);
    teach(follower, low, 1024);
    teach(a, class, 64);
    teach(b, class, 256);
    now->habit[byte] = (7 * now->habit[byte] + 4096 * class) >> 3;
    now->recent = (7 * now->recent + 4096 * class) >> 3;
    now->last = byte;
    now->last_class = class;
    return bases[class] + raw;
}

static void read_chunk(bits in, uint8_t *out, size_t size)
{
    state *now = new_array(1, sizeof *now);
    now->in = in;
    now->range = UINT32_MAX;
    for (int k = 0; k < 4; k++)
        now->code = 256 * now->code + field(&now->in, 8);
    for (int set = 0; set < 17; set++) {
        for (int k = 0; k < 4; k++)
            now->weight[set][k] = 4096;
        for (uint64_t i = 0; i < 48; i++)
            now->plain[set][i / 16][i % 16] = 4000 * (i % 16 + 1);
    }
    for (uint64_t t = 0; t < 16; t++)
        for (uint64_t i = 0, rest = 8192; i < 16; i++) {
            rest = rest * (256 * (2 * t + 1) / (2 * t + 11)) >> 8;
            now->by_outlook[t][i] = 8192 - rest;
        }
    for (size_t done = 0, runs = 0; done < size; runs++) {
        const uint64_t length = read_run(now);
        NEED(runs < 65536 && length <= size - done);
        memset(out + done, (int)now->last, length);
        done += length;
    }
    NEED(now->code == 0 && now->in.next == 8 * now->in.size);
    free(now);
}

void plain_adaptive_decode(bits *side, bits *body, uint8_t *column, size_t size, size_t block_size)
{
    (void)block_size;
    for (size_t done = 0; done < size;) {
        const size_t pages = field(side, 7) + 1;
        NEED(4096 * (pages - 1) < size - done);
        const size_t bytes = least(4096 * pages, size - done);
        const bits in =
            take(body, done + bytes < size ? number(side, 13) : body->size - body->next / 8);
        NEED(in.size <= bytes);
        if (in.size == bytes)
            memcpy(column + done, in.bytes, bytes);
        else
            read_chunk(in, column + done, bytes);
        done += bytes;
    }
}
