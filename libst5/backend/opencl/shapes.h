/* Chooses a shape and its tuning for a device. Both calls fill a program's traits and options. */
#ifndef ST5_OPENCL_SHAPES_H
#define ST5_OPENCL_SHAPES_H

#include "backend/device.h"

bool choose_shape(program *wanted, const device_facts *facts, const kernel_request *request,
                  failure *failure);
/* The next to try when that one cannot run, if there is any. A requested shape stays. */
bool simplify_shape(program *wanted, const device_facts *facts, const kernel_request *request);

#endif
