/* The files that this run has written, so that it replaces none of them. Any thread may call. */
#ifndef ST5_CLI_OWN_OUTPUTS_H
#define ST5_CLI_OWN_OUTPUTS_H

#include <stdbool.h>

/* Leaves errno. */
bool note_own_output(int descriptor);
bool is_own_output(const char *path);

#endif
