// What the plugins on CUDA share.
#ifndef ST5_BENCH_DEVICE_H
#define ST5_BENCH_DEVICE_H

#include "peer.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <cuda_runtime.h>

template <typename Item> struct device_array {
    Item *items = nullptr;

    explicit device_array(size_t count, const Item *from = nullptr)
    {
        cudaMalloc(&items, std::max<size_t>(count, 1) * sizeof(Item));
        if (from)
            cudaMemcpy(items, from, count * sizeof(Item), cudaMemcpyHostToDevice);
    }
    device_array(const device_array &) = delete;
    ~device_array()
    {
        cudaFree(items);
    }
};

// From the call to the end of its work, as st5's calls are timed.
template <typename Call> static double best_seconds(Call call)
{
    double best = 1e9;
    for (int run = 0; run < 4; run++) {
        cudaDeviceSynchronize();
        const auto start = std::chrono::steady_clock::now();
        call();
        cudaDeviceSynchronize();
        best = std::min(
            best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return best;
}

#endif
