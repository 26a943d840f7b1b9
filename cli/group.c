#include "group.h"

#include "io.h"
#include "messages.h"
#include "names.h"
#include "os/access.h"
#include "output.h"
#include "parallel.h"
#include "progress.h"
#include "verify.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NAME_BYTES 256 /* room for each file, on average */
/* syncfs() also waits for what other programs wrote, which a few files do not repay. */
#define FEWEST_TO_SHARE_SYNC 16

/* Enough for a full group that does not compress. */
static size_t output_capacity(const group_plan *plan)
{
    return plan->bytes + plan->bytes / 8;
}

static size_t names_capacity(const group_plan *plan)
{
    return plan->files * NAME_BYTES + PATH_MAX;
}

/* The library skips holes, where a group would read them. */
static bool is_mostly_holes(const struct stat *facts)
{
    return (uint64_t)facts->st_size > MIB && facts->st_blocks * S_BLKSIZE < facts->st_size / 16;
}

bool suits_group(const group_plan *plan, const char *name, const struct stat *facts)
{
    const options *options = plan->options;
    char output[PATH_MAX];
    if (!facts || !S_ISREG(facts->st_mode) || (uint64_t)facts->st_size >= plan->bytes / 2 ||
        is_mostly_holes(facts) || strlen(name) >= PATH_MAX ||
        (options->removes_input && has_more_than_content(facts)))
        return false;
    /* Members run in any order, so none may read what another could write. */
    return options->command == COMMAND_TEST ||
           (derive_name(options, name, output) &&
            !archive_suffix_length(options, encodes(options) ? name : output));
}

bool add_member(group *group, const char *name, const struct stat *facts)
{
    const group_plan *plan = group->plan;
    if (!group->members)
        group->members = malloc(plan->files * sizeof *group->members);
    if (!group->names)
        group->names = malloc(names_capacity(plan));
    const size_t name_size = strlen(name) + 1;
    const size_t room = (size_t)facts->st_size + 1; /* a byte more shows that it ends there */
    if (!group->members || !group->names || group->count == plan->files ||
        group->used + room > plan->bytes || group->names_used + name_size > names_capacity(plan))
        return false;
    group->members[group->count++] =
        (member){.input = {.name = memcpy(group->names + group->names_used, name, name_size),
                           .facts = *facts},
                 .offset = group->used,
                 .state = MEMBER_LEFT};
    group->used += room;
    group->names_used += name_size;
    return true;
}

static bool has_plain_output(const options *options, const input_file *input)
{
    char name[PATH_MAX];
    struct stat facts;
    if (options->command == COMMAND_TEST)
        return true;
    (void)derive_name(options, input->name, name);
    if (lstat(name, &facts) != 0)
        return errno == ENOENT;
    return options->forces && S_ISREG(facts.st_mode) && !is_same_file(&facts, &input->facts);
}

static void load_member(void *user, size_t number)
{
    const group *group = user;
    member *member = &group->members[number];
    input_file *input = &member->input;
    if (!has_plain_output(group->plan->options, input))
        return;
    input->descriptor =
        open(input->name, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK);
    if (input->descriptor < 0)
        return;
    const ssize_t got = read_fully(input->descriptor, group->inputs + member->offset,
                                   (size_t)input->facts.st_size + 1);
    if (got == input->facts.st_size && !has_changed(input) && !has_writer(input->descriptor))
        member->state = MEMBER_LOADED;
    close_input(input);
}

