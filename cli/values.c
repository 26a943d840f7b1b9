#include "values.h"

#include "messages.h"
#include "os/limits.h"

#include <ctype.h>
#include <errno.h>
#include <st5.h>
#include <stdlib.h>
#include <string.h>

/* Returns what follows the number, or NULL if there is none. */
static const char *scan_size(const char *text, uint64_t *size)
{
    static const char units[] = "KMGT";
    char *end;
    errno = 0;
    *size = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || errno)
        return NULL;
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (!unit)
        return end;
    if (__builtin_mul_overflow(*size, (uint64_t)1 << 10 * (unit - units + 1), size))
        return NULL;
    end += 1 + (end[1] == 'i');
    return end + (*end == 'B');
}

bool parse_size(const char *option, const char *text, uint64_t *size)
{
    const char *end = scan_size(text, size);
    if (!end || *end)
        say(option, "'%s' is not a valid number", text);
    return end && !*end;
}

bool parse_memory(const char *option, const char *text, uint64_t *size)
{
    const char *end = scan_size(text, size);
    if (!end || strcmp(end, "%") != 0)
        return parse_size(option, strcmp(text, "max") == 0 ? "0" : text, size);
    if (*size < 1 || *size > 100)
        return refuse(option, "a percentage is from 1 to 100");
    *size *= find_system_limits("").memory / 100;
    return true;
}

bool parse_range(const char *option, const char *text, uint64_t *offset, uint64_t *length)
{
    const char *end = scan_size(text, offset);
    *length = UINT64_MAX;
    if (!end || *end != ':')
        return refuse(option, "takes OFFSET:LENGTH");
    return !end[1] || parse_size(option, end + 1, length);
}

bool parse_choice(const char *option, const char *text, const char *choices, uint64_t *number)
{
    *number = 0;
    for (const char *choice = choices; *choice; ++*number) {
        const size_t length = strcspn(choice, "|");
        if (strlen(text) == length && memcmp(text, choice, length) == 0)
            return true;
        choice += length + (choice[length] == '|');
    }
    say(option, "'%s' is not one of %s", text, choices);
    return false;
}

bool parse_filter(const char *option, const char *text, uint64_t *filter)
{
    static const char planes[] = "planes:";
    if (strncmp(text, planes, strlen(planes)) != 0)
        return parse_choice(option, text, "auto|none|x86|arm64|planes:W", filter);
    uint64_t width;
    if (!parse_size(option, text + strlen(planes), &width))
        return false;
    *filter = ST5_FILTER_PLANES + width;
    return (width >= 2 && width <= 32) || refuse(option, "a record's width is from 2 to 32");
}
