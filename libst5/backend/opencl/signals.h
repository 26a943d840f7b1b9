/* Drivers install signal handlers and a signal stack when they start and when they compile. */
#ifndef ST5_OPENCL_SIGNALS_H
#define ST5_OPENCL_SIGNALS_H

#include "base/failure.h"

#include <signal.h>

typedef struct saved_signals {
    sigset_t mask;
    stack_t stack;
    struct sigaction actions[NSIG];
    u32 libraries; /* how many were loaded */
} saved_signals;

/* These two bracket such a call, one at a time, and put back what the driver replaced. A handler
 * that another thread sets meanwhile stays, unless the driver then overwrites it within the same
 * call: so bracket each call by itself. */
void save_signals(saved_signals *saved);
void restore_signals(const saved_signals *saved);

#endif
