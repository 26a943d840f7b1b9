#include "os/text.h"

#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#define LAST_CODE 0x10FFFF

static locale_t utf8;

static void load_utf8(void)
{
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

character first_character(const char *text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8);
    const locale_t before = uselocale(utf8);
    const size_t left = strnlen(text, 4);
    wchar_t code = 0;
    const size_t length = mbrtowc(&code, text, left, &(mbstate_t){0});
    const character found = {length, (uint32_t)code, iswprint((wint_t)code)};
    uselocale(before);
    return length <= left && code <= LAST_CODE ? found : (character){0};
}
