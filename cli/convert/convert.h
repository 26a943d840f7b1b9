/* The library's part of a job whose files are open. Each function says why it fails. */
#ifndef ST5_CLI_CONVERT_H
#define ST5_CLI_CONVERT_H

#include "cli/convert/job.h"

/* Picks the call, or one of the ways below. */
exit_status convert(job *job);

/* --raw: the whole input as one block, in memory. */
bool convert_raw(const job *job);
/* -dcf: restores an archive, and copies anything else as it is. */
bool restore_or_copy(const job *job);
/* Feeds the library itself, to flush when the input pauses. `head` was read of it already. */
bool convert_stream(const job *job, const char *head, size_t head_size);

/* Tells the library whether the outputs are st5's own files, and whether their inputs will go. */
void prepare_call(st5_context *context, const options *options, bool owns_output, bool removes);
/* Return whether the status is ST5_OK; if not, they say so under the name of the file at fault. */
bool check_outcome(const job *job, st5_status status, const char *detail);
bool check_status(const job *job, st5_status status);

#endif
