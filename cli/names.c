#include "names.h"

#include <stdio.h>
#include <string.h>

#define USUAL_SUFFIX ".st5"

size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

const char *suffix_of(const options *options)
{
    return options->suffix ? options->suffix : USUAL_SUFFIX;
}

static size_t matching_length(const char *base_name, const char *suffix)
{
    const size_t length = strlen(base_name);
    const size_t wanted = strlen(suffix);
    return length > wanted && strcmp(base_name + length - wanted, suffix) == 0 ? wanted : 0;
}

size_t archive_suffix_length(const options *options, const char *name)
{
    const char *base_name = name + folder_length(name);
    const size_t length = matching_length(base_name, suffix_of(options));
    return length ? length : matching_length(base_name, USUAL_SUFFIX);
}

bool derive_name(const options *options, const char *input_name, char name[PATH_MAX])
{
    if (encodes(options))
        return snprintf(name, PATH_MAX, "%s%s", input_name, suffix_of(options)) < PATH_MAX;
    const size_t suffix_length = archive_suffix_length(options, input_name);
    const int length = (int)(strlen(input_name) - suffix_length);
    const char *folder = length == 1 && *input_name == '-' ? "./" : ""; /* "-" would be stdout */
    return suffix_length &&
           snprintf(name, PATH_MAX, "%s%.*s", folder, length, input_name) < PATH_MAX;
}
