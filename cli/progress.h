/* The progress line, and -v's summary of a file. */
#ifndef ST5_CLI_PROGRESS_H
#define ST5_CLI_PROGRESS_H

#include "options.h"

typedef struct progress {
    bool is_shown;
    bool decodes;
    uint64_t total; /* bytes to read, or 0 if that is unknown */
    uint64_t read;
    uint64_t written;
    double started;
    double drawn;
} progress;

double seconds_now(void);

progress start_progress(const options *options, uint64_t total);
/* An st5_progress_fn. */
int show_progress(void *user, uint64_t read, uint64_t written);
void say_summary(const char *name, const progress *done);
/* For a file that shared its time with others. */
void say_sizes(const char *name, const options *options, uint64_t read, uint64_t written);

#endif
