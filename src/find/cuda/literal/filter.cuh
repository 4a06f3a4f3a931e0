// The search at the speed of memory, for as long as few starts look like hits.
//
// A lane takes 16 slots a step, in three stages:
//
//   1. A prefilter compares hashes of the text with those of the needle. Most steps end here.
//   2. The window is compared exactly at each slot. That decides a needle no longer than it.
//   3. The warp checks each candidate's whole length together.
//
// Those checks are paid from a credit that grows with each step. A tile that runs out of it is
// given up to kmp.cuh, so the filter's work is linear too.
//
// A needle of up to five letters starts at the second stage, which costs it no more than the first.
#pragma once

#include "tiles.cuh"

// The steps whose loads are in flight together.
constexpr u32 STEPS_AHEAD = 4;

// A unit of credit pays for one round of a check. kmp.cuh takes about as long over a step as the
// filter does over one round, which mostly waits for its loads.
constexpr int CREDIT_PER_STEP = 1;
// Enough for a stray hit at the start of a tile.
constexpr int FIRST_CREDIT = 4;

struct Window {
    u32 values[2];
    u32 masks[2];
};

struct FilterArgs {
    TiledSearch search;
    // For each needle in turn, `needle_words` entries: the values and the masks of four letters.
    // The first and the last entry match anything.
    const uint2* letters;
    u64 needle_words;
    // The hashes that pass the prefilter.
    const u32* hashes;
    // For each group, the tiles that were given up.
    u64* given_up;
    // A needle too long for a tile's credit borrows from the whole search, up to a limit.
    u64* borrowed;
    u64 credit_limit;
    Window windows[2];
    // The bits that all the hashed letters compare, in each byte. The hash sees only these.
    u32 common_mask;
    // A hash is the sum of words times these, which leaves the logic units free to compare.
    u32 multipliers[3];
};

// The 24 bytes that the windows of a lane's 16 slots cover.
struct Stretch {
    u32 words[6];

    DEVICE static Stretch of(uint4 own, uint2 next) {
        return {{own.x, own.y, own.z, own.w, next.x, next.y}};
    }
};

// The prefilter for needles of medium length: the hash of the window at every slot, against each needle's.
template <u32 NEEDLES> struct EverySlot {
    static constexpr bool EXISTS = true;
    u32 hashes[NEEDLES];

    DEVICE EverySlot(const FilterArgs& args) {
        for (u32 i = 0; i < NEEDLES; i++) hashes[i] = __ldg(args.hashes + i);
    }

    DEVICE bool passes(const FilterArgs& args, const u32* words) const {
        bool any = false;
#pragma unroll
        for (u32 i = 0; i < 16; i++) {
            u32 hash = word_at(words, i) * args.multipliers[0] +
                       word_at(words, i + 4) * args.multipliers[1];
#pragma unroll
            for (u32 wanted : hashes) any |= hash == wanted;
        }
        return any;
    }
};

// The prefilter for needles with three letters before the window. However such a needle lies, one
// of the four letters up to the anchor starts an aligned word, so only aligned words are hashed, up
// to three at a time. The warp holds the needles' hashes as a perfect hash table, one entry in
// each lane, by their top five bits.
struct AlignedWords {
    static constexpr bool EXISTS = true;
    u32 entry;

    DEVICE AlignedWords(const FilterArgs& args) : entry(__ldg(args.hashes + lane())) {}

    DEVICE bool passes(const FilterArgs& args, const u32* words) const {
        bool any = false;
#pragma unroll
        for (u32 i = 0; i < 4; i++) {
            u32 hash = words[i] * args.multipliers[0] + words[i + 1] * args.multipliers[1] +
                       words[i + 2] * args.multipliers[2];
            any |= from_lane(hash >> 27, entry) == hash;
        }
        return any;
    }
};

struct NoPrefilter {
    static constexpr bool EXISTS = false;

    DEVICE NoPrefilter(const FilterArgs&) {}
};

DEVICE void load_steps(const Text& text, i64 slot, Stretch (&stretches)[STEPS_AHEAD]) {
#pragma unroll
    for (u32 i = 0; i < STEPS_AHEAD; i++) {
        i64 own = slot + lane() * 16 + i * STEP_SLOTS;
        stretches[i] = Stretch::of(text.load<uint4>(own), text.load<uint2>(own + 16));
    }
}

