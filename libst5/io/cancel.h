/* A cancel is a flag, since a signal handler may set it. So whoever waits looks at it now and then.
 */
#ifndef ST5_IO_CANCEL_H
#define ST5_IO_CANCEL_H

#include "base/failure.h"

#include <stdatomic.h>

#define WAIT_MILLISECONDS 50

/* False, with that failure, once it is set. Accepts NULL. */
INLINE bool check_cancel(const atomic_bool *is_cancelled, failure *failure)
{
    return !is_cancelled || !*is_cancelled ||
           FAIL(failure, ST5_ERROR_CANCELLED, "%s", st5_status_text(ST5_ERROR_CANCELLED));
}

#endif
