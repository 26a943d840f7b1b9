/* The machine's OpenCL devices, found once for the process. */
#ifndef ST5_OPENCL_DISCOVERY_H
#define ST5_OPENCL_DISCOVERY_H

#include "base/failure.h"
#include "st5_opencl.h"

#include <signal.h>

#define MAX_DEVICES 64U

typedef struct device_facts {
    cl_device_id id;
    char name[256];
    char platform[256];
    bool is_gpu;
    bool is_nvidia; /* under NVIDIA's own driver, which takes inline PTX */
    bool is_pocl;
    u32 max_group_items;
    u64 memory;
    u64 max_buffer;
    u64 image_pixels; /* 0 without images */
} device_facts;

/* Returns how many devices `*devices` holds. With none, the failure says what to install. */
u32 discover_devices(const device_facts **devices, failure *failure);
bool describe_device(cl_device_id id, device_facts *facts, failure *failure);

/* Whether a call succeeded; if not, records it under the call's name. */
bool check_opencl(cl_int result, const char *call, failure *failure);
#define OPENCL(failure, call, ...) check_opencl(call(__VA_ARGS__), #call, failure)

/* PoCL installs signal handlers and a signal stack when it starts and when it compiles. These two
 * bracket such a call, one at a time, and put the caller's back. */
typedef struct saved_signals {
    sigset_t mask;
    stack_t stack;
    struct sigaction actions[NSIG];
} saved_signals;

void save_signals(saved_signals *saved);
void restore_signals(const saved_signals *saved);

#endif
