// The names that every kernel uses. NVRTC has no standard headers.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i8 = signed char;
using i64 = long long;

#define DEVICE __device__ __forceinline__
#define KERNEL(threads, blocks) extern "C" __global__ void __launch_bounds__(threads, blocks)

constexpr u32 WARP = 32;

DEVICE u64 thread_index() { return blockIdx.x * u64(blockDim.x) + threadIdx.x; }
DEVICE u64 thread_count() { return gridDim.x * u64(blockDim.x); }
