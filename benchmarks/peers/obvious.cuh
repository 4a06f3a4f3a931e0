// The kernels that one writes first, to show what they cost.

#pragma once

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <string>

#include "harness.cuh"

constexpr int THREADS = 256;

__global__ void add_each(const unsigned char* bytes, int count, unsigned* counts) {
    const int at = blockIdx.x * THREADS + threadIdx.x;
    if (at < count) atomicAdd(&counts[bytes[at]], 1);
}

void count_by_atomics(const unsigned char* bytes, int count) {
    unsigned* counts = allocate<unsigned>(256);
    auto job = [&](void*, size_t&) {
        check(cudaMemsetAsync(counts, 0, 256 * sizeof(unsigned)));
        add_each<<<(count + THREADS - 1) / THREADS, THREADS>>>(bytes, count, counts);
    };
    print_runs(job, [&] { return digest(counts, 256); });
}

__global__ void scatter(const unsigned char* values, const unsigned* lengths, unsigned* counts) {
    counts[values[threadIdx.x]] = lengths[threadIdx.x];
}

void count_by_sorting(const unsigned char* bytes, int count) {
    unsigned char *sorted = allocate<unsigned char>(count), *values = allocate<unsigned char>(256);
    unsigned *lengths = allocate<unsigned>(256), *counts = allocate<unsigned>(256);
    int* found = allocate<int>(1);
    auto job = [&](void* scratch, size_t& size) {
        size_t for_sort = size;
        check(cub::DeviceRadixSort::SortKeys(scratch, for_sort, bytes, sorted, count));
        check(cub::DeviceRunLengthEncode::Encode(scratch, size, sorted, values, lengths, found,
                                                 count));
        size = std::max(size, for_sort);
    };
    print_runs(job, [&] {
        check(cudaMemset(counts, 0, 256 * sizeof(unsigned)));
        scatter<<<1, download(found)>>>(values, lengths, counts);
        return digest(counts, 256);
    });
}

__global__ void compare_each(const unsigned char* text, int starts, const unsigned char* pattern,
                             int length, u64* hits) {
    const int start = blockIdx.x * THREADS + threadIdx.x;
    if (start >= starts) return;
    for (int at = 0; at < length; at++)
        if (text[start + at] != pattern[at]) return;
    atomicAdd(hits, 1);
}

void search_each_position(const unsigned char* text, int count, const std::string& letters) {
    const int length = letters.size(), starts = count - length + 1;
    unsigned char* pattern = allocate<unsigned char>(length);
    check(cudaMemcpy(pattern, letters.data(), length, cudaMemcpyHostToDevice));
    u64* hits = allocate<u64>(1);
    auto job = [&](void*, size_t&) {
        check(cudaMemsetAsync(hits, 0, sizeof(u64)));
        compare_each<<<(starts + THREADS - 1) / THREADS, THREADS>>>(text, starts, pattern, length,
                                                                    hits);
    };
    print_runs(job, [&] { return download(hits); });
}
