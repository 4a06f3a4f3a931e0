// What the kernels share: the planes, Myers' step and the writing of edits. `planes.rs`,
// `cpu/myers.rs` and `trace.rs` explain each.
//
// The first two planes, which are all that plain DNA has, stay in registers. Any others go through
// a loop over local memory, so that one kernel serves every alphabet.
#pragma once

#include "layout.cuh"
#include "warp.cuh"

constexpr u32 BITS = 32;

struct PlanesView {
    const u32* words;
    u64 stride;
    u32 count;

    // One bit of each of the letters from `at` on.
    template <u32 WORDS>
    DEVICE void read(u32 plane, u64 at, u32* bits) const {
        const u32* first = words + plane * stride + at / BITS;
#pragma unroll
        for (u32 i = 0; i < WORDS; i++) {
            bits[i] = __funnelshift_r(__ldg(first + i), __ldg(first + i + 1), u32(at));
        }
    }

    DEVICE u32 bits(u32 plane, u64 at) const {
        u32 word;
        read<1>(plane, at, &word);
        return word;
    }
};

// All ones if this bit of the word is set.
DEVICE u32 broadcast_bit(u32 word, u32 bit) { return int(word << (31 - bit)) >> 31; }

DEVICE u32 low_bits(u32 count) { return __funnelshift_lc(~0u, 0, count); }

struct alignas(8) Deltas {
    u32 plus, minus;

    DEVICE int sum(u32 mask = ~0u) const { return __popc(plus & mask) - __popc(minus & mask); }
};

// The first half of a step: D0, and in `down` Ph and Mh, from Pv and Mv of the row `above`. The top
// bit of `carry` is Mh of the column before the first.
template <u32 WORDS>
DEVICE void d0_ph_mh(const Deltas* above, const u32* differs, u32 carry, u32* d0, Deltas* down) {
    u32 xv[WORDS], sum[WORDS];
    asm volatile("add.cc.u32 %0, %0, %0;" : "+r"(carry));
#pragma unroll
    for (u32 i = 0; i < WORDS; i++) {
        xv[i] = ~differs[i] | above[i].minus;
        asm volatile("addc.cc.u32 %0, %1, %2;"
                     : "=r"(sum[i])
                     : "r"(xv[i] & above[i].plus), "r"(above[i].plus));
    }
#pragma unroll
    for (u32 i = 0; i < WORDS; i++) {
        // D0 = (((Xv & Pv) + Pv) ^ Pv) | Xv; Ph = Mv | ~(D0 | Pv); Mh = D0 & Pv
        d0[i] = (sum[i] ^ above[i].plus) | xv[i];
        down[i] = {above[i].minus | ~(d0[i] | above[i].plus), d0[i] & above[i].plus};
    }
}

// The second half, from Ph and Mh of the cells to the `left`: Pv = Mh | ~(D0 | Ph); Mv = D0 & Ph
DEVICE Deltas pv_mv(u32 d0, Deltas left) {
    return {left.minus | ~(d0 | left.plus), d0 & left.plus};
}

// Shifts the top bits of `low` in under `high`.
DEVICE Deltas shift_in(Deltas low, Deltas high) {
    return {__funnelshift_l(low.plus, high.plus, 1), __funnelshift_l(low.minus, high.minus, 1)};
}

// Moves a row of fixed columns down by one. The delta down the column before them is in the top
// bits of `before`, and that down the last column in those of the result.
template <u32 WORDS>
DEVICE Deltas step(Deltas* row, const u32* differs, Deltas before, u32* d0, Deltas* down) {
    d0_ph_mh<WORDS>(row, differs, before.minus, d0, down);
#pragma unroll
    for (u32 i = 0; i < WORDS; i++)
        row[i] = pv_mv(d0[i], shift_in(i ? down[i - 1] : before, down[i]));
    return down[WORDS - 1];
}

// A cell of the last row.
struct End {
    int cost, column;
};

// The best end among a cell and the `count` after it: the last, or with a free tail the least.
template <u32 WORDS>
DEVICE End best_end(End cell, const Deltas* row, int count, u32 mode) {
    End least = cell;
#pragma unroll
    for (u32 i = 0; i < WORDS; i++) {
        const u32 cells = max(min(count - int(i * BITS), int(BITS)), 0);
#pragma unroll 1
        for (u32 bit = 1; bit <= cells && mode != GLOBAL; bit++) {
            const int cost = cell.cost + row[i].sum(low_bits(bit));
            if (cost < least.cost) least = {cost, cell.column + int(bit)};
        }
        cell = {cell.cost + row[i].sum(low_bits(cells)), cell.column + int(cells)};
    }
    return mode == GLOBAL ? cell : least;
}

enum Operation : u32 { MATCH, MISMATCH, DELETION, INSERTION };

// The tie rule at a cell whose letters differ, outside a gap.
DEVICE Operation preferred(bool d0, bool pv) {
    return !d0 ? MISMATCH : pv ? DELETION : INSERTION;
}

// A walk back through a matrix, which fills its edits in from the last.
template <class Index>
struct BasicWalk {
    Index row, column, matches;
    u32* edits_end;
    // The last edit, until the walk has found that no gap goes on from it.
    Operation last;
    u32 padding;

    DEVICE bool is_in_gap() const { return last >= DELETION; }

    DEVICE bool is_at_border() const { return row == 0 || column == 0; }

    DEVICE void slide(u32 count) { row -= count, column -= count, matches += count; }

    DEVICE void take(Operation operation, bool writes = true) {
        for (; matches > MOST_MATCHES; matches -= MOST_MATCHES) put(MOST_MATCHES << 2, writes);
        put(u32(matches) << 2 | operation, writes);
        matches = 0, last = operation;
        row -= operation == MISMATCH || operation == INSERTION;
        column -= operation == MISMATCH || operation == DELETION;
    }

    DEVICE void finish(u32 mode, bool writes = true) {
        while (row > 0) take(INSERTION, writes);
        while (column > 0 && mode != INFIX) take(DELETION, writes);
        take(MATCH, writes);
    }

    DEVICE void put(u32 edit, bool writes) {
        --edits_end;
        if (writes) *edits_end = edit;
    }
};

using BandWalk = BasicWalk<u32>;
using Walk = BasicWalk<u64>;
