// The search with edits: a scan of DNA that marks suspects, and the judge of all suspects.
//
// A suspect is a needle and a cell: some places at which its hits may have their right end. The
// judge rereads enough text before a cell to know the costs there, so cells are independent.
#pragma once

#include "judge.cuh"

struct Scan {
    const u32* needles;
    // The cells of 32 bytes that a thread takes, and the blocks that cover the text.
    i64 cells;
    u64 blocks;
};

// Runs Myers's algorithm on the last 32 letters of each needle, which lie in a word's top bits.
// The cost is read off the column at every other letter, where it is within one of its neighbours'.
template <u32 NEEDLES> DEVICE void scan(const Job<Scan>& job) {
    struct alignas(4 * NEEDLES) Equal {
        u32 masks[NEEDLES];
    };
    __shared__ Equal table[256];
    static_assert(SET_THREADS == 256 && LEAST_CELL == 32, "a thread fills a byte's entry");

    const Judge& judge = job.judge;
    const u32* ids = job.own.needles + blockIdx.x / job.own.blocks * NEEDLES;
    Word<u32> columns[NEEDLES];
    u32 longest = 0;
#pragma unroll
    for (u32 index = 0; index < NEEDLES; index++) {
        const Needle needle = judge.needles.list[ids[index]];
        const u32 len = min(needle.letters, 32);
        const u8* letters = judge.needles.bytes + needle.at + needle.letters - len;
        // The unused rows match everything, and so stay at no cost.
        u32 mask = ~0u;
        for (u32 row = 0; row < len; row++) {
            mask = mask >> 1 | u32(judge.needles.matches(threadIdx.x, letters[row])) << 31;
        }
        table[threadIdx.x].masks[index] = mask;
        columns[index] = {~0u << (32 - len), 0};
        longest = max(longest, len);
    }
    __syncthreads();

    const i64 first =
        (blockIdx.x % job.own.blocks * SET_THREADS + threadIdx.x) * job.own.cells * 32;
    const i64 end = min(first + job.own.cells * 32, judge.text.end + 1);
    i64 at = first - (longest + min(judge.needles.errors, longest) <= 32 ? 32 : 64);
    uint4 low = judge.text.vector(at), high = judge.text.vector(at + 16);
    for (; at < end; at += 32) {
        const u32 words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
        low = judge.text.vector(at + 32), high = judge.text.vector(at + 48);
        int least[NEEDLES];
#pragma unroll
        for (u32 place = 0; place < 32; place++) {
            const Equal equal = table[byte_at(words, place)];
#pragma unroll
            for (u32 index = 0; index < NEEDLES; index++) {
                columns[index].step(equal.masks[index], {0, 0});
                const int cost = __popc(columns[index].plus) - __popc(columns[index].minus);
                if (place % 2 == 0) least[index] = place == 0 ? cost : min(least[index], cost);
            }
        }
#pragma unroll
        for (u32 index = 0; index < NEEDLES; index++) {
            if (least[index] > int(judge.needles.errors) + 1 || at < first) continue;
            const u64 width = judge.needles.list[ids[index]].cell_width();
            judge.suspects.push({at & -width, 0, ids[index], 0});
        }
    }
}

KERNEL(SET_THREADS, SCAN_BLOCKS) scan_one(const __grid_constant__ Job<Scan> job) { scan<1>(job); }
KERNEL(SET_THREADS, SCAN_BLOCKS) scan_pair(const __grid_constant__ Job<Scan> job) { scan<2>(job); }

struct Suspects {
    Word<u64>* columns;
    u64 all_ends;
};

// The two passes of cpu/edits.rs.
struct Trial {
    const Judge& judge;
    const u32 id;
    const Needle needle;
    const u32 first_word;
    const bool backwards;
    // Room for the long columns of the first pass, and then of the second.
    Word<u64>* const columns;

    // The place furthest back from `at` from which the text costs `cost`.
    DEVICE i64 other_end(i64 at, u32 cost) const {
        const u32 len = needle.letters, last = (len - 1) / 64;
        Column column(len, 64 * last + 64 - len, columns + last * thread_count());
        i64 furthest = at;
        for (u32 left = len + cost; left > 0; left--) {
            const u32 letter = judge.letters().read(at, !backwards);
            if (needle.stops_at(letter)) break;
            const u32 symbol = judge.masks.symbol(letter);
            column.step(1, [&](u32 word) {
                return __brevll(judge.masks.get(first_word + last - word, symbol));
            });
            if (column.cost == cost) furthest = at;
        }
        return furthest;
    }

    DEVICE void report_hits(i64 cell, bool all_ends) const {
        const i64 len = needle.letters, most = judge.needles.errors,
                  cell_end = cell + needle.cell_width();
        const i64 from = backwards ? cell - len - most : cell,
                  to = backwards ? cell_end - len + most : cell_end;
        const i64 entry = max(judge.text.begin, min(backwards ? to : from, judge.text.end));
        i64 at = judge.letters().toward(entry, 2 * len + most + 4, !backwards);
        Column column(len, 0, columns);
        // The letters for which the cost has been level, if it rose to that level.
        u32 level_for = len;
        for (u32 letter = 0; letter != NO_LETTER && (backwards ? at >= from : at < to);) {
            const i64 here = at;
            const u32 cost = column.cost;
            letter = judge.letters().read(at, backwards);
            if (needle.stops_at(letter)) {
                column = Column(len, 0, columns);
            } else {
                judge.advance(column, first_word, letter);
            }
            const bool is_valley = cost == 0 || (column.cost > cost && level_for >= len);
            if (cost <= most && (all_ends || is_valley) && from <= here && here < to) {
                const i64 other = other_end(here, cost), end = max(here, other);
                if (cell <= end && end < cell_end) judge.report(id, min(here, other), end, cost);
            }
            level_for = column.cost > cost   ? 0
                        : column.cost < cost ? len
                                             : min(level_for + 1, u32(len));
        }
    }
};

// Equal suspects must be neighbours. If some did not fit their pile, none is judged.
KERNEL(SET_THREADS, 2) judge_suspects(const __grid_constant__ Job<Suspects> job) {
    const Judge& judge = job.judge;
    const u64 count = *judge.suspects.count <= judge.suspects.capacity ? *judge.suspects.count : 0;
    for (u64 index = thread_index(); index < count; index += thread_count()) {
        const Hit suspect = judge.suspects.items[index];
        const Hit before = judge.suspects.items[index - (index > 0)];
        const u32 id = suspect.needle;
        if (index > 0 && before.start == suspect.start && before.needle == id) continue;
        const Trial trial = {judge,
                             id,
                             judge.needles.list[id],
                             judge.masks.first_words[id],
                             judge.needles.is_reverse(id),
                             job.own.columns + thread_index()};
        trial.report_hits(suspect.start, job.own.all_ends);
    }
}
