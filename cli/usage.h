/* What the options mean together. */
#ifndef ST5_CLI_USAGE_H
#define ST5_CLI_USAGE_H

#include "options.h"

/* Settles which names are inputs and whether they are removed, and drops the options that do not
 * apply. Warns of what was probably not meant. Says why it fails. */
bool check_usage(options *options);

#endif
