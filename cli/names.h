/* How the name of an output follows from that of its input. */
#ifndef ST5_CLI_NAMES_H
#define ST5_CLI_NAMES_H

#include "options.h"

#include <limits.h>

/* With its last slash. */
size_t folder_length(const char *path);

/* That of -S, or .st5. */
const char *suffix_of(const options *options);
/* The length of the suffix that the name ends in, which is -S's or .st5, or else 0. */
size_t archive_suffix_length(const options *options, const char *name);

/* Adds the suffix, or takes it off. Fails if it is not there, or the result is too long. */
bool derive_name(const options *options, const char *input_name, char name[PATH_MAX]);

#endif
