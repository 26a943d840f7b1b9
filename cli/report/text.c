#include "cli/report/text.h"

#include "os/text.h"

static bool is_safe(character found)
{
    const bool reorders_text = (found.code >= 0x202A && found.code <= 0x202E) ||
                               (found.code >= 0x2066 && found.code <= 0x2069);
    return found.is_printable && !reorders_text;
}

void print_safely(FILE *stream, const char *text)
{
    while (*text) {
        const character next = first_character(text);
        if (is_safe(next))
            (void)fwrite(text, 1, next.length, stream);
        else
            (void)fprintf(stream, "\\x%02x", (unsigned char)*text);
        text += is_safe(next) ? next.length : 1;
    }
}

bool print_json_string(FILE *stream, const char *text)
{
    bool is_exact = true;
    (void)fputc('"', stream);
    while (*text) {
        const character next = first_character(text);
        if (!next.length)
            (void)fputs("\\ufffd", stream);
        else if (next.code == '"' || next.code == '\\')
            (void)fprintf(stream, "\\%c", *text);
        else if (next.code <= 0xFFFF && !is_safe(next))
            (void)fprintf(stream, "\\u%04x", (unsigned)next.code);
        else
            (void)fwrite(text, 1, next.length, stream);
        is_exact = is_exact && next.length;
        text += next.length ? next.length : 1;
    }
    (void)fputc('"', stream);
    return is_exact;
}
