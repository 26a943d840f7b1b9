/* Asks for POSIX's strerror_r(), which glibc would replace with one of its own. */
#undef _GNU_SOURCE
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

#include "os/error_text.h"

#include <stdio.h>
#include <string.h>

const char *error_text(int number, char *text, size_t capacity)
{
    if (strerror_r(number, text, capacity) != 0)
        (void)snprintf(text, capacity, "error %d", number);
    return text;
}
