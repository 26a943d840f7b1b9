#include "schedule/devices.h"

#include "schedule/worker.h"

u64 devices_of_kind(bool is_gpu)
{
    const device_facts *facts;
    u64 mask = 0;
    for (u32 number = discover_devices(&facts, &(failure){0}); number-- > 0;)
        mask = mask << 1 | (facts[number].is_gpu == is_gpu);
    return mask;
}

u64 chosen_devices(const st5_context *context, failure *failure)
{
    const device_facts *facts;
    const u32 count = discover_devices(&facts, failure);
    const u64 gpus = devices_of_kind(true);
    const u64 cpus = devices_of_kind(false);
    if (context->choice == CHOOSE_ALL)
        return gpus ? gpus : cpus;
    if (context->choice == CHOOSE_LISTED) {
        const u64 missing = context->listed & ~(gpus | cpus);
        if (missing)
            record_failure(failure, ST5_ERROR_NO_DEVICE, "there is no device %d; the last is %d",
                           __builtin_ctzll(missing), (int)count - 1);
        return missing ? 0 : context->listed;
    }
    const bool wants_gpu = context->choice == CHOOSE_GPU;
    const u64 fitting = wants_gpu ? gpus : cpus;
    if (!fitting)
        record_failure(failure, ST5_ERROR_NO_DEVICE, "%s",
                       wants_gpu ? "no GPU found: install its OpenCL driver"
                                 : "no OpenCL CPU device found: install PoCL (pocl-opencl-icd)");
    return fitting & (0 - fitting);
}

device *start_device(st5_context *context, u32 number, failure *failure)
{
    const device_facts *facts;
    if (!context->devices[number] && number < discover_devices(&facts, failure))
        context->devices[number] = open_device(&facts[number], failure);
    return context->devices[number];
}

void attach_device(st5_context *context, device *device)
{
    if (context->attached)
        free_workers(context, 0);
    close_device_io(context->device_io);
    context->device_io = NULL;
    close_device(context->attached);
    context->attached = device;
    context->choice = device ? CHOOSE_ATTACHED : context->choice;
}

void release_devices(st5_context *context)
{
    free_workers(context, 0);
    attach_device(context, NULL);
    for (u32 number = 0; number < MAX_DEVICES; number++) {
        close_device(context->devices[number]);
        context->devices[number] = NULL;
    }
}
