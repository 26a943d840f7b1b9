/* Choosing and listing devices, and memory that a device reaches directly. */
#include "schedule/devices.h"
#include "api/call.h"

#include <ctype.h>
#include <stdlib.h>

/* A bit for each number in a list like "0,2", or 0. */
static u64 parse_device_list(const char *text)
{
    u64 listed = 0;
    for (char *end; isdigit((unsigned char)*text); text = end + 1) {
        const unsigned long number = strtoul(text, &end, 10);
        if (number >= MAX_DEVICES)
            break;
        listed |= (u64)1 << number;
        if (*end != ',')
            return *end ? 0 : listed;
    }
    return 0;
}

st5_status st5_set_devices(st5_context *context, const char *devices)
{
    static const char *const names[] = {[CHOOSE_AUTO] = "auto",
                                        [CHOOSE_GPU] = "gpu",
                                        [CHOOSE_CPU] = "cpu",
                                        [CHOOSE_HOST] = "host",
                                        [CHOOSE_ALL] = "all"};
    if (!begin_call(context))
        return end_call(context);
    device_choice choice = CHOOSE_AUTO;
    while (choice < CHOOSE_LISTED && (!devices || strcmp(devices, names[choice]) != 0))
        choice++;
    const u64 listed = devices ? parse_device_list(devices) : 0;
    if (!require(context, choice != CHOOSE_LISTED || listed,
                 "the device must be auto, gpu, cpu, host, all, or numbers like 0,2"))
        return end_call(context);
    attach_device(context, NULL);
    context->choice = choice;
    context->listed = listed;
    return ST5_OK;
}

st5_status st5_list_devices(st5_context *context, st5_device_fn *visit, void *user)
{
    const device_facts *facts;
    if (!begin_call(context) || !require(context, visit != NULL, "the callback is NULL"))
        return end_call(context);
    const u32 count = discover_devices(&facts, &context->failure);
    for (u32 i = 0; i < count; i++)
        visit(user, &(st5_device_info){i, facts[i].is_gpu, facts[i].image_pixels > 0,
                                       facts[i].memory, facts[i].name, facts[i].platform});
    return end_call(context);
}

/* NULL if the work would run on the host, or on failure. */
static const device *first_device(st5_context *context)
{
    if (context->choice == CHOOSE_HOST || context->choice == CHOOSE_ATTACHED)
        return context->attached;
    const u64 devices = context->choice == CHOOSE_AUTO
                            ? (may_have_gpu() ? devices_of_kind(true) : 0)
                            : chosen_devices(context, &context->failure);
    return devices ? start_device(context, (u32)__builtin_ctzll(devices), &context->failure) : NULL;
}

void *st5_pinned_alloc(st5_context *context, size_t size)
{
    if (!begin_call(context))
        return NULL;
    failure *failure = &context->failure;
    const device *device = first_device(context);
    pinned_block *block = has_failed(failure) ? NULL : allocate(1, sizeof *block, failure);
    if (!block)
        return NULL;
    if (device)
        (void)pin_memory(&block->memory, device, device->queue, size ? size : 1, failure);
    else
        block->memory =
            (pinned){.bytes = region_reserve(&(region){0}, size, failure), .size = size};
    if (!block->memory.bytes) {
        free(block);
        return NULL;
    }
    block->next = context->pinned_blocks;
    context->pinned_blocks = block;
    return block->memory.bytes;
}

void st5_pinned_free(st5_context *context, void *bytes)
{
    if (!context)
        return;
    pinned_block **link = &context->pinned_blocks;
    while (*link && (*link)->memory.bytes != bytes)
        link = &(*link)->next;
    pinned_block *block = *link;
    if (!block)
        return;
    *link = block->next;
    if (block->memory.buffer)
        unpin_memory(&block->memory);
    else
        region_free(&(region){block->memory.bytes, block->memory.size});
    free(block);
}
