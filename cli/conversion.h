/* One open input on its way to one open output. */
#ifndef ST5_CLI_CONVERSION_H
#define ST5_CLI_CONVERSION_H

#include "output.h"

typedef struct conversion {
    st5_context *context;
    const options *options;
    input_file input;
    output_file output;
} conversion;

/* Returns whether the status is ST5_OK; if not, says so under the name of the file at fault. */
bool check_status(const conversion *job, st5_status status);

#endif
