#include "cli/files/output.h"

#include "cli/files/backup.h"
#include "cli/files/names.h"
#include "cli/files/own_outputs.h"
#include "cli/files/shared_flush.h"
#include "cli/report/messages.h"
#include "os/access.h"
#include "os/flush.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const char *final_path(const output_file *output)
{
    return output->resolved_name ? output->resolved_name : output->name;
}

bool find_output(output_file *output, const input_file *input, const options *options)
{
    const bool is_derived = derives_names(options) && !input->is_stdin;
    output->derived_name = is_derived ? derive_name(options, input->name) : NULL;
    if (is_derived && !output->derived_name)
        return say_errno(input->name, "name its output");
    output->is_stdout = options->output_name ? strcmp(options->output_name, "-") == 0 : !is_derived;
    output->name = output->is_stdout ? "(stdout)"
                   : is_derived      ? output->derived_name
                                     : options->output_name;
    output->is_taken = output->is_stdout ? describe_file(STANDARD_OUTPUT, &output->entry)
                                         : describe_path(output->name, false, &output->entry);
    /* A power cut can leave an output with its name and the input's time, but none of its bytes. */
    const file_facts *entry = &output->entry;
    output->may_replace = options->forces || (options->takes_many && output->is_taken &&
                                              entry->kind == KIND_REGULAR && entry->size == 0 &&
                                              is_same_time(entry->modified, input->facts.modified));
    output->may_have_rival = output->may_replace || strcmp(options->suffix, USUAL_SUFFIX) != 0;
    return output->is_taken || (errno == ENOENT && *output->name) ||
           say_errno(output->name, "create");
}

/* Such as /dev/stdout. */
static bool links_to_stdout(const output_file *output, const file_facts *target)
{
    file_facts facts;
    return output->entry.kind == KIND_LINK && describe_file(STANDARD_OUTPUT, &facts) &&
           is_same_file(&facts, target);
}

static bool check_removal(const input_file *input, bool output_is_file)
{
    return !input->is_to_be_removed ||
           (output_is_file && input->facts.kind == KIND_REGULAR && !input->is_stdin) ||
           refuse(input->name, "--rm needs regular files as input and output");
}

static bool check_replacement(const output_file *output)
{
    return !output->is_taken || output->may_replace ||
           refuse(output->name,
                  output->keeps_backup
                      ? "already exists, and looks like a second input: -m takes many inputs"
                      : "already exists: -f replaces it");
}

static bool open_temporary(output_file *output, const input_file *input)
{
    if (!check_removal(input, true) || !check_replacement(output))
        return false;
    output->temporary = create_temporary(final_path(output), &output->descriptor);
    return output->temporary || say_errno(output->name, "create");
}

/* Writes into stdout, a FIFO or a device, and beside a file that links name, so that they stay. */
static bool write_through(output_file *output, const file_facts *target, const input_file *input,
                          const options *options)
{
    output->is_stdout = output->is_stdout || links_to_stdout(output, target);
    /* /dev/fd/N can lead to a file that has no name to replace. */
    if (!output->is_stdout && target->kind == KIND_REGULAR && target->links > 0) {
        output->keeps_backup =
            options->has_bare_output && looks_like_an_input(output->name, target, input, options);
        if (output->entry.kind == KIND_LINK)
            output->resolved_name = resolve_path(output->name);
        return output->resolved_name || output->entry.kind != KIND_LINK
                   ? open_temporary(output, input)
                   : say_errno(output->name, "create");
    }
    const bool holds_data = target->kind == KIND_REGULAR || target->kind == KIND_DISK;
    if (!check_removal(input, false) ||
        (holds_data && !output->is_stdout && !check_replacement(output)))
        return false;
    output->descriptor = output->is_stdout ? STANDARD_OUTPUT : open_for_writing(output->name);
    if (output->descriptor < 0)
        return say_errno(output->name, "open");
    return !encodes(options) || options->forces || !is_terminal(output->descriptor) ||
           refuse(output->name, "is a terminal: -f writes binary data to it anyway");
}

