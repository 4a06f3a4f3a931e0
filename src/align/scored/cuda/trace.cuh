// Walks from the corner of a filled band back to the start, a pair in each thread. It is the walk
// of `traceback.rs`, on the low bytes of the cells.
#pragma once

#include "band.cuh"

// The numbers of `Operation`.
enum Step : u32 { EQUAL, UNEQUAL, DELETED, INSERTED };

struct TracedPath {
    // Before the launch, the least score that is worth tracing and where its scratch ends. After
    // it, the corner's score and where its edits start.
    int score;
    u32 place;
    u32 len, row, column;
};

struct PathArgs {
    CodeTables tables;
    const BandedPair* pairs;
    TracedPath* paths;
    u32* scratch;
    // The first word counts those that follow.
    u32* edits;
    u32 count, lane_rows;
};

struct Traceback {
    const CodeTables& tables;
    const BandedPair pair;
    const u32 lane_rows;
    int row, column, score;
    // The runs are written backwards, and the one that may still grow is held here.
    u32* runs;
    u32 run = 0;

    DEVICE void push(Step step, u32 len) {
        if (run != 0 && len > 0 && (run & 3) != step) *--runs = run, run = 0;
        if (len > 0) run = (run | RUN | step) + (len << 2);
    }

    // Turns the score of a neighbouring cell into that of this one, if this one was filled.
    DEVICE bool look(int row, int column, int& near) const {
        if (row == 0 || column == 0) return near = pair.border(tables, row, column), true;
        const int height = WARP * lane_rows, strip = (row - 1) / height, top = strip * height;
        if (column <= pair.left(top) || column > pair.right(top, height)) return false;
        const u32 owner = (row - 1 - top) / lane_rows, own = (row - 1 - top) % lane_rows;
        const u32* words = pair.cells_at(strip, column - 1 - pair.left(top) + owner, lane_rows);
        near += i8((words[own / 4 * WARP + owner] >> own % 4 * 8) - near);
        return true;
    }

    DEVICE bool pair_letters() {
        const u8 target = pair.target[row - 1], query = pair.query[column - 1];
        const int gain = tables.scores[tables.codes[query] * tables.count + tables.codes[target]];
        int before = score - gain;
        if (gain != tables.reward && !(look(row - 1, column - 1, before) && before == score - gain))
            return false;
        push(tables.symbols[target] == tables.symbols[query] ? EQUAL : UNEQUAL, 1);
        row--, column--, score = before;
        return true;
    }

    // Takes the longest gap of this kind that adds up, if there is one.
    DEVICE bool take_gap(Step step) {
        const int down = step == DELETED, across = step == INSERTED;
        int start = score, longest = 0;
        for (int len = 1; len <= (down ? row : column); len++) {
            if (!look(row - down * len, column - across * len, start)) break;
            if (start < score + tables.further[1] * len) break;
            if (start == score + tables.gap(len)) longest = len;
        }
        push(step, longest);
        row -= down * longest, column -= across * longest, score += tables.gap(longest);
        return longest > 0;
    }

    DEVICE void walk() {
        while (row > 0 && column > 0 && !(pair.start & FREE_BOTH && score == 0)) {
            if (!pair_letters() && !take_gap(DELETED) && !take_gap(INSERTED)) __trap();
        }
        if (column == 0 && !(pair.start & FREE_TARGET)) push(DELETED, row), row = 0;
        if (row == 0 && !(pair.start & FREE_QUERY)) push(INSERTED, column), column = 0;
        if (run != 0) *--runs = run;
    }
};

DEVICE void trace_paths(const PathArgs& args) {
    if (thread_index() >= args.count) return;
    const BandedPair pair = args.pairs[thread_index()];
    TracedPath& path = args.paths[thread_index()];
    const int score = pair.ends[(pair.rows - 1) / (WARP * args.lane_rows)].score;
    u32* const end = args.scratch + path.place;
    Traceback traceback = {args.tables, pair, args.lane_rows, pair.rows, pair.columns, score, end};
    if (score >= path.score) traceback.walk();

    const u32 len = end - traceback.runs, place = atomicAdd(args.edits, len);
    for (u32 at = 0; at < len; at++) args.edits[1 + place + at] = traceback.runs[at];
    path = {score, place, len, u32(traceback.row), u32(traceback.column)};
}
