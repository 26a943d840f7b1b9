/* Files that take their names only when they are whole. A signal removes all that have not. */
#ifndef ST5_OS_TEMPORARY_H
#define ST5_OS_TEMPORARY_H

#include <stdbool.h>

typedef struct temporary {
    struct temporary *next, **link; /* in the list of all; `*link` points here */
    char path[];
} temporary;

void remove_temporaries_on_signals(void);
bool is_temporary_name(const char *base_name);

/* A private file in the folder of `path`, so that the rename is local. NULL on failure. */
temporary *create_temporary(const char *path, int *descriptor);
/* Gives it the permissions that a new file in its folder would get. */
void give_usual_permissions(const temporary *file, int descriptor);
/* Either ends it, but for a publish_temporary() that fails. Close it first. */
bool publish_temporary(temporary *file, const char *path, bool replaces);
void remove_temporary(temporary *file);

#endif
