/* One input on its way to one output: from its name, through the library, to its removal. The steps
 * are the same alone and in a batch. Each says why it fails, and leaves that in `status`. */
#ifndef ST5_CLI_JOB_H
#define ST5_CLI_JOB_H

#include "cli/files/output.h"

typedef struct job {
    st5_context *context; /* NULL in a batch, which keeps it busy */
    const options *options;
    input_file input;
    output_file output;
    exit_status status;
    bool must_run_alone; /* it met what a batch cannot handle, and has changed nothing */
} job;

/* Returns whether the library has work to do. Then call close_job(). */
bool open_job(job *job, const char *name, bool shares_flush);
/* Once `status` says how the library did. It ends the job, unless the output awaits a flush. */
void close_job(job *job);
/* Ends those of them that do. */
void commit_jobs(job *jobs, size_t count);

/* All of the steps. */
exit_status run_job(st5_context *context, const options *options, const char *name);

#endif
