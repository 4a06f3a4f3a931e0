// A scoring as small tables. Bytes that score alike share a code, and one more code is for padding.
#pragma once

#include "layout.cuh"
#include "warp.cuh"

struct CodeTables {
    // The code of each byte, and the one byte that stands for all those equal to it.
    const u8* codes;
    const u8* symbols;
    // A row for each code of the query, with a score for each code of the target.
    const i8* scores;
    u32 count;
    int reward;
    // Under each cost of gaps, the penalty for a first letter and that for a further one.
    int first[2], further[2];

    DEVICE u32 padding() const { return count - 1; }
    DEVICE int gap(u32 len) const {
        const int more = len - 1;
        return len == 0 ? 0 : min(first[0] + further[0] * more, first[1] + further[1] * more);
    }
};
