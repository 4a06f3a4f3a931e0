// Turns each pixel into a word of R, G, B and its bin, which the painting kernels read several times.
// Grey fills all three colours.

#include "job.cuh"

KERNEL(TILE, 12) make_words(Job job) {
    const u32 segments = (job.width + SEGMENT - 1) / SEGMENT;
    const u64 y = blockIdx.x / segments;
    const u32 step = job.colours / 3;
#pragma unroll
    for (u32 i = 0; i < SEGMENT; i += TILE) {
        // Past the row's end its last pixel is done again, so that no branch holds the loads back.
        const u64 x = min(blockIdx.x % segments * SEGMENT + i + threadIdx.x, job.width - 1);
        const u8* pixel = job.pixels + y * job.stride + x * job.channels;
        const u32 r = __ldg(pixel), g = __ldg(pixel + step), b = __ldg(pixel + 2 * step);
        const u32 weighed = r * job.weights[0] + g * job.weights[1] + b * job.weights[2];
        const u32 bin = __ldg(job.bins + (weighed + (1 << WEIGHT_BITS - 1) >> WEIGHT_BITS));
        job.words[y * job.width + x] = r | g << 8 | b << 16 | bin << 24;
    }
}
