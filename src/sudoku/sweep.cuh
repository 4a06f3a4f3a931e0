// One round of deductions on a board: those of `cpu/sweep.rs`, which explains them. Where rows meet
// boxes, a table in shared memory takes work off the integer units, which are the limit.
#pragma once

#include "board.cuh"

constexpr u32 TRIADS = 0111 * ROWS;

// A word holds a matrix of 3 by 3 bits for each stack. This gives each place the bit of the next
// column, round and round, and clears all else.
DEVICE u32 next_column(u32 matrices) {
    return (matrices >> 1 & 0333 * ROWS) | (matrices << 2 & 0444 * ROWS);
}

// Leaves stray bits above the third row.
DEVICE u32 next_row(u32 word) { return word >> PITCH | word << 2 * PITCH; }

DEVICE u32 on_permutations(u32 matrices) {
    u32 turned = next_column(matrices);
    return next_column(next_row((matrices & next_row(turned)) | (turned & next_row(matrices))));
}

// For each set of a band's triads, the cells of those that lie on a permutation. The triad of a row
// and a box is bit `row + 3 * box` of the index.
struct TriadTable {
    u32 cells[512];

    DEVICE void fill() {
        for (u32 set = threadIdx.x; set < 512; set += blockDim.x) {
            u32 matrix = 0, whole = 0;
            for (u32 at = 0; at < 9; ++at) matrix |= (set >> at & 1) << (at % 3 * PITCH + at / 3);
            matrix &= on_permutations(matrix);
            for (u32 box = 0; box < 3; ++box) whole |= (matrix >> box & ROWS) * 7 << 3 * box;
            cells[set] = whole;
        }
        __syncthreads();
    }

    DEVICE u32 allowed(u32 band) const {
        u32 triads = (band | band >> 1 | band >> 2) & TRIADS;
        // The product has the three rows' triads side by side from bit 18.
        return cells[triads * (1 | 1 << 9 | 1 << 18) >> 18 & 511];
    }
};

struct Swept {
    bool is_dead, has_stalled;
    // The cells with no candidate or that two digits claim, with several candidates, and with two.
    Cells conflicts, open, pairs;
};

// `placed` is the sum of the cells that the last sweep found taken, which only ever grows.
DEVICE Swept sweep(Board& board, u32& placed, const TriadTable& table) {
    u32 least = ~0u;
    FOR_DIGITS {
        u32 columns = 0;
        FOR_BANDS {
            u32 cells = board.of[digit][band];
            columns += ((cells | cells >> PITCH | cells >> 2 * PITCH) & 511) << band * PITCH;
        }
        columns = on_permutations(columns);
        FOR_BANDS {
            u32& cells = board.of[digit][band];
            cells &= (columns >> band * PITCH & 511) * ROWS;
            cells &= table.allowed(cells);
            least = min(least, cells);
        }
    }

    Swept swept;
    u32 all_taken = 0, new_singles = 0;
    FOR_BANDS {
        u32 once = 0, twice = 0, thrice = 0, taken = 0, alone_in_row[9];
        FOR_DIGITS {
            twice |= once & board.of[digit][band];
            once |= board.of[digit][band];
        }
        u32 naked = once & ~twice;
        FOR_DIGITS {
            u32& cells = board.of[digit][band];
            cells &= naked | ~rows_with(cells & naked);
            alone_in_row[digit] = cells & ~rows_with(cells & (cells - ROWS));
            taken |= alone_in_row[digit];
        }
        once = twice = 0;
        FOR_DIGITS {
            u32 cells = board.of[digit][band] &= alone_in_row[digit] | ~taken;
            thrice |= twice & cells;
            twice |= once & cells;
            once |= cells;
        }
        swept.conflicts.of[band] = (once ^ BAND) | (twice & taken) | (naked & ~taken);
        swept.open.of[band] = twice;
        swept.pairs.of[band] = twice & ~thrice;
        new_singles |= once & ~twice & ~taken;
        all_taken += taken;
    }
    swept.is_dead = least == 0 || swept.conflicts.any();
    swept.has_stalled = all_taken == placed && new_singles == 0;
    placed = all_taken;
    return swept;
}
