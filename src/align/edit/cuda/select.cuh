// The pairs of short sequences that are kept, chosen in the kernel so that no matrix leaves the card.
//
// A thread has one query, and takes it past a slice of the targets. The block shares Myers' `Eq` of
// each code for a tile of targets, so one load serves a step of several of them. Queries come in
// order of length, which makes a warp's loops equally long.
//
// Pairs are ranked by `distance * RANK_SCALE / scale`. Under a similarity that scale is the longer
// length, and else it is RANK_SCALE itself.
#pragma once

#include "dense.cuh"

struct SelectQuery {
    u64 start;
    u32 len, number;
    // The targets that it does not go with.
    u32 skip_from, skip_to;
};

struct SelectedPair {
    u32 query, target, distance;
};

struct SelectArgs {
    PlanesView planes;
    // One that is longer than a word is passed over.
    const Stretch* targets;
    const SelectQuery* queries;
    // All the pairs are counted, and as many are written as have room.
    SelectedPair* pairs;
    u64* count;
    u64 room;
    u32 target_count, query_count, slice, tile;
    // `top` is 0 to keep all that are within `bound` and have a rank below `cutoff`.
    u32 top, bound, cutoff, by_similarity;
};

// What one query keeps of its slice. Targets come in order, so a tie goes to the earlier.
struct Keeper {
    const SelectArgs& args;
    const u32 query;
    u32 cutoff, len = 0;
    // Each has its rank in the high half, then the target in 24 bits and the distance in 8.
    u64* best;

    DEVICE void write(u32 target, u32 distance) const {
        const u64 place = atomicAdd(args.count, 1);
        if (place < args.room) args.pairs[place] = {query, target, distance};
    }

    DEVICE void take(u32 target, u32 distance, u32 scale) {
        if (args.top == 0) return write(target, distance);
        const u64 entry = u64(distance * RANK_SCALE / scale) << 32 | target << 8 | distance;
        len = min(len + 1, args.top);
        u32 place = len - 1;
        for (; place > 0 && best[place - 1] > entry; place--) best[place] = best[place - 1];
        best[place] = entry;
        if (len == args.top) cutoff = best[len - 1] >> 32;
    }

    DEVICE void finish() const {
        for (u32 place = 0; place < len; place++) write(u32(best[place]) >> 8, u8(best[place]));
    }
};

template <class Word> struct alignas(16) WordGroup {
    static constexpr u32 COUNT = 16 / sizeof(Word), LETTERS = 8 * sizeof(Word);
    Word words[COUNT];
};

template <class Word> DEVICE Word plane_word(const PlanesView& planes, u32 plane, u64 at) {
    u32 halves[2] = {};
    planes.read<sizeof(Word) / 4>(plane, at, halves);
    return halves[0] | u64(halves[1]) << 32;
}

// Fills in `Eq` of each code for the targets from `first` on, in the order of group and code.
template <class Word>
DEVICE void build_tile(const SelectArgs& args, u32 first, WordGroup<Word>* groups, u32* lengths) {
    using Group = WordGroup<Word>;
    const u32 own = threadIdx.x % args.tile, codes = 1 << args.planes.count;
    const Stretch target = args.targets[min(first + own, args.target_count - 1)];
    Word bits[SELECT_PLANES];
#pragma unroll
    for (u32 plane = 0; plane < SELECT_PLANES; plane++)
        bits[plane] = plane < args.planes.count ? plane_word<Word>(args.planes, plane, target.start) : 0;
    for (u32 code = threadIdx.x / args.tile; code < codes; code += SELECT_THREADS / args.tile) {
        Word differs = 0;
#pragma unroll
        for (u32 plane = 0; plane < SELECT_PLANES; plane++)
            differs |= bits[plane] ^ -Word(code >> plane & 1);
        groups[own / Group::COUNT * codes + code].words[own % Group::COUNT] = ~differs;
    }
    if (threadIdx.x < args.tile) lengths[own] = min(target.len, u64(Group::LETTERS + 1));
}

template <class Word> DEVICE void select_pairs(const SelectArgs& args) {
    using Group = WordGroup<Word>;
    __shared__ u32 lengths[SELECT_TILE];
    // The groups of a tile, and then a column of codes for each thread.
    extern __shared__ uint4 shared[];
    const u32 codes = 1 << args.planes.count;
    Group* groups = reinterpret_cast<Group*>(shared);
    u8* letters = reinterpret_cast<u8*>(groups + args.tile / Group::COUNT * codes) + threadIdx.x;

    const u32 slices = (args.target_count + args.slice - 1) / args.slice;
    const u32 own = blockIdx.x / slices * SELECT_THREADS + threadIdx.x;
    const SelectQuery query = own < args.query_count ? args.queries[own] : SelectQuery{0, 0, 0, 0, ~0u};
    for (u32 at = 0; at < query.len; at++) {
        u32 code = 0;
        for (u32 plane = 0; plane < args.planes.count; plane++)
            code |= (args.planes.bits(plane, query.start + at) & 1) << plane;
        letters[at * SELECT_THREADS] = code;
    }

    u64 best[SELECT_TOP];
    Keeper keeper = {args, query.number, args.cutoff, 0, best};
    const u32 start = blockIdx.x % slices * args.slice, end = min(start + args.slice, args.target_count);
    for (u32 first = start; first < end; first += args.tile) {
        __syncthreads();
        build_tile(args, first, groups, lengths);
        __syncthreads();
        for (u32 member = 0; member < min(args.tile, end - first); member += Group::COUNT) {
            const Group* group = groups + member / Group::COUNT * codes;
            Word pv[Group::COUNT], mv[Group::COUNT] = {};
#pragma unroll
            for (u32 i = 0; i < Group::COUNT; i++) pv[i] = ~Word(0);
#pragma unroll 4
            for (u32 at = 0; at < query.len; at++) {
                const Group eq = group[letters[at * SELECT_THREADS]];
#pragma unroll
                for (u32 i = 0; i < Group::COUNT; i++) {
                    const Word d0 = (((eq.words[i] & pv[i]) + pv[i]) ^ pv[i]) | eq.words[i] | mv[i];
                    const Word ph = (mv[i] | ~(d0 | pv[i])) * 2 + 1, mh = (pv[i] & d0) * 2;
                    pv[i] = mh | ~(d0 | ph), mv[i] = ph & d0;
                }
            }
#pragma unroll
            for (u32 i = 0; i < Group::COUNT; i++) {
                const u32 target = first + member + i, len = lengths[member + i];
                const Word span = len >= Group::LETTERS ? ~Word(0) : (Word(1) << len) - 1;
                const u32 distance = query.len + __popcll(pv[i] & span) - __popcll(mv[i] & span);
                const u32 scale = args.by_similarity ? max(max(len, query.len), 1u) : RANK_SCALE;
                if (distance * RANK_SCALE >= keeper.cutoff * scale) continue;
                const bool is_skipped = target >= query.skip_from && target < query.skip_to;
                if (distance <= args.bound && len <= Group::LETTERS && target < end && !is_skipped)
                    keeper.take(target, distance, scale);
            }
        }
    }
    keeper.finish();
}
