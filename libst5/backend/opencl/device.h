/* A started OpenCL device: its cl_context and its programs, shared by the whole process. */
#ifndef ST5_OPENCL_DEVICE_H
#define ST5_OPENCL_DEVICE_H

#include "backend/opencl/discovery.h"
#include "backend/queue.h"

#include <pthread.h>

/* Numbers that change the speed of the GPU shapes, never their output. 0 takes the default. */
typedef struct kernel_tuning {
    u32 item_tuples;
    u32 interleaved_blocks;
    u32 match_any; /* a bit for each pass that uses this instruction in place of ballots */
} kernel_tuning;

/* What a job asks of the kernels. */
typedef struct kernel_request {
    const char *parts; /* the defines that choose them, as in "-DWITH_SORT -DWITH_CODER" */
    bool decodes;
    st5_shape shape;
    st5_gather gather;
    kernel_tuning tuning;
} kernel_request;

/* What came of a known-answer test. */
typedef enum program_verdict { IS_UNTRIED, IS_RIGHT, IS_WRONG } program_verdict;

/* Built kernels. The device owns them. */
typedef struct program {
    struct program *next;
    cl_program handle; /* NULL if it cannot run, which is kept so as not to try again */
    failure problem;   /* why not */
    queue_traits traits;
    char options[512];
    _Atomic program_verdict verdict;
} program;

typedef struct device {
    device_facts facts;
    cl_context context;
    cl_command_queue queue; /* for the caller's buffers and pinned memory; workers have their own */
    pthread_mutex_t programs_lock;
    program *programs;
    bool is_adopted;
    struct device *next; /* this and `users` are guarded by the lock on the list of devices */
    u32 users;
} device;

/* Each of these three counts one more user, which close_device() takes away. */
device *open_device(const device_facts *facts, failure *failure);
/* The device and cl_context of the caller's queue, which it retains. */
device *adopt_device(cl_command_queue queue, failure *failure);
device *share_device(device *device);
void close_device(device *device);

/* Whether a job could have a GPU without waiting for it to start. Loads nothing. */
bool is_any_gpu_started(void);

/* Builds on first use, from any thread. The traits say which shape it came to. */
const program *device_program(device *device, const kernel_request *request, failure *failure);

/* Host memory that a device reaches directly. */
typedef struct pinned {
    u8 *bytes;
    size_t size;
    cl_mem buffer;
    cl_command_queue queue;
} pinned;

bool pin_memory(pinned *memory, const device *device, cl_command_queue queue, size_t size,
                failure *failure);
void unpin_memory(pinned *memory);

#endif
