/* Picks the way to turn one open input into one open output. */
#ifndef ST5_CLI_CONVERT_H
#define ST5_CLI_CONVERT_H

#include "conversion.h"

/* Says why it fails. */
exit_status convert(conversion *job);

#endif
