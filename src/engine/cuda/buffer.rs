//! Device memory, owned or borrowed, and the forms in which kernels take it.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::driver::{self, Doing, output};
use super::gpu::Gpu;
use crate::Result;
use crate::engine::element::Element;

/// An array in device memory, freed behind the work on the stream that allocated it.
pub(crate) struct Buffer<T> {
    pub(super) gpu: &'static Gpu,
    stream: driver::Stream,
    address: u64,
    len: usize,
    /// Whether another library may have work on it.
    is_lent: AtomicBool,
    element: PhantomData<T>,
}

// SAFETY: streams may be used from any thread and are never destroyed.
unsafe impl<T: Send> Send for Buffer<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Buffer<T> {}

impl<T> Buffer<T> {
    /// Allocates without clearing. `stream` must be one of `gpu`, which must be entered.
    pub(super) fn new(gpu: &'static Gpu, stream: driver::Stream, len: usize) -> Result<Self> {
        // Never empty, so that every buffer has an address of its own.
        let bytes = len.saturating_mul(size_of::<T>()).max(1);
        // SAFETY: the pool and the stream live as long as the process.
        let address = output(|address| unsafe {
            match gpu.pool {
                Some(pool) => driver::cuMemAllocFromPoolAsync(address, bytes, pool, stream),
                None => driver::cuMemAlloc_v2(address, bytes),
            }
        })
        .doing(gpu.number, format_args!("allocating {} MiB", bytes.div_ceil(1 << 20)))?;
        let buffer =
            Self { gpu, stream, address, len, is_lent: false.into(), element: PhantomData };
        if let Some(bytes) = buffer.large_size() {
            gpu.note_use(bytes).doing(gpu.number, "allocating")?;
        }
        Ok(buffer)
    }

    /// The size in bytes, if it is enough to matter to the pool's limit.
    fn large_size(&self) -> Option<i64> {
        Some((self.len * size_of::<T>()) as i64).filter(|&bytes| bytes > 64 << 20)
    }

    pub(crate) fn address(&self) -> u64 {
        self.address
    }

    /// Makes its release wait for the work on every stream.
    pub(crate) fn lend(&self) {
        self.is_lent.store(true, Relaxed);
    }

    pub(crate) fn span(&self) -> Span<'_, T> {
        Span { address: self.address, len: self.len, owner: PhantomData }
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // Only a GPU that has already failed, and said so, refuses these.
        let Ok(_current) = self.gpu.enter() else { return };
        let (is_lent, stream) = (*self.is_lent.get_mut(), self.stream);
        // SAFETY: the stream is never destroyed.
        let wait = || _ = unsafe { driver::cuStreamSynchronize(stream) };
        if is_lent {
            // SAFETY: the context is current.
            _ = unsafe { driver::cuCtxSynchronize() };
        }
        if self.gpu.pool.is_none() {
            wait();
            // SAFETY: the address is this buffer's alone, and the work on it has ended.
            _ = unsafe { driver::cuMemFree_v2(self.address) };
            return;
        }
        // SAFETY: the address is this buffer's alone. Work on its own stream is ordered before the
        // release, and work on others is waited for before their queues let go of it.
        _ = unsafe { driver::cuMemFreeAsync(self.address, stream) };
        if let Some(bytes) = self.large_size() {
            _ = self.gpu.note_use(-bytes);
            // The pool shrinks only on a wait, and until one it may map new memory, not reuse this.
            if is_lent || bytes as u64 > self.gpu.kept_memory() / 2 {
                wait();
            }
        }
    }
}

/// A borrowed stretch of device memory.
pub(crate) struct Span<'a, T> {
    pub(super) address: u64,
    pub(super) len: usize,
    pub(super) owner: PhantomData<&'a T>,
}

impl<T> Clone for Span<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Span<'_, T> {}

impl<T> Span<'_, T> {
    pub(crate) fn address(self) -> u64 {
        self.address
    }

    pub(crate) fn len(self) -> usize {
        self.len
    }

    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len, "slice outside the span");
        let address = self.address + (range.start * size_of::<T>()) as u64;
        Self { address, len: range.len(), owner: PhantomData }
    }
}

impl<'a> Span<'a, u8> {
    /// The values that these bytes are a copy of.
    pub(crate) fn cast<T: Element>(self) -> Span<'a, T> {
        assert!(self.address.is_multiple_of(size_of::<T>() as u64), "misaligned bytes");
        Span { address: self.address, len: self.len / size_of::<T>(), owner: PhantomData }
    }
}

/// Integers of any type as kernels take them: `Values` in `cuda/values.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Values {
    address: u64,
    len: u64,
    width: u64,
    sign: u64,
}

impl<T: Element> From<Span<'_, T>> for Values {
    fn from(Span { address, len, .. }: Span<'_, T>) -> Self {
        Self { address, len: len as u64, width: size_of::<T>() as u64, sign: T::SIGN }
    }
}

/// Bytes as kernels read them: `Text` in `cuda/text.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Text {
    origin: u64,
    pub(crate) begin: i64,
    pub(crate) end: i64,
}

impl Text {
    /// The origin starts the 128-byte cache line that holds `bytes[anchor]`.
    pub(crate) fn new(bytes: Span<'_, u8>, anchor: usize) -> Self {
        let origin = (bytes.address + anchor as u64) & !127;
        let begin = bytes.address.wrapping_sub(origin) as i64;
        Self { origin, begin, end: begin + bytes.len as i64 }
    }
}

/// Where an ordered compaction counts its items: `TileCounts` in `cuda/compact.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct TileCounts {
    pub(crate) tiles: u64,
    pub(crate) groups: u64,
}
