// The filter for edits in DNA that has no seeds: Myers's algorithm over the whole text, for one or
// two needles at a time. It marks the bins in which a needle's cost comes near the limit.
#pragma once

#include "../verify/verifier.cuh"

struct MyersScanArgs {
    Verifier verifier;
    const u32* needles;
    // The bins of 32 bytes that a thread takes, and the blocks that cover the text.
    i64 bins;
    u64 blocks;
};

// Runs Myers's algorithm on the last 32 letters of each needle, which lie in a word's top bits.
// The cost is read off the column at every other letter, where it is within one of its neighbours'.
template <u32 NEEDLES> DEVICE void scan(const MyersScanArgs& args) {
    struct alignas(4 * NEEDLES) Eq {
        u32 masks[NEEDLES];
    };
    __shared__ Eq peq[256];
    static_assert(SET_THREADS == 256 && LEAST_BIN == 32, "a thread fills a byte's entry");

    const Verifier& verifier = args.verifier;
    const u32* ids = args.needles + blockIdx.x / args.blocks * NEEDLES;
    Block<u32> columns[NEEDLES];
    u32 longest = 0;
#pragma unroll
    for (u32 index = 0; index < NEEDLES; index++) {
        const Needle needle = verifier.needles.list[ids[index]];
        const u32 len = min(needle.letters, 32);
        const u8* letters = verifier.needles.bytes + needle.at + needle.letters - len;
        // The unused rows match everything, and so stay at no cost.
        u32 mask = ~0u;
        for (u32 row = 0; row < len; row++) {
            mask = mask >> 1 | u32(verifier.needles.matches(threadIdx.x, letters[row])) << 31;
        }
        peq[threadIdx.x].masks[index] = mask;
        columns[index] = {~0u << (32 - len), 0};
        longest = max(longest, len);
    }
    __syncthreads();

    const i64 first = (blockIdx.x % args.blocks * SET_THREADS + threadIdx.x) * args.bins * 32;
    const i64 end = min(first + args.bins * 32, verifier.text.end + 1);
    i64 at = first - (longest + min(verifier.needles.errors, longest) <= 32 ? 32 : 64);
    uint4 low = verifier.text.vector(at), high = verifier.text.vector(at + 16);
    for (; at < end; at += 32) {
        const u32 words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
        low = verifier.text.vector(at + 32), high = verifier.text.vector(at + 48);
        int least[NEEDLES];
#pragma unroll
        for (u32 place = 0; place < 32; place++) {
            const Eq eq = peq[byte_at(words, place)];
#pragma unroll
            for (u32 index = 0; index < NEEDLES; index++) {
                columns[index].step(eq.masks[index], {0, 0});
                const int cost = __popc(columns[index].pv) - __popc(columns[index].mv);
                if (place % 2 == 0) least[index] = place == 0 ? cost : min(least[index], cost);
            }
        }
#pragma unroll
        for (u32 index = 0; index < NEEDLES; index++) {
            if (least[index] > int(verifier.needles.errors) + 1 || at < first) continue;
            const u64 width = verifier.needles.list[ids[index]].bin_width();
            verifier.bins.push({at & -width, 0, ids[index], 0});
        }
    }
}

KERNEL(SET_THREADS, SCAN_BLOCKS) scan_one(const __grid_constant__ MyersScanArgs args) {
    scan<1>(args);
}

KERNEL(SET_THREADS, SCAN_BLOCKS) scan_pair(const __grid_constant__ MyersScanArgs args) {
    scan<2>(args);
}
