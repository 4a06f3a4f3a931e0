// Verifies marked bins with Myers's algorithm, a thread each.
//
// A bin is a stretch of text in which a needle's hits may have their right end. It is kept as a
// `Hit` with the needle and the bin's start. A thread rereads enough text before its bin to know
// the costs there, so bins are independent.
#pragma once

#include "verifier.cuh"

struct VerifyBinsArgs {
    Verifier verifier;
    Block<u64>* columns;
    u64 all_ends;
};

// The two passes of cpu/verify/myers.rs.
struct Myers {
    const Verifier& verifier;
    const u32 id;
    const Needle needle;
    const u32 first_word;
    const bool backwards;
    // Room for the long columns of the first pass, and then of the second.
    Block<u64>* const columns;

    // Moves past any PAM, and says whether the text has that from `at` on.
    DEVICE bool pass_site(i64& at) const {
        const NeedleTable& needles = verifier.needles;
        for (i64 place = 0; place < needles.site_len; place++) {
            const u32 own = needles.site[backwards * needles.site_len + place];
            if (!needles.matches(verifier.letters().read(at, backwards), own)) return false;
        }
        return true;
    }

    // The place furthest back from `at` from which the text costs `cost`.
    DEVICE i64 other_end(i64 at, u32 cost) const {
        const u32 len = needle.letters, last = (len - 1) / 64;
        Column column(len, 64 * last + 64 - len, columns + last * thread_count());
        i64 furthest = at;
        for (u32 left = len + cost; left > 0; left--) {
            const u32 letter = verifier.letters().read(at, !backwards);
            if (needle.stops_at(letter)) break;
            const u32 symbol = verifier.peq.symbol(letter);
            column.step(1, [&](u32 word) {
                return __brevll(verifier.peq.get(first_word + last - word, symbol));
            });
            if (column.cost == cost) furthest = at;
        }
        return furthest;
    }

    DEVICE void report_hits(i64 bin, bool all_ends) const {
        const i64 len = needle.letters, most = verifier.needles.errors,
                  bin_end = bin + needle.bin_width();
        const i64 from = backwards ? bin - len - most : bin,
                  to = backwards ? bin_end - len + most : bin_end;
        const i64 entry = max(verifier.text.begin, min(backwards ? to : from, verifier.text.end));
        i64 at = verifier.letters().toward(entry, 2 * len + most + 4, !backwards);
        Column column(len, 0, columns);
        // The letters for which the cost has stayed the same, if it rose to that value.
        u32 flat_for = len;
        for (u32 letter = 0; letter != NO_LETTER && (backwards ? at >= from : at < to);) {
            const i64 here = at;
            const u32 cost = column.cost;
            letter = verifier.letters().read(at, backwards);
            if (needle.stops_at(letter)) {
                column = Column(len, 0, columns);
            } else {
                verifier.advance(column, first_word, letter);
            }
            const bool is_valley = cost == 0 || (column.cost > cost && flat_for >= len);
            i64 edge = here;
            if (cost <= most && (all_ends || is_valley) && from <= here && here < to &&
                pass_site(edge)) {
                const i64 other = other_end(here, cost), end = max(here, other);
                if (bin <= end && end < bin_end) {
                    verifier.report(id, min(edge, other), max(edge, other), cost);
                }
            }
            flat_for = column.cost > cost   ? 0
                       : column.cost < cost ? len
                                            : min(flat_for + 1, u32(len));
        }
    }
};

// Equal bins must be neighbours. If some did not fit their buffer, none is verified.
KERNEL(SET_THREADS, 2) verify_bins(const __grid_constant__ VerifyBinsArgs args) {
    const Verifier& verifier = args.verifier;
    const u64 count = *verifier.bins.count <= verifier.bins.capacity ? *verifier.bins.count : 0;
    for (u64 index = thread_index(); index < count; index += thread_count()) {
        const Hit bin = verifier.bins.items[index];
        const Hit before = verifier.bins.items[index - (index > 0)];
        const u32 id = bin.needle;
        if (index > 0 && before.start == bin.start && before.needle == id) continue;
        const Myers myers = {verifier,
                             id,
                             verifier.needles.list[id],
                             verifier.peq.first_words[id],
                             verifier.needles.is_reverse(id),
                             args.columns + thread_index()};
        myers.report_hits(bin.start, args.all_ends);
    }
}
