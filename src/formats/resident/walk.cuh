// The letters of FASTQ or BAM records, in two passes.
//
// Where a record starts is known only from the one before it. So the batch is cut into stretches,
// and in each a warp guesses the first start, and walks and checks the records from there to the
// first that starts in a later stretch. The host sees whether the walks join, and gives each its
// place among the letters. In the second pass the warps walk again, and copy.
//
// A walk takes a record only once the next has proved whole too. That leaves the batch's last whole
// record out, and makes a wrong guess rare.
#pragma once

#include "layout.cuh"
#include "record.cuh"

struct Walk {
    u32 start;
    u32 end;
    u32 records;
    u32 skipped;
    u32 longest_record;
    u32 letters;
    u32 met_unusual;
};

struct WalkArgs {
    Batch batch;
    Walk* walks;
    u32 stretches;
};

// The walk has no start unless there is a whole record at `start`, and no unusual one after it.
template <class Format> DEVICE Walk walk_from(const Batch& batch, u32 start, u32 stretch_end) {
    Record record = Format::read(batch, start);
    if (record.state != State::Whole) return {NO_START};
    Walk walk = {start, start};
    while (walk.end < stretch_end) {
        const Record next = Format::read(batch, record.end);
        walk.met_unusual = next.state == State::Unusual;
        if (next.state != State::Whole) break;
        walk.records += !record.is_skipped;
        walk.skipped += record.is_skipped;
        walk.longest_record = max(walk.longest_record, record.end - walk.end);
        walk.letters += record.is_skipped ? 0 : 1 + record.letters;
        walk.end = record.end;
        record = next;
    }
    if (walk.met_unusual && walk.end == start) walk.start = NO_START;
    return walk;
}

template <class Format> DEVICE void walk_stretch(const WalkArgs& args) {
    const u32 stretch = thread_index() / WARP;
    if (stretch >= args.stretches) return;
    const Batch batch = args.batch;
    const u32 end = min((stretch + 1) * STRETCH_BYTES, batch.len);
    Walk walk = {NO_START};
    for (u32 guess = stretch * STRETCH_BYTES; walk.start == NO_START; guess++) {
        guess = batch.skip(guess, end, [&](u32 at) { return !Format::may_start(batch, at); });
        if (guess == end) break;
        walk = walk_from<Format>(batch, guess, end);
    }
    if (lane() == 0) args.walks[stretch] = walk;
}

// The records of one walk, and where their letters go.
struct Piece {
    u32 start;
    u32 end;
    u32 place;
};

struct CopyArgs {
    Batch batch;
    const Piece* pieces;
    u32 count;
    u8* letters;
};

template <class Format> DEVICE void copy_piece(const CopyArgs& args) {
    if (thread_index() / WARP >= args.count) return;
    const Batch batch = args.batch;
    const Piece piece = args.pieces[thread_index() / WARP];
    u8* letters = args.letters + piece.place;
    for (u32 at = piece.start; at < piece.end;) {
        const Record record = Format::read(batch, at);
        at = record.end;
        if (record.is_skipped) continue;
#pragma unroll 1
        for (u32 i = lane(); i <= record.letters; i += WARP) {
            letters[i] = i == 0 ? '\n' : Format::letter(batch, record, i - 1);
        }
        letters += 1 + record.letters;
    }
}