// A bit for each of the next steps from `slot` on in which something passes the prefilter.
template <class Prefilter>
DEVICE u32 prefilter_steps(const FilterArgs& args, const Prefilter& prefilter, i64 slot) {
    Stretch stretches[STEPS_AHEAD];
    load_steps(args.search.text, slot, stretches);
    u32 steps = 0;
#pragma unroll
    for (u32 i = 0; i < STEPS_AHEAD; i++) {
#pragma unroll
        for (u32& word : stretches[i].words) word &= args.common_mask;
        if (warp_any(prefilter.passes(args, stretches[i].words))) steps |= 1 << i;
    }
    return steps;
}

// A bit for each of the lane's slots at which the window matches.
DEVICE u32 window_matches(const Window window, const Stretch& stretch) {
    u32 matches = 0;
#pragma unroll
    for (u32 i = 0; i < 16; i++) {
        u32 differences = ((word_at(stretch.words, i) ^ window.values[0]) & window.masks[0]) |
                          ((word_at(stretch.words, i + 4) ^ window.values[1]) & window.masks[1]);
        if (differences == 0) matches |= 1 << i;
    }
    return matches;
}

// The same for a short needle, with four slots in the bytes of each word.
DEVICE u32 short_matches(const Window& window, const Stretch& stretch) {
    u32 halves[2] = {0, 0};
#pragma unroll
    for (u32 word = 0; word < 4; word++) {
        u32 differences = 0;
#pragma unroll
        for (u32 i = 0; i < SHORT_NEEDLE; i++) {
            auto four_times = [&](u32 letters) { return __byte_perm(letters, 0, 0x1111 * (i % 4)); };
            differences |= (word_at(stretch.words, 4 * word + i) ^ four_times(window.values[i / 4])) &
                           four_times(window.masks[i / 4]);
        }
        // Each byte is `differences == 0 ? 128 : 0`, and a dot product with powers of two packs those.
        const u32 equal = ~(((differences & 0x7f7f7f7f) + 0x7f7f7f7f) | differences) & 0x80808080;
        asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(halves[word / 2]) : "r"(equal), "r"(0x08040201u << word % 2 * 4));
    }
    return (halves[0] + halves[1] * 256) / 128;
}

// What a warp has found in its tile.
struct Found {
    u64 tile;
    // The lane's hits, and the warp's marks.
    u32 count = 0, written = 0;

    // Takes the lane's marks in a step, the second needle's in the upper half.
    DEVICE void add(const TiledSearch& search, u32 step, u32 marks) {
        const u32 lanes = warp_ballot(marks != 0);
        if (search.marks && marks != 0) {
            const u32 index = written + __popc(lanes << (31 - lane()) << 1);
            *search.mark(0, tile, index) = marks;
            if (search.needles == 2) *search.mark(1, tile, index) = marks >> 16;
            *search.mark(search.needles, tile, index) = step * WARP + lane();
        }
        count += __popc(marks);
        written += __popc(lanes);
    }
};

// Finds the hits of a short needle in the next steps.
DEVICE void find_short(const FilterArgs& args, u32 first_step, Found& found) {
    const TiledSearch& search = args.search;
    Stretch stretches[STEPS_AHEAD];
    load_steps(search.text, found.tile * TILE_SLOTS + first_step * STEP_SLOTS, stretches);
#pragma unroll
    for (u32 i = 0; i < STEPS_AHEAD; i++) {
        const u32 second = search.needles == 2 ? short_matches(args.windows[1], stretches[i]) : 0;
        const u32 first = short_matches(args.windows[0], stretches[i]);
        found.add(search, first_step + i, first | second << 16);
    }
}

DEVICE bool borrow(const FilterArgs& args, int& credit) {
    u64 rounds = args.search.length / ROUND_BYTES;
    if (rounds < TILE_STEPS * CREDIT_PER_STEP / 2) return false;
    u64 before = lane() == 0 ? atomicAdd(args.borrowed, rounds) : 0;
    if (from_lane(0, before) >= args.credit_limit) return false;
    credit += rounds;
    return true;
}

