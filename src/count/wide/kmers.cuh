// Lists the codes of a sequence's k-mers, in any order.
//
// Each thread packs 32 letters, the first one lowest. A k-mer is then a shift of two neighbouring
// words: complemented, that is its reverse strand's code, and reversed its own.
#pragma once

#include "block.cuh"
#include "layout.cuh"
#include "text.cuh"

struct KmerArgs {
    Text text;
    u64* codes;
    u64* count;
    u32 k;
    // The bits of a letter that are compared.
    u32 mask;
    u32 forward_only;
};

struct Packed {
    u64 codes;
    u32 are_bases;
};

DEVICE Packed pack(const KmerArgs& args, i64 at) {
    constexpr u32 BASES =
        1 << 'A' % 32 | 1 << 'C' % 32 | 1 << 'G' % 32 | 1 << 'T' % 32 | 1 << 'U' % 32;

    const uint4 low = args.text.vector(at), high = args.text.vector(at + 16);
    const u32 words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
    Packed packed = {};
#pragma unroll
    for (u32 place = 0; place < 32; place++) {
        const u32 letter = byte_at(words, place) & args.mask;
        packed.codes |= u64((letter >> 1 ^ letter >> 2) & 3) << 2 * place;
        packed.are_bases |= u32(letter / 32 == 'A' / 32 && (BASES >> letter % 32 & 1)) << place;
    }
    return packed;
}

DEVICE u64 reversed_pairs(u64 bits) {
    constexpr u64 EVEN = 0x5555555555555555;

    bits = __brevll(bits);
    return (bits & EVEN) << 1 | (bits >> 1 & EVEN);
}

KERNEL(KMER_THREADS, 4) list_kmers(const __grid_constant__ KmerArgs args) {
    __shared__ Packed packed[KMER_THREADS + 1];
    __shared__ u64 first_row;
    for (u32 word = threadIdx.x; word <= KMER_THREADS; word += KMER_THREADS) {
        packed[word] = pack(args, (blockIdx.x * i64(KMER_THREADS) + word) * 32);
    }
    __syncthreads();

    // The letters that start k bases in a row.
    u64 starts = packed[threadIdx.x].are_bases | u64(packed[threadIdx.x + 1].are_bases) << 32;
    for (u32 len = 1; len < args.k; len *= 2) starts &= starts >> min(len, args.k - len);
    const Sums<u32> sums = block_scan<KMER_THREADS>(u32(__popc(starts)));
    if (threadIdx.x == 0) first_row = atomicAdd(args.count, u64(sums.all));
    __syncthreads();

    // A warp takes its threads' words in turn, a letter to a lane.
    u64* codes = args.codes + first_row + from_lane(0, sums.before);
    const Packed* words = packed + threadIdx.x / WARP * WARP;
    for (u32 word = 0; word < WARP; word++) {
        const u32 lanes = from_lane(word, u32(starts)), unused = 64 - 2 * args.k;
        const u64 window = words[word].codes >> 2 * lane() | words[word + 1].codes
                                                                 << 1 << (63 - 2 * lane());
        const u64 forward = reversed_pairs(window) >> unused, reverse = ~window << unused >> unused;
        if (lanes >> lane() & 1) {
            codes[__popc(lanes & earlier_lanes())] =
                args.forward_only ? forward : min(forward, reverse);
        }
        codes += __popc(lanes);
    }
}
