/* Undoes the filters, as docs/format-filters.md defines them. */
#include "plain_bits.h"

#include <string.h>

#define REGION 65536

static uint32_t get32(const uint8_t *b)
{
    uint32_t value = 0;
    for (int k = 3; k >= 0; k--)
        value = value * 256 + b[k];
    return value;
}

static void put32(uint8_t *b, uint32_t value)
{
    for (int k = 0; k < 4; k++, value /= 256)
        b[k] = (uint8_t)(value % 256);
}

static void undo_planes(uint8_t *b, size_t n, size_t w, uint64_t differences)
{
    uint8_t *planes = memcpy(new_array(n, 1), b, n);
    size_t next = 0;
    for (size_t p = 0; p < w; p++) {
        for (size_t i = p; i < n; i += w) {
            b[i] = planes[next++];
            if (i >= w && (differences >> p & 1))
                b[i] = (uint8_t)(b[i] + b[i - w]);
        }
    }
    free(planes);
}

static void undo_x86(uint8_t *b, size_t n, size_t start, bool is_64_bit)
{
    for (size_t k = 6; k-- > 0;) {
        for (size_t i = k; i + 6 <= n; i += 6) {
            const bool is_move = b[i] == 0x89 || b[i] == 0x8B || b[i] == 0x8D;
            if (b[i + 5] != 0 && b[i + 5] != 0xFF)
                continue;
            if (b[i + 1] != 0xE8 && !(is_64_bit && is_move && (b[i + 1] & 0xC7) == 0x05))
                continue;
            const uint32_t operand = get32(b + i + 2) - (uint32_t)(start + i);
            put32(b + i + 2, operand >> 24 & 1 ? operand | 0xFE000000 : operand & 0x01FFFFFF);
        }
    }
}

static void undo_arm64(uint8_t *b, size_t n, size_t start, size_t offset)
{
    for (size_t i = offset; i + 4 <= n; i += 4) {
        const uint32_t x = get32(b + i), position = (uint32_t)(start + i);
        if ((x & 0xFC000000) == 0x94000000)
            put32(b + i, 0x94000000 + (x - position / 4) % (1U << 26));
        if ((x & 0x9F000000) == 0x90000000) {
            const uint32_t moved = (x >> 29) % 4 + (x >> 5) % (1U << 19) * 4;
            const uint32_t page = (moved - position / 4096) % (1U << 21);
            put32(b + i, 0x90000000 + (page % 4 << 29) + (page / 4 << 5) + x % 32);
        }
    }
}

void plain_unfilter(bits *side, uint8_t *content, size_t length)
{
    for (size_t start = 0; start < length;) {
        const uint64_t run = number(side, 0) + 1, kind = field(side, 3);
        NEED(kind <= 4);
        const uint64_t w = kind == 1 ? field(side, 5) + 1 : 0, differences = field(side, w);
        const uint64_t offset = kind == 4 ? field(side, 2) : 0;
        for (uint64_t r = 0; r < run; r++, start += REGION) {
            NEED(start < length);
            const size_t n = length - start < REGION ? length - start : REGION;
            if (content && kind == 1)
                undo_planes(content + start, n, w, differences);
            if (content && (kind == 2 || kind == 3))
                undo_x86(content + start, n, start, kind == 3);
            if (content && kind == 4)
                undo_arm64(content + start, n, start, offset);
        }
    }
}
