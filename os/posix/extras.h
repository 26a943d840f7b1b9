/* What this folder needs of Linux and of macOS, and POSIX lacks. */
#ifndef ST5_OS_POSIX_EXTRAS_H
#define ST5_OS_POSIX_EXTRAS_H

#include <stdbool.h>

/* A rename that gives EEXIST where the name is taken, or ENOTSUP where that cannot be had. */
bool rename_unless_taken(const char *from, const char *to);
/* Takes from a new file of mode 600 whatever rights its folder gave to others. */
void drop_inherited_rights(int descriptor);

#endif
