/* Whether an archive on disk holds what another file does. */
#ifndef ST5_CLI_COMPARE_H
#define ST5_CLI_COMPARE_H

#include "cli/options/options.h"

/* With `may_be_longer`, the content may go on past what the archive holds. It says nothing, and
 * whatever fails counts as a difference. */
bool restores_to(st5_context *context, int archive, int content, bool may_be_longer);

#endif
