// The kernels of a search. Chunks of a longer text must overlap by the finder's reach.
//
// One literal pattern has kernels of its own. For anything else, filters propose candidates to the
// judge, which counts the hits or piles them up in any order, and a sort makes rows of them.

#include "cuda/edits.cuh"
#include "cuda/fold.cuh"
#include "cuda/keys.cuh"
#include "cuda/literal.cuh"
#include "cuda/panels.cuh"
#include "cuda/results.cuh"
#include "cuda/seeds.cuh"
