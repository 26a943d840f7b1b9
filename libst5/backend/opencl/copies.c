#include "backend/opencl/copies.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_HELD (256 * KIB)
#define LEAST_FOR_LAUNCH 4U
#define TABLE_BYTES (MAX_HELD_COPIES * sizeof(copy_span))

static void copy_alone(const held_copies *held, const buffer_copy *copy)
{
    if (!has_failed(&held->queue->failure))
        (void)OPENCL(&held->queue->failure, clEnqueueCopyBuffer, held->handle, copy->from, copy->to,
                     copy->span.from, copy->span.to, copy->span.size, 0, NULL, NULL);
}

static void copy_together(held_copies *held, const buffer_copy *copies, u32 count)
{
    queue *queue = held->queue;
    copy_span spans[MAX_HELD_COPIES];
    for (u32 i = 0; i < count; i++)
        spans[i] = copies[i].span;
    if (!held->table)
        held->table = queue_allocate(queue, TABLE_BYTES);
    if (!has_failed(&queue->failure) &&
        OPENCL(&queue->failure, clEnqueueWriteBuffer, held->handle, held->table, CL_TRUE, 0,
               count * sizeof *spans, spans, 0, NULL, NULL))
        launch_copy_spans(queue, count, (buffer){.handle = copies->from},
                          (buffer){.handle = held->table}, (buffer){.handle = copies->to});
}

/* The flags for reading and writing bind kernels, and not the driver's copies. */
static bool lacks_flag(cl_mem buffer, cl_mem_flags flag)
{
    cl_mem_flags flags;
    return clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL) == CL_SUCCESS &&
           !(flags & flag);
}

static int by_buffers(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(buffer_copy, span));
}

void send_copies(held_copies *held)
{
    const buffer_copy *end = held->copies + held->count;
    qsort(held->copies, held->count, sizeof *held->copies, by_buffers);
    held->count = 0; /* a launch comes back here */
    for (const buffer_copy *first = held->copies, *next = first; first < end; first = next) {
        while (next < end && by_buffers(first, next) == 0)
            next++;
        if (next - first >= LEAST_FOR_LAUNCH && lacks_flag(first->from, CL_MEM_WRITE_ONLY) &&
            lacks_flag(first->to, CL_MEM_READ_ONLY))
            copy_together(held, first, (u32)(next - first));
        else
            for (const buffer_copy *copy = first; copy < next; copy++)
                copy_alone(held, copy);
    }
}

void hold_copy(held_copies *held, buffer_copy copy)
{
    if (held->count == MAX_HELD_COPIES)
        send_copies(held);
    if (held->may_launch && copy.span.size <= LONGEST_HELD)
        held->copies[held->count++] = copy;
    else
        copy_alone(held, &copy);
}

void release_copies(held_copies *held)
{
    queue_release(held->queue, held->table, TABLE_BYTES);
}
