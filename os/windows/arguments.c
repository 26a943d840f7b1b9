/* A program that is linked with -municode starts here. Windows would give main() its arguments in a
 * code page, which loses letters. */
#include "os/files.h"
#include "os/windows/win32.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv);
int wmain(int count, wchar_t **wide);

/* Has the C runtime expand wildcards, which no shell does here. */
int _dowildcard = -1;

/* C:\bin\St5z.exe is st5z. */
static char *program_name(char *path)
{
    char *name = _strlwr(path + folder_length(path));
    char *dot = strrchr(name, '.');
    if (dot && strcmp(dot, ".exe") == 0)
        *dot = '\0';
    return name;
}

int wmain(int count, wchar_t **wide)
{
    char **words = calloc((size_t)count + 1, sizeof *words);
    for (int i = 0; words && i < count; i++) {
        words[i] = utf8_text(wide[i]);
        if (!words[i])
            return EXIT_FAILURE;
        words[i] = i == 0 ? program_name(words[i]) : words[i];
    }
    return words ? main(count, words) : EXIT_FAILURE;
}
