// Oil paint with a small brush, whose window has fewer than 256 pixels.
//
// A block walks down a tile of columns, and each thread keeps its column's histogram over the rows
// of the window. Counts are bytes, so one addition serves four bins. A thread adds up the counts of
// the columns in its window, and then the colours of the winning bin alone.
//
// The outer columns of a tile, a radius on each side, are only there for their neighbours.

#include "args.cuh"

constexpr u32 COUNT_WORDS = PASS_BINS / 4;

KERNEL(TILE, SMALL_BLOCKS) paint_small(PaintArgs args) {
    __shared__ u32 counts[COUNT_WORDS][TILE];
    // Red and green in 16 bits each, and blue.
    __shared__ uint2 sums[PASS_BINS][TILE];
    const int own = threadIdx.x, radius = args.radius, inner = TILE - 2 * radius;
    const u32 tiles = (args.width + inner - 1) / inner;
    const int x = blockIdx.x % tiles * inner + own - radius;
    const int first = args.first_row + blockIdx.x / tiles * args.band;
    const int end = min(first + args.band, args.end_row);
    const bool paints = u32(own - radius) < inner && x < args.width;

    const auto add = [&](u32 word, int sign) {
        const u32 bin = args.bin_of_word(word);
        if (bin >= PASS_BINS) return;
        counts[bin / 4][own] += u32(sign) << bin % 4 * 8;
        uint2 sum = sums[bin][own];
        sum.x += sign * __byte_perm(word, 0, 0x4140);
        sum.y += sign * __byte_perm(word, 0, 0x4442);
        sums[bin][own] = sum;
    };
    for (auto& columns : counts) columns[own] = 0;
    for (auto& columns : sums) columns[own] = {};
    for (int y = first - radius; y < first + radius; y++) add(args.word(x, y), 1);

    u32 entering = args.word(x, first + radius), leaving = NO_PIXEL;
    for (int y = first; y < end; y++) {
        add(leaving, -1);
        add(entering, 1);
        entering = args.word(x, y + 1 + radius);
        leaving = args.word(x, y - radius);
        __syncthreads();
        if (paints) {
            u32 key = args.earlier_key(x, y), window[COUNT_WORDS];
            for (u32 i = 0; i < COUNT_WORDS; i++) window[i] = counts[i][own];
#pragma unroll
            for (int step = 1; step <= SMALL_RADIUS && step <= radius; step++) {
                for (u32 i = 0; i < COUNT_WORDS; i++)
                    window[i] += counts[i][own - step] + counts[i][own + step];
            }
            // Keys within the pass take one instruction each.
            u32 best = 0;
#pragma unroll
            for (u32 bin = 0; bin < PASS_BINS; bin++) {
                best =
                    max(best, __byte_perm(window[bin / 4], PASS_BINS - bin, 0x5504 + bin % 4 * 16));
            }
            key = max(key, args.key(best >> 8, PASS_BINS - (best & 255)));

            if (const u32 bin = args.bin_of_key(key); bin < PASS_BINS) {
                uint2 sum = sums[bin][own];
#pragma unroll
                for (int step = 1; step <= SMALL_RADIUS && step <= radius; step++) {
                    const uint2 left = sums[bin][own - step], right = sums[bin][own + step];
                    sum = {sum.x + left.x + right.x, sum.y + left.y + right.y};
                }
                args.paint(x, y, 0, sum.x & 0xffff, key);
                if (args.colours == 3) {
                    args.paint(x, y, 1, sum.x >> 16, key);
                    args.paint(x, y, 2, sum.y, key);
                }
            }
            args.keep_key_and_alpha(x, y, key);
        }
        __syncthreads();
    }
}
