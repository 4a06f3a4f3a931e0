// Turns each pixel into a word of R, G, B and its bin, which the painting kernels read several times.
// Grey fills all three colours.

#include "args.cuh"

KERNEL(TILE, 12) make_words(PaintArgs args) {
    const u32 segments = (args.width + SEGMENT - 1) / SEGMENT;
    const u64 y = blockIdx.x / segments;
    const u32 step = args.colours / 3;
#pragma unroll
    for (u32 i = 0; i < SEGMENT; i += TILE) {
        // Past the row's end its last pixel is done again, so that no branch holds the loads back.
        const u64 x = min(blockIdx.x % segments * SEGMENT + i + threadIdx.x, args.width - 1);
        const u8* pixel = args.pixels + y * args.stride + x * args.channels;
        const u32 r = __ldg(pixel), g = __ldg(pixel + step), b = __ldg(pixel + 2 * step);
        const u32 weighed = r * args.weights[0] + g * args.weights[1] + b * args.weights[2];
        const u32 bin = __ldg(args.bins + (weighed + (1 << WEIGHT_BITS - 1) >> WEIGHT_BITS));
        args.words[y * args.width + x] = r | g << 8 | b << 16 | bin << 24;
    }
}
