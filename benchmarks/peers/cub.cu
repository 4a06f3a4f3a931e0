// The GPU's peers.
//
//     cub                       prints the card's read bandwidth in bytes a second, by its clock
//     cub JOB BYTES PATTERN     reads that many bytes, and prints the answer and the seconds of each
//                               run of a job, timed like lanework's: on the host, until it is done
//
// The outputs and the scratch memory are allocated beforehand, and the sort is told the keys' bits.

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <algorithm>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_select.cuh>
#include <string>
#include <vector>

#include "harness.cuh"
#include "obvious.cuh"

__global__ void scramble(uint4* vectors, size_t count) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        unsigned mixed = i * 0x9e3779b1u;
        vectors[i] = {mixed, mixed * mixed, mixed * 0x85ebca77u, ~mixed};
    }
}

// The store keeps the loads from being optimised away.
__global__ void read_all(const uint4* vectors, size_t count, unsigned* sink) {
    unsigned folded = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        uint4 vector = vectors[i];
        folded += vector.x ^ vector.y ^ vector.z ^ vector.w;
    }
    if (folded == 1) *sink = folded;
}

void print_bandwidth() {
    constexpr size_t BYTES = size_t(1) << 30, COUNT = BYTES / sizeof(uint4);
    int multiprocessors;
    check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    uint4* vectors = allocate<uint4>(COUNT);
    unsigned* sink = allocate<unsigned>(1);
    scramble<<<16 * multiprocessors, 512>>>(vectors, COUNT);

    cudaEvent_t began, ended;
    check(cudaEventCreate(&began));
    check(cudaEventCreate(&ended));
    std::vector<float> milliseconds(RUNS);
    for (float& time : milliseconds) {
        check(cudaEventRecord(began));
        read_all<<<16 * multiprocessors, 512>>>(vectors, COUNT, sink);
        check(cudaGetLastError());
        check(cudaEventRecord(ended));
        check(cudaEventSynchronize(ended));
        check(cudaEventElapsedTime(&time, began, ended));
    }
    std::sort(milliseconds.begin(), milliseconds.end());
    printf("%f\n", BYTES * 1e3 / milliseconds[RUNS / 2]);
}

void histogram(const unsigned char* bytes, int count) {
    unsigned* counts = allocate<unsigned>(256);
    auto job = [&](void* scratch, size_t& size) {
        check(
            cub::DeviceHistogram::HistogramEven(scratch, size, bytes, counts, 257, 0, 256, count));
    };
    print_runs(job, [&] { return digest(counts, 256); });
}

struct IsStart {
    const int* values;

    __host__ __device__ bool operator()(int at) const {
        return at == 0 || (long long)values[at] - values[at - 1] != 1;
    }
};

void select_starts(const int* values, int count, bool by_flags) {
    u64* starts = allocate<u64>(count);
    int* found = allocate<int>(1);
    const thrust::counting_iterator<int> indices(0);
    const auto flags = thrust::make_transform_iterator(indices, IsStart{values});
    auto job = [&](void* scratch, size_t& size) {
        check(by_flags
                  ? cub::DeviceSelect::Flagged(scratch, size, indices, flags, starts, found, count)
                  : cub::DeviceSelect::If(scratch, size, indices, starts, found, count,
                                          IsStart{values}));
    };
    print_runs(job, [&] { return digest(starts, download(found)); });
}

void sort_and_encode(const u64* keys, int count, int bits) {
    u64 *sorted = allocate<u64>(count), *distinct = allocate<u64>(count),
        *counts = allocate<u64>(count);
    int* found = allocate<int>(1);
    auto job = [&](void* scratch, size_t& size) {
        size_t for_sort = size;
        check(cub::DeviceRadixSort::SortKeys(scratch, for_sort, keys, sorted, count, 0, bits));
        check(cub::DeviceRunLengthEncode::Encode(scratch, size, sorted, distinct, counts, found,
                                                 count));
        size = std::max(size, for_sort);
    };
    print_runs(job,
               [&] { return digest(distinct, download(found)) ^ digest(counts, download(found)); });
}

int main(int count, char** arguments) {
    if (count == 1) return print_bandwidth(), 0;
    const std::string job = arguments[1];
    const size_t size = atoll(arguments[2]);
    std::vector<u64> host(size / 8 + 1);
    if (fread(host.data(), 1, size, stdin) != size) return 1;
    void* input = allocate<char>(size);
    check(cudaMemcpy(input, host.data(), size, cudaMemcpyHostToDevice));

    const auto* bytes = static_cast<unsigned char*>(input);
    if (job == "global atomics") {
        count_by_atomics(bytes, size);
    } else if (job == "sort and reduce") {
        count_by_sorting(bytes, size);
    } else if (job == "a thread a position") {
        search_each_position(bytes, size, arguments[3]);
    } else if (job == "Histogram") {
        histogram(bytes, size);
    } else if (job == "RadixSort") {
        const int bits = 64 - __builtin_clzll(*std::max_element(host.begin(), host.end()));
        sort_and_encode(static_cast<u64*>(input), size / 8, bits);
    } else {
        select_starts(static_cast<int*>(input), size / 4, job == "Flagged");
    }
}
