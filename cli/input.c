#include "input.h"

#include "messages.h"
#include "os/access.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool refuse_directory(const char *name)
{
    return refuse(name, "is a directory: -r takes its files, and tar -I st5z packs it");
}

static bool refuse_writer(const char *name)
{
    return refuse(name, "is open for writing in another process, so it stays: -k takes a copy");
}

bool has_more_than_content(const struct stat *facts)
{
    return facts->st_nlink > 1 || facts->st_mode & (S_ISUID | S_ISGID | S_ISVTX);
}

/* Nobody asked for the removal, so it spares whatever is more than a plain file, as xz does. This
 * comes before open(), which would wait for a FIFO's writer. */
static bool may_remove_by_habit(const char *name, const options *options)
{
    struct stat facts;
    if ((options->forces ? stat(name, &facts) : lstat(name, &facts)) != 0)
        return say_errno(name, "open");
    if (S_ISDIR(facts.st_mode))
        return refuse_directory(name);
    if (S_ISLNK(facts.st_mode))
        return refuse(name, "is a symbolic link: -k keeps it, and -f removes it");
    if (!S_ISREG(facts.st_mode))
        return refuse(name, "is not a regular file: -k or -c reads it");
    return options->forces || !has_more_than_content(&facts) ||
           refuse(name, facts.st_nlink > 1
                            ? "has other hard links: -k keeps it, and -f removes it"
                            : "is setuid, setgid or sticky: -k keeps it, and -f removes it");
}

bool open_input(input_file *input, const char *name, const options *options)
{
    input->is_stdin = strcmp(name, "-") == 0;
    input->name = input->is_stdin ? "(stdin)" : name;
    input->is_to_be_removed = options->asks_removal || (options->removes_input && !input->is_stdin);
    if (input->is_to_be_removed && !options->asks_removal && !may_remove_by_habit(name, options))
        return false;
    const int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | (options->recurses ? O_NOFOLLOW : 0);
    input->descriptor = input->is_stdin ? STDIN_FILENO : open(name, flags);
    if (input->descriptor < 0)
        return say_errno(name, "open");
    bool ok = (fstat(input->descriptor, &input->facts) == 0 || say_errno(name, "open")) &&
              (!S_ISDIR(input->facts.st_mode) || refuse_directory(input->name));
    input->had_writer = ok && !input->is_stdin && (encodes(options) || input->is_to_be_removed) &&
                        has_writer(input->descriptor);
    ok = ok && (!input->had_writer || !input->is_to_be_removed || refuse_writer(name));
    if (!ok)
        close_input(input);
    return ok;
}

void close_input(const input_file *input)
{
    if (!input->is_stdin)
        (void)close(input->descriptor);
}

bool is_same_file(const struct stat *a, const struct stat *b)
{
    if (S_ISBLK(a->st_mode) && S_ISBLK(b->st_mode))
        return a->st_rdev == b->st_rdev;
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool is_same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* A writer can put the mtime back, but not the ctime. */
static bool is_unchanged(const struct stat *before, const struct stat *now)
{
    return is_same_file(before, now) && now->st_size == before->st_size &&
           is_same_time(now->st_mtim, before->st_mtim) &&
           is_same_time(now->st_ctim, before->st_ctim);
}

bool has_changed(const input_file *input)
{
    struct stat now;
    return S_ISREG(input->facts.st_mode) &&
           (fstat(input->descriptor, &now) != 0 || !is_unchanged(&input->facts, &now));
}

bool was_overwritten(const input_file *input)
{
    struct stat now;
    return fstat(input->descriptor, &now) != 0 ||
           (now.st_size <= input->facts.st_size &&
            !is_same_time(now.st_mtim, input->facts.st_mtim));
}

bool has_grown(const input_file *input)
{
    struct stat now;
    return fstat(input->descriptor, &now) == 0 && now.st_size > input->facts.st_size;
}

bool remove_input(const input_file *input)
{
    struct stat now;
    const int descriptor = open(input->name, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0)
        return say_errno(input->name, "remove");
    const bool is_in_use = has_writer(descriptor);
    const bool is_as_read = fstat(descriptor, &now) == 0 && is_unchanged(&input->facts, &now);
    (void)close(descriptor);
    if (is_in_use)
        return refuse_writer(input->name);
    if (!is_as_read)
        return refuse(input->name, "changed while it was being read, so it was not removed");
    return unlink(input->name) == 0 || say_errno(input->name, "remove");
}
