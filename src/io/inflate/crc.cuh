// The CRC-32 of gzip, by all threads of a block.
//
// It is the remainder of a polynomial, and so a sum over the words, each times a power of x. The
// bytes are laid out in rows of a word a thread, with zeros in front to fill the first row. Each
// thread sums its column by Horner's rule. As in zlib, a word's highest bit stands for 1.
#pragma once

#include "block.cuh"
#include "layout.cuh"

constexpr u32 POLYNOMIAL = 0xedb88320;
// These four bytes take a remainder of zero to all ones, which is where gzip starts.
constexpr u32 PREAMBLE = 0x9226f562;

DEVICE constexpr u32 times_x(u32 value) { return value >> 1 ^ (value & 1 ? POLYNOMIAL : 0); }

// For each thread, the power of x that moves its word past the end of the row.
struct Powers {
    u32 of[THREADS];

    DEVICE constexpr Powers() : of() {
        u32 power = 1u << 31;
        for (u32 thread = THREADS; thread-- > 0;) {
            for (u32 bit = 0; bit < 32; bit++) power = times_x(power);
            of[thread] = power;
        }
    }
};

__device__ constexpr Powers POWERS;

// A call, to keep the kernel short.
__device__ __noinline__ u32 multiply(u32 left, u32 right) {
    u32 product = 0;
#pragma unroll 1
    for (; left != 0; left <<= 1, right = times_x(right)) product ^= left >> 31 ? right : 0;
    return product;
}

// The word at `at`, where the preamble and then zeros precede the bytes.
DEVICE u32 padded_word(const u8* bytes, int at) {
    if (at >= 0) return bytes[at] | bytes[at + 1] << 8 | bytes[at + 2] << 16 | bytes[at + 3] << 24;
    u32 word = 0;
#pragma unroll 1
    for (int i = at + 3; i >= at; i--) {
        word = word << 8 | (i >= 0 ? bytes[i] : i >= -4 ? u8(PREAMBLE >> 8 * (i + 4)) : 0);
    }
    return word;
}

DEVICE u32 block_crc(const u8* bytes, u32 len) {
    // A sum moves on by a row through a table for each five of its bits. A lane holds one entry of
    // each, so that looking up is a shuffle.
    constexpr u32 ROW_BYTES = 4 * THREADS, TABLES = 7;
    u32 entries[TABLES], sum = 0;
#pragma unroll
    for (u32 i = 0; i < TABLES; i++) entries[i] = multiply(lane() << 5 * i, POWERS.of[0]);
    const u32 rows = (sizeof(PREAMBLE) + len + ROW_BYTES - 1) / ROW_BYTES;
#pragma unroll 2
    for (u32 left = rows; left > 0; left--) {
        u32 next = padded_word(bytes, len - left * ROW_BYTES + 4 * threadIdx.x);
#pragma unroll
        for (u32 i = 0; i < TABLES; i++) next ^= from_lane((sum >> 5 * i) % WARP, entries[i]);
        sum = next;
    }
    const u32 share = multiply(sum, POWERS.of[threadIdx.x]);
    return ~block_reduce<THREADS>(share, [](u32 left, u32 right) { return left ^ right; });
}
