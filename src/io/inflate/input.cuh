// A member's deflate stream, of which shared memory holds the part that a round decodes.
#pragma once

#include "layout.cuh"
#include "text.cuh"

// The words of input that a thread decodes in a round. From 5 to 9 are about equally fast, and 15
// are slower. An odd number puts the threads of a warp into different banks.
constexpr u32 SEGMENT_WORDS = 7;
constexpr u32 SEGMENT_BITS = 32 * SEGMENT_WORDS;

DEVICE u32 low_bits(u32 value, u32 count) { return value & ((1u << count) - 1); }

struct Staged {
    // A token that starts in the last segment may end up to 48 bits past it.
    static constexpr u32 WORDS = THREADS * SEGMENT_WORDS + 3;
    u32 words[WORDS];

    // The 32 bits from this one on.
    DEVICE u32 peek(u32 at) const {
        return __funnelshift_r(words[at / 32], words[at / 32 + 1], at);
    }
};

// Every thread has the same copy. Places are in bits, and count from the first staged word.
struct Input {
    // Its origin is the first staged word, and it ends before the trailer.
    Text stream;
    u32 at;

    DEVICE int end() const { return int(stream.end) * 8; }

    // Stages the words from the one that `at` is in. Zeros follow the stream's end.
    DEVICE void stage(Staged& staged) {
        const u32 passed = at / 32 * 4;
        stream = {stream.origin + passed, stream.begin - passed, stream.end - passed};
        at %= 32;
        __syncthreads();
#pragma unroll 2
        for (u32 i = threadIdx.x; i < Staged::WORDS; i += THREADS) {
            staged.words[i] = 4 * i < stream.end ? stream.word(4 * i) : 0;
        }
        __syncthreads();
    }

    DEVICE u32 take(const Staged& staged, u32 bits) {
        at += bits;
        return low_bits(staged.peek(at - bits), bits);
    }
};
