/* What -l and --list-devices print. */
#ifndef ST5_CLI_LISTING_H
#define ST5_CLI_LISTING_H

#include "conversion.h"

bool list_archive(const conversion *job);
/* After the last archive. */
void end_listing(const options *options);

bool list_devices(st5_context *context);

#endif
