// Looks the text up in the tables of set/seeds.rs.
//
// A lane packs 16 letters into a word, and asks the filter about the seeds that start among them.
// Those reach into the next two lanes' words, so the last two lanes of a warp ask nothing. Few lanes
// get a yes. The warp then takes two of them at a time, a start for each of its lanes.
#pragma once

#include "judge.cuh"
#include "warp.cuh"

// Set on a seed that is a whole needle of plain bases.
constexpr u64 WHOLE = 1ull << 63;

struct alignas(16) Seed {
    u64 letters;
    u32 needle;
    u32 offset;
};

struct Seeds {
    const u32* filter;
    const u32* buckets;
    const Seed* seeds;
    u32 len;
    u32 stride;
    u32 filter_shift;
    u32 bucket_shift;

    DEVICE bool may_hold(u32 gram) const {
        const u32 hash = (gram ^ gram >> 15) * BIT_HASH;
        const u32 bits = 1u << (hash >> 27) | 1u << (hash >> 22 & 31) | 1u << (hash >> 17 & 31) | 1u << (hash >> 12 & 31);
        return (bits & ~__ldg(filter + (gram * SLOT_HASH >> filter_shift))) == 0;
    }

    DEVICE const u32* bucket(u64 letters) const {
        return buckets + ((u32(letters) ^ u32(letters >> 32) * BIT_HASH) * SLOT_HASH >> bucket_shift);
    }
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
    const u32 change = __byte_perm('A' | 'C' << 8 | 'T' << 16 | 'G' << 24, 0, selector) ^ (word & 0xdfdfdfdf);
    return (((change & 0x7f7f7f7f) + 0x7f7f7f7f) | change) >> 7 & 0x01010101;
}

// The 64 bits from `shift` on in the words of lane `source` and the next two.
DEVICE u64 from_three_lanes(u32 source, u32 word, u32 shift) {
    const u32 middle = from_lane(source + 1, word);
    const u32 high = __funnelshift_r(middle, from_lane(source + 2, word), shift);
    return __funnelshift_r(from_lane(source, word), middle, shift) | u64(high) << 32;
}

KERNEL(SET_THREADS, 4) find_seeds(const __grid_constant__ Job<Seeds> job) {
    const Judge& judge = job.judge;
    const Seeds& table = job.own;
    const u64 mask = (1ull << 2 * table.len) - 1;
    const i64 step = thread_count() / WARP * SEED_LANES * 16;
    i64 first = thread_index() / WARP * SEED_LANES * 16;
    for (uint4 next = judge.text.vector(first + lane() * 16); first < judge.text.end; first += step) {
        const uint4 vector = next;
        next = judge.text.vector(first + step + lane() * 16);
        const u32 own = packed(vector, two_bits), after = from_lane(lane() + 1, own);
        u32 starts = 0;
#pragma unroll 1
        for (u32 last = table.stride - 1; last < 16 && lane() < SEED_LANES; last += table.stride) {
            const bool passes = table.may_hold(__funnelshift_r(own, after, 2 * last) & u32(mask));
            starts = (starts | (passes ? 0xffff0000 : 0)) >> table.stride & 0xffff;
        }
        u32 lanes = warp_ballot(starts != 0);
        if (lanes == 0) continue;

        const u32 odd = packed(vector, odd_letters), place = lane() % 16;
        for (; lanes != 0; lanes &= lanes - 1, lanes &= lanes - 1) {
            const int source = __ffs(lane() < 16 ? lanes : lanes & (lanes - 1)) - 1;
            const u64 letters = from_three_lanes(source, own, 2 * place) & mask;
            const bool is_plain = (from_three_lanes(source, odd, 2 * place) & mask) == 0;
            // A half that has no lane left asks the last one, which has no starts.
            if (!(from_lane(source, starts) >> place & 1)) continue;

            const u32* bucket = table.bucket(letters);
            const i64 at = first + source * 16 + place;
            for (u32 index = __ldg(bucket), end = __ldg(bucket + 1); index < end; index++) {
                const Seed seed = table.seeds[index];
                if (seed.letters == (letters | WHOLE) && is_plain) {
                    judge.report(seed.needle, at, at + table.len, 0);
                } else if ((seed.letters & ~WHOLE) == letters && judge.text.holds(at, at + table.len)) {
                    take(judge, {seed.needle, seed.offset, at, judge.needles.errors + 1});
                }
            }
        }
    }
}
