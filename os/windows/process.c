#include "os/process.h"

#include "os/files.h"
#include "os/text.h"
#include "os/windows/win32.h"

#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

static UINT earlier_code_page;

static void restore_console(void)
{
    SetConsoleOutputCP(earlier_code_page);
}

static BOOL WINAPI restore_on_signal(DWORD event)
{
    (void)event;
    restore_console();
    return FALSE;
}

void prepare_process(void)
{
    for (int standard = STANDARD_INPUT; standard <= STANDARD_ERROR; standard++)
        (void)_setmode(standard, _O_BINARY);
    earlier_code_page = GetConsoleOutputCP();
    if (earlier_code_page && SetConsoleOutputCP(CP_UTF8)) {
        (void)atexit(restore_console);
        SetConsoleCtrlHandler(restore_on_signal, TRUE);
    }
}

void allow_descriptors(unsigned count)
{
    (void)count;
}

void end_by_broken_pipe(void)
{
    remove_all_temporaries();
    restore_console();
    _exit(EXIT_FAILURE);
}

void grow_pipe(int descriptor)
{
    (void)descriptor;
}

character first_character(const char *text)
{
    const unsigned char lead = (unsigned char)*text;
    const size_t length = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    wchar_t units[2];
    const int count =
        strnlen(text, length) < length
            ? 0
            : MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, (int)length, units, 2);
    if (count == 0)
        return (character){0};
    if (count == 2)
        return (character){length, 0x10000 + ((units[0] & 0x3FFU) << 10 | (units[1] & 0x3FFU)),
                           true};
    WORD type = 0;
    GetStringTypeW(CT_CTYPE1, units, 1, &type);
    return (character){length, *units, type && !(type & C1_CNTRL)};
}
