/* The machine's devices, found once and shared by the whole process. Their handles are opaque here,
 * and only backend/opencl/ looks inside them. */
#ifndef ST5_BACKEND_DEVICE_H
#define ST5_BACKEND_DEVICE_H

#include "backend/queue.h"

#include <pthread.h>

#define MAX_DEVICES 64U

typedef struct device_facts {
    void *id; /* a cl_device_id */
    char name[256];
    char platform[256];
    char driver[256]; /* its version */
    bool is_tested;   /* this release was run on the driver and the architecture */
    bool is_gpu;
    bool shares_host_memory; /* its buffers count against the host's */
    bool is_nvidia;          /* under NVIDIA's own driver, which takes inline PTX */
    bool has_match_any;      /* an instruction of NVIDIA's Volta and later */
    bool is_pocl;
    u32 nvidia_architecture; /* as in 90 for sm_90 */
    u32 compute_units;
    u32 max_group_items;
    u64 memory;
    u64 local_memory;
    u64 max_buffer;
    u64 image_pixels; /* 0 without images */
} device_facts;

/* Returns how many devices `*devices` holds. With none, the failure says what to install. */
u32 discover_devices(const device_facts **devices, failure *failure);
/* False if discovery would find no GPU. Loads no driver, where discovery loads them all. */
bool may_have_gpu(void);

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
    void *handle;    /* a cl_program; NULL if it cannot run, which saves trying again */
    failure problem; /* why not */
    queue_traits traits;
    char options[512];
    _Atomic program_verdict verdict;
} program;

typedef struct device {
    device_facts facts;
    void *context;    /* a cl_context */
    void *queue;      /* a cl_command_queue, for the caller's buffers; workers have their own */
    void *copy_queue; /* if set, every queue's copies go there */
    struct cuda_gpu *cuda; /* if set, the caller's buffers are CUDA's */
    pthread_mutex_t programs_lock;
    program *programs;
    bool is_adopted;
    struct device *next; /* this and `users` are guarded by the lock on the list of devices */
    u32 users;
} device;

/* Each of these four counts one more user, which close_device() takes away. */
device *open_device(const device_facts *facts, failure *failure);
/* The device and cl_context of the caller's queue, which it retains. */
device *adopt_device(void *queue, failure *failure);
/* The GPU that CUDA gives this number, for work on CUDA's memory. */
device *open_cuda_device(int ordinal, failure *failure);
device *share_device(device *device);
void close_device(device *device);

/* Accepts NULL. */
bool is_cuda_device(const device *device, int ordinal);
/* What a plan may draw on: all its memory, less what others have taken where that is known. */
u64 device_memory(const device *device);

/* Whether a job could have a GPU without waiting for it to start. Loads nothing. */
bool is_any_gpu_started(void);

/* Builds on first use, from any thread. The traits say which shape it came to. */
const program *device_program(device *device, const kernel_request *request, failure *failure);

/* Each has its own kernel objects, so each may have its own thread. */
queue *create_device_queue(const device *device, const program *program, failure *failure);
/* Gives an idle one other kernels of its device's. Its buffers stay, as they are slow to make. */
void switch_program(queue *queue, const program *program);

/* A buffer of the caller's on a device. Its address serves as a `buffer`'s handle. */
typedef struct device_buffer device_buffer;

typedef struct device_span {
    device_buffer *buffer;
    size_t offset;
    size_t size;
} device_span;

/* All of the GPU's memory, or all of the host's, for a device of CUDA's. Offsets are addresses. */
device_buffer *cuda_memory(bool is_host);

/* Refuses a span that does not lie in a buffer of this device's. */
bool check_span(const device *device, device_span span, failure *failure);
/* Waits for what the caller has put in the queue that was adopted, or in CUDA's `stream`. */
bool wait_for_caller(const device *device, void *stream, failure *failure);

/* Host memory that a device reaches directly. */
typedef struct pinned {
    u8 *bytes;
    size_t size;
    void *buffer;
    void *queue;
} pinned;

bool pin_memory(pinned *memory, const device *device, void *queue, size_t size, failure *failure);
void unpin_memory(pinned *memory);

#endif
