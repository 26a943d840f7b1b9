// The baseline for the GPU sort: ST5 by 64-bit tuples that CUB sorts on their 40 key bits.
#include <chrono>
#include <cstdint>
#include <cub/device/device_radix_sort.cuh>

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

// Returns the best of three times with the data resident, or 0 on failure. `out` may be null.
extern "C" double cub_transform(const uint8_t *in, uint8_t *out, size_t size, size_t block_size)
{
    uint8_t *bytes = nullptr;
    uint64_t *tuples = nullptr;
    void *scratch = nullptr;
    size_t scratch_size = 0;
    cudaMalloc(&bytes, 2 * size);
    cudaMalloc(&tuples, 2 * block_size * sizeof *tuples);
    cub::DoubleBuffer<uint64_t> planes(tuples, tuples + block_size);
    cub::DeviceRadixSort::SortKeys(scratch, scratch_size, planes, int(block_size), 0, 40);
    cudaMalloc(&scratch, scratch_size);
    cudaMemcpy(bytes, in, size, cudaMemcpyHostToDevice);

    cudaEvent_t begun, ended;
    cudaEventCreate(&begun);
    cudaEventCreate(&ended);
    float best = 0;
    for (int run = 0; run < 3; run++) {
        cudaEventRecord(begun);
        for (size_t start = 0; start < size; start += block_size) {
            const uint32_t count = uint32_t(size - start < block_size ? size - start : block_size);
            const uint32_t groups = (count + 255) / 256;
            build_tuples<<<groups, 256>>>(bytes + start, count, planes.Current());
            cub::DeviceRadixSort::SortKeys(scratch, scratch_size, planes, int(count), 0, 40);
            take_output<<<groups, 256>>>(planes.Current(), count, bytes + size + start);
        }
        cudaEventRecord(ended);
        cudaEventSynchronize(ended);
        float milliseconds = 0;
        cudaEventElapsedTime(&milliseconds, begun, ended);
        best = run == 0 || milliseconds < best ? milliseconds : best;
    }
    if (out)
        cudaMemcpy(out, bytes + size, size, cudaMemcpyDeviceToHost);
    cudaEventDestroy(begun);
    cudaEventDestroy(ended);
    cudaFree(bytes);
    cudaFree(tuples);
    cudaFree(scratch);
    return cudaGetLastError() == cudaSuccess ? best / 1e3 : 0;
}

// The best of three times to copy ordinary memory to the device and back, which libcubwt's calls
// include.
extern "C" double cuda_copy_seconds(const uint8_t *in, uint8_t *out, size_t size)
{
    uint8_t *bytes = nullptr;
    cudaMalloc(&bytes, size);
    double best = 0;
    for (int run = 0; run < 3; run++) {
        const auto begun = std::chrono::steady_clock::now();
        cudaMemcpy(bytes, in, size, cudaMemcpyHostToDevice);
        cudaMemcpy(out, bytes, size, cudaMemcpyDeviceToHost);
        const double seconds =
            std::chrono::duration<double>(std::chrono::steady_clock::now() - begun).count();
        best = run == 0 || seconds < best ? seconds : best;
    }
    cudaFree(bytes);
    return best;
}
