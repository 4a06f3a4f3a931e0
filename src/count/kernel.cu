// Counts of bytes, characters and bases.
//
// A block counts bytes in shared memory, in a table with a column for each lane:
//
//     counter of (byte, lane) = table[byte * 32 + lane]
//
// A lane's counters all lie in its own bank, so a warp's 32 additions never collide, whatever
// the data. Threads stride over the text in 16-byte vectors, and the blocks add their columns
// into global memory at the end. A character belongs to the vector that holds its first byte.

#include "cache.cuh"
#include "compact.cuh"
#include "layout.cuh"
#include "text.cuh"
#include "utf8.cuh"

template <u32 VALUES> struct LaneCounters {
    u32 table[VALUES * WARP];

    DEVICE void clear() {
        for (u32 i = threadIdx.x; i < VALUES * WARP; i += THREADS) table[i] = 0;
    }

    DEVICE void add(u32 byte) { atomicAdd(table + lane() + byte * WARP, 1); }

    DEVICE void add(uint4 vector) {
        const u32 words[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
        for (u32 i = 0; i < 16; i++) add(byte_at(words, i));
    }

    // Each thread starts in another column, which keeps the banks apart here too.
    DEVICE u64 total(u32 byte) const {
        u64 sum = 0;
        for (u32 i = 0; i < WARP; i++) sum += table[byte * WARP + (byte + i) % WARP];
        return sum;
    }
};

struct CountBytesArgs {
    Text text;
    u64* counts;
    u32 as_bases;
};

KERNEL(THREADS, BLOCKS_PER_MULTIPROCESSOR) count_bytes(CountBytesArgs args) {
    __shared__ LaneCounters<256> counters;
    counters.clear();
    __syncthreads();

    // Two loads in flight for each thread keep the memory busy while it counts.
    const Text text = args.text;
    const i64 stride = thread_count() * 16;
    for (i64 at = thread_index() * 16; at < text.end; at += 2 * stride) {
        if (text.holds(at, at + stride + 16)) {
            uint4 first = text.load<uint4>(at), second = text.load<uint4>(at + stride);
            counters.add(first);
            counters.add(second);
            continue;
        }
#pragma unroll 1
        for (i64 edge = at; edge <= at + stride; edge += stride) {
            if (text.holds(edge, edge + 16)) {
                counters.add(text.load<uint4>(edge));
            } else {
                for (i64 i = max(edge, text.begin); i < min(edge + 16, text.end); i++) {
                    counters.add(text.byte(i));
                }
            }
        }
    }
    __syncthreads();

    u32 byte = threadIdx.x;
    if (byte >= 256) return;
    u64 total = counters.total(byte);
    if (args.as_bases) {
        if (byte == ' ' || ('\t' <= byte && byte <= '\r')) return;
        if ('a' <= byte && byte <= 'z') byte -= 'a' - 'A';
    }
    if (total != 0) atomicAdd(args.counts + byte, total);
}

struct CountCharsArgs {
    Text text;
    u64* table;
    u64* invalid;

    // A symbol is a character, or `CHARS` plus an invalid byte.
    DEVICE void add(u32 symbol, u64 count) const {
        atomicAdd(symbol < CHARS ? table + symbol : invalid + (symbol - CHARS), count);
    }
};

KERNEL(THREADS, BLOCKS_PER_MULTIPROCESSOR) count_chars(CountCharsArgs args) {
    __shared__ LaneCounters<0x80> ascii;
    __shared__ CountCache others;
    ascii.clear();
    others.clear();
    __syncthreads();

    const Text text = args.text;
    // A warp's lanes stay together, or each would take its own way through the cache's loop.
    for (i64 at = thread_index() * 16; warp_any(at < text.end); at += thread_count() * 16) {
        uint4 own = text.vector(at);
        if (!warp_any(!text.holds(at, at + 16) || ((own.x | own.y | own.z | own.w) & 0x80808080))) {
            ascii.add(own);
            continue;
        }
        // A character that starts up to three bytes earlier may cover this vector's first bytes.
        const u32 words[] = {text.word(at - 4), own.x, own.y, own.z, own.w, text.word(at + 16)};
        u32 covered_to = 0;
#pragma unroll
        for (u32 i = 1; i < 20; i++) {
            Decoded decoded = decode(word_at(words, i));
            covered_to = max(covered_to, i + decoded.length);
            __syncwarp();
            if (i < 4 || !text.holds(at + i - 4, at + i - 3)) continue;
            const u32 byte = byte_at(words, i);
            if (byte < 0x80) {
                ascii.add(byte);
            } else if (decoded.length != 0 || covered_to == i) {
                others.add(decoded.length != 0 ? decoded.value : CHARS + byte, args);
            }
        }
    }
    __syncthreads();

    others.flush(args);
    u64 total = threadIdx.x < 0x80 ? ascii.total(threadIdx.x) : 0;
    if (total != 0) args.add(threadIdx.x, total);
}

struct ListCharsArgs {
    const u64* table;
    TileCounts<GROUP_TILES> used;
    u32* chars;
    u64* counts;
};

// A warp for each tile of the table counts the entries in use.
KERNEL(THREADS, 1) size_chars(ListCharsArgs args) {
    u64 tile = thread_index() / WARP;
    u32 used = 0;
    for (u32 i = lane(); i < TILE_CHARS; i += WARP) used += args.table[tile * TILE_CHARS + i] != 0;
    used = warp_sum(used);
    if (lane() == 0) args.used.add(tile, used);
}

// The same warps write those entries out in order.
KERNEL(THREADS, 1) list_chars(ListCharsArgs args) {
    u64 tile = thread_index() / WARP;
    if (args.used.tiles[tile] == 0) return;
    u64 next = args.used.before(tile);
    for (u32 value = tile * TILE_CHARS + lane(); value < (tile + 1) * TILE_CHARS; value += WARP) {
        u64 count = args.table[value];
        u32 used = warp_ballot(count != 0);
        if (count != 0) {
            u64 place = next + __popc(used & ((1u << lane()) - 1));
            args.chars[place] = value;
            args.counts[place] = count;
        }
        next += __popc(used);
    }
}

struct CompositionArgs {
    Text text;
    const u64* offsets;
    u64 sequences;
    u64* rows;
    u32 mask;
};

// A count of 12 bits for each of A, C, G, T and N among the bytes of `word` that `inside` selects.
DEVICE u64 classify(u32 word, u32 inside, u32 mask) {
    constexpr u32 EACH_BYTE = 0x01010101;
    auto count = [&](u32 base, u32 compared) {
        return u64(__popc(__vcmpeq4(word & compared * EACH_BYTE, base * EACH_BYTE) & inside) / 8);
    };
    // T and U differ in their lowest bit alone.
    return count('A', mask) | count('C', mask) << 12 | count('G', mask) << 24 |
           count('T', mask & ~1) << 36 | count('N', mask) << 48;
}

// A warp takes a span of the text, and adds to the row of each sequence that reaches into it.
// So one chromosome and a million reads both keep the card busy.
KERNEL(THREADS, 1) count_composition(CompositionArgs args) {
    const Text text = args.text;
    const i64 span = thread_index() / WARP * SPAN_BYTES, span_end = span + SPAN_BYTES;
    auto start_of = [&](u64 sequence) { return text.begin + i64(args.offsets[sequence]); };

    u64 sequence = 0;
    for (u64 past = args.sequences; sequence < past;) {
        u64 middle = (sequence + past) / 2;
        if (start_of(middle + 1) <= span) {
            sequence = middle + 1;
        } else {
            past = middle;
        }
    }

    for (; sequence < args.sequences && start_of(sequence) < span_end; sequence++) {
        i64 from = max(span, start_of(sequence)), to = min(span_end, start_of(sequence + 1));
        u64 packed = 0;
        for (i64 at = (from & ~3) + 4 * lane(); at < to; at += 4 * WARP) {
            u32 inside = 0xffffffff;
            if (at < from) inside <<= 8 * (from - at);
            if (at + 4 > to) inside &= 0xffffffff >> 8 * (at + 4 - to);
            packed += classify(text.word(at), inside, args.mask);
        }
        packed = warp_sum(packed);
        u32 count = lane() < CLASSES - 1 ? packed >> 12 * lane() & 0xfff : 0;
        u32 bases = warp_sum(count);
        if (lane() == CLASSES - 1) count = to - from - bases;
        if (count != 0) atomicAdd(args.rows + sequence * CLASSES + lane(), u64(count));
    }
}
