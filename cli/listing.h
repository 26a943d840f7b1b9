/* The tables of -l and --list-devices. */
#ifndef ST5_CLI_LISTING_H
#define ST5_CLI_LISTING_H

#include "convert.h"

bool list_archive(const conversion *job);
bool list_devices(st5_context *context);

#endif
