/* Small files that share the library's launches, and one flush of the disk.
 *
 * A group handles only the plain case. It leaves any other file as it found it, for process_file(),
 * which knows the rules and can say what is wrong. */
#ifndef ST5_CLI_GROUP_H
#define ST5_CLI_GROUP_H

#include "durability.h"
#include "input.h"

/* What all groups have in common. */
typedef struct group_plan {
    const options *options;
    pthread_mutex_t lock; /* guards the context */
    st5_context *context;
    size_t bytes; /* of input in a group, at most */
    size_t files; /* likewise */
    unsigned threads;
    uint64_t verifier_memory;
} group_plan;

typedef enum member_state {
    MEMBER_LEFT, /* for process_file() */
    MEMBER_LOADED,
    MEMBER_STORED, /* its input is yet to be removed */
    MEMBER_DONE,
    MEMBER_FAILED /* and the reason was given */
} member_state;

typedef struct member {
    input_file input;
    size_t offset; /* of its bytes in `inputs` */
    member_state state;
} member;

typedef struct group {
    group_plan *plan;
    size_t count;
    size_t used; /* bytes of `inputs` */
    size_t names_used;
    member *members;
    st5_item *items; /* one for each member that the current launch holds */
    member **owners; /* of those items */
    char *names;
    char *inputs;
    char *outputs;
    shared_sync sync;
    uint64_t bytes_read;
    uint64_t bytes_written;
} group;

/* Whether a group can take this input, with these facts from lstat(). */
bool suits_group(const group_plan *plan, const char *name, const struct stat *facts);
/* Returns false if the group is full, or memory is. */
bool add_member(group *group, const char *name, const struct stat *facts);

/* Reads, converts and writes the members, and removes their inputs. Several groups may run at
 * once. */
void run_group(group *group);

/* Makes it ready for new members. */
void empty_group(group *group);
/* Frees what only run_group() needs. */
void free_buffers(group *group);
void free_group(group *group);

#endif
