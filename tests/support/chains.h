/* Round trips that show what became of the streams. */
#ifndef ST5_TESTS_CHAINS_H
#define ST5_TESTS_CHAINS_H

#include "support/support.h"

typedef struct chains {
    size_t archive_size;
    char text[2000]; /* each stream's chain and a space, as far as they fit */
} chains;

/* At the default level, with its own block size. */
st5_context *open_format_3(route route);
/* Compresses and frees the content. The archive must be the host's, and must restore, on the host
 * also by the plain decoder. */
chains check_chains(st5_context *context, bytes content);

#endif
