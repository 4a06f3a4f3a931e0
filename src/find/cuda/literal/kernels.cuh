// The search for one literal pattern, on one strand or two.
//
//     filter_*    marks a tile's hits at the speed of memory, or gives it up   (filter.cuh)
//     kmp_*       marks those of the tiles that were given up, in linear time  (kmp.cuh)
//     list_hits   turns their marks into ordered columns
//
// tiles.cuh has the layout. Only hits that lie whole in the text are found.
#pragma once

#include "../rows.cuh"
#include "filter.cuh"
#include "kmp.cuh"

// Eight blocks leave a thread 64 registers. With fewer the filter spills, and loses a tenth.
KERNEL(TILE_THREADS, 8) filter_long(const __grid_constant__ FilterArgs args) {
    filter<AlignedWords>(args);
}

KERNEL(TILE_THREADS, 8) filter_short(const __grid_constant__ FilterArgs args) {
    filter<EverySlot<1>>(args);
}

KERNEL(TILE_THREADS, 8) filter_short_pair(const __grid_constant__ FilterArgs args) {
    filter<EverySlot<2>>(args);
}

KERNEL(TILE_THREADS, 8) filter_word(const __grid_constant__ FilterArgs args) {
    filter<NoPrefilter>(args);
}

KERNEL(WALK_THREADS, 2) kmp_dfa(const __grid_constant__ KmpArgs args) {
    kmp(args, Dfa{reinterpret_cast<const u8*>(shared_table(args))});
}

KERNEL(WALK_THREADS, 2) kmp_short_links(const __grid_constant__ KmpArgs args) {
    kmp(args, Links<u32>{shared_table(args)});
}

KERNEL(WALK_THREADS, 2) kmp_long_links(const __grid_constant__ KmpArgs args) {
    kmp(args, Links<u64>{static_cast<const u64*>(args.table)});
}

// The most hits of a tile that a warp lines up in shared memory: one in eight slots.
constexpr u32 STAGED_HITS = TILE_SLOTS / 8;

struct ListHitsArgs {
    TiledSearch search;
    u64 base;
    Rows rows;

    // `entry` is twice a hit's slot in the tile, plus its needle.
    DEVICE void write(u64 row, u64 tile, u32 entry) const {
        const u64 start = base + tile * TILE_SLOTS + entry / 2 - search.first_slot;
        rows.write(row, {start, u32(search.length), entry % 2, 0});
    }

    // Lists a tile's hits from `row` on. Each lane takes an equal share of its slots, and unless
    // the hits are too many they meet in shared memory, so that neighbours write neighbouring rows.
    DEVICE void list_tile(u64 tile, u32 steps, u32 hits, u64 row) const {
        constexpr u32 SHARE = TILE_SLOTS / WARP, WORDS = SHARE / 64;
        __shared__ u16 of_warps[TILE_THREADS / WARP][STAGED_HITS];
        u16* staged = of_warps[threadIdx.x / WARP];
        const i64 slot = tile * TILE_SLOTS + lane() * SHARE;
        const bool marked = steps >> (lane() * SHARE / STEP_SLOTS) & 1;
        auto marks_of = [&](u32 needle, u32 word) {
            const u64* words = reinterpret_cast<const u64*>(search.marks_of(needle, slot));
            return marked && needle < search.needles ? words[word] : 0;
        };
        u64 marks[WORDS][2];
        u32 count = 0;
#pragma unroll
        for (u32 word = 0; word < WORDS; word++) {
            marks[word][0] = marks_of(0, word), marks[word][1] = marks_of(1, word);
            count += __popcll(marks[word][0]) + __popcll(marks[word][1]);
        }
        u32 place = warp_scan(count) - count;

#pragma unroll
        for (u32 word = 0; word < WORDS; word++) {
            for (u64 first = marks[word][0], second = marks[word][1]; first | second; place++) {
                const u32 bit = __ffsll(first | second) - 1;
                const bool is_first = first >> bit & 1;
                first ^= u64(is_first) << bit;
                second ^= u64(!is_first) << bit;
                const u32 entry = 2 * (lane() * SHARE + word * 64 + bit) + !is_first;
                if (hits > STAGED_HITS) {
                    write(row + place, tile, entry);
                } else {
                    staged[place] = entry;
                }
            }
        }
        if (hits > STAGED_HITS) return;
        __syncwarp();
        for (u32 i = lane(); i < hits; i += WARP) write(row + i, tile, staged[i]);
        __syncwarp();
    }
};

// A warp lists a few tiles, most of which usually have no hit.
KERNEL(TILE_THREADS, 8) list_hits(const __grid_constant__ ListHitsArgs args) {
    const TiledSearch& search = args.search;
    const u64 first = thread_index() / WARP * LISTED_TILES, own = first + lane();
    const u32 count = lane() < LISTED_TILES && own < search.tiles ? search.hits.tiles[own] : 0;
    u32 tiles = warp_ballot(count != 0);
    if (tiles == 0) return;
    const u32 steps = count != 0 ? search.steps[own] : 0;
    const u64 row = search.hits.before(first) + warp_scan(count) - count;
    for (; tiles != 0; tiles &= tiles - 1) {
        const u32 index = __ffs(tiles) - 1;
        args.list_tile(first + index, from_lane(index, steps), from_lane(index, count),
                      from_lane(index, row));
    }
}
