/* Does the command for every input. Plain files go to the library in batches, so that they share
 * its threads and launches, and one flush of the disk. */
#ifndef ST5_CLI_BATCHES_H
#define ST5_CLI_BATCHES_H

#include "cli/options/options.h"

exit_status run_jobs(st5_context *context, const options *options);

#endif
