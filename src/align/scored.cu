// Scores and alignments of listed pairs. Each header explains its part.

#include "scored/cuda/fill.cuh"
#include "scored/cuda/trace.cuh"

#define FILL(rows, gaps)                                                                           \
    KERNEL(THREADS, 4) fill_##rows##_##gaps(FillArgs args) { fill_strips<rows, gaps, false>(args); } \
    KERNEL(THREADS, 3) seek_##rows##_##gaps(FillArgs args) { fill_strips<rows, gaps, true>(args); }
FILL(4, 1) FILL(8, 1) FILL(12, 1) FILL(16, 1)
FILL(4, 2) FILL(8, 2) FILL(12, 2) FILL(16, 2)

KERNEL(WARP, 1) paths(PathArgs args) { trace_paths(args); }
