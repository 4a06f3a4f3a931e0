// The pairs of short sequences that a threshold or a top N keeps.

#include "edit/cuda/select.cuh"

KERNEL(SELECT_THREADS, 4) select_32(SelectArgs args) { select_pairs<u32>(args); }
KERNEL(SELECT_THREADS, 4) select_64(SelectArgs args) { select_pairs<u64>(args); }
