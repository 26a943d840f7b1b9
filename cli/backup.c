#include "backup.h"

#include "messages.h"
#include "names.h"
#include "temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool starts_with_tag(int descriptor)
{
    char head[ARCHIVE_TAG_BYTES];
    return pread(descriptor, head, sizeof head, 0) == sizeof head &&
           memcmp(head, ARCHIVE_TAG, sizeof head) == 0;
}

bool looks_like_an_input(const char *name, const struct stat *facts, const input_file *input,
                         const options *options)
{
    if (!S_ISREG(facts->st_mode) || facts->st_size == 0)
        return false;
    /* A bare block has no mark but its size. */
    if (options->is_raw)
        return facts->st_size != input->facts.st_size;
    const int descriptor = open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0)
        return true;
    const bool is_archive = starts_with_tag(descriptor);
    (void)close(descriptor);
    if (encodes(options))
        return !is_archive || (S_ISREG(input->facts.st_mode) && starts_with_tag(input->descriptor));
    /* Damage may have taken its tag. */
    return is_archive || archive_suffix_length(options, name) > 0;
}

bool keep_as_backup(const char *path, const char *name)
{
    char backup[PATH_MAX + 32];
    bool ok = false;
    errno = EEXIST;
    for (unsigned number = 1; !ok && errno == EEXIST; number++) {
        (void)snprintf(backup, sizeof backup, "%s.~%u~", path, number);
        ok = rename_exclusively(path, backup);
    }
    if (!ok)
        return say_errno(name, "keep a backup");
    say_warning(name, "looked like a second input, and is kept as %s: -m takes many inputs",
                backup + folder_length(backup));
    return true;
}
