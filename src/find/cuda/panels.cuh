// Compares a panel of set/panels.rs with every window of 32 letters that passes its gate.
//
// Each thread of a block turns 32 letters into four words, one for each base, and lists the windows
// that start there and pass. The block then shares those out evenly. The first window starts 32
// letters before the origin, as a forward needle lies at a window's end.
#pragma once

#include "judge.cuh"

struct Sites {
    const u32* needles;
    const uint4* forbidden;
    u32 gate[4];
    u32 count;
    u32 is_reverse;
};

// For each base, the letters among 32 that may stand for it. `spread` has a byte for each base.
DEVICE void base_words(const Text& text, i64 at, const u32* spread, u32* bases) {
    const uint4 low = text.vector(at), high = text.vector(at + 16);
    const u32 words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
    u32 eights[4] = {};
#pragma unroll
    for (u32 place = 0; place < 32; place++) {
        eights[place / 8] += spread[byte_at(words, place)] << place % 8;
    }
#pragma unroll
    for (u32 base = 0; base < 4; base++) {
        const u32 pick = 0x40 + 0x11 * base;
        bases[base] = __byte_perm(__byte_perm(eights[0], eights[1], pick),
                                  __byte_perm(eights[2], eights[3], pick), 0x5410);
    }
}

KERNEL(SET_THREADS, 4) scan_sites(const __grid_constant__ Job<Sites> job) {
    __shared__ u32 spread[256], site_count;
    __shared__ __align__(16) u32 bases[SET_THREADS + 1][4];
    __shared__ u16 sites[SET_THREADS * 32];
    static_assert(SET_THREADS == 256, "a thread fills a byte's entry");

    const Judge& judge = job.judge;
    const Sites& panel = job.own;
    // What is no IUPAC code counts as N here, and is left to the judge.
    const u32 code = judge.needles.codes[threadIdx.x] & 15;
    spread[threadIdx.x] = (code == 0 ? 15 : code) * 0x00204081 & 0x01010101;
    if (threadIdx.x == 0) site_count = 0;
    __syncthreads();
    const i64 first = (blockIdx.x * i64(SET_THREADS) - 1) * 32;
    for (u32 word = threadIdx.x; word <= SET_THREADS; word += SET_THREADS) {
        base_words(judge.text, first + word * 32, spread, bases[word]);
    }
    __syncthreads();

    auto window = [&](u32 base, u32 word, u32 shift) {
        return __funnelshift_r(bases[word][base], bases[word + 1][base], shift);
    };
    const bool has_gate = judge.needles.pam != 0;
    if (has_gate) {
        u32 open = ~0u;
#pragma unroll
        for (u32 base = 0; base < 4; base++) {
            for (u32 places = panel.gate[base]; places != 0; places &= places - 1) {
                open &= ~window(base, threadIdx.x, __ffs(places) - 1);
            }
        }
        for (u32 index = atomicAdd(&site_count, __popc(open)); open != 0; open &= open - 1) {
            sites[index++] = threadIdx.x * 32 + __ffs(open) - 1;
        }
        __syncthreads();
    }

    for (u32 index = threadIdx.x; index < (has_gate ? site_count : SET_THREADS * 32);
         index += SET_THREADS) {
        const u32 site = has_gate ? sites[index] : index, word = site / 32;
        const uint4 text = {window(0, word, site), window(1, word, site), window(2, word, site),
                            window(3, word, site)};
#pragma unroll 4
        for (u32 member = 0; member < panel.count; member++) {
            const uint4 own = __ldg(panel.forbidden + member);
            if (__popc(text.x & own.x | text.y & own.y | text.z & own.z | text.w & own.w) >
                judge.needles.errors)
                continue;
            const u32 id = panel.needles[member];
            const i64 start =
                first + site + (panel.is_reverse ? 0 : 32 - i64(judge.needles.list[id].bytes));
            if (judge.owns(start)) take(judge, {id, 0, start, 1});
        }
    }
}
