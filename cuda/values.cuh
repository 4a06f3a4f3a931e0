// An array of integers whose type is known only at the launch.
#pragma once

#include "prelude.cuh"

// Laid out as `Values` in src/engine/cuda/buffer.rs.
struct Values {
    void* address;
    u64 len;
    u64 width;
    // The sign bit, or 0. Flipping it makes signed values compare as unsigned ones do.
    u64 sign;

    template <class T> DEVICE T* as() const { return static_cast<T*>(address); }
};

// Runs a statement in which `T` is the unsigned type as wide as the values.
#define WITH_TYPE(values, ...)      \
    if (values.width == 1) {        \
        using T = u8;               \
        __VA_ARGS__;                \
    } else if (values.width == 2) { \
        using T = u16;              \
        __VA_ARGS__;                \
    } else if (values.width == 4) { \
        using T = u32;              \
        __VA_ARGS__;                \
    } else {                        \
        using T = u64;              \
        __VA_ARGS__;                \
    }
