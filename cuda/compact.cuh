// Ordered output of unknown size, from input that is read once.
//
// A first kernel counts each tile's items and adds them to the total of the tile's group. The
// host sums the few totals and allocates the output. In a second kernel, the warp of a tile that
// has items finds its place from the groups and the tiles before it, so no scan runs in between.
#pragma once

#include "warp.cuh"

template <u32 GROUP_TILES> struct TileCounts {
    u32* tiles;
    u64* groups;

    // `tiles[tile]` and the group's total must have started at zero.
    DEVICE void add(u64 tile, u32 items) const {
        if (items == 0) return;
        atomicAdd(tiles + tile, items);
        atomicAdd(groups + tile / GROUP_TILES, u64(items));
    }

    // The items of all the tiles before this one. The whole warp asks together.
    DEVICE u64 before(u64 tile) const {
        u64 group = tile / GROUP_TILES, sum = 0;
        for (u64 i = lane(); i < group; i += WARP) sum += groups[i];
        for (u64 i = group * GROUP_TILES + lane(); i < tile; i += WARP) sum += tiles[i];
        return warp_sum(sum);
    }
};
