/* Does the command for one input, from its name to its removal. */
#ifndef ST5_CLI_ONE_FILE_H
#define ST5_CLI_ONE_FILE_H

#include "options.h"

/* Says why it fails. */
exit_status process_file(st5_context *context, const options *options, const char *name);

#endif
