// The kernels for many patterns, and for errors.
//
// Filters propose candidates to the judge, which counts the hits or piles them up in any order. A
// sort then makes rows of them. A part of a longer text must hold the finder's reach around it.

#include "cuda/edits.cuh"
#include "cuda/keys.cuh"
#include "cuda/panels.cuh"
#include "cuda/results.cuh"
#include "cuda/seeds.cuh"
