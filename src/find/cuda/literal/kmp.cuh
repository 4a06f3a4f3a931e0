// The search whose time does not depend on the text: Knuth, Morris and Pratt's, for the tiles
// that the filter gave up.
//
// A thread owns a segment of slots. It reads from the first start of those to the last end, 64
// bytes at a time, and keeps the length of the needle's prefix that the text so far ends in.
// Segments are at least as long as the needle, so no byte is read by more than three threads.
#pragma once

#include "tiles.cuh"

struct KmpArgs {
    TiledSearch search;
    const void* table;
    i64 segment_slots;
    u32 needle;
    // Of a table that goes into shared memory.
    u32 table_words;
    // The state at first, and after a hit.
    u32 start;
    u32 accept;
};

// Every transition, in shared memory. The table opens with the column of each byte value. A
// state is the offset of its row, and both are in bytes, so a step is two loads and an addition.
struct Dfa {
    const u8* table;

    DEVICE u32 step(u32 state, u32 byte) const {
        return *reinterpret_cast<const u16*>(table + state + table[byte]);
    }
};

// The failure links alone, for needles whose automaton is too large. A state is the length of
// the prefix plus one, and state 0 takes any byte.
template <class Entry> struct Links {
    // From the lowest byte up: the value and the mask of the letter that extends the prefix, and
    // the state to try for any other.
    const Entry* table;

    DEVICE u32 step(u32 state, u32 byte) const {
        Entry entry = table[state];
        while (((byte & u32(entry) >> 8) ^ u32(entry)) & 0xff) {
            state = entry >> 16;
            entry = table[state];
        }
        return state + 1;
    }
};

DEVICE const u32* shared_table(const KmpArgs& args) {
    extern __shared__ u32 table[];
    for (u32 i = threadIdx.x; i < args.table_words; i += WALK_THREADS) {
        table[i] = static_cast<const u32*>(args.table)[i];
    }
    __syncthreads();
    return table;
}

struct Group {
    u32 words[16];
};

// Fetches the whole cache line, whose other half is this thread's next group.
DEVICE uint4 load_with_line(const u8* address) {
    uint4 vector;
    asm("ld.global.nc.L2::128B.v4.u32 {%0, %1, %2, %3}, [%4];"
        : "=r"(vector.x), "=r"(vector.y), "=r"(vector.z), "=r"(vector.w)
        : "l"(address));
    return vector;
}

DEVICE Group load_group(const Text& text, i64 at) {
    Group group;
    bool inside = text.holds(at, at + 64);
#pragma unroll
    for (u32 i = 0; i < 16; i += 4) {
        uint4 vector = inside ? load_with_line(text.origin + at + 4 * i) : text.vector(at + 4 * i);
        group.words[i] = vector.x, group.words[i + 1] = vector.y;
        group.words[i + 2] = vector.z, group.words[i + 3] = vector.w;
    }
    return group;
}

template <class Machine> DEVICE void kmp(const KmpArgs& args, Machine machine) {
    const TiledSearch& search = args.search;
    auto given_up = [&](i64 slot) { return search.written[slot / TILE_SLOTS] == GIVEN_UP; };

    // The segment, less the tiles at either end that the filter has finished.
    i64 from = thread_index() * args.segment_slots;
    i64 to = min(from + args.segment_slots, i64(search.tiles * TILE_SLOTS));
    while (from < to && !given_up(from)) from = (from / TILE_SLOTS + 1) * TILE_SLOTS;
    while (from < to && !given_up(to - 1)) to = (to - 1) / TILE_SLOTS * TILE_SLOTS;
    if (from >= to) return;

    // A hit's last byte lies `reach` past its slot, so the marks of 64 slots come from the ends
    // in two groups, and are known `lag` bytes later.
    const i64 reach = search.length - 1 - search.anchor, lag = (reach / 64 + 1) * 64;
    const u32 shift = reach % 64;
    i64 at = (from - search.anchor) & ~63ll;
    Group next = load_group(search.text, at);
    u64 earlier_ends = 0;
    u32 state = args.start, count = 0;
    bool wanted = true;

    for (; at - lag < to; at += 64) {
        const Group group = next;
        next = load_group(search.text, at + 64);
        u32 halves[2] = {0, 0};
#pragma unroll
        for (u32 i = 0; i < 64; i++) {
            state = machine.step(state, byte_at(group.words, i));
            if (state == args.accept) halves[i / 32] |= 1u << i % 32;
        }
        const u64 ends = u64(halves[1]) << 32 | halves[0];
        u64 hits = earlier_ends >> shift | ends << 1 << (63 - shift);
        earlier_ends = ends;

        const i64 slot = at - lag;
        if (slot < from) continue;
        if (slot % TILE_SLOTS == 0) wanted = given_up(slot);
        if (!wanted) continue;
        const bool at_edge = slot < search.first_slot || slot + 64 > search.end_slot;
        if (at_edge) hits &= search.real_slots(slot);
        if (search.marks) {
            u16* four = search.mark(args.needle, u64(slot) / TILE_SLOTS, u64(slot) % TILE_SLOTS / 16);
            *reinterpret_cast<u64*>(four) = hits;
        }
        count += __popcll(hits);
        if ((slot + 64) % TILE_SLOTS == 0 || slot + 64 == to) {
            search.hits.add(slot / TILE_SLOTS, count);
            count = 0;
        }
    }
}
