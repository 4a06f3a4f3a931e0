// Batches of pairs, one for each thread, each in a sliding band of up to 256 diagonals. The method
// is that of `cpu/lanes.rs`, and so is the tracing from a band saved every 32 rows.
//
// A warp's scratch memory is interleaved, so that its threads' accesses coalesce:
//
//     scratch[(slot * WORDS + word) * 32 + lane]     slots 0..32: Pv and Ph of the traced rows
//                                                    slots 32..48: their D0, in words
//                                                    slots 48..: the saved bands
#pragma once

#include "myers.cuh"

struct BandTask {
    u64 target, query;
    u32 columns, rows;
    int first_diagonal;
    // The greatest cost that is exact and wanted.
    u32 limit;
    u64 scratch;
};

struct BandResult {
    u32 cost, start, end, first_edit;
};

struct BandArgs {
    PlanesView planes;
    const BandTask* tasks;
    BandResult* results;
    // All null unless the paths are wanted.
    Deltas* scratch;
    u32* edits;
    u32* edit_count;
    u32 count, mode;
};

// The cells of a word that cost one more than the cell to their left, and than the one above.
struct alignas(8) Pluses {
    u32 pv, ph;
};

// What the walk needs of the rows being traced: an entry for each word of each row, a warp apart.
struct Cells {
    Pluses* pluses;
    u32* d0;
};

template <u32 WORDS>
struct Band {
    Deltas row[WORDS];

    DEVICE Band(int first_diagonal, u32 mode) {
#pragma unroll
        for (u32 i = 0; i < WORDS; i++) {
            const u32 padding = low_bits(max(-first_diagonal - int(i * BITS), 0));
            row[i] = {mode == INFIX ? 0 : ~padding, padding};
        }
    }

    // Moves down through the rows `top..end` of one word of the query, and counts the bits of D0
    // on the first diagonal. With `KEEP`, it fills `cells`.
    template <bool KEEP>
    DEVICE u32 compute(const PlanesView& planes, const BandTask& task, u32 top, u32 end,
                       Cells cells) {
        const u64 window = task.target + top + i64(task.first_diagonal);
        u32 low[WORDS + 1], high[WORDS + 1], more[MOST_PLANES - 2][WORDS + 2];
        planes.read<WORDS + 1>(0, window, low);
        planes.read<WORDS + 1>(1, window, high);
        const u32 query_low = planes.bits(0, task.query + top);
        const u32 query_high = planes.bits(1, task.query + top);
#pragma unroll 1
        for (u32 plane = 2; plane < planes.count; plane++) {
            planes.read<WORDS + 1>(plane, window, more[plane - 2]);
            more[plane - 2][WORDS + 1] = planes.bits(plane, task.query + top);
        }

        u32 zeros = 0;
#pragma unroll 1
        for (u32 bit = 0; bit < end - top; bit++) {
            u32 differs[WORDS] = {}, d0[WORDS];
            const auto compare = [&](const u32* target, u32 query) {
#pragma unroll
                for (u32 i = 0; i < WORDS; i++) {
                    differs[i] |=
                        __funnelshift_r(target[i], target[i + 1], bit) ^ broadcast_bit(query, bit);
                }
            };
            compare(low, query_low);
            compare(high, query_high);
#pragma unroll 1
            for (u32 i = 0; i < planes.count - 2; i++) compare(more[i], more[i][WORDS + 1]);

            Deltas down[WORDS];
            d0_ph_mh<WORDS>(row, differs, 0, d0, down);
            zeros += d0[0] & 1;
#pragma unroll
            for (u32 i = 0; i < WORDS; i++) {
                row[i] = pv_mv(__funnelshift_r(d0[i], i + 1 < WORDS ? d0[i + 1] : 0, 1), down[i]);
                if (!KEEP) continue;
                // The row's bits are already those of the next row, one column on.
                const u32 pv = __funnelshift_l(i ? row[i - 1].plus : 0, row[i].plus, 1);
                cells.pluses[(bit * WORDS + i) * WARP] = {pv, down[i].plus};
                cells.d0[(bit * WORDS + i) * WARP] = d0[i];
            }
        }
        return zeros;
    }
};

