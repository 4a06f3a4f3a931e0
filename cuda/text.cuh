// Bytes at any address, read as aligned words.
//
// Offsets count from an aligned origin near the text, which occupies [begin, end). A guarded load
// gives zeros outside it, and never touches memory there: the text may be another library's.
#pragma once

#include "prelude.cuh"

// A word of which only the bytes in [begin, end) may be read. A call, to keep kernels short.
__device__ __noinline__ u32 edge_word(const u8* bytes, i64 begin, i64 end) {
    u32 word = 0;
    for (u32 i = 0; i < 4; i++) {
        if (begin <= i && i < end) word |= u32(bytes[i]) << 8 * i;
    }
    return word;
}

// Laid out as `Text` in src/engine/cuda/buffer.rs.
struct Text {
    const u8* origin;
    i64 begin;
    i64 end;

    DEVICE bool holds(i64 from, i64 to) const { return begin <= from && to <= end; }

    DEVICE u32 byte(i64 at) const { return holds(at, at + 1) ? __ldg(origin + at) : 0; }

    // Unguarded: `at` is a multiple of the size of T, and the text holds all of it.
    template <class T> DEVICE T load(i64 at) const {
        return __ldg(reinterpret_cast<const T*>(origin + at));
    }

    // Guarded: `at` is a multiple of 4.
    DEVICE u32 word(i64 at) const {
        return holds(at, at + 4) ? load<u32>(at) : edge_word(origin + at, begin - at, end - at);
    }

    // Guarded: `at` is a multiple of 16.
    DEVICE uint4 vector(i64 at) const {
        if (holds(at, at + 16)) return load<uint4>(at);
        return {word(at), word(at + 4), word(at + 8), word(at + 12)};
    }
};

// Byte `index` of an array of words. With a constant index, one instruction on a register.
DEVICE u32 byte_at(const u32* words, u32 index) {
    return __byte_perm(words[index / 4], 0, 0x4440 + index % 4);
}

// The four bytes from byte `index` on, likewise.
DEVICE u32 word_at(const u32* words, u32 index) {
    const u32* first = words + index / 4;
    return index % 4 == 0 ? first[0] : __funnelshift_r(first[0], first[1], index % 4 * 8);
}
