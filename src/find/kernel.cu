// The search for one literal pattern, on one strand or two.
//
//     fold_case   rewrites non-ASCII case variants, for the few patterns that need it
//     filter_*    settles each tile at the speed of memory, or gives it up     (cuda/filter.cuh)
//     walk_*      settles the tiles that were given up, in linear time         (cuda/walk.cuh)
//     list_hits   turns their marks into ordered columns
//
// cuda/search.cuh has the layout. Only hits that lie whole in the text are found, so chunks of
// a longer one must overlap.

#include "cuda/filter.cuh"
#include "cuda/walk.cuh"

KERNEL(TILE_THREADS, 8) filter_one(const __grid_constant__ Filter job) { filter<1>(job); }
KERNEL(TILE_THREADS, 8) filter_two(const __grid_constant__ Filter job) { filter<2>(job); }

KERNEL(WALK_THREADS, 2) walk_automaton(const __grid_constant__ Walk job) {
    extern __shared__ u32 table[];
    for (u32 i = threadIdx.x; i < job.table_words; i += WALK_THREADS) {
        table[i] = static_cast<const u32*>(job.table)[i];
    }
    __syncthreads();
    walk(job, Automaton{reinterpret_cast<const u8*>(table)});
}

KERNEL(WALK_THREADS, 2) walk_links(const __grid_constant__ Walk job) {
    walk(job, Links{static_cast<const uint2*>(job.table)});
}

struct List {
    Search search;
    u64 base;
    u64* starts;
    u64* ends;
    i8* strands;
    u32 needles;
    i8 strand_of[2];
};

// Moves bit i of 16 to bit 2i.
DEVICE u32 spread(u32 bits) {
    bits = (bits | bits << 8) & 0x00ff00ff;
    bits = (bits | bits << 4) & 0x0f0f0f0f;
    bits = (bits | bits << 2) & 0x33333333;
    return (bits | bits << 1) & 0x55555555;
}

// A warp lists a tile. Each step's hits pass through shared memory, so that neighbouring lanes
// write neighbouring rows however the hits fall.
KERNEL(TILE_THREADS, 8) list_hits(const __grid_constant__ List job) {
    __shared__ u16 staged_by_warp[TILE_THREADS / WARP][2 * STEP_SLOTS];
    u16* staged = staged_by_warp[threadIdx.x / WARP];
    const Search& search = job.search;
    const u64 tile = thread_index() / WARP;
    if (tile >= search.tiles || search.hits.tiles[tile] == 0) return;

    u64 row = search.hits.before(tile);
    for (u32 steps = search.steps[tile] & ((1u << TILE_STEPS) - 1); steps != 0; steps &= steps - 1) {
        const i64 slot = tile * TILE_SLOTS + (__ffs(steps) - 1) * STEP_SLOTS;
        // Two bits for each slot, in the order of the rows: the first needle, then the second.
        u32 marks = spread(*search.marks_of(0, slot + lane() * 16));
        if (job.needles == 2) marks |= spread(*search.marks_of(1, slot + lane() * 16)) << 1;

        const u32 through = warp_scan(u32(__popc(marks))), total = from_lane(WARP - 1, through);
        for (u32 place = through - __popc(marks); marks != 0; marks &= marks - 1) {
            staged[place++] = lane() * 32 + __ffs(marks) - 1;
        }
        __syncwarp();
        for (u32 i = lane(); i < total; i += WARP) {
            u64 start = job.base + slot + staged[i] / 2 - search.first_slot;
            job.starts[row + i] = start;
            job.ends[row + i] = start + search.length;
            job.strands[row + i] = job.strand_of[staged[i] % 2];
        }
        __syncwarp();
        row += total;
    }
}

struct Fold {
    Text text;
    // The UTF-8 of a character and of its replacement, ascending.
    const uint2* swaps;
    u64 swap_count;
    // Has the text's offsets.
    u32* folded;
};

// What the character that starts these four bytes becomes, as bits to flip. Usually none.
DEVICE u32 case_flips(const Fold& job, u32 bytes) {
    u32 length = __clz(~bytes << 24 | 0xffffff);
    if (length < 2 || length > 4) return 0;
    u32 from = bytes & (0xffffffff >> (32 - 8 * length));
    u32 low = 0;
    for (u32 left = job.swap_count; left > 1; left -= left / 2) {
        if (job.swaps[low + left / 2].x <= from) low += left / 2;
    }
    return job.swaps[low].x == from ? from ^ job.swaps[low].y : 0;
}

// A thread writes one word, from the characters that start in it or up to three bytes before.
KERNEL(WALK_THREADS, 2) fold_case(const __grid_constant__ Fold job) {
    const i64 at = thread_index() * FOLD_BYTES;
    if (at >= job.text.end) return;
    const u32 words[] = {job.text.word(at - 4), job.text.word(at), job.text.word(at + 4)};
    u32 word = words[1];
    if (word & 0x80808080) {
#pragma unroll
        for (u32 i = 1; i < 8; i++) word ^= u64(case_flips(job, word_at(words, i))) << 8 * i >> 32;
    }
    job.folded[at / FOLD_BYTES] = word;
}
