/* Makes an allocation, a thread's start or an OpenCL call fail, and counts OpenCL's objects. */
#ifndef ST5_TESTS_FAULTS_H
#define ST5_TESTS_FAULTS_H

#include "backend/opencl/loader.h"
#include "support/support.h"

#include <stdatomic.h>

extern atomic_long calls_left;   /* the call that finds 0 fails; -1 for none */
extern atomic_long threads_left; /* that may yet start; -1 for any number */
extern atomic_long live_objects; /* OpenCL's; LeakSanitizer counts the host's */
extern size_t largest_buffer;    /* that a device gives */
extern u32 xxhash_version;       /* that libxxhash claims; 0 for its own */
extern bool sorts_by_doubling;   /* as if a GPU had met contrived input */
extern opencl_calls real_opencl; /* the driver's own, for a test that replaces more of the table */

/* From here on, OpenCL's calls count too. Call it before a device starts. */
void intercept_opencl(void);

#endif
