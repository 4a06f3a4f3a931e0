// Inflates the gzip members of BGZF (RFC 1951 and 1952), each by one block of threads.
//
// Where a token, that is a literal or a match, starts is known only from the one before it. But a
// decoder that starts at a wrong bit soon falls into step with the right one. So a round gives each
// thread a segment of the input to decode from its first bit. Any thread that did not start where
// the one before it ended then starts again from there, until the segments join. The first thread's
// start is true, so all are then, and at worst the threads have gone in turn. A scan gives each its
// place in the output, and a last decoding lists the tokens for `output.cuh` to expand.
//
// No byte is trusted. The input is read under guard, a round's size and distances are checked
// before it is written, and every round moves on in the input. All threads reach each verdict
// together.

#include "crc.cuh"
#include "huffman.cuh"
#include "output.cuh"

// ID1, ID2, deflate as the method, and FEXTRA as the only flag.
constexpr u32 MAGIC = 0x04088b1f;
constexpr u32 FIXED_HEADER_BYTES = 12, TRAILER_BYTES = 8;
// Each deflate block costs its tables and a round, however short it is. Writers put a few into a
// member, and even zlib with its least memory stays under this.
constexpr u32 MOST_DEFLATE_BLOCKS = 1024;

enum class BlockType : u32 { Stored, Fixed, Dynamic, Reserved };
enum class Stop : u16 { None, EndOfBlock, Invalid };

// Where the decoding of a segment ended, and why if it was not at the segment's end.
struct alignas(4) Exit {
    u16 at;
    Stop stop;
};

static_assert(Staged::WORDS * 32 <= 1 << 16, "an exit's place has 16 bits");

struct Segment {
    u32 start;
    u32 tokens;
    u32 bytes;
};

struct Inflater {
    Staged staged;
    Codes codes;
    Expander expander;
    Exit exits[THREADS];

    // Calls `take` with the length and the cell of each token from `at` to this thread's segment's
    // end.
    template <class Take> DEVICE Exit decode(const Input& input, u32 at, Take take) const {
        const int end = min(int((threadIdx.x + 1) * SEGMENT_BITS), input.end());
        while (int(at) < end) {
            u32 next = staged.peek(at);
            Entry entry = codes.literals.decode(next);
            u32 len = 1, cell = entry.value(next);
            at += entry.bits();
            if (entry.kind() == Kind::Copy) {
                next = staged.peek(at);
                entry = codes.distances.decode(next);
                len = cell;
                cell = LAST_LITERAL + entry.value(next);
                at += entry.bits();
            }
            if (entry.kind() >= Kind::End) {
                return {u16(at), entry.kind() == Kind::End ? Stop::EndOfBlock : Stop::Invalid};
            }
            take(len, cell);
        }
        return {u16(at), int(at) < input.end() ? Stop::None : Stop::Invalid};
    }

    // Decodes until the segments join up to one that stops, or to the last, and gives that one's
    // exit. Those after it are left empty.
    DEVICE Exit synchronize(const Input& input, Segment& own) {
        own.start = threadIdx.x == 0 ? input.at : threadIdx.x * SEGMENT_BITS;
        for (bool is_stale = true;;) {
            if (is_stale) {
                own.tokens = own.bytes = 0;
                exits[threadIdx.x] = decode(input, own.start, [&](u32 len, u32) {
                    own.tokens++;
                    own.bytes += len;
                });
            }
            __syncthreads();
            const Exit before = exits[max(threadIdx.x, 1u) - 1];
            is_stale = threadIdx.x > 0 && before.stop == Stop::None && before.at != own.start;
            if (is_stale) own.start = before.at;
            // The first thread that is stale or that stops decides, and the lowest bit says which.
            const u32 last = exits[threadIdx.x].stop != Stop::None ? threadIdx.x : THREADS - 1;
            const u32 first = block_reduce<THREADS>(is_stale ? 2 * threadIdx.x : 2 * last + 1,
                                                    [](u32 a, u32 b) { return min(a, b); });
            if (first % 2 == 0) continue;
            if (threadIdx.x > first / 2) own.tokens = own.bytes = 0;
            return exits[first / 2];
        }
    }

