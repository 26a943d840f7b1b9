/* UTF-8, whatever the locale. */
#ifndef ST5_OS_TEXT_H
#define ST5_OS_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct character {
    size_t length; /* 0 if the bytes are not UTF-8 */
    uint32_t code;
    bool is_printable;
} character;

character first_character(const char *text);

#endif
