#include "backend/opencl/copies.h"

#include "backend/cuda/exchange.h"

#include <stdlib.h>
#include <string.h>

#define GROUP_BYTES (32 * KIB) /* that a work-group copies, unless they would be too many */
#define MOST_GROUPS 16384U
#define TABLE_BYTES (MAX_HELD_COPIES * sizeof(copy_span))

static void copy_alone(const held_copies *held, const buffer_copy *copy)
{
    if (!has_failed(&held->queue->failure))
        (void)OPENCL(&held->queue->failure, clEnqueueCopyBuffer, held->handle, copy->from, copy->to,
                     copy->span.from, copy->span.to, copy->span.size, 0, NULL, NULL);
}

static void copy_together(held_copies *held, const buffer_copy *copies, u32 count, u32 group_bytes)
{
    queue *queue = held->queue;
    copy_span spans[MAX_HELD_COPIES];
    u64 longest = 0;
    for (u32 i = 0; i < count; i++) {
        spans[i] = copies[i].span;
        longest = max_u64(longest, spans[i].size);
    }
    const u32 sharers = (u32)min_u64(units_in(longest, group_bytes), MOST_GROUPS / count);
    if (!held->table)
        held->table = queue_allocate(queue, TABLE_BYTES);
    /* If the relay is full, the write must be over before `spans` is gone. */
    const void *table = relay_write(held->relay, spans, count * sizeof *spans);
    if (!has_failed(&queue->failure) &&
        OPENCL(&queue->failure, clEnqueueWriteBuffer, held->handle, held->table, table == spans, 0,
               count * sizeof *spans, table, 0, NULL, NULL))
        launch_copy_spans(queue, count * sharers, (buffer){.handle = copies->from},
                          (buffer){.handle = held->table}, sharers, (buffer){.handle = copies->to});
}

/* The flags for reading and writing bind kernels, and not the driver's copies. */
static bool lacks_flag(cl_mem buffer, cl_mem_flags flag)
{
    cl_mem_flags flags;
    return clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL) == CL_SUCCESS &&
           !(flags & flag);
}

/* The known-answer test for that launch: spans of ragged sizes, gathered in reverse order.
 * Two groups share the longest. */
static program_verdict try_launch(held_copies *held)
{
    enum { SPANS = 3, SLOT = 2600, HALF = SPANS * SLOT };
    queue *queue = held->queue;
    u8 bytes[2][HALF];
    u8 expected[HALF];
    cl_mem from = queue_allocate(queue, HALF);
    cl_mem to = queue_allocate(queue, HALF);
    buffer_copy copies[SPANS];
    for (u32 i = 0; i < HALF; i++) {
        bytes[0][i] = (u8)(1 + i % 251);
        bytes[1][i] = expected[i] = 0;
    }
    for (u32 i = 0; i < SPANS; i++) {
        const copy_span span = {(SPANS - 1 - i) * SLOT + i, i * SLOT + 3, 1 + 1271 * i};
        copies[i] = (buffer_copy){to, from, span};
        memcpy(expected + span.to, bytes[0] + span.from, span.size);
    }
    queue_write(queue, (buffer){.handle = from}, 0, bytes[0], HALF);
    queue_write(queue, (buffer){.handle = to}, 0, bytes[1], HALF);
    copy_together(held, copies, SPANS, SLOT / 2);
    queue_read(queue, (buffer){.handle = to}, 0, bytes[1], HALF);
    const bool has_run = queue_finish(queue);
    queue_release(queue, from, HALF);
    queue_release(queue, to, HALF);
    return !has_run ? IS_UNTRIED : memcmp(bytes[1], expected, HALF) == 0 ? IS_RIGHT : IS_WRONG;
}

static bool suits_launch(held_copies *held, const buffer_copy *copies, u32 count)
{
    if (count == 1 || !lacks_flag(copies->from, CL_MEM_WRITE_ONLY) ||
        !lacks_flag(copies->to, CL_MEM_READ_ONLY))
        return false;
    if (held->launches == IS_UNTRIED)
        held->launches = try_launch(held);
    return held->launches == IS_RIGHT;
}

static int by_buffers(const buffer_copy *a, const buffer_copy *b)
{
    return memcmp(a, b, offsetof(buffer_copy, span));
}

static int by_buffers_and_place(const void *left, const void *right)
{
    const buffer_copy *a = left;
    const buffer_copy *b = right;
    const int order = by_buffers(a, b);
    return order ? order : (a->span.to > b->span.to) - (a->span.to < b->span.to);
}

static bool involves_cuda(const buffer_copy *copy)
{
    return is_cuda_memory(copy->to) || is_cuda_memory(copy->from);
}

/* Joins each copy to the one that it continues, and returns how many are left. CUDA refuses one
 * that runs from an allocation into the next. */
static u32 join_copies(buffer_copy *copies, u32 count)
{
    buffer_copy *last = copies;
    for (const buffer_copy *next = copies + 1; next < copies + count; next++) {
        if (by_buffers(last, next) == 0 && !involves_cuda(next) &&
            next->span.to == last->span.to + last->span.size &&
            next->span.from == last->span.from + last->span.size)
            last->span.size += next->span.size;
        else
            *++last = *next;
    }
    return (u32)(last - copies) + 1;
}

static void make_copies(held_copies *held, u32 count)
{
    qsort(held->copies, count, sizeof *held->copies, by_buffers_and_place);
    const buffer_copy *end = held->copies + join_copies(held->copies, count);
    for (const buffer_copy *first = held->copies, *next = first;
         first < end && !has_failed(&held->queue->failure); first = next) {
        while (next < end && by_buffers(first, next) == 0)
            next++;
        if (involves_cuda(first))
            exchange_copies(held->cuda, first, (u32)(next - first));
        else if (suits_launch(held, first, (u32)(next - first)))
            copy_together(held, first, (u32)(next - first), GROUP_BYTES);
        else
            for (const buffer_copy *copy = first; copy < next; copy++)
                copy_alone(held, copy);
    }
}

/* Waits for the work so far, and puts what follows on another queue. */
static void change_queue(held_copies *held, cl_command_queue next)
{
    (void)OPENCL(&held->queue->failure, clFinish, held->handle);
    held->handle = next;
}

void send_copies(held_copies *held)
{
    const u32 count = held->count;
    cl_command_queue own = held->handle;
    if (count == 0)
        return;
    held->count = 0; /* a launch comes back here */
    if (held->common)
        change_queue(held, held->common);
    make_copies(held, count);
    if (held->common)
        change_queue(held, own);
}

/* Held copies are made in any order, so none may read a buffer that another writes. */
static bool must_follow(const held_copies *held, const buffer_copy *copy)
{
    for (const buffer_copy *earlier = held->copies + held->count; earlier-- > held->copies;) {
        if (earlier->to == copy->from || earlier->from == copy->to)
            return true;
        if (earlier->to == copy->to && earlier->from == copy->from)
            break; /* which has been compared with the rest */
    }
    return false;
}

void hold_copy(held_copies *held, buffer_copy copy)
{
    if (held->count == MAX_HELD_COPIES || must_follow(held, &copy))
        send_copies(held);
    held->copies[held->count++] = copy;
}

void release_copies(held_copies *held)
{
    queue_release(held->queue, held->table, TABLE_BYTES);
}
