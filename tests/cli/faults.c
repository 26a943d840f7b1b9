/* Linked into a copy of the command. The variable FAULTS lists what goes wrong:
 *
 *   rename-CODE        renameat2() fails, with EPERM, EOPNOTSUPP, ENOSYS or EINVAL
 *   folder-CODE        so does a folder's fsync(), with EINVAL or EIO
 *   flush-EIO          so do a file's fsync() and syncfs()
 *   overlay, old       the file system is overlayfs, or Linux is 5.4, and syncfs() hides errors
 *   acl-CODE           fsetxattr() fails
 *   no-threads         pthread_create() fails, but within st5_batch_fd()
 *   no-memory          a batch's first item fails for lack of memory
 *   meddle             the shell runs $MEDDLE, once the library has read the first input
 *   trace              each batch, flush, replacement and removal is named on stderr
 *   verify             so is what the library is asked to verify
 */
#include <errno.h>
#include <pthread.h>
#include <st5.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Declares real_NAME(), and starts the function that takes its place. */
#define WRAP(name, type, ...)                                                                      \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                        \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                        \
    type wrap_##name(__VA_ARGS__)

static atomic_bool is_in_batch;

static bool has_fault(const char *name)
{
    const char *faults = getenv("FAULTS");
    return faults && strstr(faults, name);
}

static bool fails_with_errno(const char *call)
{
    static const struct {
        const char *name;
        int number;
    } codes[] = {{"EPERM", EPERM},
                 {"EOPNOTSUPP", EOPNOTSUPP},
                 {"ENOSYS", ENOSYS},
                 {"EINVAL", EINVAL},
                 {"EIO", EIO}};
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++) {
        char name[64];
        (void)snprintf(name, sizeof name, "%s-%s", call, codes[i].name);
        if (has_fault(name)) {
            errno = codes[i].number;
            return true;
        }
    }
    return false;
}

static void trace(const char *event)
{
    if (has_fault("trace"))
        (void)fprintf(stderr, "%s\n", event);
}

static void meddle(void)
{
    static atomic_bool has_meddled;
    const char *command = getenv("MEDDLE");
    /* NOLINTNEXTLINE(cert-env33-c): the test supplies the command */
    if (command && has_fault("meddle") && !atomic_exchange(&has_meddled, true) && system(command))
        abort();
}

WRAP(syscall, long, long number, long a, long b, long c, long d, long e, long f)
{
    return number == SYS_renameat2 && fails_with_errno("rename")
               ? -1
               : real_syscall(number, a, b, c, d, e, f);
}

WRAP(fsync, int, int descriptor)
{
    struct stat facts;
    const bool is_folder = fstat(descriptor, &facts) == 0 && S_ISDIR(facts.st_mode);
    trace(is_folder ? "folder" : "file");
    return fails_with_errno(is_folder ? "folder" : "flush") ? -1 : real_fsync(descriptor);
}

/* A real one would wait for whatever else the machine has written. */
WRAP(syncfs, int, int descriptor)
{
    trace("all");
    if (has_fault("overlay") || has_fault("old"))
        return 0;
    return fails_with_errno("flush") ? -1 : real_fsync(descriptor);
}

WRAP(fstatfs64, int, int descriptor, struct statfs *facts)
{
    const int result = real_fstatfs64(descriptor, facts);
    if (has_fault("overlay"))
        facts->f_type = 0x794C7630;
    return result;
}

WRAP(uname, int, struct utsname *kernel)
{
    const int result = real_uname(kernel);
    if (has_fault("old"))
        (void)snprintf(kernel->release, sizeof kernel->release, "5.4.0-150-generic");
    return result;
}

WRAP(fsetxattr, int, int descriptor, const char *name, const void *value, size_t size, int flags)
{
    return fails_with_errno("acl") ? -1 : real_fsetxattr(descriptor, name, value, size, flags);
}

WRAP(rename, int, const char *from, const char *to)
{
    trace("replace");
    return real_rename(from, to);
}

WRAP(unlink, int, const char *name)
{
    trace("remove");
    return real_unlink(name);
}

WRAP(pthread_create, int, pthread_t *thread, const pthread_attr_t *attributes, void *run(void *),
     void *user)
{
    return has_fault("no-threads") && !is_in_batch
               ? EAGAIN
               : real_pthread_create(thread, attributes, run, user);
}

WRAP(st5_set_option, st5_status, st5_context *context, st5_option option, uint64_t value)
{
    static const char *const names[] = {[ST5_VERIFY_NEVER] = "never",
                                        [ST5_VERIFY_UNTESTED] = "untested",
                                        [ST5_VERIFY_ALWAYS] = "always"};
    if (option == ST5_OPTION_VERIFY && has_fault("verify"))
        (void)fprintf(stderr, "%s\n", names[value]);
    return real_st5_set_option(context, option, value);
}

WRAP(st5_compress_fd, st5_status, st5_context *context, int in, int out)
{
    const st5_status status = real_st5_compress_fd(context, in, out);
    meddle();
    return status;
}

static st5_finish_fn *finish_of_command;

static void finish_item(void *user, size_t number, const st5_outcome *outcome)
{
    const st5_outcome lack = {.status = ST5_ERROR_MEMORY, .detail = "out of memory"};
    if (number == 0)
        meddle();
    finish_of_command(user, number, number == 0 && has_fault("no-memory") ? &lack : outcome);
}

WRAP(st5_batch_fd, st5_status, st5_context *context, st5_operation operation, size_t count,
     const uint64_t *sizes, st5_open_fn *open, st5_finish_fn *finish, void *user)
{
    trace("batch");
    finish_of_command = finish;
    is_in_batch = true;
    const st5_status status =
        real_st5_batch_fd(context, operation, count, sizes, open, finish_item, user);
    is_in_batch = false;
    return status;
}
