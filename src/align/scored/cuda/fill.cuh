// Gotoh's recurrence for pairs of any length, in strips of the target that each go to a warp.
//
// A lane holds ROWS letters of the target, and the warp takes the query past them with each lane
// one letter behind the last. The last lane's scores go to the pair's edge in global memory, 32
// columns at a time, and there the next strip waits for them. An entry of the edge is one word that
// names its strip, and so is its own signal:
//
//     63      48 47                        32 31     0
//     | strip   | two deletions, as distances | score |
//
// Warps draw the strips in an order in which the one above comes first, so the one that is waited
// for is always running. One long pair thus spreads over the whole card.
#pragma once

#include "band.cuh"

// Below any score, and still safe to add penalties to.
constexpr int NO_SCORE = -(1 << 30);

struct FillArgs {
    CodeTables tables;
    const BandedPair* pairs;
    // Ticket `t` is for strip `first_strip + t / count` of pair `t % count`.
    u32* drawn;
    u32 count, first_strip, tickets;
};

// What comes down into a lane's first row: the score above it, that of a deletion under each cost,
// and the shared address of the scores of the column's letter.
struct alignas(16) Inflow {
    int score, deletions[2];
    u32 scores;
};

// A tag is never 0, which is what an edge starts with. No two strips of a launch have the same.
DEVICE u32 strip_tag(u32 strip) { return strip & 0x7fff | 0x8000; }

DEVICE u64 to_entry(u32 strip, const Inflow& flow) {
    const u32 below = u8(flow.score - flow.deletions[0]) | u8(flow.score - flow.deletions[1]) << 8;
    return u64(strip_tag(strip) << 16 | below) << 32 | u32(flow.score);
}

DEVICE Inflow await_entry(u32 strip, const u64* place) {
    const auto load = [&] { return *static_cast<const volatile u64*>(place); };
    u64 entry = load();
    // Sleep leaves the scheduler to other warps.
    while (entry >> 48 != strip_tag(strip)) __nanosleep(100), entry = load();
    const int score = entry;
    return {score, {score - u8(entry >> 32), score - u8(entry >> 40)}};
}

// What enters a warp at one step, and what leaves it.
struct Passage {
    Inflow entering, leaving;
};

// What a block shares: the scoring, and for each warp the passages of 32 steps.
struct FillRoom {
    Passage passages[THREADS / WARP][WARP];
    u8 codes[BYTE_VALUES];
    i8 scores[MOST_CODES * MOST_CODES];
};

// A pointer would cost each cell a second addition, for the start of the shared memory.
DEVICE int shared_byte(u32 address) {
    int value;
    asm("ld.shared.s8 %0, [%1];" : "=r"(value) : "r"(address));
    return value;
}

