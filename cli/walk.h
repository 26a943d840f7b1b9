/* Finds the inputs: the names given, those in a list, and with -r the files below them. */
#ifndef ST5_CLI_WALK_H
#define ST5_CLI_WALK_H

#include "options.h"

#include <sys/stat.h>

/* `facts` is what lstat() gave, or NULL for stdin and where that failed. */
typedef void input_fn(void *user, const char *name, const struct stat *facts);

/* Calls `visit` for each that the command does not skip. Returns false, having said why, if it may
 * have missed some. */
bool walk_inputs(const options *options, input_fn *visit, void *user);

#endif
