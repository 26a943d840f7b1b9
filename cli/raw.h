/* --raw: the whole input as one block, in memory. */
#ifndef ST5_CLI_RAW_H
#define ST5_CLI_RAW_H

#include "conversion.h"

/* Says why it fails. */
bool convert_raw(const conversion *job);

#endif
