#include "cli/files/walk.h"

#include "cli/files/io.h"
#include "cli/files/names.h"
#include "cli/report/messages.h"
#include "os/temporary.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct walk {
    const options *options;
    input_fn *visit;
    void *user;
    bool ok;
    char path[PATH_BYTES]; /* of the entry at hand */
} walk;

typedef struct folder {
    walk *walk;
    const struct folder *parent;
    file_facts facts;
    size_t path_length;
} folder;

/* A tree is bound to hold files that are skipped, but a name was meant. Returns false. */
static bool skip(const walk *walk, bool was_named, const char *why)
{
    if (was_named)
        say_warning(walk->path, "skipped: %s", why);
    else if (walk->options->is_verbose)
        say(walk->path, "skipped: %s", why);
    return false;
}

static bool passes_suffix_rule(const walk *walk, bool was_named)
{
    const options *options = walk->options;
    const bool is_archive = has_suffix(options, walk->path);
    if (!encodes(options))
        return is_archive || was_named || skip(walk, false, "it lacks the suffix");
    if (!is_archive || (was_named && (options->to_stdout || options->output_name)))
        return true;
    if (options->is_like_xz || options->recurses)
        return skip(walk, was_named, "it already has the suffix");
    if (options->takes_many)
        say_warning(walk->path, "already has the suffix, and gets a second");
    return true;
}

/* Puts the name after the first `length` bytes of the path. */
static bool extend_path(walk *walk, size_t length, const char *name)
{
    const size_t room = sizeof walk->path - length;
    const char *separator = length > 0 && walk->path[length - 1] != '/' ? "/" : "";
    if ((size_t)snprintf(walk->path + length, room, "%s%s", separator, name) < room)
        return true;
    errno = ENAMETOOLONG;
    return walk->ok = say_errno(walk->path, "open");
}

static void take_entry(void *user, const char *name);

/* All of a folder is read before its first file is taken, so their outputs are never met. */
static bool take_folder(folder *inner)
{
    const char *path = inner->walk->path;
    for (const folder *outer = inner->parent; outer; outer = outer->parent)
        if (is_same_file(&outer->facts, &inner->facts))
            return refuse(path, "is a directory that holds itself");
    return list_folder(path, take_entry, inner) || say_errno(path, "open");
}

/* A path that was named has no `parent`. */
static void take_path(walk *walk, const folder *parent)
{
    file_facts facts;
    const bool is_found = describe_path(walk->path, false, &facts);
    if (!walk->options->recurses || (is_found && facts.kind == KIND_REGULAR)) {
        if (passes_suffix_rule(walk, !parent))
            walk->visit(walk->user, walk->path, is_found ? &facts : NULL);
    } else if (!is_found) {
        walk->ok = say_errno(walk->path, "open");
    } else if (facts.kind != KIND_FOLDER) {
        (void)skip(walk, !parent,
                   facts.kind == KIND_LINK ? "it is a symbolic link" : "it is not a regular file");
    } else if (!take_folder(&(folder){walk, parent, facts, strlen(walk->path)})) {
        walk->ok = false;
    }
}

static void take_entry(void *user, const char *name)
{
    const folder *parent = user;
    if (extend_path(parent->walk, parent->path_length, name) &&
        (!is_temporary_name(name) || skip(parent->walk, false, "it is an unfinished output")))
        take_path(parent->walk, parent);
}

static void take_name(walk *walk, const char *name)
{
    if (strcmp(name, "-") == 0)
        walk->visit(walk->user, name, NULL);
    else if (extend_path(walk, 0, name))
        take_path(walk, NULL);
}

/* A name that was cut short could be another file's, so each needs its separator. */
static bool take_listed_names(walk *walk, int list, const char *list_name)
{
    char names[PATH_BYTES];
    size_t held = 0;
    for (int64_t got; (got = read_some(list, names + held, sizeof names - held)) != 0;) {
        if (got < 0)
            return say_errno(list_name, "read");
        char *name = names;
        held += (size_t)got;
        for (char *byte = names; byte < names + held; byte++) {
            if (*byte == walk->options->list_separator) {
                *byte = '\0';
                if (*name)
                    take_name(walk, strcmp(name, "-") == 0 ? "./-" : name);
                name = byte + 1;
            } else if (*byte == '\0') {
                return refuse(list_name, "holds a null byte: --files0 reads such a list");
            }
        }
        held -= (size_t)(name - names);
        if (held == sizeof names)
            return refuse(list_name, "holds a name that is too long");
        memmove(names, name, held);
    }
    return held == 0 || refuse(list_name, "ends in the middle of a name");
}

static bool take_list(walk *walk, const char *name)
{
    if (strcmp(name, "-") == 0)
        return take_listed_names(walk, STANDARD_INPUT, "(stdin)");
    const int list = open_for_reading(name, 0);
    if (list < 0)
        return say_errno(name, "open");
    const bool ok = take_listed_names(walk, list, name);
    (void)close_file(list);
    return ok;
}

bool walk_inputs(const options *options, input_fn *visit, void *user)
{
    walk walk = {options, visit, user, .ok = true};
    if (options->name_count == 0 && !options->list_name)
        take_name(&walk, "-");
    for (int i = 0; i < options->name_count; i++)
        take_name(&walk, options->names[i]);
    return (!options->list_name || take_list(&walk, options->list_name)) && walk.ok;
}
