// Verifies the candidates of the filters, a thread each, by the rules of cpu/verify/mod.rs.
//
// Places count from the text's origin. Only hits that start in the owned range are kept. With
// edits, a candidate only marks bins, for `verify_bins` in edits.cuh.
#pragma once

#include "../rows.cuh"
#include "layout.cuh"
#include "letters.cuh"
#include "myers.cuh"

struct alignas(16) Needle {
    u32 at;
    u32 bytes;
    u32 letters;
    u32 stops;

    DEVICE bool stops_at(u32 letter) const {
        return letter == NO_LETTER || (letter < 32 && (stops >> letter & 1));
    }

    DEVICE u32 bin_width() const { return 1u << (32 - __clz(max(letters, LEAST_BIN) - 1)); }
};

struct NeedleTable {
    const Needle* list;
    const u8* bytes;
    const u16* codes;
    // Either may be null.
    const u32* cuts;
    const u8* site;
    i64 site_len;
    u32 errors;
    u32 pam;
    // Bit 0 says whether even needles are on the reverse strand, and bit 1 whether odd ones are.
    u32 reverse;
    u32 is_wide;
    u32 flanks[2];

    DEVICE bool is_reverse(u32 id) const { return reverse >> id % 2 & 1; }
    DEVICE u32 lead(u32 id) const { return is_reverse(id) ? pam : 0; }

    // The first letter of a piece, as in `Needles::piece`.
    DEVICE u32 boundary(u32 id, u32 letters, u32 piece, u32 pieces) const {
        if (piece == 0 || piece == pieces) return lead(id) + (piece == 0 ? 0 : letters);
        if (cuts && pieces == errors + 1) return lead(id) + cuts[u64(id) * pieces + piece];
        const u32 core = letters - flanks[0] - flanks[1],
                  flank = is_reverse(id) ? flanks[1] : flanks[0];
        return lead(id) + flank + piece * (core / pieces) + min(piece, core % pieces);
    }

    DEVICE bool matches(u32 text, u32 own) const {
        return (text | own) < 256 ? (codes[text] & ~codes[own]) == 0 : text == own;
    }
};

// A filter's claim that a needle's letter `offset` may lie at `at`.
struct Candidate {
    u32 needle;
    u32 offset;
    i64 at;
    u32 pieces;
};

struct Verifier {
    Text text;
    i64 own_begin;
    i64 own_end;
    // The offset of the origin in the whole text.
    u64 base;
    NeedleTable needles;
    PeqTable peq;
    HitAppender hits;
    HitAppender bins;
    // If there are any, hits are counted here and not appended.
    u64* tallies;

    DEVICE Letters letters() const { return {text, needles.is_wide != 0}; }
    DEVICE bool owns(i64 start) const { return own_begin <= start && start < own_end; }

    DEVICE void report(u32 needle, i64 start, i64 end, u32 errors) const {
        if (!owns(start)) return;
        if (tallies) {
            atomicAdd(tallies + needle, 1ull);
        } else {
            hits.push({base + start, u32(end - start), needle, errors});
        }
    }

    DEVICE void advance(Column& column, u32 first_word, u32 letter) const {
        const u32 symbol = peq.symbol(letter);
        column.step(0, [&](u32 word) { return peq.get(first_word + word, symbol); });
    }

    // An exact needle of one-byte letters needs few registers, so a filter can do without a call.
    DEVICE void compare(u32 id, i64 start) const {
        const Needle needle = needles.list[id];
        if (!text.holds(start, start + needle.bytes)) return;
#pragma unroll 1
        for (u32 at = 0; at < needle.bytes; at++) {
            if (!needles.matches(text.load<u8>(start + at), needles.bytes[needle.at + at])) return;
        }
        report(id, start, start + needle.bytes, 0);
    }

    DEVICE void count_mismatches(Candidate candidate) const {
        const u32 id = candidate.needle, most = needles.errors;
        const Needle needle = needles.list[id];
        const Letters own = {{needles.bytes + needle.at, 0, needle.bytes}, needles.is_wide != 0};
        i64 start = candidate.at;
        if (!letters().skip(start, candidate.offset, true) || !owns(start)) return;

        // The PAM is a piece before the others or after them, and may have no mismatch.
        i64 at = start, own_at = 0;
        u32 errors = 0, place = 0;
        for (u32 piece = 0; piece < candidate.pieces + 2; piece++) {
            const bool is_last = piece > candidate.pieces, is_pam = piece == 0 || is_last;
            const u32 end = is_last ? needle.letters + needles.pam
                                    : needles.boundary(id, needle.letters, piece, candidate.pieces);
            const u32 first = place, allowed = is_pam ? 0 : most - errors;
            u32 wrong = 0;
            for (; place < end; place++) {
                const u32 letter = letters().read(at, false);
                if (needle.stops_at(letter)) return;
                wrong += !needles.matches(letter, own.read(own_at, false));
                if (wrong > allowed) return;
            }
            if (is_pam || first == end) continue;
            const bool is_good =
                u64(wrong) * candidate.pieces <= most ||
                (wrong == 1 && needles.cuts && piece < candidate.pieces &&
                 needles.boundary(id, needle.letters, piece + 1, candidate.pieces) == end);
            if (first <= candidate.offset && is_good != (candidate.offset < end)) return;
            errors += wrong;
        }
        report(id, start, at, errors);
    }

    DEVICE void mark_bins(Candidate candidate) const {
        const u32 id = candidate.needle, most = needles.errors;
        const Needle needle = needles.list[id];
        // Where a hit through this place may start, and where it may end.
        auto nearest = [&](u32 away, bool backwards) {
            return letters().toward(candidate.at, max(away, most) - min(away, most),
                                    backwards == (away > most));
        };
        const i64 latest = nearest(candidate.offset, true);
        const i64 from = letters().toward(latest, 2ull * most, true);
        if (latest < own_begin || from >= own_end + needles.site_len) return;
        const i64 first = nearest(needle.letters - candidate.offset, false);
        const i64 last = letters().toward(first, 2ull * most, false);
        if (needle.letters <= 64) {
            const Letters window = {{text.origin, from, last}, needles.is_wide != 0};
            const bool backwards = needles.is_reverse(id);
            Column column(needle.letters, 0, nullptr);
            for (i64 at = backwards ? last : from; column.cost > most;) {
                const u32 letter = window.read(at, backwards);
                if (letter == NO_LETTER) return;
                advance(column, peq.first_words[id], letter);
            }
        }
        const i64 width = needle.bin_width();
        for (i64 bin = first & -width; bin <= last; bin += width) {
            bins.push({u64(bin), 0, id, 0});
        }
    }
};

// A call, to keep the filters' loops short.
__device__ __noinline__ void verify(const Verifier& verifier, Candidate candidate) {
    if (verifier.peq.masks) {
        verifier.mark_bins(candidate);
    } else {
        verifier.count_mismatches(candidate);
    }
}
