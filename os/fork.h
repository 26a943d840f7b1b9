/* Noticing that the process is a forked child, on systems that have those. */
#ifndef ST5_OS_FORK_H
#define ST5_OS_FORK_H

#include <stdbool.h>
#include <stdint.h>

uint64_t process_id(void);
/* Has every child that is forked from now on call `notice` first. */
bool watch_for_fork(void (*notice)(void));

#endif
