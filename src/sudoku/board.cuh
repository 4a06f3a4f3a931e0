// The candidates of one puzzle in a thread's registers, laid out as `cpu/mod.rs` draws them.
#pragma once

#include "layout.cuh"
#include "prelude.cuh"

#define FOR_BANDS _Pragma("unroll") for (u32 band = 0; band < 3; ++band)
#define FOR_DIGITS _Pragma("unroll") for (u32 digit = 0; digit < 9; ++digit)

// Some cells of each band.
struct Cells {
    u32 of[3];

    DEVICE bool any() const { return of[0] | of[1] | of[2]; }

    DEVICE Cells first_in(u32 chosen) const {
        Cells cell;
        FOR_BANDS cell.of[band] = band == chosen ? of[band] & -of[band] : 0;
        return cell;
    }

    DEVICE Cells first() const { return first_in(of[0] ? 0 : of[1] ? 1 : 2); }
};

// A grid's values, with each of their four bits in a word of its own.
struct alignas(16) Planes {
    u32 of[3][4];
};

// The whole rows that hold any of these cells.
DEVICE u32 rows_with(u32 cells) {
    u32 carries = (cells + BAND) & 512 * ROWS;
    return carries - (carries >> 9);
}

struct alignas(16) Board {
    u32 of[9][3];

    // A blank may hold any digit that is not a clue in its row.
    static DEVICE Board of_clues(const Planes& planes) {
        Board board;
        FOR_BANDS {
            const u32* bits = planes.of[band];
            u32 blanks = BAND & ~(bits[0] | bits[1] | bits[2] | bits[3]);
            FOR_DIGITS {
                u32 clues = BAND;
#pragma unroll
                for (u32 bit = 0; bit < 4; ++bit) {
                    clues &= (digit + 1) >> bit & 1 ? bits[bit] : ~bits[bit];
                }
                board.of[digit][band] = clues | (blanks & ~rows_with(clues));
            }
        }
        return board;
    }

    // The values of a solved board.
    DEVICE Planes values() const {
        Planes planes = {};
        FOR_BANDS FOR_DIGITS {
#pragma unroll
            for (u32 bit = 0; bit < 4; ++bit) {
                if ((digit + 1) >> bit & 1) planes.of[band][bit] |= of[digit][band];
            }
        }
        return planes;
    }

    // Leaves a cell its lowest candidate, and gives the board in which it has the others.
    DEVICE Board split(Cells cell) {
        Board others;
        FOR_BANDS {
            u32 taken = 0;
            FOR_DIGITS {
                u32& own = of[digit][band];
                others.of[digit][band] = own & (taken | ~cell.of[band]);
                own &= ~taken;
                taken |= own & cell.of[band];
            }
        }
        return others;
    }
};

// A board in memory fills one line of the cache, and moves in seven pieces of 16 bytes.
struct alignas(4 * LINE_WORDS) Line {
    u32 words[LINE_WORDS];

    DEVICE Board load() const {
        uint4 pieces[7];
#pragma unroll
        for (u32 piece = 0; piece < 7; ++piece) {
            pieces[piece] = reinterpret_cast<const uint4*>(words)[piece];
        }
        Board board;
        memcpy(board.of, pieces, sizeof board.of);
        return board;
    }

    DEVICE void store(const Board& board) {
        uint4 pieces[7] = {};
        memcpy(pieces, board.of, sizeof board.of);
#pragma unroll
        for (u32 piece = 0; piece < 7; ++piece) {
            reinterpret_cast<uint4*>(words)[piece] = pieces[piece];
        }
    }
};