DEVICE void slide_over_matches(const PlanesView& planes, const BandTask& task, BandWalk& walk) {
    for (u32 equal = BITS; equal == BITS; walk.slide(equal)) {
        u32 differs = 0;
#pragma unroll 2
        for (u32 plane = 0; plane < planes.count; plane++) {
            differs |= planes.bits(plane, task.target + walk.column - BITS) ^
                       planes.bits(plane, task.query + walk.row - BITS);
        }
        equal = min(u32(__clz(differs)), min(walk.row, walk.column));
    }
}

// Walks back through the rows below `top`.
template <u32 WORDS>
DEVICE void walk_rows(const PlanesView& planes, const BandTask& task, u32 top, Cells cells,
                      BandWalk& walk) {
    const auto is_inside = [&] { return walk.row > top && walk.column > 0; };
    const auto diagonal = [&] { return walk.column - walk.row - task.first_diagonal; };
    const auto entry = [&] { return ((walk.row - 1 - top) * WORDS + diagonal() / BITS) * WARP; };
    const auto is_set = [&](u32 word) { return word >> diagonal() % BITS & 1; };
    while (is_inside()) {
        if (!walk.is_in_gap()) {
            walk.take(preferred(is_set(cells.d0[entry()]), is_set(cells.pluses[entry()].pv)));
        }
        while (walk.is_in_gap() && is_inside()) {
            const Pluses pluses = cells.pluses[entry()];
            if (is_set(walk.last == DELETION ? pluses.pv : pluses.ph)) {
                walk.take(walk.last);
            } else {
                walk.last = MATCH;
            }
        }
        if (!walk.is_in_gap()) slide_over_matches(planes, task, walk);
    }
}

template <u32 WORDS>
DEVICE void solve_band(const BandArgs& args) {
    if (thread_index() >= args.count) return;
    const BandTask task = args.tasks[thread_index()];
    Deltas* const scratch = args.scratch + task.scratch;
    const Cells cells = {reinterpret_cast<Pluses*>(scratch) + lane(),
                         reinterpret_cast<u32*>(scratch + BITS * WORDS * WARP) + lane()};
    const auto saved = [&](u32 top, u32 word) -> Deltas& {
        return scratch[((TRACED_SLOTS + top / BITS) * WORDS + word) * WARP + lane()];
    };

    Band<WORDS> band(task.first_diagonal, args.mode);
    End first = {int(task.rows) - task.first_diagonal, int(task.rows) + task.first_diagonal};
    for (u32 top = 0; top < task.rows; top += BITS) {
#pragma unroll
        for (u32 i = 0; i < WORDS && args.scratch; i++) saved(top, i) = band.row[i];
        first.cost -= band.template compute<false>(args.planes, task, top,
                                                   min(top + BITS, task.rows), {});
    }
    const int count = min(int(task.columns) - first.column, int(WORDS * BITS - 1));
    const End end = best_end<WORDS>(first, band.row, count, args.mode);
    BandResult result = {u32(end.cost), 0, u32(end.column), 0};

    if (args.scratch && result.cost <= task.limit) {
        result.first_edit = atomicAdd(args.edit_count, result.cost + 1);
        BandWalk walk = {task.rows, result.end, 0,
                          args.edits + result.first_edit + result.cost + 1};
        slide_over_matches(args.planes, task, walk);
        while (!walk.is_at_border()) {
            const u32 top = (walk.row - 1) / BITS * BITS;
#pragma unroll
            for (u32 i = 0; i < WORDS; i++) band.row[i] = saved(top, i);
            band.template compute<true>(args.planes, task, top, walk.row, cells);
            walk_rows<WORDS>(args.planes, task, top, cells, walk);
        }
        walk.finish(args.mode);
        result.start = walk.column;
    }
    args.results[thread_index()] = result;
}
