// Edit distances and alignments. Each of the three methods has its header, which explains it.

#include "edit/cuda/bands.cuh"
#include "edit/cuda/dense.cuh"
#include "edit/cuda/strips.cuh"

#define BANDS(words) KERNEL(THREADS, 1) bands_##words(Bands job) { solve_band<words>(job); }
BANDS(1) BANDS(2) BANDS(4) BANDS(8)

#define DENSE(words) KERNEL(THREADS, 1) dense_##words(Dense job) { solve_dense<words>(job); }
DENSE(1) DENSE(2) DENSE(4) DENSE(5) DENSE(8) DENSE(10) DENSE(16) DENSE(24) DENSE(32)

KERNEL(THREADS, 1) strips(Strips job) { solve_strips(job); }

KERNEL(WARP, 1) traces(Traces job) { trace_strips(job); }

struct Encode {
    const u8* letters;
    u64 len;
    // The symbol of each byte.
    const u8* symbols;
    // Where the first letter goes in the first plane.
    u32* words;
    u64 stride;
    u32 bits, is_reversed;
};

// Turns resident letters into planes, a letter for each thread.
KERNEL(THREADS, 1) encode(Encode job) {
    const u64 at = thread_index();
    const u64 source = job.is_reversed ? job.len - 1 - at : at;
    const u32 symbol = at < job.len ? job.symbols[job.letters[source]] : 0;
    u32* word = job.words + at / BITS;
    for (u32 bits = job.bits; bits; bits &= bits - 1, word += job.stride) {
        const u32 plane = warp_ballot(symbol & bits & -bits);
        if (lane() == 0 && at < job.len) *word = plane;
    }
}
