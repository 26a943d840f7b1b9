#include "cli/options/values.h"

#include "cli/report/messages.h"
#include "os/limits.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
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

static bool is_choice(const char *text, const choice *choice, uint64_t *value)
{
    const size_t length = strlen(choice->word);
    if (strncmp(text, choice->word, length) != 0)
        return false;
    uint64_t number = 0;
    const char *end = choice->highest ? scan_size(text + length, &number) : text + length;
    *value = choice->value + number;
    return end && !*end && number >= choice->lowest && number <= choice->highest;
}

bool parse_choice(const char *option, const char *text, const choice *choices, uint64_t *value)
{
    char words[512] = "";
    for (const choice *choice = choices; choice->word; choice++) {
        if (is_choice(text, choice, value))
            return true;
        const size_t used = strlen(words);
        (void)snprintf(words + used, sizeof words - used, choice->highest ? "|%s%u..%u" : "|%s",
                       choice->word, choice->lowest, choice->highest);
    }
    say(option, "'%s' is not one of %s", text, words + 1);
    return false;
}
