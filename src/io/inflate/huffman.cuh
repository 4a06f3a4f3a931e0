// The Huffman codes of a deflate block (RFC 1951, sections 3.2.2 and 3.2.5 to 3.2.7).
#pragma once

#include "block.cuh"
#include "input.cuh"

constexpr u32 MOST_CODE_BITS = 15;

enum class Kind : u32 { Literal, Copy, Zeros, End, Invalid };

// What a codeword means. From the low end, a byte has the bits that it takes with its extra bits,
// four bits have those of the codeword alone, four its kind, and sixteen its least value.
struct Entry {
    u32 packed;

    static DEVICE Entry of(Kind kind, u32 least = 0, u32 extra_bits = 0) {
        return {least << 16 | u32(kind) << 12 | extra_bits};
    }

    DEVICE Entry with_code_bits(u32 bits) const { return {packed + (bits << 8 | bits)}; }
    DEVICE u32 bits() const { return packed & 0xff; }
    DEVICE u32 code_bits() const { return packed >> 8 & 15; }
    DEVICE Kind kind() const { return Kind(packed >> 12 & 15); }

    // `next` is the input from the codeword on.
    DEVICE u32 value(u32 next) const {
        return (packed >> 16) + (low_bits(next, bits()) >> code_bits());
    }
};

// The three alphabets. The last two symbols of the first two have a fixed code, but no meaning.
struct LiteralsAndLengths {
    static constexpr u32 SYMBOLS = 288, VALID = 286, TABLE_BITS = 10;

    static DEVICE Entry meaning(u32 symbol) {
        if (symbol < 256) return Entry::of(Kind::Literal, symbol);
        if (symbol == 256) return Entry::of(Kind::End);
        if (symbol >= VALID) return Entry::of(Kind::Invalid);
        if (symbol == 285) return Entry::of(Kind::Copy, 258);
        const u32 rank = symbol - 257, extra_bits = rank / 4 - 1;
        if (rank < 4) return Entry::of(Kind::Copy, 3 + rank);
        return Entry::of(Kind::Copy, 3 + ((4 + rank % 4) << extra_bits), extra_bits);
    }
};

struct Distances {
    static constexpr u32 SYMBOLS = 32, VALID = 30, TABLE_BITS = 8;

    static DEVICE Entry meaning(u32 symbol) {
        if (symbol >= VALID) return Entry::of(Kind::Invalid);
        if (symbol < 2) return Entry::of(Kind::Copy, 1 + symbol);
        const u32 extra_bits = symbol / 2 - 1;
        return Entry::of(Kind::Copy, 1 + ((2 + symbol % 2) << extra_bits), extra_bits);
    }
};

struct CodeLengths {
    static constexpr u32 SYMBOLS = 19, TABLE_BITS = 7;

    static DEVICE Entry meaning(u32 symbol) {
        if (symbol < 16) return Entry::of(Kind::Literal, symbol);
        if (symbol == 16) return Entry::of(Kind::Copy, 3, 2);
        return symbol == 17 ? Entry::of(Kind::Zeros, 3, 3) : Entry::of(Kind::Zeros, 11, 7);
    }
};

// The order in which a header gives the lengths of the code for `CodeLengths`.
__device__ const u8 HEADER_ORDER[CodeLengths::SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                          11, 4,  12, 3, 13, 2, 14, 1, 15};

