// The counters of the symbols that a block meets first, which the common ones are likely to be among.
// Those that find no free slot nearby go to global memory. No symbol is 0.
#pragma once

#include "layout.cuh"
#include "prelude.cuh"

struct CountCache {
    // With the counters for ASCII beside it, this fills the 48 KiB that a block may have.
    static constexpr u32 SLOTS = 4096;
    static constexpr u32 PROBES = 4;

    u32 symbols[SLOTS];
    u32 counts[SLOTS];

    DEVICE void clear() {
        for (u32 i = threadIdx.x; i < SLOTS; i += THREADS) symbols[i] = counts[i] = 0;
    }

    template <class Global> DEVICE void add(u32 symbol, const Global& global) {
        u32 slot = symbol % SLOTS, owner = owner_of(slot, symbol);
#pragma unroll 1
        for (u32 probe = 1; probe < PROBES && owner != symbol; probe++) {
            slot = (slot + 1021) % SLOTS;
            owner = owner_of(slot, symbol);
        }
        if (owner == symbol) {
            atomicAdd(counts + slot, 1);
        } else {
            global.add(symbol, 1);
        }
    }

    // Takes the slot if it is free. An owner never changes, so an atomic load mostly tells, and
    // serves all the lanes that ask for the same slot at once.
    DEVICE u32 owner_of(u32 slot, u32 symbol) {
        u32 owner;
        asm volatile("ld.relaxed.cta.shared.u32 %0, [%1];"
                     : "=r"(owner)
                     : "r"(u32(__cvta_generic_to_shared(symbols + slot))));
        if (owner == 0) owner = atomicCAS(symbols + slot, 0, symbol);
        return owner == 0 ? symbol : owner;
    }

    template <class Global> DEVICE void flush(const Global& global) const {
        for (u32 i = threadIdx.x; i < SLOTS; i += THREADS) {
            if (counts[i] != 0) global.add(symbols[i], counts[i]);
        }
    }
};
