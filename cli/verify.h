/* Checks that an archive restores its content. A second context decodes it on the host, apart from
 * whatever device did the work. */
#ifndef ST5_CLI_VERIFY_H
#define ST5_CLI_VERIFY_H

#include "conversion.h"

/* Says that the input's output is wrong, and returns false. */
bool refuse_mismatch(const char *name);

/* Decodes every byte as it is written, which works for pipes as for files. Says why it fails. */
bool encode_and_verify(const conversion *job);

/* After a conversion between regular files, in either direction: reads both again. Says why it
 * fails. */
bool verify_files(const conversion *job);

/* After st5_batch(): gives ST5_ERROR_CORRUPT to each item that succeeded and is wrong, or another
 * error if it cannot tell. `memory` is the decoder's share of --memory. */
void verify_items(const options *options, uint64_t memory, st5_item *items, size_t count);

#endif