// Whether the needle lies at `at`. The whole warp asks together. The answer is void if the
// credit is negative afterwards.
DEVICE bool is_hit(const FilterArgs& args, u32 needle, i64 at, int& credit) {
    // The text is read in aligned words, and the letters are shifted to meet them.
    const Text& text = args.search.text;
    const u32 shift = at & 3, last = (shift + args.search.length - 1) / 4;
    const i64 first_word = at - shift;
    if (!text.holds(first_word, first_word + 4 * (last + 1ll))) {
        credit = -1;
        return false;
    }
    const uint2* letters = args.letters + needle * args.needle_words;
    auto differences = [&](u32 word) {
        word = min(word, last);
        uint2 before = __ldg(letters + word), own = __ldg(letters + word + 1);
        u32 values = __funnelshift_l(before.x, own.x, 8 * shift);
        u32 masks = __funnelshift_l(before.y, own.y, 8 * shift);
        return (text.load<u32>(first_word + 4ll * word) ^ values) & masks;
    };

    // A short first round, since most candidates fail early and most needles end within it.
    if (warp_any(differences(lane()) != 0)) return false;
    for (u32 round = WARP; round <= last; round += ROUND_BYTES / 4) {
        if (--credit < 0 && !borrow(args, credit)) return false;
        u32 any = 0;
#pragma unroll
        for (u32 i = 0; i < ROUND_BYTES / 4; i += WARP) any |= differences(round + i + lane());
        if (warp_any(any != 0)) return false;
    }
    return true;
}

// Of each lane's candidates in the step that starts at `slot`, those that are hits.
DEVICE u32 check(const FilterArgs& args, u32 needle, i64 slot, u32 candidates, int& credit) {
    u32 hits = 0, lanes = warp_ballot(candidates != 0);
    if (__popc(lanes) > credit) credit = -1;
    for (; lanes != 0; lanes &= lanes - 1) {
        u32 owner = __ffs(lanes) - 1;
        for (u32 left = from_lane(owner, candidates); left != 0; left &= left - 1) {
            if (--credit < 0) return 0;
            u32 bit = __ffs(left) - 1;
            i64 at = slot + owner * 16 + bit - args.search.anchor;
            if (is_hit(args, needle, at, credit) && lane() == owner) hits |= 1 << bit;
        }
    }
    return hits;
}

// The lane's marks in a step that has passed the prefilter, as `Found` takes them.
DEVICE u32 verify_step(const FilterArgs& args, i64 slot, bool at_edge, int& credit) {
    const TiledSearch& search = args.search;
    const Text& text = search.text;
    const i64 own = slot + lane() * 16;
    // Read again, from the cache, which leaves the prefilter its registers.
    const Stretch stretch =
        at_edge ? Stretch::of(text.vector(own), {text.word(own + 16), text.word(own + 20)})
                : Stretch::of(text.load<uint4>(own), text.load<uint2>(own + 16));
    u32 marks = 0;
#pragma unroll 1
    for (u32 needle = 0; needle < search.needles; needle++) {
        u32 hits = window_matches(args.windows[needle], stretch);
        if (at_edge) hits &= search.real_slots(own);
        if (search.length > WINDOW) hits = check(args, needle, slot, hits, credit);
        marks |= hits << 16 * needle;
    }
    return marks;
}

template <class Prefilter> DEVICE void filter(const FilterArgs& args) {
    const TiledSearch& search = args.search;
    const u64 warp = thread_index() / WARP;
    if (warp >= search.tiles) return;
    // The prefilter's loads are unguarded, so the tiles at the ends of the text go without it.
    // That makes them slow, so the last ones start first.
    const u64 tile = warp < 2 ? search.tiles - 1 - warp : warp - 2;
    const i64 tile_slot = tile * TILE_SLOTS;
    const bool at_edge =
        tile_slot < search.first_slot || tile_slot + TILE_SLOTS + WINDOW > search.end_slot;
    const Prefilter prefilter(args);
    int credit = FIRST_CREDIT;
    Found found{tile};

#pragma unroll 1
    for (u32 first = 0; first < TILE_STEPS; first += STEPS_AHEAD) {
        const i64 slot = tile_slot + first * STEP_SLOTS;
        u32 steps = (1 << STEPS_AHEAD) - 1;
        if constexpr (Prefilter::EXISTS) {
            if (!at_edge) steps = prefilter_steps(args, prefilter, slot);
        } else if (!at_edge) {
            find_short(args, first, found);
            continue;
        }
        for (; steps != 0; steps &= steps - 1) {
            const u32 step = first + __ffs(steps) - 1;
            const u32 marks = verify_step(args, tile_slot + step * STEP_SLOTS, at_edge, credit);
            if (credit < 0) {
                if (lane() != 0) return;
                search.written[tile] = GIVEN_UP;
                atomicAdd(args.given_up + tile / GROUP_TILES, 1ull);
                return;
            }
            found.add(search, step, marks);
        }
        credit += STEPS_AHEAD * CREDIT_PER_STEP;
    }

    if (found.written == 0) return;
    const u32 count = warp_sum(found.count);
    if (lane() == 0) {
        search.written[tile] = found.written;
        search.hits.add(tile, count);
    }
}
