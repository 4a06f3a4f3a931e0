// The kernels for many patterns, and for errors.
//
// Filters propose candidates to the verifier, which counts the hits or appends them to a buffer in
// any order. A sort then makes rows of them. A part of a longer text must hold the finder's reach
// around it.

#include "cuda/filter/automaton.cuh"
#include "cuda/filter/hamming.cuh"
#include "cuda/filter/kmers.cuh"
#include "cuda/filter/myers_scan.cuh"
#include "cuda/filter/seeds.cuh"
#include "cuda/results.cuh"
#include "cuda/verify/edits.cuh"
