// Edit distances and alignments. Each of the three methods has its header, which explains it.

#include "edit/cuda/bands.cuh"
#include "edit/cuda/dense.cuh"
#include "edit/cuda/strips.cuh"

#define BANDS(words) KERNEL(THREADS, 1) bands_##words(BandArgs args) { solve_band<words>(args); }
BANDS(1) BANDS(2) BANDS(4) BANDS(8)

#define DENSE(words) KERNEL(THREADS, 1) dense_##words(DenseArgs args) { solve_dense<words>(args); }
DENSE(1) DENSE(2) DENSE(4) DENSE(5) DENSE(8) DENSE(10) DENSE(16) DENSE(24) DENSE(32)

KERNEL(THREADS, 1) strips(StripArgs args) { solve_strips(args); }

KERNEL(WARP, 1) traces(TraceArgs args) { trace_strips(args); }

struct EncodeArgs {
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
KERNEL(THREADS, 1) encode(EncodeArgs args) {
    const u64 at = thread_index();
    const u64 source = args.is_reversed ? args.len - 1 - at : at;
    const u32 symbol = at < args.len ? args.symbols[args.letters[source]] : 0;
    u32* word = args.words + at / BITS;
    for (u32 bits = args.bits; bits; bits &= bits - 1, word += args.stride) {
        const u32 plane = warp_ballot(symbol & bits & -bits);
        if (lane() == 0 && at < args.len) *word = plane;
    }
}