// One lane's rows in the column that it filled last.
template <u32 ROWS, u32 GAPS> struct LaneRows {
    // A rank is a score times this, with the earlier rows ahead on a tie.
    static constexpr int RANKS = MOST_LANE_ROWS;

    int scores[ROWS], insertions[GAPS][ROWS], corner;
    u32 codes[ROWS];
    int top, best_rank = NO_SCORE, best_column = 0;
    // Which of them is the target's last, if any is.
    u32 last;

    DEVICE LaneRows(const CodeTables& tables, const FillRoom& room, const BandedPair& pair, int top,
                    bool is_at_border)
        : top(top), last(pair.rows - 1 - top) {
        const auto before = [&](int row) {
            return is_at_border ? pair.border(tables, row, 0) : NO_SCORE;
        };
        corner = before(top);
#pragma unroll
        for (int own = 0; own < ROWS; own++) {
            const int row = top + own + 1;
            codes[own] = row <= pair.rows ? room.codes[pair.target[row - 1]] : tables.padding();
            scores[own] = before(row);
#pragma unroll
            for (u32 kind = 0; kind < GAPS; kind++)
                insertions[kind][own] = scores[own] - tables.first[kind];
        }
    }

    // Fills the next column, and turns `flow` into that for the next lane. No cell is below
    // `floor`.
    DEVICE void fill(const CodeTables& tables, int floor, Inflow& flow) {
        const auto gain = [&](u32 own) { return shared_byte(flow.scores + codes[own]); };
        // Each score is used for the row below before it is replaced, so none changes its register.
        int paired = max(corner + gain(0), floor);
        corner = flow.score;
#pragma unroll
        for (u32 own = 0; own < ROWS; own++) {
            int score = paired;
            if (own + 1 < ROWS) paired = max(scores[own] + gain(own + 1), floor);
#pragma unroll
            for (u32 kind = 0; kind < GAPS; kind++)
                score = max(score, max(insertions[kind][own], flow.deletions[kind]));
#pragma unroll
            for (u32 kind = 0; kind < GAPS; kind++) {
                const int opened = score - tables.first[kind];
                insertions[kind][own] = max(insertions[kind][own] - tables.further[kind], opened);
                flow.deletions[kind] = max(flow.deletions[kind] - tables.further[kind], opened);
            }
            scores[own] = score;
        }
        flow.score = scores[ROWS - 1];
    }

    // Looks for an end in that column: in the target's last row, or in any if the alignment is
    // local. Padding never beats the rows above it.
    DEVICE void seek(int column, bool is_local) {
        int rank = best_rank;
        if (is_local) {
#pragma unroll
            for (int own = 0; own < ROWS; own++)
                rank = max(rank, scores[own] * RANKS + RANKS - 1 - own);
        } else if (last < ROWS) {
            // Indexing would take the scores to local memory.
            int score = 0;
#pragma unroll
            for (u32 own = 0; own < ROWS; own++) score += scores[own] * (1 << last >> own & 1);
            rank = score * RANKS + RANKS - 1 - last;
        }
        if (rank > best_rank) best_rank = rank, best_column = column;
    }

    DEVICE void store(u32* words) const {
#pragma unroll
        for (u32 own = 0; own < ROWS; own += 4) {
            const u32 low = __byte_perm(scores[own], scores[own + 1], 0x40);
            const u32 high = __byte_perm(scores[own + 2], scores[own + 3], 0x40);
            words[own / 4 * WARP] = __byte_perm(low, high, 0x5410);
        }
    }

    // Its best end, once it has filled its last column.
    DEVICE EndCell end(const BandedPair& pair, int last_column) const {
        EndCell end = {NO_SCORE};
        if (best_rank > NO_SCORE) {
            const int place = u32(best_rank) % RANKS;
            end = {(best_rank - place) / RANKS, u32(top + RANKS - place), u32(best_column)};
        }
#pragma unroll
        for (int own = 0; own < ROWS; own++) {
            const int row = top + own + 1;
            const bool may_end = pair.end & FREE_TARGET ? row <= pair.rows : row == pair.rows;
            const EndCell cell = {scores[own], u32(row), u32(last_column)};
            if (may_end && last_column == pair.columns && cell.beats(end)) end = cell;
        }
        return end;
    }
};

// What comes down into a strip in one column.
DEVICE Inflow enter_strip(const CodeTables& tables, const FillRoom& room, const BandedPair& pair,
                          u32 strip, int height, int column) {
    const int score = strip == 0 ? pair.border(tables, 0, column) : NO_SCORE;
    Inflow flow = {score, {score - tables.first[0], score - tables.first[1]}};
    const u32 code = room.codes[pair.query[column - 1]];
    const u32 scores = __cvta_generic_to_shared(room.scores + code * tables.count);
    if (strip > 0 && column <= pair.right((strip - 1) * height, height)) {
        flow = await_entry(strip - 1, pair.edge + column - 1);
        if (pair.checkpoints && strip % pair.stride == 0) {
            u64* row = pair.checkpoints + u64(strip / pair.stride - 1) * pair.width;
            row[column - 1 - pair.left(strip * height)] = to_entry(strip - 1, flow);
        }
    }
    flow.scores = scores;
    return flow;
}

