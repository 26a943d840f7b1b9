/* The oracles' bit reader. Whatever is not valid aborts. */
#ifndef ST5_TESTS_PLAIN_BITS_H
#define ST5_TESTS_PLAIN_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define NEED(condition) plain_need(condition, #condition)

static inline void plain_need(bool condition, const char *text)
{
    if (!condition) {
        (void)fprintf(stderr, "plain decoder: %s does not hold\n", text);
        abort();
    }
}

/* Zeroed, for free(). */
static inline void *new_array(size_t count, size_t size)
{
    void *array = calloc(count + 1, size);
    NEED(array != NULL);
    return array;
}

typedef struct bits {
    const uint8_t *bytes;
    size_t size; /* in bytes */
    size_t next; /* in bits */
} bits;

static inline uint64_t field(bits *in, uint64_t count)
{
    uint64_t value = 0;
    NEED(in->next + count <= 8 * in->size);
    for (uint64_t k = 0; k < count; k++, in->next++)
        value |= (uint64_t)(in->bytes[in->next / 8] >> in->next % 8 & 1) << k;
    return value;
}

static inline uint64_t number(bits *in, uint64_t order)
{
    uint64_t zeros = 0;
    while (field(in, 1) == 0)
        zeros++;
    NEED(zeros + order < 32);
    return ((uint64_t)1 << (zeros + order)) - ((uint64_t)1 << order) + field(in, zeros + order);
}

/* The next `size` whole bytes. */
static inline bits take(bits *in, size_t size)
{
    const bits part = {in->bytes + in->next / 8, size, 0};
    in->next += 8 * size;
    NEED(in->next <= 8 * in->size);
    return part;
}

/* Each of these reads its own fields from `side`, and leaves it after them. */

/* Undoes the filters on a stream's `length` bytes, in place. With no `content`, only reads. */
void plain_unfilter(bits *side, uint8_t *content, size_t length);
/* Each decodes a stream of `size` bytes, and consumes the whole of `body`. */
void plain_static_decode(bits *side, bits *body, uint8_t *column, size_t size);
void plain_adaptive_decode(bits *side, bits *body, uint8_t *column, size_t size, size_t block_size);

#endif
