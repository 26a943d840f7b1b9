#include "files.h"

#include "messages.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TEMPORARY_NAME ".st5-XXXXXX"

static char temporary_path[PATH_MAX];
static volatile sig_atomic_t has_temporary;
static mode_t creation_mask;

static void remove_temporary(void)
{
    if (has_temporary)
        (void)unlink(temporary_path);
    has_temporary = false;
}

static void stop_on_signal(int number)
{
    remove_temporary();
    (void)raise(number);
}

void prepare_process(void)
{
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                                SIGALRM, SIGXCPU, SIGUSR1, SIGUSR2, SIGABRT};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) != 0 || action.sa_handler == SIG_IGN)
            continue;
        action = (struct sigaction){.sa_handler = stop_on_signal, .sa_flags = (int)SA_RESETHAND};
        sigfillset(&action.sa_mask);
        (void)sigaction(fatal[i], &action, NULL);
    }
    (void)signal(SIGXFSZ, SIG_IGN); /* becomes an error from write() */
    (void)signal(SIGCHLD, SIG_DFL); /* PoCL waits for its linker */
    /* Opened the wrong way round, so that using a closed stream still fails. */
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        if (fcntl(standard, F_GETFD) < 0)
            (void)open("/dev/null", standard == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    creation_mask = umask(0);
    umask(creation_mask);
}

static bool refuse(const char *name, const char *problem)
{
    say(name, "%s", problem);
    return false;
}

bool open_input(input_file *input, const char *name)
{
    input->is_stdin = strcmp(name, "-") == 0;
    input->name = input->is_stdin ? "(stdin)" : name;
    input->descriptor =
        input->is_stdin ? STDIN_FILENO : open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (input->descriptor < 0)
        return say_errno(name, "open");
    const bool ok = (fstat(input->descriptor, &input->facts) == 0 || say_errno(name, "open")) &&
                    (!S_ISDIR(input->facts.st_mode) ||
                     refuse(input->name, "is a directory: pack it with tar -I 'st5 -z'"));
    if (!ok)
        close_input(input);
    return ok;
}

