#include "output.h"

#include "backup.h"
#include "messages.h"
#include "os/access.h"
#include "os/flush.h"
#include "own_outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static mode_t creation_mask;

void note_creation_mask(void)
{
    creation_mask = umask(0);
    umask(creation_mask);
}

/* If it resolves links, it writes beside the file that they name, and they stay. */
static bool open_temporary(output_file *output, bool resolves_links)
{
    if (!resolves_links)
        (void)snprintf(output->final_path, sizeof output->final_path, "%s", output->name);
    else if (!realpath(output->name, output->final_path))
        return say_errno(output->name, "create");
    output->temporary = create_temporary(output->final_path, &output->descriptor);
    return output->temporary || say_errno(output->name, "create");
}

static void start_output(output_file *output, const char *name, bool is_borrowed,
                         const options *options)
{
    output->name = name;
    output->descriptor = -1;
    output->is_borrowed = is_borrowed;
    output->needs_sync = false;
    output->may_replace = options->forces;
    output->keeps_backup = false;
    output->temporary = NULL;
}

bool create_output(output_file *output, const char *name, const options *options)
{
    start_output(output, name, false, options);
    return open_temporary(output, false);
}

/* Such as /dev/stdout. */
static bool links_to_stdout(const char *name, const struct stat *target)
{
    struct stat facts;
    return lstat(name, &facts) == 0 && S_ISLNK(facts.st_mode) &&
           fstat(STDOUT_FILENO, &facts) == 0 && is_same_file(&facts, target);
}

static bool check_removal(const input_file *input, bool output_is_file)
{
    return !input->is_to_be_removed ||
           (output_is_file && S_ISREG(input->facts.st_mode) && !input->is_stdin) ||
           refuse(input->name, "--rm needs regular files as input and output");
}

/* A power cut can leave an output with its name and the input's time, but none of its bytes. */
static bool is_lost_output(const char *name, const input_file *input)
{
    struct stat facts;
    return lstat(name, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size == 0 &&
           is_same_time(facts.st_mtim, input->facts.st_mtim);
}

static bool check_replacement(output_file *output, const input_file *input, const options *options)
{
    if (options->takes_many && is_lost_output(output->name, input))
        output->may_replace = true;
    return output->may_replace ||
           refuse(output->name,
                  output->keeps_backup
                      ? "already exists, and looks like a second input: -m takes many inputs"
                      : "already exists: -f replaces it");
}

/* Follows links, and writes into FIFOs and devices. */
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
    /* /dev/fd/N can lead to a file that has no name to replace. */
    const bool is_file =
        !output->is_borrowed && (!exists || (S_ISREG(facts.st_mode) && facts.st_nlink > 0));
    if (!check_removal(input, is_file))
        return false;
    if (output->is_borrowed)
        return true;
    output->keeps_backup = is_file && exists && options->has_bare_output &&
                           looks_like_an_input(name, &facts, input, options);
    if (holds_data && !check_replacement(output, input, options))
        return false;
    if (is_file)
        return open_temporary(output, exists);
    /* The library can map only what it may also read. */
    const int mode =
        exists && S_ISREG(facts.st_mode) && access(name, R_OK) == 0 ? O_RDWR : O_WRONLY;
    output->descriptor = open(name, mode | O_TRUNC | O_CLOEXEC | O_NOCTTY);
    return output->descriptor >= 0 || say_errno(name, "open");
}

/* Replaces whatever has the name, a link too. */
static bool claim_name(output_file *output, const input_file *input, const options *options)
{
    struct stat facts;
    const bool exists = lstat(output->name, &facts) == 0;
    if (!exists && errno != ENOENT)
        return say_errno(output->name, "create");
    if (exists && S_ISDIR(facts.st_mode))
        return refuse(output->name, "is a directory");
    /* The input may be reached through a link with this name. */
    if (exists && stat(output->name, &facts) == 0 && is_same_file(&facts, &input->facts))
        return refuse(output->name, "is the input file");
    return check_removal(input, true) && (!exists || check_replacement(output, input, options)) &&
           open_temporary(output, false);
}

bool open_output(output_file *output, const char *name, const input_file *input,
                 const options *options)
{
    const bool is_stdout = strcmp(name, "-") == 0;
    start_output(output, is_stdout ? "(stdout)" : name, is_stdout, options);
    output->needs_sync = input->is_to_be_removed;
    const bool follows_links =
        is_stdout || options->output_name || !(options->is_like_xz || options->recurses);
    bool ok = (follows_links ? connect_output : claim_name)(output, input, options);
    if (output->is_borrowed)
        output->descriptor = STDOUT_FILENO;
    if (ok && encodes(options) && !options->forces && isatty(output->descriptor))
        ok = refuse(output->name, "is a terminal: -f writes binary data to it anyway");
    if (!ok)
        abandon_output(output);
    return ok;
}

static void copy_metadata(int descriptor, const input_file *input)
{
    const struct stat *facts = &input->facts;
    if (!S_ISREG(facts->st_mode)) {
        (void)fchmod(descriptor, 0666 & ~creation_mask);
        return;
    }
    copy_permissions(input->descriptor, descriptor);
    (void)futimens(descriptor, (const struct timespec[]){facts->st_atim, facts->st_mtim});
}

/* Two inputs can have one output's name, as c.x and c.st5 do under -d -S .x. */
static bool replace_file(const output_file *output)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct stat facts;
    pthread_mutex_lock(&lock);
    const bool ok =
        lstat(output->final_path, &facts) == 0 && is_own_output(&facts)
            ? refuse(output->name, "is already the output of another input")
            : (!output->keeps_backup || keep_as_backup(output->final_path, output->name)) &&
                  (publish_temporary(output->temporary, output->final_path, true) ||
                   say_errno(output->name, "create"));
    pthread_mutex_unlock(&lock);
    return ok;
}

static bool publish_output(output_file *output, bool replaces)
{
    if (replaces ? !replace_file(output)
                 : !publish_temporary(output->temporary, output->final_path, false) &&
                       !say_errno(output->name, "create"))
        return false;
    output->temporary = NULL;
    return !output->needs_sync || flush_name(output->final_path) || say_errno(output->name, "sync");
}

bool commit_output(output_file *output, const input_file *input, const options *options)
{
    struct stat facts;
    if (output->is_borrowed)
        return true;
    if (output->temporary)
        copy_metadata(output->descriptor, input);
    const bool replaces =
        output->temporary && output->may_replace && lstat(output->final_path, &facts) == 0;
    bool ok =
        (!options->forces || (fstat(output->descriptor, &facts) == 0 && note_own_output(&facts))) &&
        (!(output->needs_sync || replaces) || flush_file(output->descriptor));
    ok = (close(output->descriptor) == 0 && ok) || say_errno(output->name, "write");
    output->descriptor = -1;
    ok = ok && (!output->temporary || publish_output(output, replaces));
    abandon_output(output);
    return ok;
}

void abandon_output(output_file *output)
{
    if (!output->is_borrowed && output->descriptor >= 0)
        (void)close(output->descriptor);
    if (output->temporary)
        remove_temporary(output->temporary);
}
