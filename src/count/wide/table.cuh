// Finds the range of some integers, and counts those of a small range in a table.
#pragma once

#include "layout.cuh"
#include "values.cuh"
#include "warp.cuh"

// Shares the values out among the threads of the grid, several loads at a time.
template <class T, class Take> DEVICE void for_values(const T* values, u64 len, Take take) {
    constexpr u32 LOADS = 4;

    u64 index = thread_index();
    for (; index + (LOADS - 1) * thread_count() < len; index += LOADS * thread_count()) {
        T loaded[LOADS];
#pragma unroll
        for (u32 load = 0; load < LOADS; load++) {
            loaded[load] = __ldg(values + index + load * thread_count());
        }
#pragma unroll
        for (u32 load = 0; load < LOADS; load++) take(loaded[load]);
    }
    for (; index < len; index += thread_count()) take(values[index]);
}

// Likewise for the distance of each value from the lowest of its type.
template <class Take> DEVICE void for_ranks(const Values& values, Take take) {
    auto take_rank = [&](u64 value) { take(value ^ values.sign); };
    WITH_TYPE(values, for_values(values.as<T>(), values.len, take_rank));
}

struct RangeArgs {
    Values values;
    // The complement of the lowest rank, and the highest: both grow from zero.
    u64* extremes;
};

KERNEL(THREADS, BLOCKS_PER_MULTIPROCESSOR) find_range(const __grid_constant__ RangeArgs args) {
    u64 extremes[2] = {};
    for_ranks(args.values, [&](u64 rank) {
        extremes[0] = max(extremes[0], ~rank), extremes[1] = max(extremes[1], rank);
    });
    for (u32 side = 0; side < 2; side++) {
        u64 extreme = extremes[side];
        for (u32 distance = WARP / 2; distance > 0; distance /= 2) {
            extreme = max(extreme, __shfl_xor_sync(ALL_LANES, extreme, distance));
        }
        if (lane() == 0) atomicMax(args.extremes + side, extreme);
    }
}

struct WindowArgs {
    Values values;
    // The rank that the first count is for.
    u64 low;
    u64* counts;
};

// Counts the values in one window of the range.
KERNEL(THREADS, BLOCKS_PER_MULTIPROCESSOR) count_window(const __grid_constant__ WindowArgs args) {
    __shared__ u32 counts[WINDOW];
    for (u32 slot = threadIdx.x; slot < WINDOW; slot += THREADS) counts[slot] = 0;
    __syncthreads();
    for_ranks(args.values, [&](u64 rank) {
        if (const u32 slot = rank - args.low; slot < WINDOW) atomicAdd(counts + slot, 1);
    });
    __syncthreads();
    for (u32 slot = threadIdx.x; slot < WINDOW; slot += THREADS) {
        if (counts[slot] != 0) atomicAdd(args.counts + slot, u64(counts[slot]));
    }
}