template <class Alphabet> struct Code {
    // By the next bits of input. Zero stands for a longer codeword.
    Entry table[1 << Alphabet::TABLE_BITS];
    // In the order of the codewords.
    Entry sorted[Alphabet::SYMBOLS];
    // For each length: how many codewords have it, where they start in `sorted`, and the number
    // that follows the last of them once it is padded to 15 bits.
    u32 counts[MOST_CODE_BITS + 1];
    u32 starts[MOST_CODE_BITS + 1];
    u32 limits[MOST_CODE_BITS + 1];

    DEVICE Entry decode(u32 next) const {
        const Entry entry = table[low_bits(next, Alphabet::TABLE_BITS)];
        return entry.packed != 0 ? entry : search(next, Alphabet::TABLE_BITS + 1);
    }

    // All threads build it together. As in zlib, a code must be complete, unless it is empty or has
    // one codeword of one bit.
    DEVICE bool build(const u8* lengths, u32 symbols) {
        const u32 bits = threadIdx.x;
        __syncthreads();
        if (bits <= MOST_CODE_BITS) {
            u32 count = 0;
#pragma unroll 4
            for (u32 symbol = 0; symbol < symbols; symbol++) count += lengths[symbol] == bits;
            counts[bits] = bits > 0 ? count : 0;
        }
        __syncthreads();
        bool is_valid = false;
        if (bits <= MOST_CODE_BITS) {
            u32 through = 0, limit = 0;
#pragma unroll 1
            for (u32 shorter = 1; shorter <= bits; shorter++) {
                through += counts[shorter];
                limit += counts[shorter] << (MOST_CODE_BITS - shorter);
            }
            starts[bits] = through - counts[bits];
            limits[bits] = limit;
            is_valid = limit == 1 << MOST_CODE_BITS || (through <= 1 && through == counts[1]);
        }
        if (!__syncthreads_or(bits == MOST_CODE_BITS && is_valid)) return false;
        if (threadIdx.x < WARP) sort(lengths, symbols);
        __syncthreads();
#pragma unroll 1
        for (u32 next = threadIdx.x; next < 1 << Alphabet::TABLE_BITS; next += THREADS) {
            const Entry entry = search(next, 1);
            table[next] = entry.code_bits() <= Alphabet::TABLE_BITS ? entry : Entry{0};
        }
        __syncthreads();
        return true;
    }

    // The work of one warp, which takes 32 symbols at a time and uses `counts` up.
    DEVICE void sort(const u8* lengths, u32 symbols) {
#pragma unroll 1
        for (int first = (symbols - 1) / WARP * WARP; first >= 0; first -= WARP) {
            const u32 symbol = first + lane(), bits = symbol < symbols ? lengths[symbol] : 0;
            const u32 alike = __match_any_sync(ALL_LANES, bits);
            const u32 rank = counts[bits] - __popc(alike >> lane());
            __syncwarp();
            if (bits > 0) {
                sorted[starts[bits] + rank] = Alphabet::meaning(symbol).with_code_bits(bits);
                if ((alike & earlier_lanes()) == 0) counts[bits] = rank;
            }
            __syncwarp();
        }
    }

    // Finds a codeword that is known to have at least so many bits.
    DEVICE Entry search(u32 next, u32 least_bits) const {
        const u32 padded = __brev(next) >> (32 - MOST_CODE_BITS);
#pragma unroll 1
        for (u32 bits = least_bits; bits <= MOST_CODE_BITS; bits++) {
            if (padded >= limits[bits]) continue;
            return sorted[starts[bits] + ((padded - limits[bits - 1]) >> (MOST_CODE_BITS - bits))];
        }
        return Entry::of(Kind::Invalid);
    }
};

// The codes of one block. All threads `read` them together, and get the same answer.
struct Codes {
    Code<LiteralsAndLengths> literals;
    Code<Distances> distances;
    Code<CodeLengths> header;
    u8 lengths[LiteralsAndLengths::SYMBOLS + Distances::SYMBOLS];
    // Where the lengths ended in the input, or 0 if they were not valid.
    u32 header_end;

    DEVICE bool read(Input& input, const Staged& staged, bool is_fixed) {
        u32 literal_symbols = LiteralsAndLengths::SYMBOLS, distance_symbols = Distances::SYMBOLS;
        if (is_fixed) {
#pragma unroll 1
            for (u32 i = threadIdx.x; i < sizeof(lengths); i += THREADS) {
                lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < 288 ? 8 : 5;
            }
        } else {
            literal_symbols = 257 + input.take(staged, 5);
            distance_symbols = 1 + input.take(staged, 5);
            if (literal_symbols > LiteralsAndLengths::VALID) return false;
            if (distance_symbols > Distances::VALID) return false;
            if (!read_lengths(input, staged, literal_symbols + distance_symbols)) return false;
        }
        return literals.build(lengths, literal_symbols) &&
               distances.build(lengths + literal_symbols, distance_symbols);
    }

    DEVICE bool read_lengths(Input& input, const Staged& staged, u32 symbols) {
        // A length takes at most 14 bits, and all that precedes them less than 128.
        static_assert(THREADS * SEGMENT_BITS > 128 + 14 * sizeof(lengths), "a header is staged");
        const u32 given = 4 + input.take(staged, 4);
        if (threadIdx.x < CodeLengths::SYMBOLS) {
            const u32 bits = low_bits(staged.peek(input.at + 3 * threadIdx.x), 3);
            lengths[HEADER_ORDER[threadIdx.x]] = threadIdx.x < given ? bits : 0;
        }
        if (!header.build(lengths, CodeLengths::SYMBOLS)) return false;
        if (threadIdx.x == 0) header_end = decode_lengths(staged, input.at + 3 * given, symbols);
        __syncthreads();
        input.at = header_end;
        return header_end != 0;
    }

    // The work of one thread, which gives `header_end`.
    DEVICE u32 decode_lengths(const Staged& staged, u32 at, u32 symbols) {
        for (u32 done = 0, bits = 0; done < symbols;) {
            const u32 next = staged.peek(at);
            const Entry entry = header.decode(next);
            at += entry.bits();
            if (entry.kind() == Kind::Literal) {
                lengths[done++] = bits = entry.value(next);
                continue;
            }
            const u32 end = done + entry.value(next);
            if (entry.kind() == Kind::Invalid || end > symbols) return 0;
            if (entry.kind() == Kind::Copy && done == 0) return 0;
            if (entry.kind() == Kind::Zeros) bits = 0;
#pragma unroll 1
            while (done < end) lengths[done++] = bits;
        }
        return at;
    }
};
