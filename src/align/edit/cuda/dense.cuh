// Many targets against each query: whole matrices, a target in each thread's registers.
//
// A warp takes 32 targets and a few queries. All its threads are in the same row of the same
// query, so none waits for another, and a word of 32 cells takes twelve instructions.
#pragma once

#include "myers.cuh"

struct Stretch {
    u64 start, len;
};

struct DenseArgs {
    PlanesView planes;
    const Stretch* targets;
    const Stretch* queries;
    // A row for each query. Distances above `most` are written as that.
    u32* distances;
    u64 target_count, query_count, first_warp;
    u32 queries_a_warp, mode, most;
};

template <u32 WORDS>
DEVICE void solve_dense(const DenseArgs& args) {
    const u64 warp = args.first_warp + thread_index() / WARP;
    const u64 warps_a_row = (args.target_count + WARP - 1) / WARP;
    const u64 own = warp % warps_a_row * WARP + lane();
    const u64 first_query = warp / warps_a_row * args.queries_a_warp;
    if (own >= args.target_count) return;

    const PlanesView planes = args.planes;
    const Stretch target = args.targets[own];
    constexpr u32 ALL_WORDS = (MOST_PLANES - 2) * WORDS;
    u32 low[WORDS], high[WORDS],
        more[ALL_WORDS < DENSE_SPARE_WORDS ? ALL_WORDS : DENSE_SPARE_WORDS];
    planes.read<WORDS>(0, target.start, low);
    planes.read<WORDS>(1, target.start, high);
#pragma unroll 1
    for (u32 plane = 2; plane < planes.count; plane++) {
        planes.read<WORDS>(plane, target.start, more + (plane - 2) * WORDS);
    }

    for (u64 index = first_query; index < min(first_query + args.queries_a_warp, args.query_count);
         index++) {
        const Stretch query = args.queries[index];
        Deltas row[WORDS];
#pragma unroll
        for (u32 i = 0; i < WORDS; i++) row[i] = {args.mode == INFIX ? 0 : ~0u, 0};

        for (u32 top = 0; top < u32(query.len); top += BITS) {
            const u32 query_low = planes.bits(0, query.start + top);
            const u32 query_high = planes.bits(1, query.start + top);
            u32 query_more[MOST_PLANES - 2];
#pragma unroll 1
            for (u32 plane = 2; plane < planes.count; plane++) {
                query_more[plane - 2] = planes.bits(plane, query.start + top);
            }
#pragma unroll 1
            for (u32 bit = 0; bit < min(u32(query.len) - top, BITS); bit++) {
                u32 differs[WORDS] = {}, d0[WORDS];
                const auto compare = [&](const u32* target, u32 query) {
#pragma unroll
                    for (u32 i = 0; i < WORDS; i++)
                        differs[i] |= target[i] ^ broadcast_bit(query, bit);
                };
                compare(low, query_low);
                compare(high, query_high);
#pragma unroll 1
                for (u32 i = 0; i < planes.count - 2; i++) compare(more + i * WORDS, query_more[i]);
                Deltas down[WORDS];
                step<WORDS>(row, differs, {~0u, 0}, d0, down);
            }
        }
        const End end = best_end<WORDS>({int(query.len), 0}, row, target.len, args.mode);
        args.distances[index * args.target_count + own] = min(u32(end.cost), args.most);
    }
}
