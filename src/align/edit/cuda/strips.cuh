// Pairs of any length, in strips of 2,048 columns that each go to a warp.
//
// A lane holds 64 columns and computes them in tiles of 32 rows. It hands the deltas down its last
// column to the next lane, which is one tile behind, and the last lane writes them to the strip's
// right edge in global memory. There the next strip's first lane waits for them:
//
//     lane     0   1   2 ...  31 | 0   1          An edge starts as all ones, which no deltas
//     tile     t  t-1 t-2    t-31| u  u-1         are, so each entry is its own signal.
//
// Warps draw the strips in an order in which a strip's left neighbour comes first, so the one that
// is waited for is always running. One long pair thus spreads over the whole card.
//
// To trace, a warp recomputes a strip from a saved row and keeps what went into each tile. It then
// recomputes only the tiles on the path, with lane `r` keeping row `r`.
#pragma once

#include "myers.cuh"

constexpr u32 LANE_COLUMNS = LANE_WORDS * BITS;
constexpr u64 NOT_READY = ~0ull;

struct alignas(16) LaneRow {
    Deltas words[LANE_WORDS];
};

struct Strip {
    // Where the letters of its first column and its first row lie in the planes.
    u64 target, query;
    u64 top_row;
    // An entry for each tile, its first row in the top bits. Past `left_tiles` the deltas are +1.
    const u64* left;
    u64* right;
    // Null unless the path is wanted.
    LaneRow* checkpoints;
    u32 tiles, left_tiles, last_tile_rows, columns;
    // What each cell of the top row costs more than the last, and the tiles above the next strip.
    u32 slope, tiles_above_next;
};

// Costs, less that of the strip's top left corner.
struct StripResult {
    i64 next_corner, end_cost, end_column;
};

// One bit of each of some letters in every plane. The further planes are kept apart, as an array
// that is indexed in a loop would take the first two to local memory with it.
template <u32 WORDS>
struct Letters {
    using More = u32[MOST_PLANES - 2][WORDS];
    u32 low[WORDS], high[WORDS];
    More& more;

    DEVICE Letters(const PlanesView& planes, u64 at, More& more) : more(more) {
        planes.read<WORDS>(0, at, low);
        planes.read<WORDS>(1, at, high);
#pragma unroll 1
        for (u32 plane = 2; plane < planes.count; plane++)
            planes.read<WORDS>(plane, at, more[plane - 2]);
    }
};

// Moves `row` down through a tile, and returns the deltas down its last column. `visit` is given
// each row's number, its unequal letters, its D0, and its Ph and Mh.
template <class Visit>
DEVICE Deltas compute_tile(const PlanesView& planes, const Letters<LANE_WORDS>& target,
                           u64 query_at, u32 rows, LaneRow& row, Deltas left, Visit visit) {
    Letters<1>::More more;
    const Letters<1> query(planes, query_at, more);
    Deltas right = {};
    const auto compute_row = [&](u32 bit, u32 more_planes) {
        u32 differs[LANE_WORDS] = {}, d0[LANE_WORDS];
        const auto compare = [&](const u32* target, const u32* query) {
#pragma unroll
            for (u32 i = 0; i < LANE_WORDS; i++)
                differs[i] |= target[i] ^ broadcast_bit(*query, bit);
        };
        compare(target.low, query.low);
        compare(target.high, query.high);
#pragma unroll 1
        for (u32 i = 0; i < more_planes; i++) compare(target.more[i], query.more[i]);
        const Deltas before = {left.plus << bit, left.minus << bit};
        Deltas down[LANE_WORDS];
        right = shift_in(step<LANE_WORDS>(row.words, differs, before, d0, down), right);
        visit(bit, differs, d0, down);
    };
    // A lone warp has no other to fill the gaps that branches leave.
    if (rows == BITS && planes.count == 2) {
#pragma unroll
        for (u32 bit = 0; bit < BITS; bit++) compute_row(bit, 0);
        return right;
    }
#pragma unroll 1
    for (u32 bit = 0; bit < rows; bit++) compute_row(bit, planes.count - 2);
    return {right.plus << (BITS - rows), right.minus << (BITS - rows)};
}

DEVICE u64 peek_left(const Strip& strip, u32 tile) {
    return tile < strip.left_tiles ? *static_cast<const volatile u64*>(strip.left + tile) : ~0u;
}

