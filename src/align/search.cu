// Local scores of all pairs. Each generation of cards has other ways to take a maximum of 16-bit values.
// Compute capabilities: 75, 80, 90

#include "scored/cuda/search.cuh"

#define SEARCH(rows) KERNEL(SEARCH_THREADS, 1) search_##rows(SearchArgs args) { search<rows>(args); }
SEARCH(8) SEARCH(16) SEARCH(32)
