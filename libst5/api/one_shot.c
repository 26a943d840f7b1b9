/* The calls that do a whole job, between buffers or between file descriptors. */
#include "api/call.h"

static st5_status in_memory(st5_context *context, st5_operation operation, job job, const void *in,
                            size_t size, void *out, size_t capacity, size_t *result)
{
    const bool is_ready = begin_call(context);
    if (is_ready)
        connect_memory(context, &job, in, size, out, capacity);
    return finish_call(context, operation, &job, is_ready, is_framed(&job) ? result : NULL,
                       is_framed(&job) ? NULL : result);
}

st5_status st5_transform_block(st5_context *context, const void *in, size_t size, void *out,
                               size_t capacity, size_t *primary_index)
{
    const job job = {.scope = BARE_BLOCK};
    return in_memory(context, ST5_TRANSFORM, job, in, size, out, capacity, primary_index);
}

st5_status st5_inverse_block(st5_context *context, const void *in, size_t size, void *out,
                             size_t capacity, size_t primary_index)
{
    const job job = {.scope = BARE_BLOCK, .primary_index = primary_index};
    return in_memory(context, ST5_DECOMPRESS, job, in, size, out, capacity, NULL);
}

st5_status st5_transform(st5_context *context, const void *in, size_t size, void *out,
                         size_t capacity, size_t *written)
{
    return in_memory(context, ST5_TRANSFORM, (job){0}, in, size, out, capacity, written);
}

st5_status st5_compress(st5_context *context, const void *in, size_t size, void *out,
                        size_t capacity, size_t *written)
{
    return in_memory(context, ST5_COMPRESS, (job){0}, in, size, out, capacity, written);
}

st5_status st5_decompress(st5_context *context, const void *in, size_t size, void *out,
                          size_t capacity, size_t *written)
{
    return in_memory(context, ST5_DECOMPRESS, (job){0}, in, size, out, capacity, written);
}

static job range_job(u64 offset, u64 length)
{
    return (job){.scope = ONE_RANGE, .range_offset = offset, .range_length = length};
}

static job recovery_job(recovery *room, st5_loss_fn *lost, void *user)
{
    return (job){.scope = RECOVERY, .recovery = room, .losses = {.callback = lost, .user = user}};
}

st5_status st5_decompress_range(st5_context *context, const void *in, size_t size, uint64_t offset,
                                uint64_t length, void *out, size_t capacity, size_t *written)
{
    return in_memory(context, ST5_DECOMPRESS, range_job(offset, length), in, size, out, capacity,
                     written);
}

st5_status st5_recover(st5_context *context, const void *in, size_t size, void *out,
                       size_t capacity, size_t *written, st5_loss_fn *lost, void *user)
{
    return in_memory(context, ST5_DECOMPRESS, recovery_job(&(recovery){0}, lost, user), in, size,
                     out, capacity, written);
}

static st5_status in_files(st5_context *context, st5_operation operation, job job, int in, int out)
{
    const bool is_ready = begin_call(context);
    if (is_ready)
        connect_files(context, &job, in, out);
    return finish_call(context, operation, &job, is_ready, NULL, NULL);
}

st5_status st5_transform_fd(st5_context *context, int in, int out)
{
    return in_files(context, ST5_TRANSFORM, (job){0}, in, out);
}

st5_status st5_compress_fd(st5_context *context, int in, int out)
{
    return in_files(context, ST5_COMPRESS, (job){0}, in, out);
}

st5_status st5_decompress_fd(st5_context *context, int in, int out)
{
    return in_files(context, ST5_DECOMPRESS, (job){0}, in, out);
}

st5_status st5_decompress_range_fd(st5_context *context, int in, uint64_t offset, uint64_t length,
                                   int out)
{
    return in_files(context, ST5_DECOMPRESS, range_job(offset, length), in, out);
}

st5_status st5_recover_fd(st5_context *context, int in, int out, st5_loss_fn *lost, void *user)
{
    return in_files(context, ST5_DECOMPRESS, recovery_job(&(recovery){0}, lost, user), in, out);
}