// Runs the lanes up to `last_lane` through the tiles `first..end`. `enter` is given each tile's
// number and left deltas before it is computed, and `leave` its right deltas after.
template <class Enter, class Leave>
DEVICE void sweep(const PlanesView& planes, const Strip& strip, u32 first, u32 end, u32 last_lane,
                  LaneRow& row, Enter enter, Leave leave) {
    Letters<LANE_WORDS>::More more;
    const Letters<LANE_WORDS> target(planes, strip.target + lane() * LANE_COLUMNS, more);
    Deltas right = {};
    u64 entry = NOT_READY;
    for (u32 lead = first; lead < end + last_lane; lead++) {
        for (u32 tries = 0; entry == NOT_READY; tries++) {
            // Sleep leaves the scheduler to other warps, and would delay a strip that is due.
            if (tries > 1) __nanosleep(200);
            entry = from_lane(0, peek_left(strip, lead));
        }
        Deltas left = {__shfl_up_sync(ALL_LANES, right.plus, 1),
                       __shfl_up_sync(ALL_LANES, right.minus, 1)};
        if (lane() == 0) left = {u32(entry), u32(entry >> 32)};
        // The next entry travels while this tile is computed.
        entry = peek_left(strip, lead + 1);

        const u32 tile = lead - lane();
        if (tile >= first && tile < end && lane() <= last_lane) {
            enter(tile, left);
            const u32 rows = tile + 1 == strip.tiles ? strip.last_tile_rows : BITS;
            right = compute_tile(planes, target, strip.query + u64(tile) * BITS, rows, row, left,
                                 [](u32, const u32*, const u32*, const Deltas*) {});
            leave(tile, right);
        }
        entry = from_lane(0, entry);
    }
}

struct StripArgs {
    PlanesView planes;
    const Strip* strips;
    const u32* order;
    StripResult* results;
    u32* drawn;
    u32 count, mode;
};

DEVICE StripResult solve_strip(const StripArgs& args, const Strip strip) {
    const u32 last_lane = (strip.columns - 1) / LANE_COLUMNS;

    LaneRow row;
    for (Deltas& word : row.words) word = {-strip.slope, 0};
    // Each lane's own: down the column before it, and down its last column to the next strip's top.
    i64 descent = 0, next_corner = strip.slope * STRIP_COLUMNS;
    const auto enter = [&](u32 tile, Deltas left) {
        descent += left.sum(tile + 1 == strip.tiles ? ~low_bits(BITS - strip.last_tile_rows) : ~0u);
        if (strip.checkpoints && tile % CHECKPOINT_TILES == 0) {
            strip.checkpoints[u64(tile / CHECKPOINT_TILES) * WARP + lane()] = row;
        }
    };
    const auto leave = [&](u32 tile, Deltas right) {
        if (lane() < WARP - 1) return;
        *static_cast<volatile u64*>(strip.right + tile) = u64(right.minus) << 32 | right.plus;
        if (tile < strip.tiles_above_next) next_corner += right.sum();
    };
    sweep(args.planes, strip, 0, strip.tiles, last_lane, row, enter, leave);

    const int column = lane() * LANE_COLUMNS;
    const End own = best_end<LANE_WORDS>({0, column}, row.words, strip.columns - column, args.mode);
    const i64 cost = descent + i64(strip.slope) * column + own.cost;
    StripResult result = {from_lane(WARP - 1, next_corner)};
    for (u32 other = 0; other <= last_lane; other++) {
        const StripResult end = {result.next_corner, from_lane(other, cost),
                                 from_lane(other, own.column)};
        if (other == 0 || args.mode == GLOBAL || end.end_cost < result.end_cost) result = end;
    }
    return result;
}

DEVICE void solve_strips(const StripArgs& args) {
    const auto draw = [&] { return from_lane(0, lane() == 0 ? atomicAdd(args.drawn, 1) : 0); };
    for (u32 ticket = draw(); ticket < args.count; ticket = draw()) {
        const StripResult result = solve_strip(args, args.strips[args.order[ticket]]);
        if (lane() == 0) args.results[args.order[ticket]] = result;
    }
}

struct StripTrace {
    Walk walk;
    // The strips that this launch may enter, and the column before the first.
    const Strip* strips;
    u64 first_column;
};

struct TraceArgs {
    PlanesView planes;
    StripTrace* traces;
    u32 mode;
    // The most that a trace goes back to before it stops.
    u32 checkpoints;
};

