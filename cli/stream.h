/* Converts through the library's stream calls, for when the command must see the bytes too. */
#ifndef ST5_CLI_STREAM_H
#define ST5_CLI_STREAM_H

#include "conversion.h"

/* Returns false, having said why, to stop the stream. */
typedef bool observer_fn(void *user, const void *bytes, size_t size);

typedef struct stream_plan {
    const char *head; /* what was read of the input already */
    size_t head_size;
    observer_fn *see_input;  /* may be NULL */
    observer_fn *see_output; /* likewise; it runs on one of the library's threads */
    void *user;
} stream_plan;

/* Says why it fails. */
bool convert_as_stream(const conversion *job, const stream_plan *plan);

#endif
