#include "stages/stream.h"

void add_root(stream_list *list, segment *segment, u32 offset)
{
    segment->stream_count = 1;
    segment->stream_bytes = segment->length;
    list->each[list->count++] = (stream){.segment = segment,
                                         .offset = offset,
                                         .size = segment->length,
                                         .choice.stages = segment->allowed};
}

static bool is_within_limits(const stream_list *list, const stream *input, u64 bytes, u32 count)
{
    const segment *segment = input->segment;
    if (list->step == CODER_STEP)
        return segment->body_size + bytes <= segment->length;
    return count > 0 && count - 1 <= stream_limit(segment->length) - segment->stream_count &&
           segment->stream_bytes - input->size + bytes <= stream_byte_limit(segment->length);
}

static u32 next_offset(stream_list *list, const stream *input, u32 size)
{
    segment *segment = input->segment;
    u32 offset = input->offset;
    if (list->step == CODER_STEP) {
        offset = segment->number * list->stride + segment->body_size;
        segment->body_size += size;
    } else if (step_splits(list->step)) {
        offset = list->end;
        list->end += (u32)round_up(size, STREAM_ALIGNMENT);
    }
    return offset;
}

static choice choice_for_output(const stream_list *list, const stream *input, u32 k)
{
    if (!input->taken || !step_splits(list->step))
        return input->choice;
    return input->choice.outputs ? input->choice.outputs[k]
                                 : (choice){.stages = input->segment->allowed};
}

bool place_outputs(stream_list *list, stream *input, recipe taken, const u32 *sizes, u32 count)
{
    segment *segment = input->segment;
    u64 bytes = 0;
    for (u32 k = 0; k < count; k++)
        bytes += sizes[k];
    if (!is_within_limits(list, input, bytes, count))
        return false;
    segment->recipe |= taken;
    segment->stream_count += count - 1;
    segment->stream_bytes += (u32)bytes - input->size;
    input->taken = taken;
    input->outputs = list->each + list->count;
    input->output_count = count;
    for (u32 k = 0; k < count; k++)
        list->each[list->count++] = (stream){.segment = segment,
                                             .offset = next_offset(list, input, sizes[k]),
                                             .size = sizes[k],
                                             .choice = choice_for_output(list, input, k)};
    return true;
}
