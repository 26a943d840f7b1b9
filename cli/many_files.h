/* Does the command for every input. Small files go in groups, so that while one group is converted,
 * the next is read and the last is written. */
#ifndef ST5_CLI_MANY_FILES_H
#define ST5_CLI_MANY_FILES_H

#include "options.h"

exit_status process_inputs(st5_context *context, const options *options);

#endif
