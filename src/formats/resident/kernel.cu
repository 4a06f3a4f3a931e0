// The records that `plain_record` in ../fastx/fastq.rs takes, if their lines end in line feeds
// alone.

#include "walk.cuh"

struct Fastq {
    // A line of qualities may start with '@' too, but then so does the next, which no sequence
    // does.
    static DEVICE bool may_start(const Batch& batch, u32 at) {
        return at > 0 && batch[at - 1] == '\n' && batch[at] == '@';
    }

    static DEVICE Record read(const Batch& batch, u32 start) {
        const auto fault = [&](u32 at) {
            return Record{at < batch.len ? State::Unusual : State::Cut};
        };
        if (batch[start] != '@') return fault(start);
        const u32 title = start + 1;
        const u32 title_end = batch.skip(title, title + MOST_BYTES, [&](u32 at) {
            return batch[at] != '\n' && batch[at] != '\r';
        });
        if (batch[title_end] != '\n') return fault(title_end);

        const u32 sequence = title_end + 1;
        if (batch[sequence] == '+' || batch[sequence] == '@') return fault(sequence);
        const u32 sequence_end = batch.skip_printable(sequence, sequence + MOST_BYTES);
        if (batch[sequence_end] != '\n') return fault(sequence_end);
        if (batch[sequence_end + 1] != '+') return fault(sequence_end + 1);

        // A repeated title is compared together with its line feed.
        const u32 repeat = sequence_end + 2;
        u32 quality = repeat + 1;
        if (batch[repeat] != '\n') {
            quality = repeat + (sequence - title);
            const u32 same_end = batch.skip(repeat, quality, [&](u32 at) {
                return batch[at] == batch[at - (repeat - title)];
            });
            if (same_end != quality) return fault(same_end);
        }

        const u32 letters = sequence_end - sequence;
        const u32 end = batch.skip_printable(quality, quality + letters);
        if (end != quality + letters || batch[end] != '\n') return fault(end);
        return {State::Whole, end + 1, sequence, letters};
    }

    static DEVICE u8 letter(const Batch& batch, const Record& record, u32 index) {
        return batch[record.sequence + index];
    }
};

KERNEL(THREADS, 8) walk_records(const __grid_constant__ WalkArgs args) {
    walk_stretch<Fastq>(args);
}

KERNEL(THREADS, 8) copy_letters(const __grid_constant__ CopyArgs args) {
    copy_piece<Fastq>(args);
}
