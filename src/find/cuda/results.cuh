// What follows the verifier: sorts hits and makes rows of them, or makes counts of tallies.
//
// The sort merges runs of doubling length, and each item finds its own place by a binary search
// in the neighbouring run. Hits are mostly few, so few launches matter more than few passes.
#pragma once

#include "layout.cuh"
#include "rows.cuh"

struct MergeSortArgs {
    const Hit* from;
    Hit* to;
    u64 len;
    u64 run;
};

// Where `items[index]` goes when its run is merged with its neighbour.
DEVICE u64 merged_place(const Hit* items, u64 len, u64 index, u64 run) {
    const Hit own = items[index];
    const bool is_second = index & run;
    const u64 other = min((index ^ run) & ~(run - 1), len);
    u64 low = other, high = min(other + run, len);
    while (low < high) {
        const u64 middle = (low + high) / 2;
        // Of equal items, those of the first run go first.
        const bool goes_before = is_second ? !(own < items[middle]) : items[middle] < own;
        (goes_before ? low : high) = middle + goes_before;
    }
    return (index & ~run) + (low - other);
}

KERNEL(SORTED_RUN, 1) sort_runs(const __grid_constant__ MergeSortArgs args) {
    __shared__ Hit items[SORTED_RUN];
    const u64 len = min(args.len - blockIdx.x * u64(SORTED_RUN), u64(SORTED_RUN));
    const bool has_item = threadIdx.x < len;
    Hit own = has_item ? args.from[thread_index()] : Hit{};
    u32 place = threadIdx.x;
    for (u32 run = 1; run < len; run *= 2) {
        if (has_item) items[place] = own;
        __syncthreads();
        if (has_item) place = merged_place(items, len, place, run);
        __syncthreads();
    }
    if (has_item) args.to[blockIdx.x * u64(SORTED_RUN) + place] = own;
}

KERNEL(SET_THREADS, 4) merge_runs(const __grid_constant__ MergeSortArgs args) {
    const u64 index = thread_index();
    if (index < args.len) {
        args.to[merged_place(args.from, args.len, index, args.run)] = args.from[index];
    }
}

struct WriteRowsArgs {
    const Hit* hits;
    u64 len;
    Rows rows;
};

KERNEL(SET_THREADS, 4) write_rows(const __grid_constant__ WriteRowsArgs args) {
    const u64 row = thread_index();
    if (row < args.len) args.rows.write(row, args.hits[row]);
}

struct NonzeroArgs {
    const u64* tallies;
    u64 len;
    HitAppender entries;
};

KERNEL(SET_THREADS, 4) list_nonzero(const __grid_constant__ NonzeroArgs args) {
    const u32 needle = thread_index();
    if (needle < args.len && args.tallies[needle] != 0) {
        args.entries.push({args.tallies[needle], 0, needle, 0});
    }
}

struct TotalsArgs {
    const u64* tallies;
    // The automaton's, if a tally stands for the needles within its own too.
    const u32* shorter;
    u64* counts;
    u32 needles;
    u32 second_strand;
};

KERNEL(SET_THREADS, 4) add_totals(const __grid_constant__ TotalsArgs args) {
    u32 needle = thread_index();
    const u64 hits = needle < args.needles ? args.tallies[needle] : 0;
    while (hits != 0 && needle != NO_KEY) {
        atomicAdd(args.counts + (needle >> args.second_strand), hits);
        needle = args.shorter ? args.shorter[needle] : NO_KEY;
    }
}
