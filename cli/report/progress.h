/* The progress line, and -v's summary of a file. */
#ifndef ST5_CLI_PROGRESS_H
#define ST5_CLI_PROGRESS_H

#include "cli/options/options.h"

typedef struct progress {
    bool is_shown;
    bool decodes;
    uint64_t total; /* bytes to read, or 0 if that is unknown */
    uint64_t read;
    uint64_t written;
    uint64_t read_before; /* by earlier calls */
    uint64_t written_before;
    double started;
    double drawn;
} progress;

progress start_progress(const options *options, uint64_t total);
/* An st5_progress_fn. */
int show_progress(void *user, uint64_t read, uint64_t written);
/* Has the next call's totals add to those so far. */
void continue_progress(progress *state);
void say_summary(const char *name, const progress *done);
/* For a file that shared its time with others. */
void say_sizes(const char *name, const options *options, uint64_t read, uint64_t written);

#endif
