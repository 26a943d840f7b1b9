/* What an errno means, in words. */
#ifndef ST5_OS_ERROR_TEXT_H
#define ST5_OS_ERROR_TEXT_H

#include <stddef.h>

/* Fills `text`, and returns it. Thread-safe. */
const char *error_text(int number, char *text, size_t capacity);

#endif
