// Votes, sums and scans over a warp. All 32 lanes must take part in each.
#pragma once

#include "prelude.cuh"

constexpr u32 ALL_LANES = 0xffffffff;

DEVICE u32 lane() { return threadIdx.x % WARP; }
DEVICE bool warp_any(bool vote) { return __any_sync(ALL_LANES, vote); }
DEVICE u32 warp_ballot(bool vote) { return __ballot_sync(ALL_LANES, vote); }

template <class T> DEVICE T from_lane(u32 source, T value) {
    return __shfl_sync(ALL_LANES, value, source);
}

// The sum over all lanes, given to each of them.
template <class T> DEVICE T warp_sum(T value) {
#pragma unroll
    for (u32 distance = WARP / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    }
    return value;
}

// The sum over this lane and those before it.
template <class T> DEVICE T warp_scan(T value) {
#pragma unroll
    for (u32 distance = 1; distance < WARP; distance *= 2) {
        T before = __shfl_up_sync(ALL_LANES, value, distance);
        if (lane() >= distance) value += before;
    }
    return value;
}
