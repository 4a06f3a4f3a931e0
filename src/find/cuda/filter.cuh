// The search at the speed of memory, for as long as few starts look like hits.
//
// A lane takes 16 slots a step. It hashes the window at each, with multiplications that leave
// the logic units free, and compares with the needle's hash. Most steps end there. In the others
// the window is compared exactly, and the warp checks each candidate's whole length together.
//
// Those checks are paid from a credit that grows with each step. A tile that runs out of it is
// given up to walk.cuh, so the filter's work is linear too.
#pragma once

#include "search.cuh"

// The steps whose loads are in flight together.
constexpr u32 STEPS_AHEAD = 4;

// A unit of credit checks a candidate's first 32 bytes, or a round of further ones. The walk
// takes about as long over a step as the filter does over four candidates.
constexpr int FIRST_CREDIT = 16;
constexpr int CREDIT_PER_STEP = 4;

struct Window {
    u32 values[2];
    u32 masks[2];
    u32 hash;
};

struct Filter {
    Search search;
    // For each needle in turn, the value and the mask of each letter.
    const uchar2* letters;
    u64* tiles_given_up;
    // A needle too long for a tile's credit borrows from the whole search, up to a limit.
    u64* borrowed;
    u64 credit_limit;
    Window windows[2];
    // The bits that every letter of the windows compares, in each byte. The hash sees only these.
    u32 common_mask;
    u32 multipliers[2];
};

// The 24 bytes that the windows of a lane's 16 slots cover.
struct Stretch {
    u32 words[6];
};

template <bool GUARDED> DEVICE Stretch load_stretch(const Text& text, i64 at) {
    uint4 own = GUARDED ? text.vector(at) : text.load<uint4>(at);
    uint2 next = GUARDED ? uint2{text.word(at + 16), text.word(at + 20)} : text.load<uint2>(at + 16);
    return {{own.x, own.y, own.z, own.w, next.x, next.y}};
}

template <u32 NEEDLES> DEVICE bool any_hash_matches(const Filter& job, Stretch stretch) {
#pragma unroll
    for (u32& word : stretch.words) word &= job.common_mask;
    bool any = false;
#pragma unroll
    for (u32 i = 0; i < 16; i++) {
        u32 hash = word_at(stretch.words, i) * job.multipliers[0] +
                   word_at(stretch.words, i + 4) * job.multipliers[1];
#pragma unroll
        for (u32 needle = 0; needle < NEEDLES; needle++) any |= hash == job.windows[needle].hash;
    }
    return any;
}

// A bit for each of the lane's slots at which the window matches.
DEVICE u32 window_matches(const Window& window, const Stretch& stretch) {
    u32 matches = 0;
#pragma unroll
    for (u32 i = 0; i < 16; i++) {
        u32 differences = ((word_at(stretch.words, i) ^ window.values[0]) & window.masks[0]) |
                          ((word_at(stretch.words, i + 4) ^ window.values[1]) & window.masks[1]);
        if (differences == 0) matches |= 1 << i;
    }
    return matches;
}

DEVICE bool borrow(const Filter& job, int& credit) {
    u64 rounds = job.search.length / ROUND_BYTES;
    if (rounds < FIRST_CREDIT) return false;
    u64 before = lane() == 0 ? atomicAdd(job.borrowed, rounds) : 0;
    if (from_lane(0, before) >= job.credit_limit) return false;
    credit += rounds;
    return true;
}

// Whether the needle lies at `at`. The whole warp asks together. The answer is void if the
// credit is negative afterwards.
DEVICE bool is_hit(const Filter& job, u32 needle, i64 at, int& credit) {
    const i64 length = job.search.length;
    const uchar2* letters = job.letters + needle * length;
    const u8* bytes = job.search.text.origin + at;
    auto differs = [&](i64 i) {
        if (i >= length) return false;
        uchar2 letter = __ldg(letters + i);
        return (__ldg(bytes + i) & letter.y) != letter.x;
    };

    if (warp_any(differs(lane()))) return false;
    for (i64 round = WARP; round < length; round += ROUND_BYTES) {
        if (--credit < 0 && !borrow(job, credit)) return false;
        bool any = false;
#pragma unroll
        for (u32 i = 0; i < ROUND_BYTES; i += WARP) any |= differs(round + i + lane());
        if (warp_any(any)) return false;
    }
    return true;
}

// Of each lane's candidates in the step that starts at `slot`, those that are hits.
DEVICE u32 check(const Filter& job, u32 needle, i64 slot, u32 candidates, int& credit) {
    u32 hits = 0;
    for (u32 lanes = warp_ballot(candidates != 0); lanes != 0; lanes &= lanes - 1) {
        u32 owner = __ffs(lanes) - 1;
        for (u32 left = from_lane(owner, candidates); left != 0; left &= left - 1) {
            if (--credit < 0) return 0;
            u32 bit = __ffs(left) - 1;
            i64 at = slot + owner * 16 + bit - job.search.anchor;
            if (is_hit(job, needle, at, credit) && lane() == owner) hits |= 1 << bit;
        }
    }
    return hits;
}

template <u32 NEEDLES, bool GUARDED> DEVICE void filter_tile(const Filter& job, u64 tile) {
    const Search& search = job.search;
    const i64 tile_slot = tile * TILE_SLOTS;
    constexpr u32 AHEAD = GUARDED ? 1 : STEPS_AHEAD;
    int credit = FIRST_CREDIT;
    u32 marked_steps = 0, count = 0;

#pragma unroll 1
    for (u32 first = 0; first < TILE_STEPS; first += AHEAD) {
        Stretch stretches[AHEAD];
#pragma unroll
        for (u32 i = 0; i < AHEAD; i++) {
            i64 at = tile_slot + (first + i) * STEP_SLOTS + lane() * 16;
            stretches[i] = load_stretch<GUARDED>(search.text, at);
        }
        credit += AHEAD * CREDIT_PER_STEP;

#pragma unroll
        for (u32 i = 0; i < AHEAD; i++) {
            if (!warp_any(any_hash_matches<NEEDLES>(job, stretches[i]))) continue;

            const i64 slot = tile_slot + (first + i) * STEP_SLOTS, own = slot + lane() * 16;
#pragma unroll
            for (u32 needle = 0; needle < NEEDLES; needle++) {
                u32 hits = window_matches(job.windows[needle], stretches[i]);
                if (GUARDED) hits &= search.real_slots(own);
                if (search.length > WINDOW) hits = check(job, needle, slot, hits, credit);
                if (search.marks) *search.marks_of(needle, own) = hits;
                count += __popc(hits);
            }
            marked_steps |= 1 << (first + i);

            if (credit < 0) {
                if (lane() == 0) {
                    search.steps[tile] = GIVEN_UP;
                    atomicAdd(job.tiles_given_up, 1ull);
                }
                return;
            }
        }
    }

    if (marked_steps == 0) return;
    count = warp_sum(count);
    if (lane() == 0) {
        search.steps[tile] = marked_steps;
        search.hits.add(tile, count);
    }
}

template <u32 NEEDLES> DEVICE void filter(const Filter& job) {
    const Search& search = job.search;
    const u64 tile = thread_index() / WARP;
    if (tile >= search.tiles) return;
    const i64 from = tile * TILE_SLOTS, to = from + TILE_SLOTS;
    if (search.first_slot <= from && to + WINDOW <= search.end_slot) {
        filter_tile<NEEDLES, false>(job, tile);
    } else {
        filter_tile<NEEDLES, true>(job, tile);
    }
}
