/* Finds the inputs: the names given, those in a list, and with -r the files below them. */
#ifndef ST5_CLI_WALK_H
#define ST5_CLI_WALK_H

#include "cli/options/options.h"
#include "os/files.h"

/* `facts` are the entry's own, or NULL for stdin and for a name that could not be looked up. */
typedef void input_fn(void *user, const char *name, const file_facts *facts);

/* Calls `visit` for each that the command does not skip. Returns false, having said why, if it may
 * have missed some. */
bool walk_inputs(const options *options, input_fn *visit, void *user);

#endif
