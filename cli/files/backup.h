/* A glob that matches two names looks like IN OUT. So an OUT that the command cannot have written
 * is never destroyed. */
#ifndef ST5_CLI_BACKUP_H
#define ST5_CLI_BACKUP_H

#include "cli/files/input.h"

/* Whether the regular file `name` looks like a second input, and not like an older output. */
bool looks_like_an_input(const char *name, const file_facts *facts, const input_file *input,
                         const options *options);

/* Renames it to the first free one of path.~1~, path.~2~, and warns. Says why it fails. */
bool keep_as_backup(const char *path, const char *name);

#endif
