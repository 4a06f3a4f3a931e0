// Walks the automaton of set/automaton.rs backwards, a segment of the text for each thread.
//
// A thread starts the longest key's length past its segment, so that its states there are true.
#pragma once

#include "judge.cuh"

struct Keys {
    const u8* classes;
    const u32* rows;
    const uint2* links;
    const u8* labels;
    const u32* keys;
    const u32* shorter;
    // Null unless only the first hit at each start is wanted.
    const u32* shortest;
    // Multiples of 16.
    i64 depth;
    i64 segment;
    u32 states_with_rows;
    u32 width;

    DEVICE u32 step(u32 state, u32 label) const {
        for (state &= ~ACCEPTS; state >= states_with_rows; state = links[state].y) {
            for (u32 child = links[state].x; child < links[state + 1].x; child++) {
                if (labels[child] == label) return keys[child] == NO_KEY ? child : child | ACCEPTS;
            }
        }
        return __ldg(rows + state * width + label);
    }
};

// Calls `accept` with each start of the thread's segment at which there is a key, and the longest.
template <class Accept> DEVICE void walk_keys(const Job<Keys>& job, Accept accept) {
    __shared__ u8 classes[256];
    if (threadIdx.x < 256) classes[threadIdx.x] = job.own.classes[threadIdx.x];
    __syncthreads();

    const Text& text = job.judge.text;
    const i64 first = thread_index() * job.own.segment, end = first + job.own.segment;
    u32 state = 0;
    for (i64 at = min(end + job.own.depth - 16, text.end & -16); at >= first; at -= 16) {
        const uint4 vector = text.vector(at);
        const u32 words[] = {vector.x, vector.y, vector.z, vector.w};
        const u32 inside = min(text.end - at, 16ll);
#pragma unroll
        for (int place = 15; place >= 0; place--) {
            if (place < inside) state = job.own.step(state, classes[byte_at(words, place)]);
            if ((state & ACCEPTS) && at < end) {
                accept(at + place, __ldg(job.own.keys + (state & ~ACCEPTS)));
            }
        }
    }
}

__device__ __noinline__ void take_keys(const Job<Keys>& job, i64 start, u32 key) {
    const Judge& judge = job.judge;
    const u32 pieces = judge.needles.errors + 1;
    if (job.own.shortest) key = job.own.shortest[key];
    for (; key != NO_KEY && start >= judge.text.begin; key = job.own.shorter[key]) {
        if (pieces == 1) {
            judge.report(key, start, start + judge.needles.list[key].bytes, 0);
        } else {
            const u32 id = key / pieces, letters = judge.needles.list[id].letters;
            const u32 offset = judge.needles.boundary(id, letters, key % pieces, pieces);
            take(judge, {id, offset, start, pieces});
        }
    }
}

KERNEL(WALK_THREADS, 2) find_keys(const __grid_constant__ Job<Keys> job) {
    walk_keys(job, [&](i64 start, u32 key) { take_keys(job, start, key); });
}

// Tallies the longest needle at each start. A few words make most hits, and their atomic additions
// would queue up in global memory, so the first needle to claim a slot is counted in the block.
KERNEL(WALK_THREADS, 4) count_keys(const __grid_constant__ Job<Keys> job) {
    constexpr u32 SLOT_BITS = 11, SLOTS = 1 << SLOT_BITS;
    __shared__ u32 owners[SLOTS], counts[SLOTS];
    for (u32 slot = threadIdx.x; slot < SLOTS; slot += WALK_THREADS) {
        owners[slot] = NO_KEY, counts[slot] = 0;
    }

    walk_keys(job, [&](i64 start, u32 needle) {
        if (!job.judge.owns(start)) return;
        const u32 slot = needle * SLOT_HASH >> (32 - SLOT_BITS);
        const u32 owner = atomicCAS(owners + slot, NO_KEY, needle);
        if (owner == needle || owner == NO_KEY) {
            atomicAdd(counts + slot, 1);
        } else {
            atomicAdd(job.judge.tallies + needle, 1ull);
        }
    });
    __syncthreads();
    for (u32 slot = threadIdx.x; slot < SLOTS; slot += WALK_THREADS) {
        if (counts[slot] != 0) atomicAdd(job.judge.tallies + owners[slot], u64(counts[slot]));
    }
}
