// What the kernels of the oil paint share.
//
// A first kernel turns each pixel into a word of R, G, B and its bin. The others then paint in
// passes of PASS_BINS bins. A pass repaints the pixels where one of its bins beats all earlier ones.
#pragma once

#include "layout.cuh"
#include "prelude.cuh"

// Black is always in bin 0, so no pixel has this word.
constexpr u32 NO_PIXEL = 0xff000000;

// As in cuda.rs.
struct PaintArgs {
    const u8* pixels;
    const u8* bins;
    u32* words;
    // The best key of each painted pixel so far, or null where one pass is enough.
    u32* keys;
    u8* painted;
    u64 stride;
    int width;
    int height;
    // The rows to paint, and how many of them a block takes.
    int first_row;
    int end_row;
    int band;
    int radius;
    u32 channels;
    u32 colours;
    u32 weights[3];
    u32 to_nearest;
    u32 first_bin;

    DEVICE u32 word(int x, int y) const {
        return u32(x) < width && u32(y) < height ? __ldg(words + u64(y) * width + x) : NO_PIXEL;
    }

    // Bins are numbered from the pass's first, and those of other passes from PASS_BINS up.
    DEVICE u32 bin_of_word(u32 word) const {
        return word == NO_PIXEL ? PASS_BINS : (word >> 24) - first_bin;
    }

    // A key is a count above its bin, inverted so that the lowest bin wins a tie.
    DEVICE u32 key(u32 count, u32 bin) const { return count << 8 | ~(first_bin + bin) & 255; }
    DEVICE u32 bin_of_key(u32 key) const {
        return key >> 8 == 0 ? PASS_BINS : (~key & 255) - first_bin;
    }

    DEVICE u64 place(int x, int y) const { return u64(y - first_row) * width + x; }
    DEVICE u32 earlier_key(int x, int y) const {
        return first_bin > 0 && x < width ? keys[place(x, y)] : 0;
    }

    DEVICE void paint(int x, int y, u32 colour, u32 sum, u32 key) const {
        const u32 count = key >> 8, dividend = 2 * sum + to_nearest * count;
        const u32 mean = dividend / (2 * count), is_tie = mean * 2 * count == dividend;
        painted[place(x, y) * channels + colour] = mean & ~(to_nearest & is_tie);
    }

    DEVICE void keep_key_and_alpha(int x, int y, u32 key) const {
        if (keys) keys[place(x, y)] = key;
        if (channels == colours || first_bin > 0) return;
        painted[place(x, y) * channels + colours] =
            pixels[y * stride + u64(x) * channels + colours];
    }
};
