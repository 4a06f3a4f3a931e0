// Runs in two passes: one compares neighbours, and the other compacts in order.
//
// The first pass reads the values once, and leaves a mark, one bit, for each value that ends a run.
// The last value always does. The host then knows how many runs there are. In the second pass a
// warp reads a tile's marks, lists them in shared memory, and writes their rows side by side.

#include "block.cuh"
#include "compact.cuh"
#include "layout.cuh"
#include "values.cuh"

constexpr u32 TILE_WORDS = THREADS, GROUP_WORDS = TILE_WORDS * GROUP_TILES;

// As in types.rs.
struct Rule {
    u64 rising[2];
    u64 falling[2];
    u32 ignores_case;
    u32 letter;

    template <class T> DEVICE T key(T value) const {
        if (sizeof(T) > 1) return value;
        if (ignores_case && u32(value - 'a') < 26) value -= 'a' - 'A';
        return letter == ANY_LETTER ? value : value == letter;
    }

    template <class T> DEVICE bool joins(T value, T next, T sign) const {
        const T step = key(next) - key(value);
        const bool rises = T(key(next) ^ sign) >= T(key(value) ^ sign);
        return T(rises ? rising[0] : falling[0]) <= step &&
               step <= T(rises ? rising[1] : falling[1]);
    }
};

struct Marks {
    // Whole tiles of them.
    u32* words;
    TileCounts<GROUP_TILES> counts;

    // Stores each thread's word of the block's tile.
    DEVICE void set(u32 word) const {
        words[thread_index()] = word;
        const u32 marks = block_scan<THREADS>(u32(__popc(word))).all;
        if (threadIdx.x == 0) counts.add(blockIdx.x, marks);
    }

    // The first index of the run that holds `index`.
    DEVICE u64 start_of(u64 index) const {
        u64 word = index / 32;
        u32 marks = words[word] & ((1u << index % 32) - 1);
        while (marks == 0 && word > 0) {
            if (word % GROUP_WORDS == 0 && counts.groups[word / GROUP_WORDS - 1] == 0) {
                word -= GROUP_WORDS;
            } else if (word % TILE_WORDS == 0 && counts.tiles[word / TILE_WORDS - 1] == 0) {
                word -= TILE_WORDS;
            } else {
                marks = words[--word];
            }
        }
        return word * 32 + 32 - __clz(marks);
    }
};

struct MarkArgs {
    Values values;
    Rule rule;
    Marks marks;
};

// The marks of the vector at `at`. Unless it `IS_PLAIN`, it may be unaligned or reach past the end.
template <class T, bool IS_PLAIN> DEVICE u32 mark_vector(const MarkArgs& args, u64 at) {
    constexpr u32 LEN = sizeof(uint4) / sizeof(T);
    const T* values = args.values.as<T>();
    alignas(uint4) T own[LEN + 1];
    if (IS_PLAIN)
        *reinterpret_cast<uint4*>(own) = __ldg(reinterpret_cast<const uint4*>(values + at));
#pragma unroll
    for (u32 i = IS_PLAIN ? LEN : 0; i <= LEN; i++) {
        own[i] = __ldg(values + (IS_PLAIN ? at + i : min(at + i, args.values.len - 1)));
    }
    u32 marks = 0;
#pragma unroll
    for (u32 i = 0; i < LEN; i++) {
        marks |= u32(!args.rule.joins(own[i], own[i + 1], T(args.values.sign))) << i;
    }
    return marks;
}

// A warp reads its values in rows of a vector a lane. The lanes then trade marks, so that each has
// those of 32 values that are neighbours.
template <class T> DEVICE u32 mark_rows(const MarkArgs& args) {
    constexpr u32 LEN = sizeof(uint4) / sizeof(T), ROWS = 32 / LEN;
    const u64 first = thread_index() / WARP * WARP * 32, own = first + lane() * LEN;
    u32 column = 0, word = 0;
    if (first + WARP * 32 < args.values.len && u64(args.values.address) % sizeof(uint4) == 0) {
#pragma unroll 8
        for (u32 row = 0; row < ROWS; row++) {
            column |= mark_vector<T, true>(args, own + row * WARP * LEN) << row * LEN;
        }
    } else {
#pragma unroll 1
        for (u32 row = 0; row < ROWS; row++) {
            column |= mark_vector<T, false>(args, own + row * WARP * LEN) << row * LEN;
        }
    }
#pragma unroll
    for (u32 part = 0; part < ROWS; part++) {
        const u32 marks = from_lane(lane() % LEN * ROWS + part, column) >> lane() / LEN * LEN;
        word |= marks % (1 << LEN) << part * LEN;
    }
    return word;
}

KERNEL(THREADS, 4) mark_ends(const __grid_constant__ MarkArgs args) {
    u32 word;
    WITH_TYPE(args.values, word = mark_rows<T>(args));
    const u64 first = thread_index() * 32, last = args.values.len - 1;
    if (first > last) {
        word = 0;
    } else if (last - first < 32) {
        const u32 final_mark = 1u << (last - first);
        word = (word & (final_mark - 1)) | final_mark;
    }
    args.marks.set(word);
}

