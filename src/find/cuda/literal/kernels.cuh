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

KERNEL(TILE_THREADS, 8) filter_medium(const __grid_constant__ FilterArgs args) {
    filter<EverySlot<1>>(args);
}

KERNEL(TILE_THREADS, 8) filter_medium_pair(const __grid_constant__ FilterArgs args) {
    filter<EverySlot<2>>(args);
}

KERNEL(TILE_THREADS, 8) filter_short(const __grid_constant__ FilterArgs args) {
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

// The hits that a warp lines up in shared memory: the most that a mark of each lane may have.
constexpr u32 STAGED_HITS = WARP * 2 * 16;

struct ListHitsArgs {
    TiledSearch search;
    u64 base;
    Rows rows;

    // Writes hits from `row` on. Each is twice its offset from `slot`, plus its needle. A warp's stores
    // are aligned, which makes them half as fast again.
    DEVICE void write(u64 row, i64 slot, const u32* staged, int count) const {
        __syncwarp();
        for (int i = int(lane()) - int(row % WARP); i < count; i += WARP) {
            if (i < 0) continue;
            const u64 start = base + slot + staged[i] / 2 - search.first_slot;
            rows.write(row + i, {start, u32(search.length), staged[i] % 2, 0});
        }
        __syncwarp();
    }
};

// A warp lists a few tiles, most of which usually have no hit. It takes their marks as one
// sequence, a mark in each lane.
KERNEL(TILE_THREADS, 12) list_hits(const __grid_constant__ ListHitsArgs args) {
    __shared__ u32 of_warps[TILE_THREADS / WARP][STAGED_HITS];
    const TiledSearch& search = args.search;
    const u64 first_tile = thread_index() / WARP * LISTED_TILES, own = first_tile + lane();
    const u32 written = lane() < LISTED_TILES && own < search.tiles ? search.written[own] : 0;
    if (!warp_any(written != 0)) return;
    const u32 given_up = warp_ballot(written == GIVEN_UP), length = min(written, TILE_MARKS);
    const u32 before = warp_scan(length) - length, total = from_lane(LISTED_TILES, before);
    u64 row = search.hits.before(first_tile);
    u32 *staged = of_warps[threadIdx.x / WARP], held = 0;

    for (u32 next = lane(); next - lane() < total; next += WARP) {
        u32 tile = 0;
#pragma unroll
        for (u32 half = LISTED_TILES / 2; half != 0; half /= 2) {
            if (from_lane(tile + half, before) <= next) tile += half;
        }
        const u32 index = next - from_lane(tile, before);
        u32 first = 0, second = 0, place = index;
        if (next < total) {
            first = *search.mark(0, first_tile + tile, index);
            if (search.needles == 2) second = *search.mark(1, first_tile + tile, index);
            if (!(given_up >> tile & 1)) place = *search.mark(search.needles, first_tile + tile, index);
        }
        const u32 count = __popc(first | second << 16), so_far = warp_scan(count);
        const u32 added = from_lane(WARP - 1, so_far);
        if (held + added > STAGED_HITS) {
            args.write(row, first_tile * TILE_SLOTS, staged, held);
            row += held, held = 0;
        }
        for (u32 at = held + so_far - count; first | second; at++) {
            const u32 bit = __ffs(first | second) - 1, is_first = first >> bit & 1;
            first ^= is_first << bit;
            second ^= !is_first << bit;
            staged[at] = 2 * (tile * TILE_SLOTS + place * 16 + bit) + !is_first;
        }
        held += added;
    }
    args.write(row, first_tile * TILE_SLOTS, staged, held);
}
