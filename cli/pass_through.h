/* -dcf: restores an archive, and copies anything else as it is. */
#ifndef ST5_CLI_PASS_THROUGH_H
#define ST5_CLI_PASS_THROUGH_H

#include "conversion.h"

/* Says why it fails. */
bool restore_or_copy(const conversion *job);

#endif