struct KeepArgs {
    const u8* letters;
    Rule rule;
    u64 least;
    Marks all;
    Marks kept;
};

// Keeps the marks of the runs that are long enough, and of the wanted letter.
KERNEL(THREADS, 4) keep_ends(const __grid_constant__ KeepArgs args) {
    const u64 first = thread_index() * 32;
    u32 marks = args.all.words[thread_index()], kept = 0;
    for (u64 start = marks != 0 ? args.all.start_of(first) : 0; marks != 0; marks &= marks - 1) {
        const u64 end = first + __ffs(marks);
        const bool is_wanted =
            args.rule.letter == ANY_LETTER || args.rule.key(args.letters[end - 1]);
        if (is_wanted && end - start >= args.least) kept |= marks & -marks;
        start = end;
    }
    args.kept.set(kept);
}

struct ListArgs {
    Values values;
    Marks all;
    Marks kept;
    void* columns[2];
    u64* first_fall;

    template <class T> DEVICE T* column(u32 index) const { return static_cast<T*>(columns[index]); }
};

// The gaps keep lanes that each list 32 marks in different banks.
DEVICE constexpr u32 slot(u32 index) { return index + index / 32 * 2; }

// Calls `write` for each run that is kept in the warp's tile, with its row, its end, and the end of
// the one before it in the tile, or 0. A round takes a word of marks from each lane.
template <class Write> DEVICE void for_each_run(const ListArgs& args, Write write) {
    constexpr u32 ROUNDS = TILE_WORDS / WARP;
    __shared__ u16 of_warps[THREADS / WARP][slot(WARP * 32)];
    u16* places = of_warps[threadIdx.x / WARP];
    const u64 tile = thread_index() / WARP;
    if (tile * TILE >= args.values.len) return;
    u32 words[ROUNDS];
#pragma unroll
    for (u32 round = 0; round < ROUNDS; round++) {
        words[round] = args.kept.words[tile * TILE_WORDS + round * WARP + lane()];
    }
    u64 first_row = args.kept.counts.before(tile), last_end = 0;
#pragma unroll 1
    for (u32 round = 0; round < ROUNDS; round++) {
        // Registers have no index, so the words move up.
        u32 word = words[0];
#pragma unroll
        for (u32 later = 1; later < ROUNDS; later++) words[later - 1] = words[later];
        if (!warp_any(word != 0)) continue;
        const u32 through = warp_scan(u32(__popc(word))), count = from_lane(WARP - 1, through);
        for (u32 index = through - __popc(word); word != 0; word &= word - 1) {
            places[slot(index++)] = round * WARP * 32 + lane() * 32 + __ffs(word);
        }
        __syncwarp();
        const auto end = [&](u32 index) { return tile * TILE + places[slot(index)]; };
        // Stores that start on a line of the cache are an eighth faster.
        const int skew = u64(args.column<u64>(1) + first_row) / sizeof(u64) % WARP;
#pragma unroll 1
        for (int index = lane() - skew; index < int(count); index += WARP) {
            if (index >= 0)
                write(first_row + index, end(index), index > 0 ? end(index - 1) : last_end);
        }
        first_row += count;
        last_end = end(count - 1);
        __syncwarp();
    }
}

// The starts of the runs are these ends behind a zero.
KERNEL(THREADS, 8) list_bounds(const __grid_constant__ ListArgs args) {
    u64* ends = args.column<u64>(1);
    if (thread_index() == 0) ends[-1] = 0;
    for_each_run(args, [&](u64 row, u64 end, u64) { ends[row] = end; });
}

KERNEL(THREADS, 4) list_ranges(const __grid_constant__ ListArgs args) {
    for_each_run(args, [&](u64 row, u64 end, u64) {
        args.column<u64>(0)[row] = args.all.start_of(end - 1);
        args.column<u64>(1)[row] = end;
    });
}

KERNEL(THREADS, 6) list_lengths(const __grid_constant__ ListArgs args) {
    const bool are_adjacent = args.all.words == args.kept.words;
    for_each_run(args, [&](u64 row, u64 end, u64 last_end) {
        WITH_TYPE(args.values, args.column<T>(0)[row] = __ldg(args.values.as<T>() + end - 1));
        const u64 start = are_adjacent && last_end != 0 ? last_end : args.all.start_of(end - 1);
        args.column<u64>(1)[row] = end - start;
    });
}

template <class T> DEVICE void write_gap(const ListArgs& args, u64 row, u64 end) {
    const T value = args.values.as<T>()[end - 1], next = args.values.as<T>()[end];
    if (T(next ^ args.values.sign) < T(value ^ args.values.sign)) atomicMin(args.first_fall, end);
    args.column<T>(0)[row] = value + 1;
    args.column<T>(1)[row] = next;
}

KERNEL(THREADS, 4) list_gaps(const __grid_constant__ ListArgs args) {
    for_each_run(args, [&](u64 row, u64 end, u64) {
        if (end == args.values.len) return;
        WITH_TYPE(args.values, write_gap<T>(args, row, end));
    });
}
