// Walks the automaton of plan/automaton.rs backwards, a segment of the text for each thread.
//
// A thread starts the longest key's length past its segment, so that its states there are true.
#pragma once

#include "../verify/verifier.cuh"

struct AutomatonTable {
    const u8* classes;
    const u32* rows;
    const uint2* links;
    const u8* labels;
    const u32* keys;
    // Null if the keys are the needles.
    const uint2* origins;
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

struct AutomatonArgs {
    Verifier verifier;
    AutomatonTable automaton;
};

// Calls `accept` with each start of the thread's segment at which there is a key, and the longest.
template <class Accept> DEVICE void walk_keys(const AutomatonArgs& args, Accept accept) {
    __shared__ u8 classes[256];
    if (threadIdx.x < 256) classes[threadIdx.x] = args.automaton.classes[threadIdx.x];
    __syncthreads();

    const Text& text = args.verifier.text;
    const i64 first = thread_index() * args.automaton.segment, end = first + args.automaton.segment;
    u32 state = 0;
    for (i64 at = min(end + args.automaton.depth - 16, text.end & -16); at >= first; at -= 16) {
        const uint4 vector = text.vector(at);
        const u32 words[] = {vector.x, vector.y, vector.z, vector.w};
        const u32 inside = min(text.end - at, 16ll);
#pragma unroll
        for (int place = 15; place >= 0; place--) {
            if (place < inside) state = args.automaton.step(state, classes[byte_at(words, place)]);
            if ((state & ACCEPTS) && at < end) {
                accept(at + place, __ldg(args.automaton.keys + (state & ~ACCEPTS)));
            }
        }
    }
}

__device__ __noinline__ void accept_keys(const AutomatonArgs& args, i64 start, u32 key) {
    const Verifier& verifier = args.verifier;
    const u32 pieces = verifier.needles.errors + 1;
    if (args.automaton.shortest) key = args.automaton.shortest[key];
    for (; key != NO_KEY && start >= verifier.text.begin; key = args.automaton.shorter[key]) {
        if (!args.automaton.origins) {
            verifier.report(key, start, start + verifier.needles.list[key].bytes, 0);
        } else {
            const uint2 origin = args.automaton.origins[key];
            verify(verifier, {origin.x, origin.y, start, pieces});
        }
    }
}

KERNEL(WALK_THREADS, 2) find_keys(const __grid_constant__ AutomatonArgs args) {
    walk_keys(args, [&](i64 start, u32 key) { accept_keys(args, start, key); });
}

// Tallies the longest needle at each start. A few words make most hits, and their atomic additions
// would queue up in global memory, so the first needle to claim a slot is counted in the block.
KERNEL(WALK_THREADS, 4) count_keys(const __grid_constant__ AutomatonArgs args) {
    constexpr u32 SLOT_BITS = 11, SLOTS = 1 << SLOT_BITS;
    __shared__ u32 owners[SLOTS], counts[SLOTS];
    for (u32 slot = threadIdx.x; slot < SLOTS; slot += WALK_THREADS) {
        owners[slot] = NO_KEY, counts[slot] = 0;
    }

    walk_keys(args, [&](i64 start, u32 needle) {
        if (!args.verifier.owns(start)) return;
        const u32 slot = needle * SLOT_HASH >> (32 - SLOT_BITS);
        const u32 owner = atomicCAS(owners + slot, NO_KEY, needle);
        if (owner == needle || owner == NO_KEY) {
            atomicAdd(counts + slot, 1);
        } else {
            atomicAdd(args.verifier.tallies + needle, 1ull);
        }
    });
    __syncthreads();
    for (u32 slot = threadIdx.x; slot < SLOTS; slot += WALK_THREADS) {
        if (counts[slot] != 0) atomicAdd(args.verifier.tallies + owners[slot], u64(counts[slot]));
    }
}
