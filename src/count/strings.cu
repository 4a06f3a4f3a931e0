// Counts lines, words or given strings in one hash table. A module of its own, so that other counts never load it.
//
//     mark_strings   a bit for each byte of the text that is in a string
//     count_*        a thread takes the strings that start in 32 bytes, or one of the given ones
//     list_strings   copies each different string out, with its count
//
// A short string is its own key. A long one's key says where it first occurred, and it is compared there:
//
//     short   | 0 | length + 1, 7 bits | up to 7 bytes, then zeros      |
//     long    | 1 | hash, 7 bits       | length, 16 bits | start, 40 bits |
//
// A key never changes once it is set, so a plain load that finds one is right. The table may be at most half
// full. Beyond that the threads give up, and the host starts anew with a larger one.

#include "cache.cuh"
#include "text.cuh"
#include "utf8.cuh"

constexpr u64 LONG = 1ull << 63;
constexpr u32 SHORT_BYTES = 7, START_BITS = 40;

struct StringTotals {
    u64 strings;
    u64 bytes;
    u64 overlong;
    u64 listed_strings;
    u64 listed_bytes;
};
static_assert(sizeof(StringTotals) == STRING_TOTALS * sizeof(u64));

struct StringArgs {
    Text text;
    // A bit for each character. It is null for lines.
    const u32* word_chars;
    u32* marks;
    const u64* offsets;
    u64 values;
    u64* keys;
    u64* counts;
    StringTotals* totals;
    // The start and the end of each string that is too long for a key.
    u64* overlong;
    // A start, an end and a count for each different string, and its bytes.
    u64* rows;
    u8* bytes;
    u64 seed;
    u32 slot_bits;

    DEVICE bool is_word(u32 character) const { return __ldg(word_chars + character / 32) >> character % 32 & 1; }

    // For the cache, whose symbols are one more than the slots.
    DEVICE void add(u32 symbol, u64 count) const { atomicAdd(counts + (symbol - 1), count); }

    DEVICE bool has_overflowed() const {
        return *static_cast<volatile u64*>(&totals->strings) > (1ull << slot_bits) / 2;
    }

    // Up to eight of the `left` bytes from `at` on.
    DEVICE u64 eight(i64 at, u32 left) const {
        const i64 first = at & ~3ll;
        const bool is_inside = text.holds(first, first + 12);
        u32 words[3];
#pragma unroll
        for (u32 i = 0; i < 3; i++) words[i] = is_inside ? text.load<u32>(first + 4 * i) : text.word(first + 4 * i);
        const u32 shift = u32(at) % 4 * 8;
        const u64 all = u64(__funnelshift_r(words[1], words[2], shift)) << 32 | __funnelshift_r(words[0], words[1], shift);
        return left < 8 ? all & ((1ull << 8 * left) - 1) : all;
    }

    DEVICE bool are_equal(i64 one, i64 other, u32 len) const {
        for (u32 at = 0; at < len; at += 8) {
            if (eight(one + at, len - at) != eight(other + at, len - at)) return false;
        }
        return true;
    }

    // Both halves of a product with the seed, which nobody knows.
    DEVICE u64 mixed(u64 bits) const { return bits * (seed | 1) ^ __umul64hi(bits, seed | 1); }

    // Counts one string, unless it finds that the table has overflowed.
    DEVICE bool count(i64 start, i64 end, CountCache& cache) const {
        if (end - start > MOST_STRING_BYTES) {
            u64* bounds = overlong + 2 * atomicAdd(&totals->overlong, 1ull);
            bounds[0] = start - text.begin, bounds[1] = end - text.begin;
            return true;
        }
        const u32 len = end - start;
        const u64 first = eight(start, len);
        u64 hash = mixed(first ^ mixed(len + 1));
        for (u32 at = 8; at < len; at += 8) hash = mixed(hash ^ eight(start + at, len - at));
        const u64 key = len <= SHORT_BYTES ? u64(len + 1) << 56 | first : LONG | hash << 56 | u64(len) << START_BITS | start;

        u32 slot = hash * 0x9e3779b97f4a7c15ull >> (64 - slot_bits);
        for (u32 steps = 1;; steps++, slot = (slot + 1) & ((1u << slot_bits) - 1)) {
            u64 held = keys[slot];
            if (held == 0 && (held = atomicCAS(keys + slot, 0ull, key)) == 0) {
                atomicAdd(&totals->strings, 1ull);
                atomicAdd(&totals->bytes, u64(len));
                break;
            }
            const bool is_alike = len > SHORT_BYTES && (held ^ key) >> START_BITS == 0;
            if (held == key || (is_alike && are_equal(start, held % (1ull << START_BITS), len))) break;
            if (steps % 16 == 0 && has_overflowed()) return false;
        }
        cache.add(slot + 1, *this);
        return true;
    }
};

