#include "oracles.h"

#include <stdlib.h>

typedef struct rotation {
    uint64_t key;
    size_t position;
} rotation;

static int compare_rotations(const void *left, const void *right)
{
    const rotation *a = left;
    const rotation *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static rotation *new_rotations(size_t count)
{
    rotation *rotations = calloc(count + 1, sizeof *rotations);
    if (!rotations)
        abort();
    return rotations;
}

size_t naive_transform(const uint8_t *text, size_t size, unsigned order, uint8_t *out)
{
    rotation *rows = new_rotations(size);
    for (size_t position = 0; position < size; position++) {
        rows[position].position = position;
        for (size_t k = 0; k < order; k++)
            rows[position].key = rows[position].key << 8 | text[(position + k) % size];
    }
    qsort(rows, size, sizeof *rows, compare_rotations);
    size_t index = 0;
    for (size_t row = 0; row < size; row++) {
        out[row] = text[(rows[row].position + size - 1) % size];
        index = rows[row].position == 0 ? row : index;
    }
    free(rows);
    return index;
}

/* A row's `position` counts, in the last row of each key, how many of them have been taken. */
void naive_inverse(const uint8_t *column, size_t size, unsigned order, size_t index, uint8_t *text)
{
    rotation *rows = new_rotations(size);
    for (unsigned round = 0; round < order; round++) {
        for (size_t row = 0; row < size; row++)
            rows[row].key = (uint64_t)column[row] << 8 * (order - 1) | rows[row].key >> 8;
        qsort(rows, size, sizeof *rows, compare_rotations);
    }
    size_t row = index;
    for (size_t position = size; position-- > 0;) {
        if (row >= size)
            abort();
        text[position] = column[row];
        const uint64_t key = (uint64_t)column[row] << 8 * (order - 1) | rows[row].key >> 8;
        size_t last = 0;
        for (size_t step = (size_t)1 << 30; step > 0; step /= 2)
            last += last + step < size && rows[last + step].key <= key ? step : 0;
        row = last - rows[last].position++;
    }
    free(rows);
}

/* Sorts the suffixes by 1, 2, 4... bytes, so that runs and periods take no longer than text. A
 * suffix's rank counts from 1, which leaves 0 to the empty one. */
static rotation *sort_suffixes(const uint8_t *text, size_t size)
{
    rotation *rows = new_rotations(size);
    rotation *ranks = new_rotations(size);
    for (size_t position = 0; position < size; position++)
        ranks[position].key = text[position] + 1U;
    for (size_t depth = 1, distinct = 0; distinct < size; depth *= 2) {
        for (size_t position = 0; position < size; position++) {
            const uint64_t later = position + depth < size ? ranks[position + depth].key : 0;
            rows[position] = (rotation){ranks[position].key << 32 | later, position};
        }
        qsort(rows, size, sizeof *rows, compare_rotations);
        distinct = 0;
        for (size_t row = 0; row < size; row++) {
            distinct += row == 0 || rows[row].key != rows[row - 1].key;
            ranks[rows[row].position].key = distinct;
        }
    }
    free(ranks);
    return rows;
}

size_t naive_bwt(const uint8_t *text, size_t size, uint8_t *out)
{
    if (size == 0)
        return 0;
    rotation *rows = sort_suffixes(text, size);
    size_t index = 0;
    *out++ = text[size - 1];
    for (size_t row = 0; row < size; row++) {
        if (rows[row].position == 0)
            index = row + 1;
        else
            *out++ = text[rows[row].position - 1];
    }
    free(rows);
    return index;
}

/* Row 0 is the empty suffix, and row `index`, which has no byte in the column, the whole block. */
void naive_inverse_bwt(const uint8_t *column, size_t size, size_t index, uint8_t *text)
{
    if (index > size || (index == 0 && size > 0))
        abort();
    rotation *firsts = new_rotations(size);
    for (size_t i = 0; i < size; i++)
        firsts[i] = (rotation){column[i], i < index ? i : i + 1};
    qsort(firsts, size, sizeof *firsts, compare_rotations);
    size_t row = index;
    for (size_t position = 0; position < size; position++) {
        if (row == 0)
            abort();
        text[position] = (uint8_t)firsts[row - 1].key;
        row = firsts[row - 1].position;
    }
    free(firsts);
}
