#include "cli/files/input.h"

#include "cli/report/messages.h"
#include "os/access.h"
#include "os/descriptor.h"

#include <string.h>

#define IS_A_FOLDER "is a directory: -r takes its files, and tar -I st5z packs it"
#define HAS_A_WRITER "is open for writing in another process, so it stays: -k takes a copy"

/* Nobody asked for the removal, so it spares whatever is more than a plain file, as xz does. This
 * comes before opening it, which would wait for a FIFO's writer. */
static bool may_remove_by_habit(const char *name, const options *options)
{
    file_facts facts;
    if (!describe_path(name, options->forces, &facts))
        return say_errno(name, "open");
    if (facts.kind == KIND_FOLDER)
        return refuse(name, IS_A_FOLDER);
    if (facts.kind == KIND_LINK)
        return refuse(name, "is a symbolic link: -k keeps it, and -f removes it");
    if (facts.kind != KIND_REGULAR)
        return refuse(name, "is not a regular file: -k or -c reads it");
    if (facts.links > 1 && !options->forces)
        return refuse(name, "has other hard links: -k keeps it, and -f removes it");
    return !facts.has_special_mode || options->forces ||
           refuse(name, "is setuid, setgid or sticky: -k keeps it, and -f removes it");
}

static bool check_input(input_file *input, const options *options)
{
    if (!describe_file(input->descriptor, &input->facts))
        return say_errno(input->name, "open");
    if (input->facts.kind == KIND_FOLDER)
        return refuse(input->name, IS_A_FOLDER);
    if (input->facts.kind == KIND_OTHER && !encodes(options) && !options->forces &&
        is_terminal(input->descriptor))
        return refuse_usage(input->name, "is a terminal: name a file");
    input->had_writer = !input->is_stdin && (encodes(options) || input->is_to_be_removed) &&
                        has_writer(input->descriptor);
    return !input->had_writer || !input->is_to_be_removed || refuse(input->name, HAS_A_WRITER);
}

bool open_input(input_file *input, const char *name, const options *options)
{
    input->is_stdin = strcmp(name, "-") == 0;
    input->name = input->is_stdin ? "(stdin)" : name;
    input->is_to_be_removed = options->asks_removal || (options->removes_input && !input->is_stdin);
    if (input->is_to_be_removed && !options->asks_removal && !input->is_plain &&
        !may_remove_by_habit(name, options))
        return false;
    input->descriptor = input->is_stdin
                            ? STANDARD_INPUT
                            : open_for_reading(name, options->recurses ? OPEN_NO_LINK : 0);
    if (input->descriptor < 0)
        return say_errno(name, "open");
    const bool ok = check_input(input, options);
    if (!ok)
        close_input(input);
    return ok;
}

void close_input(const input_file *input)
{
    if (!input->is_stdin)
        (void)close_file(input->descriptor);
}

bool has_archive_tag(int descriptor, uint64_t position)
{
    char head[ARCHIVE_TAG_BYTES];
    return read_descriptor_at(descriptor, head, sizeof head, position) == sizeof head &&
           memcmp(head, ARCHIVE_TAG, sizeof head) == 0;
}

change find_change(const input_file *input)
{
    const file_facts *before = &input->facts;
    file_facts now;
    if (before->kind != KIND_REGULAR)
        return UNCHANGED;
    if (!describe_file(input->descriptor, &now) || !is_same_file(before, &now))
        return OVERWRITTEN;
    if (now.size > before->size)
        return GROWN;
    if (now.size < before->size || !is_same_time(now.modified, before->modified))
        return OVERWRITTEN;
    return is_same_time(now.changed, before->changed) ? UNCHANGED : TOUCHED;
}

bool is_relabelled(const input_file *input)
{
    const file_facts *before = &input->facts;
    file_facts now;
    const bool is_found = input->is_stdin ? describe_file(input->descriptor, &now)
                                          : describe_path(input->name, true, &now);
    return !is_found || !is_same_file(before, &now) || now.links != before->links ||
           memcmp(now.rights, before->rights, sizeof now.rights) != 0;
}

bool remove_input(input_file *input)
{
    input->descriptor = open_for_reading(input->name, OPEN_NO_WAIT);
    if (input->descriptor < 0)
        return say_errno(input->name, "remove");
    const bool is_in_use = has_writer(input->descriptor);
    const bool is_as_read = find_change(input) == UNCHANGED;
    close_input(input);
    if (is_in_use)
        return refuse(input->name, HAS_A_WRITER);
    if (!is_as_read)
        return refuse(input->name, "changed while it was being read, so it was not removed");
    return remove_file(input->name) || say_errno(input->name, "remove");
}