    // Appends what the segments hold, unless it is too much or copies from before the start.
    DEVICE bool write_segments(const Input& input, const Segment& own, Output& output) {
        const Sums<u64> sums = block_scan<THREADS>(u64(own.tokens) << 32 | own.bytes);
        if (u32(sums.all) > output.size - output.written) return false;
        const u32 tokens = sums.all >> 32, own_first = sums.before >> 32;
        const u32 own_place = output.written + u32(sums.before);
        for (u32 first = 0; first < tokens; first += LISTED_TOKENS) {
            bool is_too_far = false;
            if (max(own_first, first) < min(own_first + own.tokens, first + LISTED_TOKENS)) {
                // The index of a token that has already been expanded wraps around.
                u32 index = own_first - first, place = own_place;
                decode(input, own.start, [&](u32 len, u32 cell) {
                    is_too_far |= cell > LAST_LITERAL + place;
                    place += len;
                    if (index < LISTED_TOKENS) expander.tokens[index] = Token::of(place, cell);
                    index++;
                });
            }
            if (__syncthreads_or(is_too_far)) return false;
            expander.expand(min(tokens - first, LISTED_TOKENS), output);
        }
        return true;
    }

    DEVICE bool inflate_coded(Input& input, Output& output) {
        while (true) {
            input.stage(staged);
            Segment own;
            const Exit exit = synchronize(input, own);
            if (exit.stop == Stop::Invalid || !write_segments(input, own, output)) return false;
            input.at = exit.at;
            if (exit.stop == Stop::EndOfBlock) return true;
        }
    }

    DEVICE bool copy_stored(Input& input, Output& output) const {
        input.at = (input.at + 7) / 8 * 8;
        const u32 len = input.take(staged, 16), complement = input.take(staged, 16);
        if ((len ^ complement) != 0xffff || len > output.size - output.written) return false;
#pragma unroll 2
        for (u32 i = threadIdx.x; i < len; i += THREADS) {
            output.bytes[output.written + i] = input.stream.byte(input.at / 8 + i);
        }
        input.at += 8 * len;
        output.written += len;
        return true;
    }

    // Whether the stream is valid, ends in its last byte, and fills the output.
    DEVICE bool inflate(Input input, Output output) {
        for (u32 block = 0; block < MOST_DEFLATE_BLOCKS; block++) {
            input.stage(staged);
            const bool is_final = input.take(staged, 1);
            const BlockType type = BlockType(input.take(staged, 2));
            if (type == BlockType::Reserved) return false;
            if (type == BlockType::Stored) {
                if (!copy_stored(input, output)) return false;
            } else {
                if (!codes.read(input, staged, type == BlockType::Fixed)) return false;
                if (!inflate_coded(input, output)) return false;
            }
            const int bits_left = input.end() - int(input.at);
            if (bits_left < 0) return false;
            if (is_final) return bits_left < 8 && output.written == output.size;
        }
        return false;
    }
};

struct Member {
    u64 packed_start;
    u64 inflated_start;
    u32 packed_len;
    u32 inflated_len;
};

struct InflateArgs {
    const u8* packed;
    const Member* members;
    u8* inflated;
    u32* failures;
};

DEVICE u32 little_endian(const u8* bytes, u32 len) {
    u32 value = 0;
    for (u32 i = 0; i < len; i++) value |= u32(bytes[i]) << 8 * i;
    return value;
}

// The host has seen to it that a member has room for the fixed header and the trailer.
DEVICE bool inflate_member(const InflateArgs& args, const Member member) {
    __shared__ Inflater inflater;
    const u8* packed = args.packed + member.packed_start;
    const u32 start = FIXED_HEADER_BYTES + little_endian(packed + FIXED_HEADER_BYTES - 2, 2);
    const u32 end = member.packed_len - TRAILER_BYTES;
    if (little_endian(packed, 4) != MAGIC || start >= end) return false;
    if (little_endian(packed + end + 4, 4) != member.inflated_len) return false;

    const u32 skew = u64(packed) % 4;
    const Input input = {{packed - skew, skew + start, skew + end}, 8 * (skew + start)};
    u8* inflated = args.inflated + member.inflated_start;
    if (!inflater.inflate(input, {inflated, member.inflated_len, 0})) return false;
    __syncthreads();
    return block_crc(inflated, member.inflated_len) == little_endian(packed + end, 4);
}

KERNEL(THREADS, 5) inflate_members(const __grid_constant__ InflateArgs args) {
    const bool is_sound = inflate_member(args, args.members[blockIdx.x]);
    if (!is_sound && threadIdx.x == 0) atomicAdd(args.failures, 1u);
}
