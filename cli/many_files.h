/* Does the command for every input. */
#ifndef ST5_CLI_MANY_FILES_H
#define ST5_CLI_MANY_FILES_H

#include "options.h"

exit_status process_inputs(st5_context *context, const options *options);

#endif
