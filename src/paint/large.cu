// Oil paint with a brush of any size, from running differences of windows.
//
// A tally is the sums of R, G and B and the count of a bin's pixels. A block walks down a tile of
// columns, and keeps for each bin and column how the window's tally differs from that of the window
// one to the left. A step down changes that difference only at the window's four corners:
//
//         x-r-1      x+r
//   y-r-1   +  ....   -
//           :         :
//   y+r     -  ....   +
//
// A prefix sum along the tile turns differences into tallies. It starts from the window left of the
// tile, which the threads keep together. Only counts are summed for every bin, and colours for the
// few bins that win somewhere in the row.

#include "args.cuh"
#include "warp.cuh"

constexpr u32 WARPS = TILE / WARP;
// A tally's planes are R, G, B and this one.
constexpr u32 COUNT = 3;
// The window left of the tile is spread over so many columns, so that its atomics collide less.
constexpr u32 SPREAD = 8;

// A value for each of a lane's four columns.
struct alignas(16) Four {
    u32 at[4];

    DEVICE u32 sum() const { return at[0] + at[1] + at[2] + at[3]; }
};

// One plane of one bin. A bin's four planes fill whole rows of banks, so lanes in different bins
// do not collide.
struct Plane {
    Four differences[WARP];
    Four left[SPREAD / 4];

    // The plane's value in the windows of this lane's columns. The whole warp asks together.
    DEVICE Four windows() const {
        Four values = differences[lane()];
        u32 sum = warp_scan(values.sum()) - values.sum();
        for (const Four& part : left) sum += part.sum();
        for (u32& value : values.at) value = sum += value;
        return values;
    }
};

// The words that one row of the image gives a thread.
struct Row {
    int y;
    u32 right_of_window;
    u32 left_of_window;
    u32 left_of_tile;
};

struct Tile {
    const PaintArgs& args;
    Plane (*tallies)[4];
    int x;

    DEVICE void add(u32 word, u32 column, int sign) const {
        const u32 bin = args.bin_of_word(word);
        if (bin >= PASS_BINS) return;
#pragma unroll
        for (u32 plane = 0; plane < 4; plane++) {
            const u32 value = plane == COUNT ? 1 : word >> 8 * plane & 255;
            atomicAdd(reinterpret_cast<u32*>(&tallies[bin][plane]) + column, sign * value);
        }
    }

    DEVICE Row load(int y) const {
        const int own = x + threadIdx.x;
        const u32 left = args.word(own - args.radius - 1, y);
        return {y, args.word(own + args.radius, y), left,
                threadIdx.x <= 2 * args.radius ? left : NO_PIXEL};
    }

    DEVICE void add(Row row, int sign) const {
        const u32 spread = TILE + threadIdx.x % SPREAD;
        add(row.right_of_window, threadIdx.x, sign);
        add(row.left_of_window, threadIdx.x, -sign);
        add(row.left_of_tile, spread, sign);
        if (args.radius < TILE / 2 || u32(row.y) >= args.height) return;
#pragma unroll 4
        for (int at = max(x - args.radius - 1 + int(TILE), 0) + threadIdx.x;
             at < min(x + args.radius, args.width); at += TILE) {
            add(args.word(at, row.y), spread, sign);
        }
    }

    DEVICE int column(u32 index) const { return x + 4 * lane() + index; }

    // The best keys among this warp's share of the bins.
    DEVICE Four best_keys(u32 warp, int y) const {
        Four best;
        for (u32 i = 0; i < 4; i++) best.at[i] = warp == 0 ? args.earlier_key(column(i), y) : 0;
#pragma unroll
        for (u32 round = 0; round < PASS_BINS / WARPS; round++) {
            const u32 bin = round * WARPS + warp;
            const Four counts = tallies[bin][COUNT].windows();
            for (u32 i = 0; i < 4; i++) best.at[i] = max(best.at[i], args.key(counts.at[i], bin));
        }
        return best;
    }

    // Paints one colour of the pixels that a bin of this pass has won.
    DEVICE void paint(u32 colour, Four keys, int y) const {
        Four winners, sums = {};
        u32 wanted = 0;
        for (u32 i = 0; i < 4; i++) {
            winners.at[i] = column(i) < args.width ? args.bin_of_key(keys.at[i]) : PASS_BINS;
            if (winners.at[i] < PASS_BINS) wanted |= 1 << winners.at[i];
        }
        while (const u32 lanes = warp_ballot(wanted != 0)) {
            const u32 bin = __ffs(from_lane(__ffs(lanes) - 1, wanted)) - 1;
            const Four windows = tallies[bin][colour].windows();
            for (u32 i = 0; i < 4; i++)
                sums.at[i] = winners.at[i] == bin ? windows.at[i] : sums.at[i];
            wanted &= ~(1 << bin);
        }
#pragma unroll
        for (u32 i = 0; i < 4; i++) {
            if (winners.at[i] < PASS_BINS) args.paint(column(i), y, colour, sums.at[i], keys.at[i]);
        }
    }
};

KERNEL(TILE, LARGE_BLOCKS) paint_large(PaintArgs args) {
    __shared__ Plane tallies[PASS_BINS][4];
    __shared__ Four keys_of_warps[WARPS][WARP];
    const u32 tiles = (args.width + TILE - 1) / TILE, warp = threadIdx.x / WARP;
    const Tile tile = {args, tallies, int(blockIdx.x % tiles * TILE)};
    const int first = args.first_row + blockIdx.x / tiles * args.band;
    const int end = min(first + args.band, args.end_row);

    for (u32 i = threadIdx.x; i < sizeof tallies / sizeof(Four); i += TILE) {
        reinterpret_cast<Four*>(tallies)[i] = {};
    }
    __syncthreads();
    // Four rows at a time, so that their loads overlap.
    const int below = min(first + args.radius, args.height);
    for (int y = max(first - args.radius, 0); y < below; y += 4) {
        Row rows[4];
        for (int i = 0; i < 4; i++) rows[i] = tile.load(y + i < below ? y + i : -1);
#pragma unroll
        for (const Row& row : rows) tile.add(row, 1);
    }

    Row entering = tile.load(first + args.radius), leaving = tile.load(-1);
    for (int y = first; y < end; y++) {
        tile.add(entering, 1);
        tile.add(leaving, -1);
        entering = tile.load(y + 1 + args.radius);
        leaving = tile.load(y - args.radius);
        __syncthreads();
        keys_of_warps[warp][lane()] = tile.best_keys(warp, y);
        __syncthreads();
        Four keys = {};
        for (const auto& of_warp : keys_of_warps) {
            const Four other = of_warp[lane()];
            for (u32 i = 0; i < 4; i++) keys.at[i] = max(keys.at[i], other.at[i]);
        }
        if (warp < args.colours) tile.paint(warp, keys, y);
        for (u32 i = 0; warp == WARPS - 1 && i < 4 && tile.column(i) < args.width; i++) {
            args.keep_key_and_alpha(tile.column(i), y, keys.at[i]);
        }
        __syncthreads();
    }
}
