/* Slow, plain versions that follow docs/format.md and share no code with the library. */
#ifndef ST5_TESTS_ORACLES_H
#define ST5_TESTS_ORACLES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Schindler's transform of order 1 to 8. Returns the primary index. */
size_t naive_transform(const uint8_t *text, size_t size, unsigned order, uint8_t *out);
/* Like every decoder here, it aborts on input that is not valid. */
void naive_inverse(const uint8_t *column, size_t size, unsigned order, size_t index, uint8_t *text);
/* The same for the full transform, as divbwt() defines it: the index is from 1 to `size`. */
size_t naive_bwt(const uint8_t *text, size_t size, uint8_t *out);
void naive_inverse_bwt(const uint8_t *column, size_t size, size_t index, uint8_t *text);
/* Returns the size of the content, which must fit. */
size_t plain_decode(const uint8_t *archive, size_t size, uint8_t *content, size_t capacity);

#endif
