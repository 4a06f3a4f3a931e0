// Counts the mismatches of a group of plan/groups.rs in each window of 32 letters that has its PAM.
//
// Each thread of a block turns 32 letters into four words, one for each base, and lists the windows
// that start there and have it. The block then shares those out evenly. The first window starts
// 32 letters before the origin, as a forward needle lies at a window's end.
#pragma once

#include "../verify/verifier.cuh"

struct GroupTable {
    const u32* needles;
    const uint4* forbidden;
    u32 pam[4];
    u32 count;
    u32 is_reverse;
};

struct HammingArgs {
    Verifier verifier;
    GroupTable group;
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

KERNEL(SET_THREADS, 4) scan_group(const __grid_constant__ HammingArgs args) {
    __shared__ u32 spread[256], site_count;
    __shared__ __align__(16) u32 bases[SET_THREADS + 1][4];
    __shared__ u16 sites[SET_THREADS * 32];
    static_assert(SET_THREADS == 256, "a thread fills a byte's entry");

    const Verifier& verifier = args.verifier;
    const GroupTable& group = args.group;
    // What is no IUPAC code counts as N here, and is left to the verifier.
    const u32 code = verifier.needles.codes[threadIdx.x] & 15;
    spread[threadIdx.x] = (code == 0 ? 15 : code) * 0x00204081 & 0x01010101;
    if (threadIdx.x == 0) site_count = 0;
    __syncthreads();
    const i64 first = (blockIdx.x * i64(SET_THREADS) - 1) * 32;
    for (u32 word = threadIdx.x; word <= SET_THREADS; word += SET_THREADS) {
        base_words(verifier.text, first + word * 32, spread, bases[word]);
    }
    __syncthreads();

    auto window = [&](u32 base, u32 word, u32 shift) {
        return __funnelshift_r(bases[word][base], bases[word + 1][base], shift);
    };
    const bool has_pam = verifier.needles.pam != 0;
    if (has_pam) {
        u32 open = ~0u;
#pragma unroll
        for (u32 base = 0; base < 4; base++) {
            for (u32 places = group.pam[base]; places != 0; places &= places - 1) {
                open &= ~window(base, threadIdx.x, __ffs(places) - 1);
            }
        }
        for (u32 index = atomicAdd(&site_count, __popc(open)); open != 0; open &= open - 1) {
            sites[index++] = threadIdx.x * 32 + __ffs(open) - 1;
        }
        __syncthreads();
    }

    for (u32 index = threadIdx.x; index < (has_pam ? site_count : SET_THREADS * 32);
         index += SET_THREADS) {
        const u32 site = has_pam ? sites[index] : index, word = site / 32;
        const uint4 text = {window(0, word, site), window(1, word, site), window(2, word, site),
                            window(3, word, site)};
#pragma unroll 4
        for (u32 member = 0; member < group.count; member++) {
            const uint4 own = __ldg(group.forbidden + member);
            if (__popc(text.x & own.x | text.y & own.y | text.z & own.z | text.w & own.w) >
                verifier.needles.errors)
                continue;
            const u32 id = group.needles[member];
            const i64 start =
                first + site + (group.is_reverse ? 0 : 32 - i64(verifier.needles.list[id].bytes));
            if (verifier.owns(start)) verify(verifier, {id, 0, start, 1});
        }
    }
}
