/* The first thing that went wrong. Later failures are its consequences, and are dropped. */
#ifndef ST5_BASE_FAILURE_H
#define ST5_BASE_FAILURE_H

#include "common/layout.h"
#include "st5.h"

#include <stdatomic.h>

typedef struct failure {
    st5_status status;
    int error_number; /* for ST5_ERROR_READ and ST5_ERROR_WRITE */
    char detail[320];
} failure;

void record_failure(failure *failure, st5_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* With the status's own text. */
void record_status(failure *failure, st5_status status);
/* Takes the cause from errno. */
void record_system_failure(failure *failure, st5_status status);

/* Both are false, so that a caller can return them. */
#define FAIL(...) (record_failure(__VA_ARGS__), false)
#define FAIL_SYSTEM(...) (record_system_failure(__VA_ARGS__), false)

INLINE bool has_failed(const failure *failure)
{
    return failure->status != ST5_OK;
}

/* A cancel is a flag, since a signal handler may set it. So whoever waits looks at it this often.
 */
#define WAIT_MILLISECONDS 50

/* False, with that failure, once it is set. Accepts NULL. */
INLINE bool check_cancel(const atomic_bool *is_cancelled, failure *failure)
{
    return !is_cancelled || !*is_cancelled ||
           FAIL(failure, ST5_ERROR_CANCELLED, "%s", st5_status_text(ST5_ERROR_CANCELLED));
}

INLINE void clear_failure(failure *failure)
{
    failure->status = ST5_OK;
    failure->error_number = 0;
    failure->detail[0] = '\0';
}

#endif
