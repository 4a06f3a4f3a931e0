// Characters from their bytes in UTF-8.
#pragma once

#include "layout.cuh"
#include "prelude.cuh"

struct Decoded {
    u32 length;
    u32 value;
};

// The valid character of two to four bytes that starts these four, or a length of 0.
DEVICE Decoded decode(u32 bytes) {
    u32 lead = bytes & 0xff;
    if (lead < 0xc2) return {0, 0};
    u32 length = __clz(~lead << 24);
    if (length > 4) return {0, 0};

    u32 tail = 0xffffff00 & (0xffffffff >> (32 - 8 * length));
    bool continued = (bytes & 0xc0c0c0c0 & tail) == (0x80808080 & tail);
    u32 bits = (lead & (0x7f >> length)) << 18 | (bytes >> 8 & 0x3f) << 12 |
               (bytes >> 16 & 0x3f) << 6 | (bytes >> 24 & 0x3f);
    u32 value = bits >> 6 * (4 - length);
    u32 least = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
    bool surrogate = 0xd800 <= value && value <= 0xdfff;
    return {continued && least <= value && value < CHARS && !surrogate ? length : 0, value};
}
