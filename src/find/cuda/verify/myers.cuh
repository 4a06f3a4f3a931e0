// A column of Myers's bit-vector algorithm for one needle, over the table of plan/peq.rs.
// cpu/verify/myers.rs explains the notation.
//
// Its first block is in registers. A thread's other blocks lie a grid apart in global memory.
#pragma once

#include "prelude.cuh"

struct PeqTable {
    const u64* masks;
    const u32* first_words;
    const u8* classes;
    const u32* wide;
    u32 wide_count;
    u32 first_wide;
    u32 digits;
    u32 width;

    DEVICE u32 symbol(u32 letter) const {
        if (letter < 256) return classes[letter];
        u32 low = 0;
        for (u32 left = wide_count; left > 1; left -= left / 2) {
            if (wide[low + left / 2] <= letter) low += left / 2;
        }
        return wide_count > 0 && wide[low] == letter ? first_wide + low : classes[0xff];
    }

    DEVICE u64 get(u32 word, u32 symbol) const {
        const u64* own = masks + u64(word) * width;
        if (digits == 1) return own[symbol];
        u64 shared = ~0ull;
        for (u32 digit = 0; digit < digits; digit++) {
            shared &= own[16 * digit + (symbol >> 4 * digit & 15)];
        }
        return shared;
    }
};

// The horizontal differences of some rows of a column.
template <class Bits> struct Horizontal {
    Bits ph;
    Bits mh;

    DEVICE Horizontal bit(u32 bit) const { return {ph >> bit & 1, mh >> bit & 1}; }
};

// The vertical differences of those rows.
template <class Bits> struct Block {
    Bits pv;
    Bits mv;

    // Moves on by one column. `h_in` has the difference of the row above these, in its lowest bits.
    DEVICE Horizontal<Bits> step(Bits eq, Horizontal<Bits> h_in) {
        eq |= h_in.mh;
        const Bits d0 = (((eq & pv) + pv) ^ pv) | eq | mv;
        const Horizontal<Bits> h_out = {mv | ~(d0 | pv), pv & d0};
        const Bits ph = h_out.ph * 2 | h_in.ph, mh = h_out.mh * 2 | h_in.mh;
        *this = {mh | ~(d0 | ph), ph & d0};
        return h_out;
    }
};

struct Column {
    Block<u64> first;
    Block<u64>* rest;
    u32 words;
    // The bit of the last block that is the needle's last row, and that row's cost.
    u32 last_bit;
    u32 cost;

    // The needle's rows start `unused` bits into the first block.
    DEVICE Column(u32 len, u32 unused, Block<u64>* rest)
        : first{~0ull << unused, 0},
          rest(rest),
          words((len + 63) / 64),
          last_bit((unused + len - 1) % 64),
          cost(len) {
        for (u32 word = 1; word < words; word++) rest[(word - 1) * thread_count()] = {~0ull, 0};
    }

    // `top` is what each letter adds to the first row: 0 where a hit may start anywhere.
    template <class Eq> DEVICE void step(u64 top, Eq eq) {
        Horizontal<u64> h_out = first.step(eq(0), {top, 0});
        for (u32 word = 1; word < words; word++) {
            h_out = rest[(word - 1) * thread_count()].step(eq(word), h_out.bit(63));
        }
        h_out = h_out.bit(last_bit);
        cost += h_out.ph - h_out.mh;
    }
};
