#ifndef ST5_CLI_HELP_H
#define ST5_CLI_HELP_H

#include "options.h"

void print_help(const options *options);

#endif
