// Runs in two passes: one compares neighbours, and the other compacts in order.
//
// The first pass reads the values once, and leaves a mark, one bit, for each value that ends a run.
// The last value always does. The host then knows how many runs there are. The second pass reads
// the marks, lists each tile's in shared memory, and writes its rows side by side.

#include "block.cuh"
#include "compact.cuh"
#include "layout.cuh"
#include "values.cuh"

constexpr u32 TILE_WORDS = THREADS, GROUP_WORDS = TILE_WORDS * GROUP_TILES;

// As in rule.rs.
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

struct Mark {
    Values values;
    Rule rule;
    Marks marks;
};

// A warp takes 32 rows of 32 values, and each lane keeps the marks of one row.
template <class T> DEVICE u32 mark_rows(const Mark& job, const T* values) {
    const u64 first = thread_index() / WARP * WARP * 32;
    const T *own = values + first + lane(), sign = job.values.sign;
    u32 word = 0;
    if (first + WARP * 32 < job.values.len) {
#pragma unroll 16
        for (u32 row = 0; row < 32; row++, own += WARP) {
            const u32 marks = warp_ballot(!job.rule.joins(__ldg(own), __ldg(own + 1), sign));
            if (row == lane()) word = marks;
        }
        return word;
    }
    const T* last = values + job.values.len - 1;
#pragma unroll 1
    for (u32 row = 0; row < 32; row++, own += WARP) {
        const u32 marks =
            warp_ballot(own < last ? !job.rule.joins(own[0], own[1], sign) : own == last);
        if (row == lane()) word = marks;
    }
    return word;
}

KERNEL(THREADS, 4) mark_ends(const __grid_constant__ Mark job) {
    u32 word;
    WITH_TYPE(job.values, word = mark_rows(job, job.values.as<T>()));
    job.marks.set(word);
}

struct Keep {
    const u8* letters;
    Rule rule;
    u64 least;
    Marks all;
    Marks kept;
};

// Keeps the marks of the runs that are long enough, and of the wanted letter.
KERNEL(THREADS, 4) keep_ends(const __grid_constant__ Keep job) {
    const u64 first = thread_index() * 32;
    u32 marks = job.all.words[thread_index()], kept = 0;
    for (u64 start = marks != 0 ? job.all.start_of(first) : 0; marks != 0; marks &= marks - 1) {
        const u64 end = first + __ffs(marks);
        const bool is_wanted = job.rule.letter == ANY_LETTER || job.rule.key(job.letters[end - 1]);
        if (is_wanted && end - start >= job.least) kept |= marks & -marks;
        start = end;
    }
    job.kept.set(kept);
}

// The marks of a block's tile, in order.
struct Listed {
    const u16* places;
    u32 count;
    u64 first_row;

    // The gaps keep threads that each list 32 marks in different banks.
    static DEVICE u32 slot(u32 index) { return index + index / 32 * 2; }

    DEVICE u64 end(u32 index) const { return blockIdx.x * u64(TILE) + places[slot(index)] + 1; }

    // Calls `write` with each mark's row among all, and its index here.
    template <class Write> DEVICE void for_each(Write write) const {
#pragma unroll 4
        for (u32 index = threadIdx.x; index < count; index += THREADS) {
            write(first_row + index, index);
        }
    }
};

DEVICE Listed list(const Marks& marks) {
    __shared__ u16 places[TILE + 2 * THREADS];
    __shared__ u64 first_row;
    u32 word = marks.words[thread_index()];
    if (threadIdx.x < WARP) {
        const u64 before = marks.counts.before(blockIdx.x);
        if (lane() == 0) first_row = before;
    }
    const Sums<u32> sums = block_scan<THREADS>(u32(__popc(word)));
    for (u32 index = sums.before; word != 0; word &= word - 1) {
        places[Listed::slot(index++)] = threadIdx.x * 32 + __ffs(word) - 1;
    }
    __syncthreads();
    return {places, sums.all, first_row};
}

struct List {
    Values values;
    Marks all;
    Marks kept;
    void* columns[2];
    u64* first_fall;

    template <class T> DEVICE T* column(u32 index) const { return static_cast<T*>(columns[index]); }
};

// Without a column for the starts, they are the ends behind a zero.
KERNEL(THREADS, 8) list_runs(const __grid_constant__ List job) {
    u64 *starts = job.column<u64>(0), *ends = job.column<u64>(1);
    if (!starts && thread_index() == 0) ends[-1] = 0;
    const Listed listed = list(job.kept);
    listed.for_each([&](u64 row, u32 index) { ends[row] = listed.end(index); });
    if (!starts) return;
    listed.for_each(
        [&](u64 row, u32 index) { starts[row] = job.all.start_of(listed.end(index) - 1); });
}

template <class T>
DEVICE void write_values(const List& job, const Listed& listed, const T* values) {
    T* __restrict__ column = job.column<T>(0);
    listed.for_each(
        [&](u64 row, u32 index) { column[row] = __ldg(values + listed.end(index) - 1); });
}

KERNEL(THREADS, 8) list_lengths(const __grid_constant__ List job) {
    const Listed listed = list(job.kept);
    WITH_TYPE(job.values, write_values(job, listed, job.values.as<T>()));
    const bool are_adjacent = job.all.words == job.kept.words;
    listed.for_each([&](u64 row, u32 index) {
        const u64 end = listed.end(index);
        job.column<u64>(1)[row] =
            end - (are_adjacent && index > 0 ? listed.end(index - 1) : job.all.start_of(end - 1));
    });
}

template <class T> DEVICE void write_gaps(const List& job, const Listed& listed, const T* values) {
    listed.for_each([&](u64 row, u32 index) {
        const u64 end = listed.end(index);
        if (end == job.values.len) return;
        const T value = values[end - 1], next = values[end], sign = job.values.sign;
        if (T(next ^ sign) < T(value ^ sign)) atomicMin(job.first_fall, end);
        job.column<T>(0)[row] = value + 1;
        job.column<T>(1)[row] = next;
    });
}

KERNEL(THREADS, 4) list_gaps(const __grid_constant__ List job) {
    const Listed listed = list(job.kept);
    WITH_TYPE(job.values, write_gaps(job, listed, job.values.as<T>()));
}
