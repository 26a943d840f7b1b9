#include "os/files.h"

#include "os/posix/extras.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_atim st_atimespec
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

static bool translate(const struct stat *found, file_facts *facts)
{
    const mode_t mode = found->st_mode;
    /* A disk is one file, whichever node leads to it. */
    *facts = (file_facts){.kind = S_ISREG(mode)    ? KIND_REGULAR
                                  : S_ISDIR(mode)  ? KIND_FOLDER
                                  : S_ISLNK(mode)  ? KIND_LINK
                                  : S_ISFIFO(mode) ? KIND_PIPE
                                  : S_ISBLK(mode)  ? KIND_DISK
                                                   : KIND_OTHER,
                          .has_special_mode = mode & (S_ISUID | S_ISGID | S_ISVTX),
                          .rights = {mode, found->st_uid, found->st_gid},
                          .device = S_ISBLK(mode) ? found->st_rdev : found->st_dev,
                          .number = S_ISBLK(mode) ? UINT64_MAX : found->st_ino,
                          .links = found->st_nlink,
                          .size = (uint64_t)found->st_size,
                          .accessed = found->st_atim,
                          .modified = found->st_mtim,
                          .changed = found->st_ctim};
    return true;
}

bool describe_path(const char *path, bool follows_link, file_facts *facts)
{
    struct stat found;
    return (follows_link ? stat : lstat)(path, &found) == 0 && translate(&found, facts);
}

bool describe_file(int descriptor, file_facts *facts)
{
    struct stat found;
    return fstat(descriptor, &found) == 0 && translate(&found, facts);
}

bool is_terminal(int descriptor)
{
    return isatty(descriptor);
}

int open_for_reading(const char *path, unsigned flags)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | (flags & OPEN_NO_LINK ? O_NOFOLLOW : 0) |
                          (flags & OPEN_NO_WAIT ? O_NONBLOCK : 0));
}

int open_for_writing(const char *path)
{
    return open(path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY);
}

bool close_file(int descriptor)
{
    return close(descriptor) == 0;
}

void copy_times(const file_facts *from, int to)
{
    (void)futimens(to, (const struct timespec[]){from->accessed, from->modified});
}

bool rename_file(const char *from, const char *to, bool replaces)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (replaces)
        return rename(from, to) == 0;
    if (rename_unless_taken(from, to))
        return true;
    if (errno != ENOTSUP)
        return false;
    pthread_mutex_lock(&lock);
    if (describe_path(to, false, &(file_facts){0}))
        errno = EEXIST;
    const bool ok = errno == ENOENT && rename(from, to) == 0;
    pthread_mutex_unlock(&lock);
    return ok;
}

bool remove_file(const char *path)
{
    return unlink(path) == 0;
}

size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

char *resolve_path(const char *path)
{
    return realpath(path, NULL);
}

/* alphasort() goes by bytes, as the program sets no locale. */
bool list_folder(const char *path, entry_fn *visit, void *user)
{
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
            visit(user, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return count >= 0;
}