// Walks through the tile that holds the walk's cell, at this row and column of it.
DEVICE void trace_tile(const PlanesView& planes, u64 target_at, u64 query_at, LaneRow row,
                       Deltas left, int bit, int column, Walk& walk) {
    static_assert(LANE_COLUMNS == 64, "a row of a tile is one 64-bit word");
    u64 differs = 0, d0 = 0, pv = 0, ph = 0;
    const auto keep = [&](u32 bit, const u32* unequal, const u32* d0s, const Deltas* down) {
        if (bit != lane()) return;
        differs = u64(unequal[1]) << 32 | unequal[0];
        d0 = u64(d0s[1]) << 32 | d0s[0];
        pv = u64(row.words[1].plus) << 32 | row.words[0].plus;
        ph = u64(down[1].plus) << 32 | down[0].plus;
    };
    Letters<LANE_WORDS>::More more;
    compute_tile(planes, Letters<LANE_WORDS>(planes, target_at, more), query_at, BITS, row, left,
                 keep);

    while (bit >= 0 && column >= 0) {
        // Each lane looks at the cell of its row on the walk's diagonal.
        const int own = column - (bit - int(lane()));
        const auto is_set = [&](u64 word) { return word >> (own & 63) & 1; };
        const u32 stops = warp_ballot(own < 0 || is_set(differs)) << (31 - bit);
        const u32 gaps = warp_ballot(is_set(walk.last == DELETION ? pv : ph));
        Operation operation = walk.last;
        if (!walk.is_in_gap() || !(gaps >> bit & 1)) {
            const int equal = min(__clz(stops), bit + 1);
            walk.last = MATCH, walk.slide(equal), bit -= equal, column -= equal;
            if (bit < 0 || column < 0) return;
            operation = Operation(from_lane(bit, u32(preferred(is_set(d0), is_set(pv)))));
        }
        walk.take(operation, lane() == 0);
        bit -= operation != DELETION, column -= operation != INSERTION;
    }
}

// Takes a gap along a border, until the walk's `place` there is 0. A read against a whole genome has
// gaps of millions, so they are written as runs.
DEVICE void take_gap(Operation gap, u64& place, Walk& walk) {
    if (place > 0) walk.take(gap, lane() == 0);
    for (u32 count; (count = min(place, u64(MOST_MATCHES))) > 0; place -= count) {
        walk.put(RUN | count << 2 | gap, lane() == 0);
    }
}

// Runs in blocks of one warp.
DEVICE void trace_strips(const TraceArgs& args) {
    __shared__ LaneRow tops[CHECKPOINT_TILES][WARP];
    __shared__ Deltas lefts[CHECKPOINT_TILES][WARP];

    const StripTrace trace = args.traces[blockIdx.x];
    Walk walk = trace.walk;
    for (u32 done = 0; walk.row > 0 && walk.column > trace.first_column; done++) {
        if (done == args.checkpoints) break;
        const u64 index = (walk.column - 1 - trace.first_column) / STRIP_COLUMNS;
        const Strip strip = trace.strips[index];
        const u64 first_column = trace.first_column + index * STRIP_COLUMNS;
        const auto own_tile = [&] { return u32((walk.row - 1 - strip.top_row) / BITS); };
        const auto own_lane = [&] { return u32(walk.column - 1 - first_column) / LANE_COLUMNS; };

        const u32 first = own_tile() / CHECKPOINT_TILES * CHECKPOINT_TILES;
        LaneRow row = {};
        if (lane() <= own_lane())
            row = strip.checkpoints[u64(first / CHECKPOINT_TILES) * WARP + lane()];
        const auto enter = [&](u32 tile, Deltas left) {
            tops[tile - first][lane()] = row, lefts[tile - first][lane()] = left;
        };
        sweep(args.planes, strip, first, own_tile() + 1, own_lane(), row, enter,
              [](u32, Deltas) {});
        __syncwarp();

        while (walk.row > strip.top_row + u64(first) * BITS && walk.column > first_column) {
            const u32 tile = own_tile(), owner = own_lane();
            trace_tile(args.planes, strip.target + owner * LANE_COLUMNS,
                       strip.query + u64(tile) * BITS, tops[tile - first][owner],
                       lefts[tile - first][owner], (walk.row - 1) % BITS,
                       (walk.column - 1) % LANE_COLUMNS, walk);
        }
        __syncwarp();
    }
    if (walk.is_at_border()) {
        take_gap(INSERTION, walk.row, walk);
        if (args.mode != INFIX) take_gap(DELETION, walk.column, walk);
        walk.finish(args.mode, lane() == 0);
    }
    if (lane() == 0) args.traces[blockIdx.x].walk = walk;
}
