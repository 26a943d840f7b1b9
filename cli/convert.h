/* The ways to turn one open input into one open output. Each says why it fails. */
#ifndef ST5_CLI_CONVERT_H
#define ST5_CLI_CONVERT_H

#include "files.h"

typedef struct conversion {
    st5_context *context;
    const options *options;
    input_file input;
    output_file output;
} conversion;

/* Returns whether the status is ST5_OK; if not, says so under the name of the file at fault. */
bool check_status(const conversion *job, st5_status status);

/* The verdict of --verify: returns `matches`, and says so if it is false. */
bool check_restored(const conversion *job, bool matches);

exit_status convert(conversion *job);
bool convert_raw(const conversion *job);
bool encode_and_verify(const conversion *job);

#endif
