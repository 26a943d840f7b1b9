#include "cli/files/names.h"

#include "os/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t suffix_length(const options *options, const char *name, size_t length)
{
    const char *suffixes[] = {options->suffix, USUAL_SUFFIX};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const size_t wanted = strlen(suffixes[i]);
        if (length - folder_length(name) > wanted &&
            memcmp(name + length - wanted, suffixes[i], wanted) == 0)
            return wanted;
    }
    return 0;
}

bool has_suffix(const options *options, const char *name)
{
    return suffix_length(options, name, strlen(name)) > 0;
}

char *derive_name(const options *options, const char *input_name)
{
    const size_t length = strlen(input_name);
    const size_t kept =
        length - (encodes(options) ? 0 : suffix_length(options, input_name, length));
    const char *added = encodes(options) ? options->suffix : "";
    const size_t size = kept + strlen(added) + 1;
    char *name = malloc(size);
    if (name)
        (void)snprintf(name, size, "%.*s%s", (int)kept, input_name, added);
    return name;
}
