#include "base/failure.h"

#include "base/numbers.h"
#include "os/error_text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void record_failure(failure *failure, st5_status status, const char *format, ...)
{
    if (has_failed(failure))
        return;
    failure->status = status;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(failure->detail, sizeof failure->detail, format, arguments);
    va_end(arguments);
}

void record_status(failure *failure, st5_status status)
{
    record_failure(failure, status, "%s", st5_status_text(status));
}

void record_system_failure(failure *failure, st5_status status)
{
    if (has_failed(failure))
        return;
    char text[128];
    failure->error_number = errno ? errno : EIO;
    record_failure(failure, status, "%s: %s", st5_status_text(status),
                   error_text(failure->error_number, text, sizeof text));
}

const char *st5_status_text(st5_status status)
{
    static const char *const texts[] = {
        [ST5_OK] = "success",
        [ST5_ERROR_ARGUMENT] = "invalid argument",
        [ST5_ERROR_MEMORY] = "out of memory",
        [ST5_ERROR_LIMIT] = "past a limit",
        [ST5_ERROR_CAPACITY] = "the output buffer is too small",
        [ST5_ERROR_NO_DEVICE] = "no suitable device",
        [ST5_ERROR_DEVICE] = "the device failed",
        [ST5_ERROR_FORMAT] = "not st5 data",
        [ST5_ERROR_UNSUPPORTED] = "needs a later release of st5",
        [ST5_ERROR_CORRUPT] = "the data is damaged",
        [ST5_ERROR_TRUNCATED] = "the data ends early",
        [ST5_ERROR_READ] = "cannot read",
        [ST5_ERROR_WRITE] = "cannot write",
        [ST5_ERROR_CANCELLED] = "cancelled",
        [ST5_ERROR_DATA_LOST] = "the input is damaged; every intact segment was recovered",
    };
    return (size_t)status < COUNT_OF(texts) ? texts[status] : "unknown status";
}
