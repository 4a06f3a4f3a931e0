// The records of BAM (SAM specification, section 4.2), under the names that it gives their fields.

#include "walk.cuh"

// The letter of each code. Reversing the four bits of a code gives its complement.
__device__ const char BAM_LETTERS[] = "=ACMGRSVTWYHKDBN";

struct Bam {
    // The fields before the name, with `block_size`.
    static constexpr u32 FIXED_BYTES = 36;
    static constexpr u32 REVERSED = 0x10, SECONDARY = 0x100, SUPPLEMENTARY = 0x800;

    struct Fields {
        u32 block_size, l_read_name, n_cigar_op, flag, l_seq;

        DEVICE Fields(const Batch& batch, u32 start) {
            const auto half = [&](u32 at) {
                return batch[start + at] | batch[start + at + 1] << 8;
            };
            block_size = half(0) | half(2) << 16;
            l_read_name = batch[start + 12];
            n_cigar_op = half(16);
            flag = half(18);
            l_seq = half(20) | half(22) << 16;
        }

        DEVICE u32 sequence_offset() const { return FIXED_BYTES + l_read_name + 4 * n_cigar_op; }
        DEVICE u32 size() const { return sizeof(block_size) + block_size; }

        DEVICE bool are_sound() const {
            return block_size <= MOST_BYTES && l_seq <= MOST_BYTES && l_read_name >= 2 &&
                   sequence_offset() + (l_seq + 1) / 2 + l_seq <= size();
        }
    };

    static DEVICE bool may_start(const Batch& batch, u32 at) {
        return Fields(batch, at).are_sound();
    }

    static DEVICE Record read(const Batch& batch, u32 start) {
        const u32 name = start + FIXED_BYTES;
        if (name > batch.len) return {State::Cut};
        const Fields fields(batch, start);
        if (!fields.are_sound()) return {State::Unusual};
        const u32 name_end = name + fields.l_read_name - 1, end = start + fields.size();
        if (name_end >= batch.len) return {State::Cut};
        if (batch.skip_printable(name, name_end) != name_end || batch[name_end] != 0) {
            return {State::Unusual};
        }
        if (end > batch.len) return {State::Cut};
        const bool is_skipped = fields.flag & (SECONDARY | SUPPLEMENTARY);
        const bool is_reversed = fields.flag & REVERSED;
        const u32 sequence = start + fields.sequence_offset();
        return {State::Whole, end, sequence, fields.l_seq, is_skipped, is_reversed};
    }

    static DEVICE u8 letter(const Batch& batch, const Record& record, u32 index) {
        if (record.is_reversed) index = record.letters - 1 - index;
        const u32 code = batch[record.sequence + index / 2] >> (index % 2 == 0 ? 4 : 0) & 15;
        return BAM_LETTERS[record.is_reversed ? __brev(code) >> 28 : code];
    }
};

KERNEL(THREADS, 8) walk_records(const __grid_constant__ WalkArgs args) {
    walk_stretch<Bam>(args);
}

KERNEL(THREADS, 8) copy_letters(const __grid_constant__ CopyArgs args) {
    copy_piece<Bam>(args);
}
