// Hits: as records in a buffer, and as rows of the columns that users get.
#pragma once

#include "prelude.cuh"

struct Hit {
    u64 start;
    u32 len;
    u32 needle;
    u64 errors;

    DEVICE bool operator<(const Hit& other) const {
        if (start != other.start) return start < other.start;
        return len != other.len ? len < other.len : needle < other.needle;
    }
};

// Appends to a `HitBuffer` in any order. `count` goes on past the capacity, which tells the host
// how much room it takes.
struct HitAppender {
    Hit* items;
    u64* count;
    u64 capacity;

    DEVICE void push(Hit item) const {
        const u64 place = atomicAdd(count, 1ull);
        if (place < capacity) items[place] = item;
    }
};

struct Rows {
    u64* starts;
    u64* ends;
    u32* patterns;
    u32* errors;
    i8* strands;
    // 1 if each pattern has two needles, and else 0.
    u32 second_strand;
    i8 strand_of[2];

    DEVICE void write(u64 row, Hit hit) const {
        starts[row] = hit.start;
        ends[row] = hit.start + hit.len;
        patterns[row] = hit.needle >> second_strand;
        errors[row] = hit.errors;
        strands[row] = hit.needle % 2 == 0 ? strand_of[0] : strand_of[1];
    }
};
