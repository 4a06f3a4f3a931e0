// Counts of integers and k-mers. A module of its own, so that other counts never load it.

#include "wide/kmers.cuh"
#include "wide/sort.cuh"
#include "wide/table.cuh"