bool open_output(output_file *output, const input_file *input, const options *options,
                 bool shares_flush)
{
    file_facts target = output->entry;
    const bool exists = output->is_taken &&
                        (target.kind != KIND_LINK || describe_path(output->name, true, &target));
    /* Where st5z or -r chose the name, whatever has it is replaced, a link too. */
    const bool follows_links = !output->derived_name || !(options->is_like_xz || options->recurses);
    if (output->is_taken && !exists && follows_links && errno != ENOENT)
        return say_errno(output->name, "create");
    if (exists && target.kind != KIND_OTHER && is_same_file(&target, &input->facts))
        return refuse(output->name, "is the input file");
    if (exists && output->entry.kind == KIND_FOLDER)
        return refuse(output->name, "is a directory");
    if (!(exists && follows_links ? write_through(output, &target, input, options)
                                  : open_temporary(output, input)))
        return false;
    output->awaits_flush = shares_flush && (input->is_to_be_removed || output->is_taken) &&
                           join_shared_flush(output->temporary->path, output->descriptor);
    return true;
}

static bool publish_output(output_file *output, bool replaces)
{
    if (!publish_temporary(output->temporary, final_path(output), replaces))
        return say_errno(output->name, "create");
    output->temporary = NULL;
    return true;
}

/* Two inputs can have one output's name, as c.x and c.st5 do under -d -S .x. */
bool replace_with_output(output_file *output)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const char *path = final_path(output);
    pthread_mutex_lock(&lock);
    const bool ok =
        (!is_own_output(path) || refuse(output->name, "is already the output of another input")) &&
        (!output->keeps_backup || keep_as_backup(path, output->name)) &&
        publish_output(output, true);
    pthread_mutex_unlock(&lock);
    return ok;
}

static bool close_descriptor(output_file *output)
{
    const bool ok = output->is_stdout || output->descriptor < 0 || close_file(output->descriptor);
    output->descriptor = ST5_DISCARD;
    return ok;
}

/* A pipe has none to pass on. Its output gets the permissions that a shell's > would leave. */
static void give_attributes(const output_file *output, const input_file *input)
{
    file_facts old;
    if (input->facts.kind == KIND_REGULAR) {
        copy_permissions(input->descriptor, output->descriptor);
        copy_times(&input->facts, output->descriptor);
    } else if (!describe_path(final_path(output), false, &old) || old.kind != KIND_REGULAR) {
        give_usual_permissions(output->temporary, output->descriptor);
    } else {
        const int replaced = open_for_reading(final_path(output), OPEN_NO_LINK | OPEN_NO_WAIT);
        if (replaced < 0)
            return;
        copy_permissions(replaced, output->descriptor);
        (void)close_file(replaced);
    }
}

bool close_output(output_file *output, const input_file *input)
{
    if (!output->temporary)
        return close_descriptor(output) || say_errno(output->name, "write");
    give_attributes(output, input);
    const char *path = final_path(output);
    const bool replaces =
        output->may_replace && (output->is_taken || describe_path(path, false, &(file_facts){0}));
    const bool flushes = (replaces || input->is_to_be_removed) && !output->awaits_flush;
    if ((output->may_have_rival && !note_own_output(output->descriptor)) ||
        (flushes && !flush_file(output->descriptor)) || !close_descriptor(output))
        return say_errno(output->name, "write");
    if (replaces && output->awaits_flush)
        return true;
    if (!(replaces ? replace_with_output(output) : publish_output(output, false)))
        return false;
    return !flushes || !input->is_to_be_removed || flush_name(path) ||
           say_errno(output->name, "flush");
}

void end_output(output_file *output)
{
    (void)close_descriptor(output);
    if (output->temporary)
        remove_temporary(output->temporary);
    free(output->derived_name);
    free(output->resolved_name);
    *output = (output_file){.name = "", .descriptor = ST5_DISCARD};
}