void close_input(const input_file *input)
{
    if (!input->is_stdin)
        (void)close(input->descriptor);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    if (S_ISBLK(a->st_mode) && S_ISBLK(b->st_mode))
        return a->st_rdev == b->st_rdev;
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool remove_input(const input_file *input)
{
    const struct stat *before = &input->facts;
    struct stat now;
    if (stat(input->name, &now) != 0)
        return say_errno(input->name, "remove");
    if (!is_same_file(before, &now) || now.st_size != before->st_size ||
        memcmp(&now.st_mtim, &before->st_mtim, sizeof now.st_mtim) != 0)
        return refuse(input->name, "changed while it was being read, so it was not removed");
    return unlink(input->name) == 0 || say_errno(input->name, "remove");
}

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

/* Beside the file that a symbolic link names, so that the link stays and the rename is local. */
static bool open_temporary(output_file *output, bool exists)
{
    output->final_path = exists ? realpath(output->name, NULL) : strdup(output->name);
    if (!output->final_path)
        return say_errno(output->name, "create");
    (void)snprintf(temporary_path, sizeof temporary_path, "%.*s" TEMPORARY_NAME,
                   (int)folder_length(output->final_path), output->final_path);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    output->descriptor = mkostemp(temporary_path, O_CLOEXEC);
    has_temporary = output->descriptor >= 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_temporary || say_errno(output->name, "create");
}

/* Such as /dev/stdout. */
static bool links_to_stdout(const char *name, const struct stat *target)
{
    struct stat facts;
    return lstat(name, &facts) == 0 && S_ISLNK(facts.st_mode) &&
           fstat(STDOUT_FILENO, &facts) == 0 && is_same_file(&facts, target);
}

static bool connect_output(output_file *output, const input_file *input, const options *options)
{
    struct stat facts;
    struct stat link;
    const char *name = output->name;
    const bool exists =
        (output->is_borrowed ? fstat(STDOUT_FILENO, &facts) : stat(name, &facts)) == 0;
    if (!exists && (errno != ENOENT || !*name))
        return say_errno(name, "create");
    const bool holds_data =
        exists ? S_ISREG(facts.st_mode) || S_ISBLK(facts.st_mode) : lstat(name, &link) == 0;
    if (exists && (holds_data || S_ISFIFO(facts.st_mode)) && is_same_file(&facts, &input->facts))
        return refuse(name, "is the input file");
    output->is_borrowed = output->is_borrowed || (exists && links_to_stdout(name, &facts));
    const bool is_file = !output->is_borrowed && (!exists || S_ISREG(facts.st_mode));
    if (options->removes_input && !(is_file && S_ISREG(input->facts.st_mode) && !input->is_stdin))
        return refuse(input->name, "--rm needs regular files as input and output");
    if (output->is_borrowed)
        return true;
    if (holds_data && !options->forces)
        return refuse(name, "already exists: -f replaces it");
    if (is_file)
        return open_temporary(output, exists);
    output->descriptor = open(name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return output->descriptor >= 0 || say_errno(name, "open");
}

bool open_output(output_file *output, const char *name, const input_file *input,
                 const options *options)
{
    const bool is_stdout = strcmp(name, "-") == 0;
    *output = (output_file){is_stdout ? "(stdout)" : name, -1, is_stdout, NULL};
    bool ok = connect_output(output, input, options);
    if (output->is_borrowed)
        output->descriptor = STDOUT_FILENO;
    if (ok && encodes(options) && !options->forces && isatty(output->descriptor))
        ok = refuse(output->name, "is a terminal: -f writes binary data to it anyway");
    if (!ok)
        abandon_output(output);
    return ok;
}

/* Some file systems have no owners or modes. The file then stays private, which is safe. */
static void copy_metadata(int descriptor, const struct stat *facts)
{
    if (!S_ISREG(facts->st_mode)) {
        (void)fchmod(descriptor, 0666 & ~creation_mask);
        return;
    }
    mode_t mode = facts->st_mode & 0777;
    if (fchown(descriptor, facts->st_uid, facts->st_gid) != 0 &&
        fchown(descriptor, (uid_t)-1, facts->st_gid) != 0)
        mode &= 0700 | (mode & mode >> 3 & 7) * 011; /* another group gains no rights */
    (void)fchmod(descriptor, mode);
    (void)futimens(descriptor, (const struct timespec[]){facts->st_atim, facts->st_mtim});
}

static bool publish(const char *path, bool replaces)
{
    if (!replaces && renameat2(AT_FDCWD, temporary_path, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
        return true;
    /* NFS cannot refuse to replace. */
    return (replaces || (errno == EINVAL && access(path, F_OK) != 0)) &&
           rename(temporary_path, path) == 0;
}

static bool sync_folder(char *path)
{
    path[folder_length(path)] = '\0';
    const int folder = open(*path ? path : ".", O_RDONLY | O_CLOEXEC);
    const bool ok = folder >= 0 && fsync(folder) == 0;
    return folder >= 0 && close(folder) == 0 && ok;
}

bool commit_output(output_file *output, const input_file *input, const options *options)
{
    if (output->is_borrowed)
        return true;
    if (output->final_path)
        copy_metadata(output->descriptor, &input->facts);
    bool ok = !options->removes_input || fsync(output->descriptor) == 0;
    ok = (close(output->descriptor) == 0 && ok) || say_errno(output->name, "write");
    output->descriptor = -1;
    if (ok && output->final_path) {
        ok = publish(output->final_path, options->forces) || say_errno(output->name, "create");
        has_temporary = !ok;
        ok = ok && (!options->removes_input || sync_folder(output->final_path) ||
                    say_errno(output->name, "sync"));
    }
    abandon_output(output);
    return ok;
}

void abandon_output(output_file *output)
{
    if (!output->is_borrowed && output->descriptor >= 0)
        (void)close(output->descriptor);
    remove_temporary();
    free(output->final_path);
}

/* After a call that failed: whether to try it again. */
static bool may_retry(int descriptor, short event)
{
    return errno == EINTR ||
           (errno == EAGAIN && poll(&(struct pollfd){descriptor, event, 0}, 1, -1) >= 0);
}

ssize_t read_fully(int descriptor, void *bytes, size_t size)
{
    size_t done = 0;
    for (ssize_t part = 1; done < size && part != 0; done += part > 0 ? (size_t)part : 0) {
        part = read(descriptor, (char *)bytes + done, size - done);
        if (part < 0 && !may_retry(descriptor, POLLIN))
            return -1;
    }
    return (ssize_t)done;
}

bool write_fully(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t part = write(descriptor, (const char *)bytes + done, size - done);
        if (part <= 0 && !may_retry(descriptor, POLLOUT))
            return false;
        done += part > 0 ? (size_t)part : 0;
    }
    return true;
}
