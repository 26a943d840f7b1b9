/* The files that this run has written, so that it replaces none of them. Any thread may call. */
#ifndef ST5_CLI_OWN_OUTPUTS_H
#define ST5_CLI_OWN_OUTPUTS_H

#include <stdbool.h>
#include <sys/stat.h>

/* False if out of memory. */
bool note_own_output(const struct stat *facts);
bool is_own_output(const struct stat *facts);

#endif
