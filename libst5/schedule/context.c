#include "schedule/context.h"

#include "schedule/worker.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* A worker's callback may block for long, and the tick does not wait for it. */
bool check_tick(st5_context *context, failure *failure)
{
    if (!context->tick || seconds_now() < context->next_tick ||
        pthread_mutex_trylock(&context->callback_lock) != 0)
        return true;
    const atomic_bool stops = context->tick(context->tick_user) != 0;
    pthread_mutex_unlock(&context->callback_lock);
    context->next_tick = seconds_now() + WAIT_MILLISECONDS / 1e3;
    return check_cancel(&stops, failure);
}

void cancel_on_tick(st5_context *context)
{
    if (context->tick && !check_tick(context, &(failure){0}))
        context->is_cancelled = true;
}

void log_line(st5_context *context, st5_log_level level, const char *format, ...)
{
    if (!context->log)
        return;
    char line[768];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&context->callback_lock);
    context->log(context->log_user, level, line);
    pthread_mutex_unlock(&context->callback_lock);
}

u64 devices_of_kind(bool is_gpu)
{
    const device_facts *facts;
    failure ignored = {0};
    u64 mask = 0;
    for (u32 number = discover_devices(&facts, &ignored); number-- > 0;)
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
}

bool is_pinned(const st5_context *context, const void *bytes, size_t size)
{
    for (const pinned_block *block = context->pinned_blocks; block; block = block->next) {
        const uintptr_t offset = (uintptr_t)bytes - (uintptr_t)block->memory.bytes;
        if (offset <= block->memory.size && size <= block->memory.size - offset)
            return block->memory.buffer != NULL;
    }
    return false;
}
