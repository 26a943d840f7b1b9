/* The calls that do a whole job, between buffers or between file descriptors. */
#include "api/call.h"

st5_status st5_transform_block(st5_context *context, const void *in, size_t size, void *out,
                               size_t capacity, size_t *primary_index)
{
    const job job = {.scope = BARE_BLOCK};
    return run_request(context, ST5_TRANSFORM, job,
                       in_memory(in, size, out, capacity, primary_index));
}

st5_status st5_inverse_block(st5_context *context, const void *in, size_t size, void *out,
                             size_t capacity, size_t primary_index)
{
    const job job = {.scope = BARE_BLOCK, .primary_index = primary_index};
    return run_request(context, ST5_DECOMPRESS, job, in_memory(in, size, out, capacity, NULL));
}

st5_status st5_transform(st5_context *context, const void *in, size_t size, void *out,
                         size_t capacity, size_t *written)
{
    return run_request(context, ST5_TRANSFORM, (job){0},
                       in_memory(in, size, out, capacity, written));
}

st5_status st5_compress(st5_context *context, const void *in, size_t size, void *out,
                        size_t capacity, size_t *written)
{
    return run_request(context, ST5_COMPRESS, (job){0},
                       in_memory(in, size, out, capacity, written));
}

st5_status st5_decompress(st5_context *context, const void *in, size_t size, void *out,
                          size_t capacity, size_t *written)
{
    return run_request(context, ST5_DECOMPRESS, (job){0},
                       in_memory(in, size, out, capacity, written));
}

static job range_job(u64 offset, u64 length)
{
    const u64 end = offset + min_u64(length, UINT64_MAX - offset);
    return (job){.scope = ONE_RANGE, .range_offset = offset, .range_end = end};
}

static job recovery_job(recovery *room, st5_loss_fn *lost, void *user)
{
    return (job){.scope = RECOVERY, .recovery = room, .losses = {.callback = lost, .user = user}};
}

st5_status st5_decompress_range(st5_context *context, const void *in, size_t size, uint64_t offset,
                                uint64_t length, void *out, size_t capacity, size_t *written)
{
    return run_request(context, ST5_DECOMPRESS, range_job(offset, length),
                       in_memory(in, size, out, capacity, written));
}

st5_status st5_recover(st5_context *context, const void *in, size_t size, void *out,
                       size_t capacity, size_t *written, st5_loss_fn *lost, void *user)
{
    return run_request(context, ST5_DECOMPRESS, recovery_job(&(recovery){0}, lost, user),
                       in_memory(in, size, out, capacity, written));
}

st5_status st5_transform_fd(st5_context *context, int in, int out)
{
    return run_request(context, ST5_TRANSFORM, (job){0}, in_files(in, out));
}

st5_status st5_compress_fd(st5_context *context, int in, int out)
{
    return run_request(context, ST5_COMPRESS, (job){0}, in_files(in, out));
}

st5_status st5_decompress_fd(st5_context *context, int in, int out)
{
    return run_request(context, ST5_DECOMPRESS, (job){0}, in_files(in, out));
}

st5_status st5_decompress_range_fd(st5_context *context, int in, uint64_t offset, uint64_t length,
                                   int out)
{
    return run_request(context, ST5_DECOMPRESS, range_job(offset, length), in_files(in, out));
}

st5_status st5_recover_fd(st5_context *context, int in, int out, st5_loss_fn *lost, void *user)
{
    return run_request(context, ST5_DECOMPRESS, recovery_job(&(recovery){0}, lost, user),
                       in_files(in, out));
}
