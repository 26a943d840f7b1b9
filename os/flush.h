/* Gets files onto the disk. Each call that succeeds has also seen that no earlier write failed. */
#ifndef ST5_OS_FLUSH_H
#define ST5_OS_FLUSH_H

#include <stdbool.h>

bool flush_file(int descriptor);
/* Makes the file's entry in its folder last. */
bool flush_name(const char *path);

/* A shortcut for many files: whether flush_file_system() can stand in for both calls above. */
bool can_flush_file_system(int descriptor);
/* Knows only of the writes that failed since `descriptor` was opened, and reports each once. */
bool flush_file_system(int descriptor);

#endif
