// Looks the text up in the tables of plan/seeds.rs.
//
// A lane packs 16 letters into a word, and asks the filter about the seeds that start among them.
// Those reach into the next two lanes' words, so the last two lanes of a warp ask nothing. The few
// starts that pass wait in the warp's queue, until there is one for each lane to look up.
#pragma once

#include "../verify/verifier.cuh"
#include "warp.cuh"

// Set on a seed that is a whole needle of plain bases.
constexpr u64 WHOLE = 1ull << 63;

struct alignas(16) Seed {
    u64 letters;
    u32 needle;
    u32 offset;
};

// The letters that two bits stand for, in a byte each.
constexpr u32 BASES_BY_VALUE = 'A' | 'C' << 8 | 'T' << 16 | 'G' << 24;

// Its high bits are the best.
DEVICE u32 hash_of(u64 letters) {
    return (u32(letters) ^ u32(letters >> 32) * BIT_HASH) * SLOT_HASH;
}

// A gram's word of a filter, and its `Fingerprint` of plan/seeds.rs.
struct Fingerprint {
    const u32 word;
    const u32 print;

    DEVICE Fingerprint(const u32* filter, u32 shift, u32 gram)
        : word(__ldg(filter + (gram * SLOT_HASH >> shift))), print((gram ^ gram >> 15) * BIT_HASH) {}

    DEVICE u32 row(u32 shift) const { return __funnelshift_r(word, word, print >> shift); }
    DEVICE bool is_present() const { return row(27) & row(22) & row(17) & row(12) & 1; }
};

struct SeedTable {
    const u32* filter;
    const u32* buckets;
    const Seed* seeds;
    u32 len;
    u32 stride;
    u32 filter_shift;
    u32 bucket_shift;

    // A bit for each of the starts before a gram that may be a seed's.
    DEVICE u32 starts(u32 gram) const {
        const Fingerprint print(filter, filter_shift, gram);
        return print.is_present() ? print.row(7) & print.row(2) & ((1 << stride) - 1) : 0;
    }

    DEVICE const u32* bucket(u64 letters) const {
        return buckets + (hash_of(letters) >> bucket_shift);
    }
};

struct SeedArgs {
    Verifier verifier;
    SeedTable table;
};

// The low two bits of each byte of four words, side by side.
template <class Bits> DEVICE u32 packed(uint4 vector, Bits bits) {
    auto gathered = [&](u32 word) { return bits(word) * 0x01041040; };
    const u32 low = __byte_perm(gathered(vector.x), gathered(vector.y), 0x73);
    return __byte_perm(low, __byte_perm(gathered(vector.z), gathered(vector.w), 0x73), 0x5410);
}

DEVICE u32 two_bits(u32 word) { return word >> 1 & 0x03030303; }

// 1 in each byte that is not A, C, G or T in either case.
DEVICE u32 odd_letters(u32 word) {
    const u32 bits = two_bits(word), selector = __byte_perm(bits | bits >> 4, 0, 0x4420);
    const u32 change = __byte_perm(BASES_BY_VALUE, 0, selector) ^ (word & 0xdfdfdfdf);
    return (((change & 0x7f7f7f7f) + 0x7f7f7f7f) | change) >> 7 & 0x01010101;
}

// A place in the text, and its letters, with WHOLE set if they are all plain bases.
struct alignas(16) Start {
    u64 letters;
    i64 at;
};

template <bool IS_EXACT> DEVICE void look_up(const SeedArgs& args, Start start) {
    const Verifier& verifier = args.verifier;
    const i64 end = start.at + args.table.len;
    const u32* bucket = args.table.bucket(start.letters & ~WHOLE);
    for (u32 index = __ldg(bucket), last = __ldg(bucket + 1); index < last; index++) {
        const Seed seed = args.table.seeds[index];
        if ((seed.letters ^ start.letters) & ~WHOLE) continue;
        if (seed.letters & start.letters & WHOLE) {
            verifier.report(seed.needle, start.at, end, 0);
        } else if (IS_EXACT) {
            verifier.compare(seed.needle, start.at - seed.offset);
        } else if (verifier.text.holds(start.at, end)) {
            verify(verifier, {seed.needle, seed.offset, start.at, verifier.needles.errors + 1});
        }
    }
}

// The words of this lane and the next two.
struct Neighbours {
    u32 words[3];

    DEVICE Neighbours(u32 own)
        : words{own, from_lane(lane() + 1, own), from_lane(lane() + 2, own)} {}

    DEVICE u64 from(u32 letter) const {
        const u32 high = __funnelshift_r(words[1], words[2], 2 * letter);
        return __funnelshift_r(words[0], words[1], 2 * letter) | u64(high) << 32;
    }
};

template <bool IS_EXACT> DEVICE void search_seeds(const SeedArgs& args) {
    __shared__ Start queues[SET_THREADS / WARP][2 * WARP];
    Start* queue = queues[threadIdx.x / WARP];
    u32 queued = 0;

    const Text& text = args.verifier.text;
    const SeedTable& table = args.table;
    const u64 mask = (1ull << 2 * table.len) - 1;
    const i64 step = thread_count() / WARP * SEED_LANES * 16;
    i64 at = (thread_index() / WARP * SEED_LANES + lane()) * 16;
    for (uint4 next = text.vector(at); at - lane() * 16 < text.end; at += step) {
        const uint4 vector = next;
        next = text.vector(at + step);
        const Neighbours letters(packed(vector, two_bits));
        u32 starts = 0;
#pragma unroll 1
        for (u32 first = 0; first < 16 && lane() < SEED_LANES; first += table.stride) {
            starts |= table.starts(letters.from(first + table.stride - 1) & mask) << first;
        }
        if (!warp_any(starts != 0)) continue;

        const Neighbours odd(packed(vector, odd_letters));
        for (u32 lanes; (lanes = warp_ballot(starts != 0)) != 0; starts &= starts - 1) {
            if (starts != 0) {
                const u32 place = __ffs(starts) - 1;
                const u64 own = (letters.from(place) & mask) | (odd.from(place) & mask ? 0 : WHOLE);
                queue[queued + __popc(lanes & ((1u << lane()) - 1))] = {own, at + place};
            }
            queued += __popc(lanes);
            if (queued < WARP) continue;
            queued -= WARP;
            __syncwarp();
            look_up<IS_EXACT>(args, queue[queued + lane()]);
            __syncwarp();
        }
    }
    __syncwarp();
    if (lane() < queued) look_up<IS_EXACT>(args, queue[lane()]);
}

// The verifier needs many registers. With more blocks, the loop would spill around its call.
KERNEL(SET_THREADS, 2) find_seeds(const __grid_constant__ SeedArgs args) {
    search_seeds<false>(args);
}

KERNEL(SET_THREADS, 5) find_exact_seeds(const __grid_constant__ SeedArgs args) {
    search_seeds<true>(args);
}
