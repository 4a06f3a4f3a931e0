// The guesses of one thread, by the rules of `cpu/search.rs`.
//
// Lanes without a puzzle take over the oldest guesses of the others in their warp, which have the
// most work below them. So a puzzle's solutions are counted in memory. The walk to the smallest
// solution must keep its order, and a search without patience its weights, so those stay whole.
#pragma once

#include "sweep.cuh"
#include "warp.cuh"

struct Progress {
    u32 next_puzzle, is_suspended;
};

struct SudokuArgs {
    const u8* puzzles;
    u8* cells;
    u8* statuses;
    u64* counts;
    Line* boards;
    Planes* solutions;
    // Level by level, a line for each thread: weights, a suspended search, then the stack.
    Line* scratch;
    Progress* progress;
    u32* has_bad_cell;
    u64 limit;
    u32 len;
    // The lanes of each warp that take puzzles.
    u32 takers;
    // The most sweeps in this launch, and whether an earlier one has left its searches suspended.
    u32 sweeps, resumes;
};

// A cell with two candidates if there is one, in the band with the most open cells.
DEVICE Cells likeliest(Cells open, Cells pairs) {
    Cells cells = pairs.any() ? pairs : open;
    u32 best = 0;
    FOR_BANDS best = max(best, (cells.of[band] ? __popc(open.of[band]) : 0) << 2 | (3 - band));
    return cells.first_in(3 - best % 4);
}

struct Search {
    // Goals below these are probes of the board at that depth of the stack.
    static constexpr u32 SMALLEST = STACK, COUNT = STACK + 1, IDLE = STACK + 2;

    const SudokuArgs& args;
    u32 goal = IDLE, puzzle = 0, misses = 0, bottom = 0, top = 0;
    // Where the next board is, unless it is in the registers.
    const Line* next = nullptr;

    DEVICE Line* line(u32 level, u32 thread = threadIdx.x) const {
        return args.scratch + ((level * gridDim.x + blockIdx.x) * THREADS + thread);
    }
    DEVICE Line* stack(u32 depth, u32 thread = threadIdx.x) const {
        return line(OWN_LINES + depth, thread);
    }

    DEVICE void begin(u32 new_goal, u32 new_puzzle, const Line* board, u32 new_misses = 0) {
        goal = new_goal, puzzle = new_puzzle, next = board, misses = new_misses, bottom = top = 0;
    }

    // Keeps the search, whose board is in the registers, for the next launch.
    DEVICE void suspend(const Board& board) const {
        line(WEIGHT_LINES)->store(board);
        u32* state = line(WEIGHT_LINES + 1)->words;
        state[0] = goal, state[1] = puzzle, state[2] = misses, state[3] = bottom, state[4] = top;
    }

    DEVICE void resume() {
        const u32* state = line(WEIGHT_LINES + 1)->words;
        goal = state[0], puzzle = state[1], misses = state[2], bottom = state[3], top = state[4];
        if (goal != IDLE) next = line(WEIGHT_LINES);
    }

    // Pairs the idle lanes off with those that have a guess to spare. The whole warp calls this.
    DEVICE void share(u32 idle) {
        // Another lane may have reached the limit.
        if (goal == COUNT && next && __ldcg(args.counts + puzzle) >= args.limit) goal = IDLE;
        bool can_give = goal == COUNT && misses < PATIENCE && bottom < top;
        u32 givers = warp_ballot(can_give), before = (1u << lane()) - 1;
        if (!givers) return;

        u32 rank = __popc((can_give ? givers : idle) & before);
        bool takes = (idle >> lane() & 1) && rank < __popc(givers);
        u32 giver = takes ? __fns(givers, 0, rank + 1) : lane();
        u32 its_puzzle = from_lane(giver, puzzle), its_misses = from_lane(giver, misses);
        const Line* board = stack(from_lane(giver, bottom), threadIdx.x - lane() + giver);
        if (takes) begin(COUNT, its_puzzle, board, its_misses);
        bottom += can_give && rank < __popc(idle);
    }

    DEVICE void advance(Board& board, const Swept& swept) {
        if (swept.is_dead) {
            if (misses + 1 < PATIENCE) {
                ++misses;
            } else {
                weigh(swept.conflicts);
            }
            backtrack();
        } else if (swept.has_stalled && swept.open.any()) {
            Cells cell = goal == SMALLEST ? swept.open.first() : likeliest(swept.open, swept.pairs);
            if (misses == PATIENCE) cell = heaviest(board, swept.open);
            stack(top++)->store(board.split(cell));
        } else if (swept.has_stalled) {
            note_solution(board);
        }
    }

   private:
    DEVICE void backtrack() {
        if (top > bottom) {
            next = stack(--top);
        } else {
            goal = IDLE;
        }
    }

    DEVICE void note_solution(const Board& board) {
        if (goal < SMALLEST) return end_probe();
        u64 before = goal == COUNT ? atomicAdd(args.counts + puzzle, 1) : 0;
        if (args.cells && before == 0) args.solutions[puzzle] = board.values();
        misses = 0;
        if (goal == COUNT && before + 1 < args.limit) {
            backtrack();
        } else if (args.cells && args.limit == 2 && before == 1) {
            begin(SMALLEST, puzzle, args.boards + puzzle);
        } else {
            goal = IDLE;
        }
    }

    // The probed board has a solution, so the walk goes on from its first open cell.
    DEVICE void end_probe() {
        top = goal, goal = SMALLEST;
        Board board = stack(top)->load();
        Cells open = {};
        FOR_BANDS {
            u32 once = 0;
            FOR_DIGITS {
                open.of[band] |= once & board.of[digit][band];
                once |= board.of[digit][band];
            }
        }
        stack(top++)->store(board.split(open.first()));
        stack(top)->store(board);
        next = stack(top);
    }

    // Notes a dead end of a search without patience, which may be the end of a probe.
    DEVICE void weigh(Cells conflicts) {
        FOR_BANDS {
            u32* weights = line(band)->words;
            u32 cells = __popc(conflicts.of[band]) <= WIDEST_CONFLICT ? conflicts.of[band] : 0;
#pragma unroll 1
            for (u32 bit = 0; bit < LINE_WORDS && misses < PATIENCE; ++bit) weights[bit] = 1;
            for (; cells; cells &= cells - 1) ++weights[__ffs(cells) - 1];
        }
        misses = PATIENCE;
        if (goal + 1 == top) --top, goal = SMALLEST;
    }

    // The cell with the most weight for each candidate. On the way to the smallest solution, a free
    // choice starts a probe.
    DEVICE Cells heaviest(const Board& board, Cells open) {
        if (goal == SMALLEST) {
            goal = top;
            stack(top++)->store(board);
        }
        Cells best = {};
        float most = -1;
        FOR_BANDS {
            for (u32 cells = open.of[band]; cells; cells &= cells - 1) {
                u32 bit = __ffs(cells) - 1, candidates = 0;
                FOR_DIGITS candidates += board.of[digit][band] >> bit & 1;
                float share = __fdividef(line(band)->words[bit], candidates);
                if (share > most) most = share, best = {}, best.of[band] = 1 << bit;
            }
        }
        return best;
    }
};
