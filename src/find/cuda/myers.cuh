// A column of Myers's bit-vector algorithm for one needle, over the tables of set/masks.rs.
//
// Its first word is in registers. A thread's other words lie a grid apart in global memory.
#pragma once

#include "prelude.cuh"

struct Masks {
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

// How each cost in some rows of a column differs from the one above it.
template <class Bits> struct Word {
    Bits plus;
    Bits minus;

    // Moves on by one letter. `above` is how the row above these changes, in its lowest bits.
    // Returns how each of these rows changes.
    DEVICE Word step(Bits equal, Word above) {
        equal |= above.minus;
        // The cells that cost the same as their diagonal neighbour.
        const Bits level = (((equal & plus) + plus) ^ plus) | equal | minus;
        const Word change = {minus | ~(level | plus), plus & level};
        const Word shifted = {change.plus * 2 | above.plus, change.minus * 2 | above.minus};
        *this = {shifted.minus | ~(level | shifted.plus), shifted.plus & level};
        return change;
    }

    DEVICE Word bit(u32 bit) const { return {plus >> bit & 1, minus >> bit & 1}; }
};

struct Column {
    Word<u64> first;
    Word<u64>* rest;
    u32 words;
    // The bit of the last word that is the needle's last row, and that row's cost.
    u32 last_bit;
    u32 cost;

    // The needle's rows start `unused` bits into the first word.
    DEVICE Column(u32 len, u32 unused, Word<u64>* rest)
        : first{~0ull << unused, 0},
          rest(rest),
          words((len + 63) / 64),
          last_bit((unused + len - 1) % 64),
          cost(len) {
        for (u32 word = 1; word < words; word++) rest[(word - 1) * thread_count()] = {~0ull, 0};
    }

    // `top` is what each letter adds to the first row: 0 where a hit may start anywhere.
    template <class Equal> DEVICE void step(u64 top, Equal equal) {
        Word<u64> change = first.step(equal(0), {top, 0});
        for (u32 word = 1; word < words; word++) {
            change = rest[(word - 1) * thread_count()].step(equal(word), change.bit(63));
        }
        change = change.bit(last_bit);
        cost += change.plus - change.minus;
    }
};
