#include "text.h"

#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#define LAST_CHARACTER 0x10FFFF

static locale_t utf8;

static void load_utf8(void)
{
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Returns the locale to go back to. */
static locale_t use_utf8(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8);
    return uselocale(utf8);
}

/* Returns the character's length, or 0 if the bytes are not UTF-8. */
static size_t read_character(const char *text, wchar_t *character)
{
    const size_t left = strnlen(text, 4);
    const size_t length = mbrtowc(character, text, left, &(mbstate_t){0});
    return length <= left && *character <= LAST_CHARACTER ? length : 0;
}

static bool is_safe(wchar_t character)
{
    const bool reorders_text = (character >= 0x202A && character <= 0x202E) ||
                               (character >= 0x2066 && character <= 0x2069);
    return iswprint((wint_t)character) && !reorders_text;
}

void print_safely(FILE *stream, const char *text)
{
    const locale_t before = use_utf8();
    while (*text) {
        wchar_t character;
        size_t length = read_character(text, &character);
        if (length && is_safe(character)) {
            (void)fwrite(text, 1, length, stream);
        } else {
            length = 1;
            (void)fprintf(stream, "\\x%02x", (unsigned char)*text);
        }
        text += length;
    }
    uselocale(before);
}

bool print_json_string(FILE *stream, const char *text)
{
    const locale_t before = use_utf8();
    bool is_exact = true;
    (void)fputc('"', stream);
    while (*text) {
        wchar_t character;
        const size_t length = read_character(text, &character);
        if (!length)
            (void)fputs("\\ufffd", stream);
        else if (character == '"' || character == '\\')
            (void)fprintf(stream, "\\%c", *text);
        else if (character <= 0xFFFF && !is_safe(character))
            (void)fprintf(stream, "\\u%04x", (unsigned)character);
        else
            (void)fwrite(text, 1, length, stream);
        is_exact = is_exact && length;
        text += length ? length : 1;
    }
    (void)fputc('"', stream);
    uselocale(before);
    return is_exact;
}
