#include "many_files.h"

#include "one_file.h"
#include "walk.h"

typedef struct tally {
    st5_context *context;
    const options *options;
    exit_status status;
} tally;

static void take_input(void *user, const char *name, const struct stat *facts)
{
    tally *tally = user;
    (void)facts;
    tally->status = worse_status(tally->status, process_file(tally->context, tally->options, name));
}

exit_status process_inputs(st5_context *context, const options *options)
{
    tally tally = {context, options, STATUS_OK};
    return walk_inputs(options, take_input, &tally) ? tally.status : STATUS_FAILED;
}
