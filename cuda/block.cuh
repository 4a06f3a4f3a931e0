// Scans over a block. All its threads must take part.
#pragma once

#include "warp.cuh"

template <class T> struct Sums {
    T before;
    T all;
};

// The sums over the threads before this one, and over all. A barrier must lie between two calls.
template <u32 THREADS, class T> DEVICE Sums<T> block_scan(T value) {
    __shared__ T of_warps[THREADS / WARP];
    const T through = warp_scan(value);
    if (lane() == WARP - 1) of_warps[threadIdx.x / WARP] = through;
    __syncthreads();
    Sums<T> sums = {through - value, 0};
#pragma unroll
    for (u32 warp = 0; warp < THREADS / WARP; warp++) {
        if (warp < threadIdx.x / WARP) sums.before += of_warps[warp];
        sums.all += of_warps[warp];
    }
    return sums;
}

// The values of all threads, combined in any order. A barrier must lie between two calls.
template <u32 THREADS, class T, class Combine> DEVICE T block_reduce(T value, Combine combine) {
    __shared__ T of_warps[THREADS / WARP];
#pragma unroll
    for (u32 distance = WARP / 2; distance > 0; distance /= 2) {
        value = combine(value, __shfl_xor_sync(ALL_LANES, value, distance));
    }
    if (lane() == 0) of_warps[threadIdx.x / WARP] = value;
    __syncthreads();
    value = of_warps[0];
#pragma unroll
    for (u32 warp = 1; warp < THREADS / WARP; warp++) value = combine(value, of_warps[warp]);
    return value;
}

// A bit for each lane before this one.
DEVICE u32 earlier_lanes() { return (1u << lane()) - 1; }
