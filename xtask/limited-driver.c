// Stands in front of the CUDA driver, and makes any card look like a virtual one that drives a
// display: it has no memory pools, and a kernel that runs too long ends the process.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { KERNEL_TIMEOUT = 17, MEMORY_POOLS = 115, NOT_SUPPORTED = 801 };

// Half of what Windows allows, which is the least.
static const double MOST_SECONDS = 1.0;

#define REAL(name) ((int (*)())dlsym(RTLD_NEXT, name))

static double longest;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
    const int result = REAL("cuDeviceGetAttribute")(value, attribute, device);
    if (attribute == KERNEL_TIMEOUT || attribute == MEMORY_POOLS) *value = attribute == KERNEL_TIMEOUT;
    return result;
}

int cuMemPoolCreate(void* pool, const void* properties) { return NOT_SUPPORTED; }

// Kernels run one at a time here, so that each is timed alone.
int cuLaunchKernel(void* function, unsigned x, unsigned y, unsigned z, unsigned width,
                   unsigned height, unsigned depth, unsigned shared, void* stream,
                   void** parameters, void** extra) {
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turn);
    REAL("cuStreamSynchronize")(stream);
    const int result = REAL("cuLaunchKernel")(function, x, y, z, width, height, depth, shared, stream,
                                              parameters, extra);
    const double began = now();
    REAL("cuStreamSynchronize")(stream);
    const double seconds = now() - began;
    if (seconds > MOST_SECONDS) {
        fprintf(stderr, "a kernel ran for %.1f s\n", seconds);
        abort();
    }
    if (seconds > longest) longest = seconds;
    pthread_mutex_unlock(&turn);
    return result;
}

__attribute__((destructor)) static void report(void) {
    fprintf(stderr, "the longest kernel ran for %.3f s\n", longest);
}
