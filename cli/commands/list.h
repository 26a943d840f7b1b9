/* What -l, --list-devices and --info-memory print. */
#ifndef ST5_CLI_LIST_H
#define ST5_CLI_LIST_H

#include "cli/convert/job.h"

bool list_archive(const job *job);
/* After the last archive. */
void end_listing(const options *options);

bool list_devices(st5_context *context);
bool list_memory(const st5_context *context);

#endif
