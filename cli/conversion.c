#include "conversion.h"

#include "messages.h"

bool check_status(const conversion *job, st5_status status)
{
    if (status == ST5_ERROR_WRITE)
        return say_errno(job->output.name, "write");
    if (status != ST5_OK)
        say(job->input.name, "%s", st5_error_detail(job->context));
    return status == ST5_OK;
}
