// Rewrites the non-ASCII case variants in a text, for the few patterns that need it.
#pragma once

#include "layout.cuh"
#include "text.cuh"

struct FoldArgs {
    Text text;
    // The UTF-8 of a character and of its replacement, ascending.
    const uint2* swaps;
    u64 swap_count;
    // Has the text's offsets.
    u32* folded;
};

// What the character that starts these four bytes becomes, as bits to flip. Usually none.
DEVICE u32 case_flips(const FoldArgs& args, u32 bytes) {
    u32 length = __clz(~bytes << 24 | 0xffffff);
    if (length < 2 || length > 4) return 0;
    u32 from = bytes & (0xffffffff >> (32 - 8 * length));
    u32 low = 0;
    for (u32 left = args.swap_count; left > 1; left -= left / 2) {
        if (args.swaps[low + left / 2].x <= from) low += left / 2;
    }
    return args.swaps[low].x == from ? from ^ args.swaps[low].y : 0;
}

// A thread writes one word, from the characters that start in it or up to three bytes before.
KERNEL(WALK_THREADS, 2) fold_case(const __grid_constant__ FoldArgs args) {
    const i64 at = thread_index() * FOLD_BYTES;
    if (at >= args.text.end) return;
    const u32 words[] = {args.text.word(at - 4), args.text.word(at), args.text.word(at + 4)};
    u32 word = words[1];
    if (word & 0x80808080) {
#pragma unroll
        for (u32 i = 1; i < 8; i++) word ^= u64(case_flips(args, word_at(words, i))) << 8 * i >> 32;
    }
    args.folded[at / FOLD_BYTES] = word;
}
