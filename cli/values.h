/* The values of options. Each function says why it fails, under the name `option`. */
#ifndef ST5_CLI_VALUES_H
#define ST5_CLI_VALUES_H

#include <stdbool.h>
#include <stdint.h>

bool parse_size(const char *option, const char *text, uint64_t *size);
/* Also takes a percentage of what the process may use. */
bool parse_memory(const char *option, const char *text, uint64_t *size);
/* Without a length, that is UINT64_MAX. */
bool parse_range(const char *option, const char *text, uint64_t *offset, uint64_t *length);
/* `choices` is like "auto|buffer|image", and `number` counts them from 0. */
bool parse_choice(const char *option, const char *text, const char *choices, uint64_t *number);
/* Gives an st5_filter. */
bool parse_filter(const char *option, const char *text, uint64_t *filter);

#endif
