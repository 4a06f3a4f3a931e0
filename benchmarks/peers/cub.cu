// The GPU's peers.
//
//     cub          prints the card's read bandwidth in bytes a second, timed by the card
//     cub BYTES    reads that many bytes, and prints the answer and the seconds of each run of
//                  CUB's histogram, timed like lanework's: on the host, until the result is ready

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_histogram.cuh>
#include <vector>

constexpr int RUNS = 128;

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

void print_histograms(int size) {
    std::vector<unsigned char> host(size);
    if (fread(host.data(), 1, size, stdin) != host.size()) exit(1);
    unsigned char* bytes = allocate<unsigned char>(size);
    check(cudaMemcpy(bytes, host.data(), size, cudaMemcpyHostToDevice));
    unsigned* counts = allocate<unsigned>(256);
    size_t scratch_size = 0;
    auto histogram = [&](void* scratch) {
        check(cub::DeviceHistogram::HistogramEven(scratch, scratch_size, bytes, counts, 257, 0, 256,
                                                  size));
    };
    histogram(nullptr);
    char* scratch = allocate<char>(scratch_size);

    for (int run = 0; run < RUNS; run++) {
        auto began = std::chrono::steady_clock::now();
        histogram(scratch);
        check(cudaDeviceSynchronize());
        std::chrono::duration<double> time = std::chrono::steady_clock::now() - began;

        unsigned result[256];
        check(cudaMemcpy(result, counts, sizeof result, cudaMemcpyDeviceToHost));
        unsigned long long answer = 0;
        for (int byte = 0; byte < 256; byte++) answer += (byte + 1ull) * result[byte];
        printf("%llu %.9f\n", answer, time.count());
    }
}

int main(int count, char** arguments) {
    count == 1 ? print_bandwidth() : print_histograms(atoi(arguments[1]));
}
