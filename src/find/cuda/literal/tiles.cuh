// What the kernels of a literal search share.
//
// The filter looks at one window of the needle, `anchor` bytes into it. A slot is the offset of
// that window in the text, from the text's aligned origin, so each possible start has one slot:
//
//     start = slot - first_slot,   first_slot <= slot < end_slot
//
// A warp owns a tile of slots and takes it in steps. A hit belongs to the tile of its slot,
// wherever its other bytes lie, so none is found twice.
//
// A mark has a bit for each of 16 slots: whether it is a hit. A tile has room for all its marks,
// but the filter writes only those that have a hit, one behind the other, and notes their places.
// Scattered writes would cost as much as all the marks, so neighbouring tiles take turns, a run each.
#pragma once

#include "compact.cuh"
#include "layout.cuh"
#include "text.cuh"

constexpr u32 TILE_MARKS = TILE_SLOTS / 16;
// They fill a sector of the cache.
constexpr u32 RUN_MARKS = 16;
// A tile's entry of `written` if the filter gave it up. kmp.cuh then writes every mark in its place.
constexpr u32 GIVEN_UP = 0xffffffff;

struct TiledSearch {
    Text text;
    u64 needles;
    i64 length;
    i64 anchor;
    i64 first_slot;
    i64 end_slot;
    u64 tiles;
    TileCounts<GROUP_TILES> hits;
    // For each tile, the number of its marks.
    u32* written;
    // Null when only counting.
    u16* marks;

    // A tile's mark for a needle. Under the number after the last needle's, its place instead.
    DEVICE u16* mark(u32 needle, u64 tile, u32 index) const {
        const u32 run = index / RUN_MARKS * INTERLEAVED_TILES + tile % INTERLEAVED_TILES;
        const u64 array = tile / INTERLEAVED_TILES * (needles + 1) + needle;
        return marks + array * INTERLEAVED_TILES * TILE_MARKS + (run * RUN_MARKS + index % RUN_MARKS);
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