KERNEL(THREADS, 1) mark_strings(const __grid_constant__ StringArgs args) {
    const Text& text = args.text;
    const i64 at = thread_index() * 32;
    if (at > text.end) return;
    const uint4 low = text.vector(at), high = text.vector(at + 16);
    u32 words[] = {0, low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w, 0}, marks = 0, all = 0;
#pragma unroll
    for (u32 i = 0; i < 32; i++) {
        const u32 byte = byte_at(words + 1, i);
        const bool is_ascii_word = (byte | 0x20) - 'a' < 26 || byte - '0' < 10 || byte == '_';
        marks |= u32(args.word_chars ? is_ascii_word : byte != '\n' && text.holds(at + i, at + i + 1)) << i;
        all |= byte;
    }
    if (args.word_chars && all >= 0x80) {
        words[0] = text.word(at - 4), words[9] = text.word(at + 32);
        u64 wide = 0;
#pragma unroll
        for (u32 i = 1; i < 36; i++) {
            const Decoded decoded = decode(word_at(words, i));
            if (decoded.length != 0 && args.is_word(decoded.value)) wide |= ((1ull << decoded.length) - 1) << i;
        }
        marks |= wide >> 4;
    }
    args.marks[at / 32] = marks;
}

template <bool IS_LINES> DEVICE void count_marked(const StringArgs& args) {
    __shared__ CountCache cache;
    cache.clear();
    __syncthreads();
    const Text& text = args.text;
    bool goes_on = true;
    for (i64 at = thread_index() * 32; at < text.end && goes_on; at += thread_count() * 32) {
        const u32* const own = args.marks + at / 32;
        const u32 marks = __ldg(own), before = marks << 1 | (at > 0 ? __ldg(own - 1) >> 31 : 0);
        // An empty line starts at its line feed, which has no mark.
        for (u32 starts = IS_LINES ? ~before : marks & ~before; starts != 0 && goes_on; starts &= starts - 1) {
            const u32 bit = __ffs(starts) - 1;
            const i64 start = at + bit;
            if (IS_LINES && !text.holds(start, start + 1)) continue;
            i64 end = at;
            u32 others = ~marks >> bit << bit;
            while (others == 0) others = ~__ldg(args.marks + (end += 32) / 32);
            end += __ffs(others) - 1;
            if (IS_LINES && start < end && end < text.end && text.byte(end - 1) == '\r') end--;
            goes_on = args.count(start, end, cache);
        }
    }
    __syncthreads();
    cache.flush(args);
}

KERNEL(THREADS, BLOCKS_PER_MULTIPROCESSOR) count_lines(const __grid_constant__ StringArgs args) {
    count_marked<true>(args);
}

KERNEL(THREADS, BLOCKS_PER_MULTIPROCESSOR) count_words(const __grid_constant__ StringArgs args) {
    count_marked<false>(args);
}

KERNEL(THREADS, BLOCKS_PER_MULTIPROCESSOR) count_values(const __grid_constant__ StringArgs args) {
    __shared__ CountCache cache;
    cache.clear();
    __syncthreads();
    const i64 shift = args.text.begin - args.offsets[0];
    for (u64 value = thread_index(); value < args.values; value += thread_count()) {
        if (!args.count(args.offsets[value] + shift, args.offsets[value + 1] + shift, cache)) break;
    }
    __syncthreads();
    cache.flush(args);
}

KERNEL(THREADS, 1) list_strings(const __grid_constant__ StringArgs args) {
    const u64 slot = thread_index(), key = slot >> args.slot_bits == 0 ? args.keys[slot] : 0;
    if (key == 0) return;
    const u32 len = key & LONG ? u16(key >> START_BITS) : (key >> 56) - 1;
    const u64 start = atomicAdd(&args.totals->listed_bytes, u64(len));
    u64* row = args.rows + 3 * atomicAdd(&args.totals->listed_strings, 1ull);
    row[0] = start, row[1] = start + len, row[2] = args.counts[slot];
    for (u32 at = 0; at < len; at++) {
        args.bytes[start + at] = key & LONG ? args.text.byte(key % (1ull << START_BITS) + at) : key >> 8 * at;
    }
}
