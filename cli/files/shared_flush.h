/* One flush of a file system, in place of two for each of many files. Any thread may call. */
#ifndef ST5_CLI_SHARED_FLUSH_H
#define ST5_CLI_SHARED_FLUSH_H

#include <stdbool.h>

/* Call it before writing to the file. Returns whether run_shared_flush() will cover it. */
bool join_shared_flush(const char *path, int descriptor);
/* Leaves errno. A failure does not tell whose bytes were lost, so all later calls fail too. */
bool run_shared_flush(void);

#endif
