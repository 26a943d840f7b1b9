// nvCOMP's zstd, ANS and Bitcomp in device memory, told of the items, in chunks of 64 KiB. They
// make no checksum, and leave the chunks apart.
#include "device.h"

#include <numeric>
#include <nvcomp/ans.h>
#include <nvcomp/bitcomp.h>
#include <nvcomp/zstd.h>
#include <vector>

static const size_t CHUNK = 64 << 10;

#define CALLS_OF(codec)                                                                            \
    nvcompBatched##codec##DecompressDefaultOpts,                                                   \
        nvcompBatched##codec##CompressGetMaxOutputChunkSize,                                       \
        nvcompBatched##codec##CompressGetTempSizeAsync,                                            \
        nvcompBatched##codec##DecompressGetTempSizeAsync, nvcompBatched##codec##CompressAsync,     \
        nvcompBatched##codec##DecompressAsync

static std::vector<void *> spread(uint8_t *start, size_t step, size_t count)
{
    std::vector<void *> pointers(count);
    for (size_t i = 0; i < count; i++)
        pointers[i] = start + i * step;
    return pointers;
}

static bool time_codec(peer_trip *trip, auto options, auto back_options, auto find_room,
                       auto find_scratch, auto find_back_scratch, auto compress, auto restore)
{
    const size_t count = (trip->size + CHUNK - 1) / CHUNK;
    size_t room = 0, scratch_size = 0, back_scratch_size = 0;
    bool ok = !find_room(CHUNK, options, &room) &&
              !find_scratch(count, CHUNK, options, &scratch_size, trip->size) &&
              !find_back_scratch(count, CHUNK, back_options, &back_scratch_size, trip->size);
    room = (room + 255) / 256 * 256;
    std::vector<size_t> sizes(count, CHUNK);
    sizes.back() = trip->size - (count - 1) * CHUNK;

    const device_array<uint8_t> in(trip->size, trip->in), archive(count * room), out(trip->size),
        scratch(std::max(scratch_size, back_scratch_size));
    const device_array<void *> in_chunks(count, spread(in.items, CHUNK, count).data()),
        archive_chunks(count, spread(archive.items, room, count).data()),
        out_chunks(count, spread(out.items, CHUNK, count).data());
    const device_array<size_t> in_sizes(count, sizes.data()), archive_sizes(count),
        out_sizes(count);
    const device_array<nvcompStatus_t> statuses(count);

    trip->seconds[COMPRESS] = best_seconds([&] {
        ok = ok &&
             !compress(in_chunks.items, in_sizes.items, CHUNK, count, scratch.items, scratch_size,
                       archive_chunks.items, archive_sizes.items, options, statuses.items, nullptr);
    });
    trip->seconds[RESTORE] = best_seconds([&] {
        ok = ok && !restore(archive_chunks.items, archive_sizes.items, in_sizes.items,
                            out_sizes.items, count, scratch.items, back_scratch_size,
                            out_chunks.items, back_options, statuses.items, nullptr);
    });
    cudaMemcpy(sizes.data(), archive_sizes.items, count * sizeof(size_t), cudaMemcpyDeviceToHost);
    cudaMemcpy(trip->out, out.items, trip->size, cudaMemcpyDeviceToHost);
    trip->archive_size = std::accumulate(sizes.begin(), sizes.end(), size_t(0));
    return ok && cudaGetLastError() == cudaSuccess;
}

bool make_round_trip(peer_trip *trip)
{
    if (strcmp(trip->variant, "zstd") == 0)
        return time_codec(trip, nvcompBatchedZstdCompressDefaultOpts, CALLS_OF(Zstd));
    auto ans = nvcompBatchedANSCompressDefaultOpts;
    auto bitcomp = nvcompBatchedBitcompCompressDefaultOpts;
    if (trip->is_float && trip->item_size == 2)
        ans.data_type = NVCOMP_TYPE_FLOAT16;
    if (trip->item_size > 1)
        bitcomp.data_type = trip->item_size == 2   ? NVCOMP_TYPE_USHORT
                            : trip->item_size == 4 ? NVCOMP_TYPE_UINT
                                                   : NVCOMP_TYPE_ULONGLONG;
    return strcmp(trip->variant, "ans") == 0 ? time_codec(trip, ans, CALLS_OF(ANS))
                                             : time_codec(trip, bitcomp, CALLS_OF(Bitcomp));
}
