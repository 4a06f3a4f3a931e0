// The local scores of many queries against many targets, in the two 16-bit halves of each word.
//
// A lane holds ROWS letters of two queries, one in each half, and a warp takes a target past them
// with each lane one letter behind the last. Queries lie end to end along the lanes, so that their
// lengths do not matter. A lane in which one starts ignores what the lane before it hands on:
//
//     lane        0   1   2   3  ...  31 | 0   1        The 32 lanes are a tile. Its last lane
//     low half    a   a   b   b       f  | f   g        leaves its row in global memory for the
//     high half   p   q   q   q       t  | u   u        next, which the same warp takes later.
//
// A block has some targets of about one length, and some tiles. For each tile it first builds a
// profile in shared memory: the scores of all its rows against each code.
//
// Scores count from SEARCH_ZERO, so that no half ever borrows from the other. A plain 32-bit
// multiply-add then adds both, on a unit that the maxima leave idle. A half that comes near
// SEARCH_LIMIT is wrong, and the host scores that pair again.
#pragma once

#include "codes.cuh"

struct SearchTarget {
    u64 start;
    // `edge` is where its row lies among those of its block.
    u32 len, edge;
    u64 number;
};

struct SearchBlock {
    u64 edges;
    u32 first_target, targets, first_tile, tiles;
};

struct SearchArgs {
    CodeTables tables;
    const u8* letters;
    const SearchTarget* targets;
    const SearchBlock* blocks;
    // For each half of each lane of each tile: the codes of its rows, and their query.
    const u8* rows;
    const uint2* owners;
    uint2* edges;
    // A row of `width` for each query.
    u32* scores;
    u32 width;
    // The compiler would turn a multiplication by a known 1 back into an addition.
    u32 one;
};

DEVICE u32 in_both_halves(int value) { return u32(value) * 0x10001u; }

// Positive half-precision floats are ordered as their bits are, so they serve cards without a
// maximum of 16-bit integers. Only `fresh` may be past the limit, where it is a NaN and so loses.
DEVICE u32 larger(u32 fresh, u32 other) {
#if __CUDA_ARCH__ >= 900
    return __vmaxs2(fresh, other);
#elif __CUDA_ARCH__ >= 800
    u32 result;
    asm("max.f16x2 %0, %1, %2;" : "=r"(result) : "r"(fresh), "r"(other));
    return result;
#else
    u32 wins;
    asm("set.gt.u32.f16x2 %0, %1, %2;" : "=r"(wins) : "r"(fresh), "r"(other));
    return (fresh & wins) | (other & ~wins);
#endif
}

DEVICE u32 largest(u32 fresh, u32 second, u32 third) {
#if __CUDA_ARCH__ >= 900
    return __vimax3_s16x2(fresh, second, third);
#else
    return larger(fresh, larger(second, third));
#endif
}

// Gotoh's recurrence on both halves at once.
struct Halves {
    u32 one, opening, extension, extension_in_halves;

    DEVICE explicit Halves(const SearchArgs& args)
        : one(args.one),
          opening(in_both_halves(-args.tables.first[0])),
          extension(in_both_halves(-args.tables.further[0])),
          extension_in_halves(in_both_halves(u16(-args.tables.further[0]))) {}

    DEVICE u32 add(u32 scores, u32 change) const { return scores * one + change; }

    DEVICE u32 extend_or(u32 gap, u32 opened) const {
#if __CUDA_ARCH__ >= 900
        return __viaddmax_s16x2(gap, extension_in_halves, opened);
#else
        return larger(add(gap, extension), opened);
#endif
    }
};

// The profile has four rows to a vector, in the order of code, vector and lane.
template <u32 ROWS> DEVICE void build_profile(const SearchArgs& args, u32 tile, u32* profile) {
    const CodeTables& tables = args.tables;
    for (u32 place = threadIdx.x; place < WARP * ROWS; place += SEARCH_THREADS) {
        const u32 owner = place / 4 % WARP, row = place / (4 * WARP) * 4 + place % 4;
        const u8* rows = args.rows + (u64(tile) * WARP + owner) * 2 * ROWS;
        const i8* low = tables.scores + rows[row] * tables.count;
        const i8* high = tables.scores + rows[ROWS + row] * tables.count;
        for (u32 code = 0; code < tables.count; code++)
            profile[code * WARP * ROWS + place] = low[code] + high[code] * 0x10000;
    }
}

