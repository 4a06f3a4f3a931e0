// What the formats share. A warp reads a record together, and all its lanes get the same answer.
#pragma once

#include "warp.cuh"

// The longest line of FASTQ, and the largest `block_size` of BAM, since one warp reads all of a
// record. It may not exceed the longest title that the CPU's parser takes.
constexpr u32 MOST_BYTES = 1 << 20;

struct Batch {
    const u8* bytes;
    u32 len;

    // Zero past the end.
    DEVICE u32 operator[](u32 at) const { return at < len ? __ldg(bytes + at) : 0; }

    // The first place from `from` on that fails the test, or else `to`, or else the batch's end.
    template <class Test> DEVICE u32 skip(u32 from, u32 to, Test test) const {
        to = min(to, len);
        for (;; from += WARP) {
            const u32 at = from + lane(), failed = warp_ballot(at >= to || !test(at));
            if (failed != 0) return from + __ffs(failed) - 1;
        }
    }

    DEVICE u32 skip_printable(u32 from, u32 to) const {
        return skip(from, to, [&](u32 at) { return (*this)[at] - '!' <= u32('~' - '!'); });
    }
};

// A record is cut if the batch ends before it does, or before anything is seen to be wrong with it.
enum class State { Whole, Cut, Unusual };

// Only a whole one has more than a state.
struct Record {
    State state;
    u32 end;
    u32 sequence;
    u32 letters;
    bool is_skipped;
    bool is_reversed;
};
