/* Files, by name and by descriptor. Names are UTF-8 wherever the system gives them an encoding. */
#ifndef ST5_OS_FILES_H
#define ST5_OS_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define PATH_BYTES 4096 /* the longest name, with its null byte */

enum { STANDARD_INPUT, STANDARD_OUTPUT, STANDARD_ERROR };

typedef struct file_facts {
    enum { KIND_REGULAR, KIND_FOLDER, KIND_LINK, KIND_PIPE, KIND_DISK, KIND_OTHER } kind;
    bool has_special_mode; /* setuid, setgid or sticky */
    uint32_t rights[3];    /* mode, owner and group, where there are such; only for comparing */
    uint64_t device;
    uint64_t number; /* with the device, it tells one file from all others */
    uint64_t links;
    uint64_t size;
    struct timespec accessed;
    struct timespec modified;
    struct timespec changed; /* in any way; unlike `modified`, a writer cannot put it back */
} file_facts;

static inline bool is_same_file(const file_facts *a, const file_facts *b)
{
    return a->device == b->device && a->number == b->number;
}

static inline bool is_same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool describe_path(const char *path, bool follows_link, file_facts *facts);
bool describe_file(int descriptor, file_facts *facts);
bool is_terminal(int descriptor);

enum { OPEN_NO_LINK = 1, OPEN_NO_WAIT = 2 /* for a FIFO's writer */ };

/* Both give a descriptor, or -1. Neither creates a file, and the second empties it. */
int open_for_reading(const char *path, unsigned flags);
int open_for_writing(const char *path);
/* Can report a write that failed. */
bool close_file(int descriptor);

/* Those of access and modification, where the file system keeps them. */
void copy_times(const file_facts *from, int to);
/* Unless it `replaces`, a name that is taken gives EEXIST. */
bool rename_file(const char *from, const char *to, bool replaces);
bool remove_file(const char *path);

/* Of the path's folder, with its last separator. */
size_t folder_length(const char *path);
/* The path with all links followed, which the caller frees, or NULL. */
char *resolve_path(const char *path);

/* Visits the names that a folder held before the first visit, in order, without . and .. */
typedef void entry_fn(void *user, const char *name);
bool list_folder(const char *path, entry_fn *visit, void *user);

#endif
