// The kernels that every search may need, and those for one literal pattern. The others are in
// sets.cu, so that the commonest search does not wait for the driver to compile them.

#include "cuda/fold.cuh"
#include "cuda/literal/kernels.cuh"