// Gives the best scores in this lane's rows. `continued` masks the halves that go on from the lane
// before, and `edge` is replaced by the tile's last row.
template <u32 ROWS> DEVICE u32 score_tile(const SearchArgs& args, const uint4* profile,
                                          const u8* codes, const SearchTarget target, uint2* edge,
                                          u32 continued) {
    const Halves halves(args);
    const u32 zero = in_both_halves(SEARCH_ZERO);
    const u32 read_len = lane() == 0 && continued ? target.len : 0;
    const u32 written_len = lane() == WARP - 1 ? target.len : 0;
    const u32 padding = args.tables.padding();

    u32 scores[ROWS], across[ROWS], best = zero, corner = zero;
#pragma unroll
    for (u32 row = 0; row < ROWS; row++) scores[row] = across[row] = zero;
    // The score above the first row, and that of a gap which comes down into it. Past the target's
    // end those of the edge repeat, which does no harm, since padding only lowers them.
    uint2 from_edge = read_len > 0 ? *edge : uint2{zero, zero}, above = from_edge;
    const u8* letter = args.letters + target.start - lane();
    u32 code = lane() == 0 ? codes[*letter] : padding;
    edge -= lane();
#pragma unroll 1
    for (u32 column = -lane(), steps = target.len + WARP - 1; steps > 0; steps--, column++) {
        const uint4* vectors = profile + code * (WARP * ROWS / 4) + lane();
        letter++, edge++;
        code = column + 1 < target.len ? codes[*letter] : padding;
        if (column + 1 < read_len) from_edge = *edge;

        // Each score is used for the row below before it is replaced, so none changes its register.
        uint4 vector = vectors[0];
        u32 paired = halves.add(corner, vector.x),
            down = (above.y & continued) | (zero & ~continued);
        corner = (above.x & continued) | (zero & ~continued);
#pragma unroll
        for (u32 row = 0; row < ROWS; row++) {
            if (row % 4 == 3 && row + 1 < ROWS) vector = vectors[(row + 1) / 4 * WARP];
            const u32 below[4] = {vector.y, vector.z, vector.w, vector.x};
            const u32 next_paired = halves.add(scores[row], below[row % 4]);
            scores[row] = largest(paired, across[row], down);
            const u32 opened = halves.add(scores[row], halves.opening);
            across[row] = largest(halves.add(across[row], halves.extension), opened, zero);
            down = halves.extend_or(down, opened), paired = next_paired;
            if (row % 2 == 1) best = largest(best, scores[row - 1], scores[row]);
        }
        if (column < written_len) edge[-1] = {scores[ROWS - 1], down};
        above.x = __shfl_up_sync(ALL_LANES, scores[ROWS - 1], 1);
        above.y = __shfl_up_sync(ALL_LANES, down, 1);
        if (lane() == 0) above = from_edge;
    }
    return best;
}

template <u32 ROWS> DEVICE void search(const SearchArgs& args) {
    extern __shared__ uint4 shared[];
    u8* codes = reinterpret_cast<u8*>(shared);
    uint4* profile = shared + BYTE_VALUES / sizeof(uint4);
    if (threadIdx.x < BYTE_VALUES) codes[threadIdx.x] = args.tables.codes[threadIdx.x];

    const SearchBlock block = args.blocks[blockIdx.x];
    for (u32 tile = block.first_tile; tile < block.first_tile + block.tiles; tile++) {
        build_profile<ROWS>(args, tile, reinterpret_cast<u32*>(profile));
        __syncthreads();
        const uint2 owners = args.owners[u64(tile) * WARP + lane()];
        const u32 continued =
            (owners.x & QUERY_START ? 0 : 0xffff) | (owners.y & QUERY_START ? 0 : 0xffff0000);
        for (u32 index = threadIdx.x / WARP; index < block.targets;
             index += SEARCH_THREADS / WARP) {
            const SearchTarget target = args.targets[block.first_target + index];
            uint2* edge = args.edges + block.edges + target.edge;
            const u32 best = score_tile<ROWS>(args, profile, codes, target, edge, continued);
            const auto report = [&](u32 owner, u32 score) {
                if (owner == NO_QUERY) return;
                atomicMax(args.scores + u64(owner & ~QUERY_START) * args.width + target.number,
                          score);
            };
            report(owners.x, best & 0xffff);
            report(owners.y, best >> 16);
        }
        __syncthreads();
    }
}
