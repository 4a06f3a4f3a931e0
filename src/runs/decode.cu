// Expands run-length encoded values: a scan of the lengths, and a search for each value's run.

#include "block.cuh"
#include "layout.cuh"
#include "values.cuh"

struct DecodeArgs {
    Values values;
    const u64* lengths;
    // The sum of each tile's lengths, and for `find_starts` that of the tiles before it.
    u64* tiles;
    u64* starts;
    Values decoded;

    // The last run among these that starts at or before `index`.
    DEVICE u64 run_of(u64 index, u64 first, u64 last) const {
        for (u64 left = last - first + 1; left > 1; left -= left / 2) {
            if (starts[first + left / 2] <= index) first += left / 2;
        }
        return first;
    }
};

KERNEL(THREADS, 4) sum_lengths(const __grid_constant__ DecodeArgs args) {
    // More than any memory holds, and too little for a tile's sum to wrap.
    constexpr u64 TOO_LONG = ~0ull / TILE;

    const u64 first = blockIdx.x * u64(TILE), end = min(first + TILE, args.values.len);
    u64 sum = 0;
    for (u64 run = first + threadIdx.x; run < end; run += THREADS) {
        sum += min(args.lengths[run], TOO_LONG);
    }
    sum = block_scan<THREADS>(sum).all;
    if (threadIdx.x == 0) args.tiles[blockIdx.x] = sum;
}

KERNEL(THREADS, 4) find_starts(const __grid_constant__ DecodeArgs args) {
    const u64 first = blockIdx.x * u64(TILE), end = min(first + TILE, args.values.len);
    for (u64 row = first, start = args.tiles[blockIdx.x]; row < end; row += THREADS) {
        const u64 run = row + threadIdx.x;
        const Sums<u64> sums = block_scan<THREADS>(run < end ? args.lengths[run] : 0);
        if (run < end) args.starts[run] = start + sums.before;
        start += sums.all;
        __syncthreads();
    }
}

// A block fills one tile, however long or short the runs in it are.
KERNEL(THREADS, 4) fill_runs(const __grid_constant__ DecodeArgs args) {
    const u64 first = blockIdx.x * u64(TILE), end = min(first + TILE, args.decoded.len);
    const u64 first_run = args.run_of(first, 0, args.values.len - 1);
    const u64 last_run = args.run_of(end - 1, first_run, args.values.len - 1);
    for (u64 index = first + threadIdx.x; index < end; index += THREADS) {
        const u64 run = args.run_of(index, first_run, last_run);
        WITH_TYPE(args.values, args.decoded.as<T>()[index] = args.values.as<T>()[run]);
    }
}
