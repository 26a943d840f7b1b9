/* Gets outputs onto the disk, before their inputs are removed. These functions say nothing, and
 * leave errno. */
#ifndef ST5_CLI_DURABILITY_H
#define ST5_CLI_DURABILITY_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

#define MAX_FILE_SYSTEMS 8

/* One flush of a file system in place of two for each of many files. */
typedef struct shared_sync {
    pthread_mutex_t lock; /* guards the rest */
    unsigned count;
    struct {
        dev_t device;
        int descriptor; /* or -1, if each file there needs its own flush */
    } systems[MAX_FILE_SYSTEMS];
} shared_sync;

void begin_shared_sync(shared_sync *sync);
/* Call it before writing to the file. Returns whether finish_shared_sync() will cover it. */
bool join_shared_sync(shared_sync *sync, int descriptor);
bool finish_shared_sync(shared_sync *sync);

#endif
