// Sudoku with a puzzle in each thread, whose board stays in 27 registers.
//
// Every thread of a warp sweeps its board in step, and only the short choice of its next board
// diverges. A thread that finishes takes the next puzzle from a counter, so none waits for a hard
// one. When the puzzles run out, the threads of a warp share those that are left. A launch
// ends after a fixed number of sweeps, and the next goes on where it stopped.
//
// Turning cells into boards and back would stall a whole warp for one thread, so it has kernels of
// its own.

#include "search.cuh"

constexpr u32 CELLS = 81;
// No sweep finds these cells placed, so a new board is never taken to have stalled.
constexpr u32 UNSWEPT = ~0u;

DEVICE u32 bit_in_band(u32 cell) { return cell % 27 / 9 * PITCH + cell % 9; }

KERNEL(THREADS, 1) pack(SudokuArgs args) {
    u32 puzzle = thread_index(), most = 0;
    if (puzzle >= args.len) return;
    Planes planes = {};
#pragma unroll
    for (u32 cell = 0; cell < CELLS; ++cell) {
        u32 value = args.puzzles[puzzle * CELLS + cell];
        most = max(most, value);
#pragma unroll
        for (u32 bit = 0; bit < 4; ++bit) {
            planes.of[cell / 27][bit] |= (value >> bit & 1) << bit_in_band(cell);
        }
    }
    if (most > 9) *args.has_bad_cell = 1;
    args.boards[puzzle].store(Board::of_clues(planes));
}

KERNEL(THREADS, BLOCKS) search(const __grid_constant__ SudokuArgs args) {
    __shared__ TriadTable table;
    table.fill();

    Search search{args};
    Board board = {};
    u32 placed = UNSWEPT;
    bool takes_puzzles = lane() < args.takers;
    if (args.resumes) search.resume();
    for (u32 sweeps = 0;; ++sweeps) {
        if (search.goal == Search::IDLE && takes_puzzles) {
            u32 puzzle = atomicAdd(&args.progress->next_puzzle, 1);
            takes_puzzles = puzzle < args.len;
            if (takes_puzzles) search.begin(Search::COUNT, puzzle, args.boards + puzzle);
        }
        // Lanes read each other's stacks, and may overwrite each other's solutions.
        __syncwarp();
        u32 idle = warp_ballot(search.goal == Search::IDLE);
        if (idle == ALL_LANES) break;
        if (idle) search.share(idle);
        if (search.next) board = search.next->load(), search.next = nullptr, placed = UNSWEPT;
        __syncwarp();
        if (sweeps == args.sweeps) {
            args.progress->is_suspended = 1;
            break;
        }
        if (search.goal != Search::IDLE) search.advance(board, sweep(board, placed, table));
    }
    search.suspend(board);
}

DEVICE bool has_conflict(const u8* cells) {
    u32 seen[27] = {}, repeats = 0;
#pragma unroll
    for (u32 cell = 0; cell < CELLS; ++cell) {
        u32 digit = 1 << cells[cell] % 16 >> 1;
        u32 &row = seen[cell / 9], &column = seen[9 + cell % 9];
        u32& box = seen[18 + cell / 27 * 3 + cell % 9 / 3];
        repeats |= (row | column | box) & digit;
        row |= digit, column |= digit, box |= digit;
    }
    return repeats;
}

// Lanes that share a puzzle may each count one solution past the limit.
KERNEL(THREADS, 1) conclude(SudokuArgs args) {
    u32 puzzle = thread_index();
    if (puzzle >= args.len) return;
    u64 count = args.counts[puzzle] = min(args.counts[puzzle], args.limit);
    if (!args.statuses) return;
    if (count == 0) {
        args.statuses[puzzle] = has_conflict(args.puzzles + puzzle * CELLS) ? INVALID : NONE;
        args.solutions[puzzle] = {};
    } else {
        args.statuses[puzzle] = args.limit == 1 ? SOLVED : count == 1 ? UNIQUE : MULTIPLE;
    }
}

KERNEL(THREADS, 1) unpack(SudokuArgs args) {
    u32 index = thread_index(), cell = index % CELLS, value = 0;
    if (index >= args.len * CELLS) return;
    const u32* bits = args.solutions[index / CELLS].of[cell / 27];
#pragma unroll
    for (u32 bit = 0; bit < 4; ++bit) value |= (bits[bit] >> bit_in_band(cell) & 1) << bit;
    args.cells[index] = value;
}
