/* How a context finds, starts and lets go of its devices. */
#ifndef ST5_SCHEDULE_DEVICES_H
#define ST5_SCHEDULE_DEVICES_H

#include "schedule/context.h"

/* A bit for each device that an explicit choice names, or 0 on failure. */
u64 chosen_devices(const st5_context *context, failure *failure);
/* A bit for each GPU, or each other device. */
u64 devices_of_kind(bool is_gpu);
device *start_device(st5_context *context, u32 number, failure *failure);
/* Replaces the attached device, and chooses the new one unless it is NULL. */
void attach_device(st5_context *context, device *device);
/* Also frees the workers. */
void release_devices(st5_context *context);

#endif