static bool write_member(group *group, const member *member, const st5_item *item)
{
    const options *options = group->plan->options;
    char name[PATH_MAX];
    output_file output;
    (void)derive_name(options, member->input.name, name);
    if (!create_output(&output, name, options))
        return false;
    output.needs_sync =
        options->removes_input && (access(name, F_OK) == 0 || group->count < FEWEST_TO_SHARE_SYNC ||
                                   !join_shared_sync(&group->sync, output.descriptor));
    if (writes_holes(options) ? write_sparsely(output.descriptor, item->out, item->written)
                              : write_fully(output.descriptor, item->out, item->written)) {
        input_file input = member->input;
        input.descriptor = open(input.name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        const bool ok = commit_output(&output, &input, options);
        close_input(&input);
        return ok;
    }
    (void)say_errno(name, "write");
    abandon_output(&output);
    return false;
}

static void store_member(void *user, size_t number)
{
    group *group = user;
    const options *options = group->plan->options;
    const st5_item *item = &group->items[number];
    member *member = group->owners[number];
    if (item->status != ST5_OK)
        return;
    if (options->command != COMMAND_TEST && !write_member(group, member, item)) {
        member->state = MEMBER_FAILED;
        return;
    }
    member->state = options->removes_input ? MEMBER_STORED : MEMBER_DONE;
    if (options->is_verbose)
        say_sizes(member->input.name, options, item->size, item->written);
}

/* UINT64_MAX if that is not known. */
static uint64_t room_for_output(const group_plan *plan, const char *in, size_t size)
{
    st5_info info;
    if (encodes(plan->options))
        return st5_bound(plan->context, size);
    return st5_inspect(plan->context, in, size, &info, sizeof info) == ST5_OK ? info.content_size
                                                                              : UINT64_MAX;
}

/* Takes members from `*next` on, while their outputs fit. Returns how many. */
static size_t fill_launch(group *group, size_t *next)
{
    const size_t capacity = output_capacity(group->plan);
    size_t count = 0;
    for (size_t used = 0; *next < group->count; ++*next) {
        member *member = &group->members[*next];
        if (member->state != MEMBER_LOADED)
            continue;
        st5_item item = {.in = group->inputs + member->offset,
                         .size = (size_t)member->input.facts.st_size,
                         .out = group->outputs + used,
                         .status = ST5_ERROR_MEMORY};
        const uint64_t room = room_for_output(group->plan, item.in, item.size);
        if (room <= capacity && room > capacity - used)
            break;
        member->state = MEMBER_LEFT;
        if (room > capacity)
            continue;
        item.capacity = (size_t)room;
        used += item.capacity;
        group->items[count] = item;
        group->owners[count++] = member;
    }
    return count;
}

static void verify_launch(group *group, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (group->items[i].status != ST5_OK)
            group->items[i].status = ST5_ERROR_CANCELLED; /* apart from the verdicts */
    verify_items(group->plan->options, group->plan->verifier_memory, group->items, count);
    for (size_t i = 0; i < count; i++)
        if (group->items[i].status == ST5_ERROR_CORRUPT) {
            (void)refuse_mismatch(group->owners[i]->input.name);
            group->owners[i]->state = MEMBER_FAILED;
        }
}

static size_t convert_launch(group *group, size_t *next)
{
    group_plan *plan = group->plan;
    const options *options = plan->options;
    pthread_mutex_lock(&plan->lock);
    const size_t count = fill_launch(group, next);
    (void)st5_batch(plan->context, operation_of(options), group->items, count);
    if (options->verifies || (options->removes_input && st5_used_untested_driver(plan->context)))
        verify_launch(group, count);
    pthread_mutex_unlock(&plan->lock);
    for (size_t i = 0; i < count; i++) {
        if (group->items[i].status != ST5_OK)
            continue;
        group->bytes_read += group->items[i].size;
        group->bytes_written += group->items[i].written;
    }
    return count;
}

static void remove_member(void *user, size_t number)
{
    member *member = &((group *)user)->members[number];
    if (member->state == MEMBER_STORED)
        member->state = remove_input(&member->input) ? MEMBER_DONE : MEMBER_FAILED;
}

/* The outputs go, or a later run would take them for finished. */
static void keep_inputs(group *group, int error)
{
    for (size_t i = 0; i < group->count; i++) {
        if (group->members[i].state != MEMBER_STORED)
            continue;
        char name[PATH_MAX];
        (void)derive_name(group->plan->options, group->members[i].input.name, name);
        (void)unlink(name);
        say(group->members[i].input.name, "not removed: cannot sync its output: %s",
            strerror(error));
        group->members[i].state = MEMBER_FAILED;
    }
}

static bool reserve_buffers(group *group)
{
    const group_plan *plan = group->plan;
    if (!group->items) {
        group->items = malloc(plan->files * sizeof *group->items);
        group->owners = malloc(plan->files * sizeof(member *));
        group->inputs = malloc(plan->bytes);
        group->outputs = malloc(output_capacity(plan));
    }
    const bool ok = group->items && group->owners && group->inputs && group->outputs;
    if (!ok)
        free_buffers(group);
    return ok;
}

void run_group(group *group)
{
    const unsigned threads = group->plan->threads;
    if (!reserve_buffers(group))
        return;
    in_parallel(threads, group->count, load_member, group);
    begin_shared_sync(&group->sync);
    for (size_t next = 0; next < group->count;)
        in_parallel(threads, convert_launch(group, &next), store_member, group);
    if (!finish_shared_sync(&group->sync))
        keep_inputs(group, errno);
    else if (group->plan->options->removes_input)
        in_parallel(threads, group->count, remove_member, group);
}

void empty_group(group *group)
{
    group->count = 0;
    group->used = 0;
    group->names_used = 0;
    group->bytes_read = 0;
    group->bytes_written = 0;
}

void free_buffers(group *group)
{
    free(group->items);
    free(group->owners);
    free(group->inputs);
    free(group->outputs);
    group->items = NULL;
    group->owners = NULL;
    group->inputs = NULL;
    group->outputs = NULL;
}

void free_group(group *group)
{
    free_buffers(group);
    free(group->members);
    free(group->names);
}
