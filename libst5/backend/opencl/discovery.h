/* Asking a driver about a device, and reading its answers. */
#ifndef ST5_OPENCL_DISCOVERY_H
#define ST5_OPENCL_DISCOVERY_H

#include "backend/device.h"
#include "backend/opencl/loader.h"

bool describe_device(cl_device_id id, device_facts *facts, failure *failure);
/* Refuses a driver that is known to give wrong results. */
bool check_driver(const device_facts *facts, failure *failure);

/* Another device in the same cl_context, whose queues exchange their data with CUDA. */
device *adopt_twin(const device *twin, struct cuda_gpu *gpu, failure *failure);

/* Whether a call succeeded; if not, records it under the call's name. */
bool check_opencl(cl_int result, const char *call, failure *failure);
#define OPENCL(failure, call, ...) check_opencl(call(__VA_ARGS__), #call, failure)

#endif
