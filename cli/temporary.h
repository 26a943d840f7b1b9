/* Files that take their names only when they are whole. A signal removes all that have not.
 * These functions say nothing, and leave errno. */
#ifndef ST5_CLI_TEMPORARY_H
#define ST5_CLI_TEMPORARY_H

#include <stdbool.h>

/* At once. */
#define MAX_TEMPORARIES 64

typedef struct temporary temporary;

void remove_temporaries_on_signals(void);
bool is_temporary_name(const char *base_name);

/* In the folder of `path`, so that the rename is local. NULL on failure. */
temporary *create_temporary(const char *path, int *descriptor);
/* Either ends it, but for a publish_temporary() that fails. */
bool publish_temporary(temporary *file, const char *path, bool replaces);
void remove_temporary(temporary *file);

/* Fails with EEXIST rather than replace `to`. */
bool rename_exclusively(const char *from, const char *to);

#endif
