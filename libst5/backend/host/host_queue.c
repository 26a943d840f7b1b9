#include "backend/host/host_queue.h"

#include "os/limits.h"

#include <stdlib.h>
#include <string.h>

typedef struct host_queue {
    queue base;
    const host_program *program;
    host_threads *threads;
} host_queue;

typedef struct host_launch {
    host_kernel *kernel;
    const argument *arguments;
    const host_queue *queue;
    u32 groups;
    atomic_uint next_group;
} host_launch;

const host_program *choose_host_program(bool allows_simd)
{
#ifdef __x86_64__
    if (allows_simd && cpu_has_avx2())
        return &avx2_program;
#endif
    (void)allows_simd;
    return &portable_program;
}

queue_traits host_traits(const host_program *program)
{
    return (queue_traits){.shape = ST5_SHAPE_CPU,
                          .gather = ST5_GATHER_CARRY,
                          .group_items = 1,
                          .team_items = 1,
                          .lanes = program->lanes,
                          .threads = 1};
}

static void *host_allocate(queue *queue, size_t size)
{
    region fresh = {0};
    return region_reserve(&fresh, size, &queue->failure);
}

static void host_release(queue *queue, void *handle, size_t size)
{
    (void)queue;
    region_free(&(region){handle, size});
}

static void host_copy(queue *queue, void *to, size_t to_offset, void *from, size_t offset,
                      size_t size)
{
    (void)queue;
    memcpy((u8 *)to + to_offset, (const u8 *)from + offset, size);
}

static void host_write(queue *queue, void *to, size_t offset, const void *bytes, size_t size)
{
    (void)queue;
    memcpy((u8 *)to + offset, bytes, size);
}

static void host_read(queue *queue, void *from, size_t offset, void *bytes, size_t size)
{
    (void)queue;
    memcpy(bytes, (const u8 *)from + offset, size);
}

static void host_fill(queue *queue, void *to, u32 word, size_t size)
{
    (void)queue;
    for (size_t i = 0; i < size / sizeof word; i++)
        ((u32 *)to)[i] = word;
}

static void run_groups(void *argument)
{
    host_launch *launch = argument;
    host_threads *threads = launch->queue->threads;
    const atomic_bool *cancel = launch->queue->base.is_cancelled;
    take_cpu(&threads->pool, threads->cpus);
    for (u32 group = launch->next_group++; group < launch->groups && !*cancel;
         group = launch->next_group++)
        launch->kernel(group, launch->arguments, cancel);
    return_cpu(&threads->pool);
}

static void host_launch_kernel(queue *queue, kernel_id kernel, u32 groups,
                               const argument *arguments, u32 count)
{
    const host_queue *host = (host_queue *)queue;
    host_launch launch = {host->program->kernels[kernel], arguments, host, groups, 0};
    thread_group helpers = THREAD_GROUP;
    (void)count;
    u32 threads = 1;
    while (threads < min_u32(groups, queue->traits.threads) &&
           run_on_pool(&host->threads->pool, &helpers, run_groups, &launch))
        threads++;
    run_groups(&launch);
    if (threads > 1)
        wait_for_group(&host->threads->pool, &helpers);
}

static void host_destroy(queue *queue)
{
    free(queue);
}

queue *create_host_queue(const host_program *program, host_threads *threads, failure *failure)
{
    static const queue_backend backend = {.allocate = host_allocate,
                                          .release = host_release,
                                          .copy = host_copy,
                                          .write = host_write,
                                          .read = host_read,
                                          .send = host_write,
                                          .fetch = host_read,
                                          .fill = host_fill,
                                          .launch = host_launch_kernel,
                                          .destroy = host_destroy};
    host_queue *host = allocate(1, sizeof *host, failure);
    if (!host)
        return NULL;
    host->base.backend = &backend;
    host->base.traits = host_traits(program);
    host->program = program;
    host->threads = threads;
    return &host->base;
}
