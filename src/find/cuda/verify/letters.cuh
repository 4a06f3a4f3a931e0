// A text as the letters that errors are counted in, read in either direction, as in letters.rs.
#pragma once

#include "text.cuh"

// No character has these bytes.
constexpr u32 NO_LETTER = 0xffffffff;

// The bytes of the valid UTF-8 character that starts in the low byte of `word`, or 1.
DEVICE u32 character_bytes(u32 word) {
    const u32 lead = word & 0xff, second = word >> 8 & 0xff;
    if (lead < 0xc2 || lead > 0xf4) return 1;
    const u32 len = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    const u32 low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    const u32 high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    const bool is_continued = ((word ^ 0x80808000) & 0xc0c0c000) << (32 - 8 * len) == 0;
    return is_continued && low <= second && second <= high ? len : 1;
}

// The letter that starts at `at`, or ends there, which is not ASCII.
__device__ __noinline__ u32 wide_letter(Text text, i64 at, bool backwards) {
    for (u32 back = backwards ? 2 : 0; back <= (backwards ? 4 : 0); back++) {
        u32 word = 0;
        for (u32 i = 0; i < 4; i++) word |= text.byte(at - back + i) << 8 * i;
        const u32 len = character_bytes(word);
        if (!backwards || len == back) return word & 0xffffffff >> (32 - 8 * len);
    }
    return text.byte(at - 1);
}

struct Letters {
    Text text;
    bool is_wide;

    // Reads the letter after the place `at`, or the one before it, and moves past that.
    DEVICE u32 read(i64& at, bool backwards) const {
        const i64 first = at - backwards;
        if (!text.holds(first, first + 1)) return NO_LETTER;
        u32 letter = text.load<u8>(first), len = 1;
        if (is_wide && letter >= 0x80) {
            letter = wide_letter(text, at, backwards);
            len = 4 - __clz(letter) / 8;
        }
        at += backwards ? -i64(len) : i64(len);
        return letter;
    }

    // Moves past so many letters, and says whether the text had them.
    DEVICE bool skip(i64& at, u64 letters, bool backwards) const {
        if (is_wide) {
            for (; letters > 0; letters--) {
                if (read(at, backwards) == NO_LETTER) return false;
            }
            return true;
        }
        const i64 to = backwards ? at - i64(letters) : at + i64(letters);
        at = max(text.begin, min(to, text.end));
        return at == to;
    }

    DEVICE i64 toward(i64 at, u64 letters, bool backwards) const {
        skip(at, letters, backwards);
        return at;
    }
};
