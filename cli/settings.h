/* Tells a context what the command line and the environment ask for. */
#ifndef ST5_CLI_SETTINGS_H
#define ST5_CLI_SETTINGS_H

#include "options.h"

/* Takes ST5_LEVEL, ST5_THREADS and ST5_DEVICE for the options that were not given, and refuses
 * what the library would. Says why it fails. */
bool complete_settings(options *options);

/* NULL if out of memory. The options must have passed complete_settings(). */
st5_context *create_context(const options *options);

/* Under --memory, leaves the library only `bytes`, as the command needs the rest. */
void limit_context(st5_context *context, const options *options, uint64_t bytes);

#endif
