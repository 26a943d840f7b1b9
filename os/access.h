/* Who may use a file, and who is using it. */
#ifndef ST5_OS_ACCESS_H
#define ST5_OS_ACCESS_H

#include <stdbool.h>

/* Gives a new, private file the owner and the permissions of another. What cannot be copied is
 * withheld, so that nobody gains access. */
void copy_permissions(int from, int to);

/* Whether some process has the file open or mapped for writing. False where that cannot be told. */
bool has_writer(int descriptor);

#endif
