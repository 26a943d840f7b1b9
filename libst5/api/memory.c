/* How much memory a job takes, and memory that a device reaches directly. */
#include "schedule/plan.h"

#include <stdlib.h>

size_t st5_bound(const st5_context *context, size_t size)
{
    const u64 bound = context
                          ? frame_bound(&(frame_header){true, context->block_size,
                                                        segment_size_for(context->block_size), 1},
                                        size)
                          : 0;
    return bound == (size_t)bound ? (size_t)bound : 0;
}

uint64_t st5_memory_needed(const st5_context *context, st5_operation operation, uint64_t size)
{
    if (!context || operation < ST5_TRANSFORM || operation > ST5_DECOMPRESS)
        return 0;
    const u64 segment_size = min_u64(max_u64(size, 1), segment_size_for(context->block_size));
    return least_memory(context, &(workload){.operation = operation,
                                             .block_size = context->block_size,
                                             .segment_size = (u32)segment_size});
}

/* NULL if the work would run on the host, or on failure. */
static const device *first_device(st5_context *context)
{
    if (context->choice == CHOOSE_HOST || context->choice == CHOOSE_ATTACHED)
        return context->attached;
    const u64 devices = context->choice == CHOOSE_AUTO ? devices_of_kind(true)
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
        free(block->memory.bytes);
    free(block);
}
