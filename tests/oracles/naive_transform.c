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

size_t naive_transform(const uint8_t *text, size_t size, uint8_t *out)
{
    rotation *rows = new_rotations(size);
    for (size_t position = 0; position < size; position++) {
        rows[position].position = position;
        for (size_t k = 0; k < 5; k++)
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
void naive_inverse(const uint8_t *column, size_t size, size_t index, uint8_t *text)
{
    rotation *rows = new_rotations(size);
    for (int round = 0; round < 5; round++) {
        for (size_t row = 0; row < size; row++)
            rows[row].key = (uint64_t)column[row] << 32 | rows[row].key >> 8;
        qsort(rows, size, sizeof *rows, compare_rotations);
    }
    size_t row = index;
    for (size_t position = size; position-- > 0;) {
        if (row >= size)
            abort();
        text[position] = column[row];
        const uint64_t key = (uint64_t)column[row] << 32 | rows[row].key >> 8;
        size_t last = 0;
        for (size_t step = (size_t)1 << 30; step > 0; step /= 2)
            last += last + step < size && rows[last + step].key <= key ? step : 0;
        row = last - rows[last].position++;
    }
    free(rows);
}
