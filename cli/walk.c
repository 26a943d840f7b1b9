#include "walk.h"

#include "messages.h"
#include "names.h"
#include "temporary.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>

typedef struct walk {
    const options *options;
    input_fn *visit;
    void *user;
} walk;

/* A tree is bound to hold files that are skipped, but a name was meant. */
static void say_skipped(const options *options, const char *name, bool was_named, const char *why)
{
    if (was_named)
        say_warning(name, "skipped: %s", why);
    else if (options->is_verbose)
        say(name, "skipped: %s", why);
}

static bool passes_suffix_rule(const options *options, const char *name, bool was_named)
{
    const bool has_suffix = archive_suffix_length(options, name) > 0;
    if (!encodes(options)) {
        if (!has_suffix && !was_named)
            say_skipped(options, name, false, "it lacks the suffix");
        return has_suffix || was_named;
    }
    if (!has_suffix || (was_named && (options->to_stdout || options->output_name)))
        return true;
    if (options->is_like_xz || options->recurses) {
        say_skipped(options, name, was_named, "it already has the suffix");
        return false;
    }
    if (options->takes_many)
        say_warning(name, "already has the suffix, and gets a second");
    return true;
}

static bool take_entry(const walk *walk, const FTSENT *entry)
{
    const options *options = walk->options;
    const bool was_named = entry->fts_level == FTS_ROOTLEVEL;
    switch (entry->fts_info) {
    case FTS_D:
    case FTS_DP:
        return true;
    case FTS_DC:
        return refuse(entry->fts_path, "is a directory that holds itself");
    case FTS_DNR:
    case FTS_ERR:
    case FTS_NS:
        /* Perhaps ours, if a directory was named twice. */
        if (!was_named && is_temporary_name(entry->fts_name))
            return true;
        errno = entry->fts_errno;
        return say_errno(entry->fts_path, "open");
    case FTS_F:
        if (!was_named && is_temporary_name(entry->fts_name))
            say_skipped(options, entry->fts_path, false, "it is an unfinished output");
        else if (passes_suffix_rule(options, entry->fts_path, was_named))
            walk->visit(walk->user, entry->fts_path, entry->fts_statp);
        return true;
    default:
        say_skipped(options, entry->fts_path, was_named,
                    entry->fts_info == FTS_DEFAULT ? "it is not a regular file"
                                                   : "it is a symbolic link");
        return true;
    }
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* fts reads all of a directory before it gives the first file, so it never meets their outputs. */
static bool walk_tree(const walk *walk, char *name)
{
    FTS *tree = fts_open((char *[]){name, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, compare_names);
    if (!tree)
        return say_errno(name, "open");
    bool ok = true;
    for (const FTSENT *entry; (errno = 0, entry = fts_read(tree));)
        ok = take_entry(walk, entry) && ok;
    ok = (errno == 0 || say_errno(name, "read")) && ok;
    (void)fts_close(tree);
    return ok;
}

static bool take_name(const walk *walk, char *name)
{
    struct stat facts;
    if (strcmp(name, "-") == 0)
        walk->visit(walk->user, name, NULL);
    else if (walk->options->recurses)
        return walk_tree(walk, name);
    else if (passes_suffix_rule(walk->options, name, true))
        walk->visit(walk->user, name, lstat(name, &facts) == 0 ? &facts : NULL);
    return true;
}

/* A name that was cut short could be another file's, so each needs its separator. */
static bool take_listed_names(const walk *walk, FILE *list, const char *list_name)
{
    const char separator = walk->options->list_separator;
    char name[PATH_MAX];
    size_t length = 0;
    bool ok = true;
    for (int byte; (byte = getc(list)) != EOF;) {
        if (byte != separator) {
            if (byte == '\0')
                return refuse(list_name, "holds a null byte: --files0 reads such a list");
            if (length == sizeof name - 1)
                return refuse(list_name, "holds a name that is too long");
            name[length++] = (char)byte;
        } else if (length > 0) {
            name[length] = '\0';
            length = 0;
            ok = take_name(walk, strcmp(name, "-") == 0 ? (char[]){"./-"} : name) && ok;
        }
    }
    if (ferror(list))
        return say_errno(list_name, "read");
    return (length == 0 || refuse(list_name, "ends in the middle of a name")) && ok;
}

static bool take_list(const walk *walk, const char *name)
{
    if (strcmp(name, "-") == 0)
        return take_listed_names(walk, stdin, "(stdin)");
    FILE *list = fopen(name, "re");
    if (!list)
        return say_errno(name, "open");
    const bool ok = take_listed_names(walk, list, name);
    (void)fclose(list);
    return ok;
}

bool walk_inputs(const options *options, input_fn *visit, void *user)
{
    const walk walk = {options, visit, user};
    bool ok = true;
    if (options->name_count == 0 && !options->list_name)
        visit(user, "-", NULL);
    for (int i = 0; i < options->name_count; i++)
        ok = take_name(&walk, options->names[i]) && ok;
    return (!options->list_name || take_list(&walk, options->list_name)) && ok;
}
