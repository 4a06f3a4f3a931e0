// Looks the text up in the table of plan/kmers.rs.
//
// A thread takes the starts that one gram serves. If the filter has that, it rolls the codes of both
// strands over their letters, and looks each k-mer up.
#pragma once

#include "seeds.cuh"

struct alignas(16) KmerSlot {
    u64 code;
    u32 needle;
    u32 is_used;
};

struct KmerTable {
    const u32* filter;
    const KmerSlot* slots;
    u32 slot_count;
    u32 filter_shift;
    u32 len;
    u32 gram;
    u32 mask;
    u32 has_both_strands;

    DEVICE KmerSlot find(u64 code) const {
        u32 place = __umulhi(hash_of(code), slot_count);
        while (slots[place].is_used && slots[place].code != code) {
            place = place + 1 == slot_count ? 0 : place + 1;
        }
        return slots[place];
    }
};

struct KmerArgs {
    Verifier verifier;
    KmerTable table;
};

KERNEL(SET_THREADS, 4) find_kmers(const __grid_constant__ KmerArgs args) {
    const Verifier& verifier = args.verifier;
    const KmerTable& table = args.table;
    const u32 stride = table.len - table.gram + 1;
    const i64 first = verifier.own_begin + thread_index() * stride;
    if (first >= verifier.own_end) return;
    u32 gram = 0;
    for (u32 place = 0; place < table.gram; place++) {
        gram |= (verifier.text.byte(first + stride - 1 + place) >> 1 & 3) << 2 * place;
    }
    if (!Fingerprint(table.filter, table.filter_shift, gram).is_present()) return;

    u64 forward = 0, reverse = 0;
    u32 bases = 0;
    for (i64 end = first + 1; end < first + stride + table.len; end++) {
        const u32 letter = verifier.text.byte(end - 1) & table.mask, value = letter >> 1 & 3;
        const bool is_base = letter == (BASES_BY_VALUE >> 8 * value & 0xff) || letter == 'U';
        bases = is_base ? bases + 1 : 0;
        forward = forward >> 2 | u64(value) << (2 * table.len - 2);
        reverse = (reverse << 2 | (value ^ 2)) & ~0ull >> (64 - 2 * table.len);
        if (bases < table.len) continue;
        const KmerSlot slot = table.find(table.has_both_strands ? min(forward, reverse) : forward);
        if (!slot.is_used) continue;
        verifier.report(slot.needle ^ (slot.code != forward), end - table.len, end, 0);
        if (table.has_both_strands && forward == reverse) {
            verifier.report(slot.needle + 1, end - table.len, end, 0);
        }
    }
}
