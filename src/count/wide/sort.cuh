// A radix sort, lowest digit first, that reads and writes the keys once for each digit: Onesweep
// (Adinets and Merrill, 2022). The digits are those of a key's distance from the lowest key.
//
// A block counts its tile's digits and publishes the counts. It orders the tile in shared memory,
// and then adds up the counts of earlier tiles, back to one that has published its own sums. Tiles
// are numbered as their blocks start, so a block waits only for blocks that are running.
#pragma once

#include "block.cuh"
#include "table.cuh"

// The blocks that share a multiprocessor, and the earlier tiles whose counts a thread asks for at
// once.
constexpr u32 SORT_BLOCKS = 3, LOOK_BACK = 4;
constexpr u32 SORT_WARPS = DIGITS / WARP, SORT_TILE = DIGITS * SORT_ITEMS;

struct SortArgs {
    Values keys;
    void* sorted;
    u64 lowest;
    // For each pass, how many keys have each digit, and how many tiles have been begun.
    u64* totals;
    u32* begun;
    // For each tile and digit, a count under a stamp that says what it is.
    volatile u64* published;
    u32 digit_bits;
    u32 pass;

    template <class T> DEVICE u32 digit(T key, u32 pass) const {
        return u32(T(key - lowest) >> pass * digit_bits) & ((1 << digit_bits) - 1);
    }

    // Stamps rise from pass to pass, so nothing needs clearing in between.
    static constexpr u32 STAMP_SHIFT = 56;
    DEVICE u64 stamp(bool is_sum) const { return u64(2 * pass + 1 + is_sum) << STAMP_SHIFT; }

    // Where the keys with this thread's digit go, for a tile after the first.
    DEVICE u64 look_back(i64 tile) const {
        for (u64 sum = 0;; tile -= LOOK_BACK) {
            u64 seen[LOOK_BACK];
            auto read = [&](u32 back) {
                return published[max(tile - 1 - back, 0ll) * DIGITS + threadIdx.x];
            };
#pragma unroll
            for (u32 back = 0; back < LOOK_BACK; back++) seen[back] = read(back);
#pragma unroll
            for (u32 back = 0; back < LOOK_BACK; back++) {
                while (seen[back] < stamp(false)) seen[back] = read(back);
                sum += seen[back] & ((1ull << STAMP_SHIFT) - 1);
                if (seen[back] >= stamp(true)) return sum;
            }
        }
    }
};

// Fills `totals` for the passes before `pass`.
template <class T> DEVICE void count_digits(const SortArgs& args) {
    __shared__ u32 counts[MOST_PASSES * DIGITS];
    for (u32 slot = threadIdx.x; slot < args.pass * DIGITS; slot += THREADS) counts[slot] = 0;
    __syncthreads();
    for_values(args.keys.as<T>(), args.keys.len, [&](T key) {
#pragma unroll
        for (u32 pass = 0; pass < sizeof(T) * 8 / DIGIT_BITS; pass++) {
            if (pass < args.pass) atomicAdd(counts + pass * DIGITS + args.digit(key, pass), 1);
        }
    });
    __syncthreads();
    for (u32 slot = threadIdx.x; slot < args.pass * DIGITS; slot += THREADS) {
        if (counts[slot] != 0) atomicAdd(args.totals + slot, u64(counts[slot]));
    }
}

// The lanes that have the same digit as this one.
DEVICE u32 peers_of(u32 digit) {
    u32 peers = ALL_LANES;
#pragma unroll
    for (u32 bit = 0; bit < DIGIT_BITS; bit++) {
        const bool is_set = digit & 1 << bit;
        const u32 lanes = warp_ballot(is_set);
        peers &= is_set ? lanes : ~lanes;
    }
    return peers;
}

template <class T> DEVICE void sweep(const SortArgs& args) {
    __shared__ T ordered[SORT_TILE];
    // First each warp's count of each digit, and then the place in the tile for its next such key.
    __shared__ u32 places[SORT_WARPS][DIGITS];
    // For each digit, what turns a place in the tile into one among all keys.
    __shared__ u64 offsets[DIGITS];
    __shared__ u32 tile;

    if (threadIdx.x == 0) tile = atomicAdd(args.begun + args.pass, 1);
    for (u32 warp = 0; warp < SORT_WARPS; warp++) places[warp][threadIdx.x] = 0;
    __syncthreads();

    // The last tile is filled up with keys that have the highest digit, and so stay at its end.
    const u64 first = u64(tile) * SORT_TILE;
    const u32 len = min(args.keys.len - first, u64(SORT_TILE));
    const u32 own = threadIdx.x / WARP * WARP * SORT_ITEMS + lane();
    const T* source = args.keys.as<T>() + first + own;
    u32* const own_places = places[threadIdx.x / WARP];
    T keys[SORT_ITEMS];
#pragma unroll
    for (u32 item = 0; item < SORT_ITEMS; item++) {
        keys[item] = own + item * WARP < len ? __ldg(source + item * WARP) : T(args.lowest - 1);
    }
#pragma unroll
    for (u32 item = 0; item < SORT_ITEMS; item++) {
        atomicAdd(own_places + args.digit(keys[item], args.pass), 1);
    }
    __syncthreads();

    const bool is_digit = threadIdx.x >> args.digit_bits == 0;
    volatile u64& published = args.published[u64(tile) * DIGITS + threadIdx.x];
    u32 count = 0;
    for (u32 warp = 0; warp < SORT_WARPS; warp++) count += places[warp][threadIdx.x];
    if (tile > 0 && is_digit) published = args.stamp(false) | count;
    const u32 start = block_scan<DIGITS>(count).before;
    for (u32 warp = 0, place = start; warp < SORT_WARPS; warp++) {
        const u32 keys_here = places[warp][threadIdx.x];
        places[warp][threadIdx.x] = place;
        place += keys_here;
    }
    __syncthreads();

#pragma unroll
    for (u32 item = 0; item < SORT_ITEMS; item++) {
        const u32 digit = args.digit(keys[item], args.pass), peers = peers_of(digit);
        const u32 leader = 31 - __clz(peers);
        u32 place;
        if (lane() == leader) place = atomicAdd(own_places + digit, __popc(peers));
        ordered[from_lane(leader, place) + __popc(peers & earlier_lanes())] = keys[item];
    }

    u64 target = 0;
    if (tile == 0) {
        target = block_scan<DIGITS>(args.totals[args.pass * DIGITS + threadIdx.x]).before;
    } else if (is_digit) {
        target = args.look_back(tile);
    }
    if (is_digit) published = args.stamp(true) | (target + count);
    offsets[threadIdx.x] = target - start;
    __syncthreads();

#pragma unroll
    for (u32 item = 0; item < SORT_ITEMS; item++) {
        const u32 place = item * DIGITS + threadIdx.x;
        const T key = ordered[place];
        if (place < len) {
            static_cast<T*>(args.sorted)[offsets[args.digit(key, args.pass)] + place] = key;
        }
    }
}

KERNEL(THREADS, BLOCKS_PER_MULTIPROCESSOR) count_digits_32(const __grid_constant__ SortArgs args) {
    count_digits<u32>(args);
}
KERNEL(THREADS, BLOCKS_PER_MULTIPROCESSOR) count_digits_64(const __grid_constant__ SortArgs args) {
    count_digits<u64>(args);
}
KERNEL(DIGITS, SORT_BLOCKS) sweep_32(const __grid_constant__ SortArgs args) { sweep<u32>(args); }
KERNEL(DIGITS, SORT_BLOCKS) sweep_64(const __grid_constant__ SortArgs args) { sweep<u64>(args); }
