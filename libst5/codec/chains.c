#include "codec/chains.h"

#include "codec/stage_table.h"

#include <stdio.h>

#define CHAIN_TEXT_BYTES (STEP_COUNT * (STAGE_TEXT_BYTES + sizeof "+[128]"))

typedef struct chain {
    st5_chain_fn *visit;
    void *user;
    char text[CHAIN_TEXT_BYTES];
} chain;

static void describe_stage(const stream *stream, char text[STAGE_TEXT_BYTES])
{
    const stage_row *row = stage_table;
    while (row->id != stream->taken)
        row++;
    (void)snprintf(text, STAGE_TEXT_BYTES, "%s", row->stage->name);
    if (row->stage->describe)
        row->stage->describe(stream, text);
}

/* `size` is the stream's when it last was one of several, and `used` that of the text so far. */
// NOLINTNEXTLINE(misc-no-recursion): once for each step
static void follow(chain *chain, const stream *stream, u32 size, size_t used)
{
    char name[STAGE_TEXT_BYTES];
    chain->text[used] = '\0';
    if (stream->output_count == 0 && size > 0)
        chain->visit(chain->user,
                     &(st5_chain_info){size, stream->size, used ? chain->text : "stored"});
    if (stream->taken) {
        describe_stage(stream, name);
        used += (size_t)sprintf(chain->text + used, "%s%s", used ? "+" : "", name);
    }
    for (u32 k = 0; k < stream->output_count; k++) {
        const bool splits = stream->output_count > 1;
        follow(chain, &stream->outputs[k], splits ? stream->outputs[k].size : size,
               used + (splits ? (size_t)sprintf(chain->text + used, "[%u]", k) : 0));
    }
}

bool visit_chains(batch *batch, const segment_header *header, const u8 *side, st5_chain_fn *visit,
                  void *user, failure *failure)
{
    batch_plan plan = plan_for(header, true);
    plan.only_lists = true;
    if (!check_side(header, side, failure))
        return false;
    if (!begin_batch(batch, &plan, NULL, 0))
        return queue_settle(batch->queue, failure);
    if (!read_side(batch, add_to_batch(batch, header), side, header->side_size, failure))
        return false;
    follow(&(chain){.visit = visit, .user = user}, batch->roots.each, header->length, 0);
    return true;
}
