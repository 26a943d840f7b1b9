// The baselines for the sorts on a GPU.
#include "device.h"

#include <cstdlib>
#include <cub/device/device_radix_sort.cuh>
#include <dlfcn.h>

static __global__ void build_tuples(const uint8_t *text, uint32_t size, uint64_t *tuples)
{
    const uint32_t position = blockIdx.x * blockDim.x + threadIdx.x;
    if (position >= size)
        return;
    uint64_t tuple = text[position ? position - 1 : size - 1];
    for (uint32_t k = 0; k < 5; k++)
        tuple = tuple << 8 | text[position + k < size ? position + k : (position + k) % size];
    tuples[position] = tuple;
}

static __global__ void take_output(const uint64_t *tuples, uint32_t size, uint8_t *out)
{
    const uint32_t row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < size)
        out[row] = static_cast<uint8_t>(tuples[row] >> 40);
}

// ST5 by 64-bit tuples that CUB sorts on their 40 key bits, at the block size that suits it best.
static bool time_cub(peer_trip *trip)
{
    const size_t size = trip->size;
    const device_array<uint8_t> in(size, trip->in), out(size);
    for (size_t block = 4 << 20; block <= std::min<size_t>(size, 512 << 20); block *= 2) {
        const device_array<uint64_t> tuples(2 * block);
        cub::DoubleBuffer<uint64_t> planes(tuples.items, tuples.items + block);
        size_t scratch_size = 0;
        cub::DeviceRadixSort::SortKeys(nullptr, scratch_size, planes, int(block), 0, 40);
        const device_array<uint8_t> scratch(scratch_size);
        const double seconds = best_seconds([&] {
            for (size_t start = 0; start < size; start += block) {
                const uint32_t count = uint32_t(std::min(block, size - start));
                const uint32_t groups = (count + 255) / 256;
                build_tuples<<<groups, 256>>>(in.items + start, count, planes.Current());
                cub::DeviceRadixSort::SortKeys(scratch.items, scratch_size, planes, int(count), 0,
                                               40);
                take_output<<<groups, 256>>>(planes.Current(), count, out.items + start);
            }
        });
        if (trip->block_size == 0 || seconds < trip->seconds[COMPRESS]) {
            trip->seconds[COMPRESS] = seconds;
            trip->block_size = block;
            cudaMemcpy(trip->out, out.items, block, cudaMemcpyDeviceToHost);
        }
    }
    return trip->block_size > 0;
}

// The library in LIBBSC takes one block at a time from host memory, so the time of those copies is
// subtracted. The first 128 MiB stand for all.
static bool time_libcubwt(peer_trip *trip)
{
    void *library = dlopen(getenv("LIBBSC"), RTLD_NOW);
    const auto allocate =
        (int64_t(*)(void **, int64_t))dlsym(library, "libcubwt_allocate_device_storage");
    const auto sort =
        (int64_t(*)(void *, const uint8_t *, uint8_t *, int64_t))dlsym(library, "libcubwt_bwt");
    const size_t block = trip->block_size = 8 << 20;
    const size_t blocks = std::min<size_t>(trip->size / block, 16);
    void *storage = nullptr;
    bool ok = allocate && sort && blocks > 0 && allocate(&storage, block) == 0;
    const device_array<uint8_t> copy(block);
    for (size_t start = 0; ok && start < blocks * block; start += block) {
        const double copies = best_seconds([&] {
            cudaMemcpy(copy.items, trip->in + start, block, cudaMemcpyHostToDevice);
            cudaMemcpy(trip->out + start, copy.items, block, cudaMemcpyDeviceToHost);
        });
        const double seconds = best_seconds(
            [&] { ok = ok && sort(storage, trip->in + start, trip->out + start, block) >= 0; });
        trip->seconds[COMPRESS] += (seconds - copies) * double(trip->size) / double(blocks * block);
    }
    return ok;
}

bool make_round_trip(peer_trip *trip)
{
    return (strcmp(trip->variant, "cub") == 0 ? time_cub : time_libcubwt)(trip) &&
           cudaGetLastError() == cudaSuccess;
}