// With SEEKS an alignment may end in any column, and without it the cells may be kept.
template <u32 ROWS, u32 GAPS, bool SEEKS>
DEVICE void fill_strip(const CodeTables& tables, FillRoom& room, const BandedPair pair, u32 strip) {
    constexpr int HEIGHT = WARP * ROWS, STRIDE = step_words(ROWS);
    const int top = strip * HEIGHT, left = pair.left(top),
              floor = pair.start & FREE_BOTH ? 0 : NO_SCORE;
    const u32 width = pair.right(top, HEIGHT) - left;
    const u32 last_lane = (min(pair.rows - top, HEIGHT) - 1) / ROWS, steps = width + last_lane;
    const u32 own_width = lane() <= last_lane ? width : 0;
    Passage* passages = room.passages[threadIdx.x / WARP];
    const bool keeps_cells = !SEEKS && pair.cells;
    u32* cells = pair.cells_at(strip, 0, ROWS) + lane();

    LaneRows<ROWS, GAPS> rows(tables, room, pair, top + lane() * ROWS, left == 0);
    Inflow flow = {};
    for (u32 first = 0; first < steps; first += WARP) {
        if (first + lane() < width)
            passages[lane()].entering =
                enter_strip(tables, room, pair, strip, HEIGHT, left + first + lane() + 1);
        __syncwarp();
        Passage *passage = passages, *const end = passages + min(WARP, steps - first);
#pragma unroll 1
        for (u32 column = first - lane(); passage != end; passage++, column++, cells += STRIDE) {
            flow.score = __shfl_up_sync(ALL_LANES, flow.score, 1);
            flow.scores = __shfl_up_sync(ALL_LANES, flow.scores, 1);
#pragma unroll
            for (u32 kind = 0; kind < GAPS; kind++)
                flow.deletions[kind] = __shfl_up_sync(ALL_LANES, flow.deletions[kind], 1);
            if (column >= own_width) continue;
            if (lane() == 0) flow = passage->entering;
            rows.fill(tables, floor, flow);
            if (SEEKS) rows.seek(left + column + 1, pair.end & FREE_BOTH);
            if (keeps_cells) rows.store(cells);
            if (lane() == WARP - 1) passage->leaving = flow;
        }
        __syncwarp();
        const u32 place = first + lane() - (WARP - 1);
        if (top + HEIGHT < pair.rows && place < width) {
            Inflow last = passages[lane()].leaving;
            last.deletions[1] = last.deletions[GAPS - 1];
            *static_cast<volatile u64*>(pair.edge + left + place) = to_entry(strip, last);
        }
    }

    EndCell end = rows.end(pair, left + width);
#pragma unroll
    for (u32 distance = WARP / 2; distance > 0; distance /= 2) {
        const auto swapped = [&](u32 value) { return __shfl_xor_sync(ALL_LANES, value, distance); };
        const EndCell other = {int(swapped(end.score)), swapped(end.row), swapped(end.column)};
        if (other.beats(end)) end = other;
    }
    if (lane() == 0) pair.ends[strip] = end;
}

template <u32 ROWS, u32 GAPS, bool SEEKS> DEVICE void fill_strips(const FillArgs& args) {
    __shared__ FillRoom room;
    const CodeTables& tables = args.tables;
    for (u32 at = threadIdx.x; at < BYTE_VALUES; at += THREADS) room.codes[at] = tables.codes[at];
    for (u32 at = threadIdx.x; at < tables.count * tables.count; at += THREADS)
        room.scores[at] = tables.scores[at];
    __syncthreads();

    const auto draw = [&] { return from_lane(0, lane() == 0 ? atomicAdd(args.drawn, 1) : 0); };
    for (u32 ticket = draw(); ticket < args.tickets; ticket = draw()) {
        const BandedPair pair = args.pairs[ticket % args.count];
        const u32 strip = args.first_strip + ticket / args.count;
        if (strip * WARP * ROWS < pair.rows)
            fill_strip<ROWS, GAPS, SEEKS>(tables, room, pair, strip);
        __syncwarp();
    }
}
