// What the kernels of a literal search share.
//
// The filter looks at one window of the needle, `anchor` bytes into it. A slot is the offset of
// that window in the text, from the text's aligned origin, so each possible start has one slot:
//
//     start = slot - first_slot,   first_slot <= slot < end_slot
//
// A warp owns a tile of slots and takes it in steps. A hit belongs to the tile of its slot,
// wherever its other bytes lie, so none is found twice.
#pragma once

#include "compact.cuh"
#include "layout.cuh"
#include "text.cuh"

// Set in a tile's entry of `steps`: the filter gave the tile up, and kmp.cuh has marked it all.
constexpr u32 GIVEN_UP = 0xffffffff;
static_assert(TILE_STEPS < 32, "a tile with hits in every step must not look given up");

struct TiledSearch {
    Text text;
    u64 needles;
    i64 length;
    i64 anchor;
    i64 first_slot;
    i64 end_slot;
    u64 tiles;
    TileCounts<GROUP_TILES> hits;
    // For each tile, a bit for each step whose marks were written.
    u32* steps;
    // For each needle in turn, a bit for each slot: whether it is a hit. Null when only counting.
    u16* marks;

    DEVICE u16* marks_of(u32 needle, i64 slot) const {
        return marks + (needle * tiles * TILE_SLOTS + slot) / 16;
    }

    // A bit for each of the 64 slots from `slot` on that stands for a start.
    DEVICE u64 real_slots(i64 slot) const {
        auto below = [&](i64 limit) {
            i64 count = max(limit - slot, 0ll);
            return count >= 64 ? ~0ull : (1ull << count) - 1;
        };
        return below(end_slot) & ~below(first_slot);
    }
};
