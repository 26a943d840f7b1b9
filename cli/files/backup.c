#include "cli/files/backup.h"

#include "cli/files/names.h"
#include "cli/report/messages.h"

#include <errno.h>
#include <stdio.h>

bool looks_like_an_input(const char *name, const file_facts *facts, const input_file *input,
                         const options *options)
{
    if (facts->size == 0)
        return false;
    /* A bare block has no mark but its size. */
    if (options->is_raw)
        return facts->size != input->facts.size;
    const int descriptor = open_for_reading(name, OPEN_NO_WAIT);
    if (descriptor < 0)
        return true;
    const bool is_archive = has_archive_tag(descriptor, 0);
    (void)close_file(descriptor);
    if (encodes(options))
        return !is_archive ||
               (input->facts.kind == KIND_REGULAR && has_archive_tag(input->descriptor, 0));
    /* Damage may have taken its tag. */
    return is_archive || has_suffix(options, name);
}

bool keep_as_backup(const char *path, const char *name)
{
    char backup[PATH_BYTES + 32];
    bool ok = false;
    errno = EEXIST;
    for (unsigned number = 1; !ok && errno == EEXIST; number++) {
        (void)snprintf(backup, sizeof backup, "%s.~%u~", path, number);
        ok = rename_file(path, backup, false);
    }
    if (!ok)
        return say_errno(name, "keep a backup");
    say_warning(name, "looked like a second input, and is kept as %s: -m takes many inputs",
                backup + folder_length(backup));
    return true;
}
