// Literals and matches to bytes, without taking the matches in turn.
//
// The output is made a window at a time. Each of its bytes first gets a cell, which holds the byte
// or says how far back its source is. Each byte then follows the cells until it reaches a literal
// or leaves the window, before which everything has been written.
#pragma once

#include "layout.cuh"
#include "prelude.cuh"

// The literals and matches that wait in shared memory to be expanded. They take half of what a
// block of threads has there.
constexpr u32 LISTED_TOKENS = 4096;
// The bytes that a thread expands at a time. More take registers, and so keep fewer members in
// flight. Half of it is odd, again for the banks.
constexpr u32 THREAD_BYTES = 6;

// A cell up to this is a literal, and any other is this plus a distance.
constexpr u32 LAST_LITERAL = 255;

// A literal or a match: the place of its last byte in the high half, and its cell in the low one.
struct Token {
    u32 packed;

    static DEVICE Token of(u32 end, u32 cell) { return {(end - 1) << 16 | cell}; }

    DEVICE u32 end() const { return (packed >> 16) + 1; }
    DEVICE u32 cell() const { return packed & 0xffff; }
    DEVICE u32 period() const { return max(cell(), LAST_LITERAL + 1) - LAST_LITERAL; }
};

// Every thread has the same copy.
struct Output {
    u8* bytes;
    u32 size;
    u32 written;
};

struct Expander {
    static constexpr u32 WINDOW = THREADS * THREAD_BYTES;
    Token tokens[LISTED_TOKENS];
    u16 cells[WINDOW];

    // All threads append the first `count` tokens, which must fit the output and copy from within
    // it.
    DEVICE void expand(u32 count, Output& output) {
        const u32 start = output.written, end = tokens[count - 1].end();
        for (u32 window = start; window < end; window += WINDOW) {
            const u32 own = window + threadIdx.x * THREAD_BYTES;
            if (own < end) fill_cells(count, start, own, min(THREAD_BYTES, end - own));
            __syncthreads();
            write_window(output.bytes + window, end - window);
            __syncthreads();
        }
        output.written = end;
    }

    // Fills this thread's `len` cells, for the bytes from `at` on. The tokens begin at `start`.
    DEVICE void fill_cells(u32 count, u32 start, u32 at, u32 len) {
        u32 index = 0;
        for (u32 last = count - 1; index < last;) {
            const u32 middle = (index + last) / 2;
            if (tokens[middle].end() > at) {
                last = middle;
            } else {
                index = middle + 1;
            }
        }
        // A match that overlaps itself points back by whole periods to before its own start, so
        // that no byte has to follow a run cell by cell.
        Token token = tokens[index];
        const u32 into = at - (index > 0 ? tokens[index - 1].end() : start);
        u32 phase = into % token.period(), cell = token.cell() + into - phase;
#pragma unroll 2
        for (u32 i = 0; i < len; i++, phase++) {
            if (at + i == token.end()) {
                token = tokens[++index];
                cell = token.cell();
                phase = 0;
            } else if (phase == token.period()) {
                cell += phase;
                phase = 0;
            }
            cells[threadIdx.x * THREAD_BYTES + i] = cell;
        }
    }

    // All loads come before the first store, so that they wait for memory together.
    DEVICE void write_window(u8* window, u32 len) const {
        u32 bytes[THREAD_BYTES];
#pragma unroll
        for (u32 row = 0; row < THREAD_BYTES; row++) {
            int source = row * THREADS + threadIdx.x;
            u32 cell = u32(source) < len ? cells[source] : 0;
            while (cell > LAST_LITERAL && (source -= cell - LAST_LITERAL) >= 0) {
                cell = cells[source];
            }
            bytes[row] = source < 0 ? window[source] : cell;
        }
#pragma unroll
        for (u32 row = 0; row < THREAD_BYTES; row++) {
            const u32 at = row * THREADS + threadIdx.x;
            if (at < len) window[at] = bytes[row];
        }
    }
};
