/* The values of options. Each function says why it fails, under the name `option`. */
#ifndef ST5_CLI_VALUES_H
#define ST5_CLI_VALUES_H

#include <stdbool.h>
#include <stdint.h>

/* A word and its value. With a `highest`, a number follows the word, and is added to the value. */
typedef struct choice {
    const char *word; /* NULL ends a list */
    uint64_t value;
    unsigned lowest;
    unsigned highest;
} choice;

bool parse_size(const char *option, const char *text, uint64_t *size);
/* Also takes a percentage of what the process may use, and "max". */
bool parse_memory(const char *option, const char *text, uint64_t *size);
/* Without a length, that is UINT64_MAX. */
bool parse_range(const char *option, const char *text, uint64_t *offset, uint64_t *length);
bool parse_choice(const char *option, const char *text, const choice *choices, uint64_t *value);

#endif
