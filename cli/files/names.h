/* How the name of an output follows from that of its input. */
#ifndef ST5_CLI_NAMES_H
#define ST5_CLI_NAMES_H

#include "cli/options/options.h"

/* Of the suffix, -S's or .st5, that the first `length` bytes of the name end in, or else 0. */
size_t suffix_length(const options *options, const char *name, size_t length);
bool has_suffix(const options *options, const char *name);

/* Adds the suffix, or takes it off. The caller frees the result, which is NULL if out of memory. */
char *derive_name(const options *options, const char *input_name);

#endif
