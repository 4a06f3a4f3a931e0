// Times a job on the GPU, and digests its answer.

#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>

using u64 = unsigned long long;

constexpr int RUNS = 128;
// What the benchmark gives a slow contestant, and its first run.
constexpr double MOST_SECONDS = 4.5;

void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(1);
}

template <class T> T* allocate(size_t count) {
    T* memory;
    check(cudaMalloc(&memory, count * sizeof(T)));
    return memory;
}

template <class T> T download(const T* value) {
    T copy;
    check(cudaMemcpy(&copy, value, sizeof copy, cudaMemcpyDeviceToHost));
    return copy;
}

template <class T> __global__ void weigh(const T* column, size_t count, u64* sum) {
    u64 own = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        own += (i + 1) * column[i];
    }
    atomicAdd(sum, own);
}

// As in src/peers.rs.
template <class T> u64 digest(const T* column, size_t count) {
    static u64* sum = allocate<u64>(1);
    check(cudaMemset(sum, 0, sizeof(u64)));
    weigh<<<1024, 256>>>(column, count, sum);
    return download(sum) & ~0ull >> 1;
}

// `job` takes scratch memory and its size, which it raises to its needs when there is none.
template <class Job, class Answer> void print_runs(Job job, Answer answer) {
    size_t size = 0;
    job(nullptr, size);
    char* scratch = allocate<char>(size);
    double total = 0;
    for (int run = 0; run < RUNS && total < MOST_SECONDS; run++) {
        auto began = std::chrono::steady_clock::now();
        job(scratch, size);
        check(cudaDeviceSynchronize());
        std::chrono::duration<double> time = std::chrono::steady_clock::now() - began;
        printf("%llu %.9f\n", answer(), time.count());
        total += time.count();
    }
}
