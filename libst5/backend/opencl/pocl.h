/* What would make PoCL abort the process, and how to stay clear of it. */
#ifndef ST5_OPENCL_POCL_H
#define ST5_OPENCL_POCL_H

#include "backend/kernels.h"
#include "backend/opencl/discovery.h"

/* PoCL runs a linker at a kernel's first launch, and must be able to wait for it. */
bool pocl_can_link(failure *failure);

/* PoCL miscounts its references when one kernel runs on grids of different widths at once. These
 * bracket a launch and the wait for it, and let only launches that are alike overlap. */
void enter_pocl_launch(kernel_id kernel, cl_program program, size_t items);
void leave_pocl_launch(kernel_id kernel);

#endif
