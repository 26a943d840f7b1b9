#include "schedule/crew.h"

#include "schedule/worker.h"

#include <inttypes.h>

static void describe(st5_context *context, const worker_plan *plan)
{
    static const char *const shapes[] = {
        [ST5_SHAPE_NVIDIA] = "nvidia", [ST5_SHAPE_PORTABLE] = "portable", [ST5_SHAPE_CPU] = "cpu"};
    static const char *const gathers[] = {[ST5_GATHER_BUFFER] = ", gather buffer",
                                          [ST5_GATHER_IMAGE] = ", gather image",
                                          [ST5_GATHER_CARRY] = ", gather carry"};
    const batch_plan *batch = &plan->batch;
    log_line(context, ST5_LOG_INFO,
             "%s on %s (%s): shape %s%s; workers %u, batch %" PRIu64 " KiB, memory %" PRIu64 " MiB",
             work_of(batch), plan->device ? plan->device->facts.name : "host",
             plan->device ? plan->device->facts.platform : plan->host_program->name,
             shapes[plan->traits.shape], !may_gather(batch) ? "" : gathers[plan->traits.gather],
             plan->workers, batch_bytes(&batch->extent) / KIB,
             units_in(plan->host_bytes + plan->workers * plan->memory.device, MIB));
}

void add_workers(crew *crew, const worker_plan *plan)
{
    st5_context *context = crew->context;
    backlog *backlog = &crew->pipeline->backlog;
    failure failure = {0};
    describe(context, plan);
    crew->budget -= min_u64(crew->budget, plan->host_bytes);
    context->used_untested_driver |= plan->device && !plan->device->facts.is_tested;
    for (u32 i = 0; i < plan->workers && crew->prepared < MAX_WORKERS &&
                    prepare_worker(&context->workers[crew->prepared], crew, plan, &failure);
         i++)
        crew->prepared++;
    if (crew->prepared == 0)
        crew->failure = failure;
    crew->pipeline->window += plan->window;
    backlog->batch_bytes = plan->batch_bytes;
    backlog->batch_tasks = crew->work.most_tasks;
    rouse_all(backlog);
}

void start_workers(crew *crew)
{
    st5_context *context = crew->context;
    while (crew->started < crew->prepared &&
           run_on_pool(&context->host.pool, &crew->threads, run_worker,
                       context->workers[crew->started]))
        crew->started++;
}

void add_host(crew *crew, u64 budget)
{
    const worker_plan plan = plan_host(crew->context, &crew->work, budget);
    add_workers(crew, &plan);
}
