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

KERNEL(THREADS, 1) pack(Job job) {
    u32 puzzle = thread_index(), most = 0;
    if (puzzle >= job.len) return;
    Planes planes = {};
#pragma unroll
    for (u32 cell = 0; cell < CELLS; ++cell) {
        u32 value = job.puzzles[puzzle * CELLS + cell];
        most = max(most, value);
#pragma unroll
        for (u32 bit = 0; bit < 4; ++bit) {
            planes.of[cell / 27][bit] |= (value >> bit & 1) << bit_in_band(cell);
        }
    }
    if (most > 9) *job.has_bad_cell = 1;
    job.boards[puzzle].store(Board::of_clues(planes));
}

KERNEL(THREADS, BLOCKS) search(const __grid_constant__ Job job) {
    __shared__ TriadTable table;
    table.fill();

    Search search{job};
    Board board = {};
    u32 placed = UNSWEPT;
    bool takes_puzzles = lane() < job.takers;
    if (job.resumes) search.resume();
    for (u32 sweeps = 0;; ++sweeps) {
        if (search.goal == Search::IDLE && takes_puzzles) {
            u32 puzzle = atomicAdd(&job.progress->next_puzzle, 1);
            takes_puzzles = puzzle < job.len;
            if (takes_puzzles) search.begin(Search::COUNT, puzzle, job.boards + puzzle);
        }
        // Lanes read each other's stacks, and may overwrite each other's solutions.
        __syncwarp();
        u32 idle = warp_ballot(search.goal == Search::IDLE);
        if (idle == ALL_LANES) break;
        if (idle) search.share(idle);
        if (search.next) board = search.next->load(), search.next = nullptr, placed = UNSWEPT;
        __syncwarp();
        if (sweeps == job.sweeps) {
            job.progress->is_suspended = 1;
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
KERNEL(THREADS, 1) conclude(Job job) {
    u32 puzzle = thread_index();
    if (puzzle >= job.len) return;
    u64 count = job.counts[puzzle] = min(job.counts[puzzle], job.limit);
    if (!job.statuses) return;
    if (count == 0) {
        job.statuses[puzzle] = has_conflict(job.puzzles + puzzle * CELLS) ? INVALID : NONE;
        job.solutions[puzzle] = {};
    } else {
        job.statuses[puzzle] = job.limit == 1 ? SOLVED : count == 1 ? UNIQUE : MULTIPLE;
    }
}

KERNEL(THREADS, 1) unpack(Job job) {
    u32 index = thread_index(), cell = index % CELLS, value = 0;
    if (index >= job.len * CELLS) return;
    const u32* bits = job.solutions[index / CELLS].of[cell / 27];
#pragma unroll
    for (u32 bit = 0; bit < 4; ++bit) value |= (bits[bit] >> bit_in_band(cell) & 1) << bit;
    job.cells[index] = value;
}
