// One pair's matrix, cut into strips of rows and kept to a band of diagonals.
//
// A strip has all its rows in each of its columns, so the cells that are filled form a staircase
// around the band. Those outside it count as far below any score. Every cell within it is reached
// by some real alignment, so neighbours differ by less than 128, and the low byte of each is enough
// to trace a path.
#pragma once

#include "codes.cuh"

// The cell in which an alignment ends, and its score.
struct EndCell {
    int score;
    u32 row, column;

    DEVICE bool beats(const EndCell& other) const {
        if (score != other.score) return score > other.score;
        return row != other.row ? row < other.row : column < other.column;
    }
};

// The words of cells that a warp keeps at each step.
DEVICE constexpr u32 step_words(u32 lane_rows) { return lane_rows / 4 * WARP; }

struct BandedPair {
    const u8* target;
    const u8* query;
    // The last row of a strip, with an entry for each column. Each strip replaces that of the one
    // above.
    u64* edge;
    // Null, or the low bytes of all cells in the order of strip, step, word and lane.
    u32* cells;
    // Null, or the entries above every `stride`th strip, from its first column on.
    u64* checkpoints;
    // The best end in each strip.
    EndCell* ends;
    int rows, columns;
    // The diagonals from `low` to below `high`, which count columns less rows.
    int low, high;
    // The most columns of any strip.
    u32 width, stride;
    // Bits for where an alignment may start, and where it may end.
    u32 start, end;

    // The column before the first of the strip below the row `top`, and its last column.
    DEVICE int left(int top) const { return max(0, top + low - 1); }
    DEVICE int right(int top, int height) const { return min(columns, top + height + high - 1); }

    // The score of a cell in row 0 or column 0.
    DEVICE int border(const CodeTables& tables, int row, int column) const {
        return start & (column == 0 ? FREE_TARGET : FREE_QUERY) ? 0 : -tables.gap(row + column);
    }

    // The words that lane 0 stores at one step of a strip.
    DEVICE u32* cells_at(u32 strip, u32 step, u32 lane_rows) const {
        return cells + (u64(strip) * (width + WARP - 1) + step) * step_words(lane_rows);
    }
};
