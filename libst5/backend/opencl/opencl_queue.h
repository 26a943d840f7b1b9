/* A queue on an OpenCL device. Each has its own kernel objects, so each may have its own thread. */
#ifndef ST5_OPENCL_OPENCL_QUEUE_H
#define ST5_OPENCL_OPENCL_QUEUE_H

#include "backend/opencl/device.h"

queue *create_opencl_queue(const device *device, const program *program, failure *failure);

#endif
