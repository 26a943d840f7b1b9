/* The machine's OpenCL devices, found once for the process. */
#ifndef ST5_OPENCL_DISCOVERY_H
#define ST5_OPENCL_DISCOVERY_H

#include "backend/opencl/loader.h"
#include "backend/opencl/signals.h"

#define MAX_DEVICES 64U

typedef struct device_facts {
    cl_device_id id;
    char name[256];
    char platform[256];
    char driver[256]; /* its version */
    bool is_tested;   /* this release was run on the driver */
    bool is_gpu;
    bool shares_host_memory; /* its buffers count against the host's */
    bool is_nvidia;          /* under NVIDIA's own driver, which takes inline PTX */
    bool has_match_any;      /* an instruction of NVIDIA's Volta and later */
    bool is_pocl;
    u32 compute_units;
    u32 max_group_items;
    u64 memory;
    u64 local_memory;
    u64 max_buffer;
    u64 image_pixels; /* 0 without images */
} device_facts;

/* Returns how many devices `*devices` holds. With none, the failure says what to install. */
u32 discover_devices(const device_facts **devices, failure *failure);
bool describe_device(cl_device_id id, device_facts *facts, failure *failure);
/* Refuses a driver that is known to give wrong results. */
bool check_driver(const device_facts *facts, failure *failure);

/* False if discovery would find no GPU. Loads no driver, where discovery loads them all. */
bool may_have_gpu(void);

/* Whether a call succeeded; if not, records it under the call's name. */
bool check_opencl(cl_int result, const char *call, failure *failure);
#define OPENCL(failure, call, ...) check_opencl(call(__VA_ARGS__), #call, failure)

#endif
