/* --bench: size and speed of each level on each device, on the user's own data. */
#ifndef ST5_CLI_BENCH_H
#define ST5_CLI_BENCH_H

#include "cli/options/options.h"

/* Says why it fails. */
bool run_bench(st5_context *context, const options *options);

#endif
