#include "output.h"

#include "backup.h"
#include "durability.h"
#include "messages.h"

#include <errno.h>
#include <fcntl.h>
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

static void start_output(output_file *output, const char *name, bool is_borrowed)
{
    output->name = name;
    output->descriptor = -1;
    output->is_borrowed = is_borrowed;
    output->needs_sync = false;
    output->keeps_backup = false;
    output->temporary = NULL;
}

bool create_output(output_file *output, const char *name)
{
    start_output(output, name, false);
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

static bool check_replacement(const output_file *output, const options *options)
{
    return options->forces ||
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
    if (holds_data && !check_replacement(output, options))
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
    return check_removal(input, true) && (!exists || check_replacement(output, options)) &&
           open_temporary(output, false);
}

bool open_output(output_file *output, const char *name, const input_file *input,
                 const options *options)
{
    const bool is_stdout = strcmp(name, "-") == 0;
    start_output(output, is_stdout ? "(stdout)" : name, is_stdout);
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

static bool publish_output(output_file *output, const options *options)
{
    if (output->keeps_backup && !keep_as_backup(output->final_path, output->name))
        return false;
    if (!publish_temporary(output->temporary, output->final_path, options->forces))
        return say_errno(output->name, "create");
    output->temporary = NULL;
    return !output->needs_sync || sync_folder_of(output->final_path) ||
           say_errno(output->name, "sync");
}

bool commit_output(output_file *output, const input_file *input, const options *options)
{
    if (output->is_borrowed)
        return true;
    if (output->temporary)
        copy_metadata(output->descriptor, &input->facts);
    bool ok = !output->needs_sync || fsync(output->descriptor) == 0;
    ok = (close(output->descriptor) == 0 && ok) || say_errno(output->name, "write");
    output->descriptor = -1;
    ok = ok && (!output->temporary || publish_output(output, options));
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
