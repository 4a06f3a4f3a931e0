//! An ordered queue of copies and launches on one GPU.

use std::ffi::CStr;
use std::sync::{Arc, Mutex};

use bytemuck::Pod;

use super::buffer::{Buffer, Span};
use super::driver::{self, Doing};
use super::gpu::{Current, Gpu, Module};
use super::stream::{SLOT_BYTES, Stream};
use crate::Result;
use crate::engine::lock::lock;

/// The shared memory that a kernel gets without asking for more.
const USUAL_SHARED_BYTES: usize = 48 << 10;

/// The grid of a launch.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub(crate) blocks: usize,
    pub(crate) threads: u32,
    pub(crate) shared_bytes: usize,
}

impl Grid {
    pub(crate) fn new(blocks: usize, threads: u32) -> Self {
        Self { blocks, threads, shared_bytes: 0 }
    }
}

/// One thread's use of a GPU. Its work runs in order, and beside that of other queues.
pub(crate) struct Queue {
    gpu: &'static Gpu,
    stream: Stream,
    /// Whether work has been queued since the last wait.
    pending: bool,
    _current: Current,
}

impl Gpu {
    pub(crate) fn queue(&'static self) -> Result<Queue> {
        let current = self.enter()?;
        let idle = lock(&self.idle_streams).pop();
        let stream = idle.map_or_else(Stream::new, Ok).doing(self.number, "opening a stream")?;
        Ok(Queue { gpu: self, stream, pending: false, _current: current })
    }
}

impl Queue {
    pub(crate) fn gpu(&self) -> &'static Gpu {
        self.gpu
    }

    /// An array with undefined contents.
    pub(crate) fn alloc<T>(&mut self, len: usize) -> Result<Buffer<T>> {
        self.pending = true;
        Buffer::new(self.gpu, self.stream.handle, len)
    }

    pub(crate) fn zeroed<T>(&mut self, len: usize) -> Result<Buffer<T>> {
        self.filled(len, 0)
    }

    /// An array of which every byte is `byte`.
    pub(crate) fn filled<T>(&mut self, len: usize, byte: u8) -> Result<Buffer<T>> {
        let buffer = self.alloc(len)?;
        let bytes = len * size_of::<T>();
        // SAFETY: the buffer has that many bytes, and belongs to this stream.
        unsafe { driver::cuMemsetD8Async(buffer.address(), byte, bytes, self.stream.handle) }
            .doing(self.gpu.number, "clearing memory")?;
        Ok(buffer)
    }

    pub(crate) fn upload<T: Pod>(&mut self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.alloc(values.len())?;
        self.write(buffer.span(), values)?;
        Ok(buffer)
    }

    pub(crate) fn copy<T>(&mut self, source: Span<'_, T>) -> Result<Buffer<T>> {
        let (copy, bytes) = (self.alloc(source.len())?, source.len() * size_of::<T>());
        // SAFETY: both have that many bytes.
        unsafe {
            driver::cuMemcpyDtoDAsync_v2(
                copy.address(),
                source.address(),
                bytes,
                self.stream.handle,
            )
        }
        .doing(self.gpu.number, "copying within it")?;
        Ok(copy)
    }

    /// Queues a copy of `values` into `target`, and is done with `values` when it returns.
    pub(crate) fn write<T: Pod>(&mut self, target: Span<'_, T>, values: &[T]) -> Result<()> {
        assert_eq!(target.len(), values.len());
        let bytes = bytemuck::cast_slice::<T, u8>(values);
        self.write_with(target, |start, room| room.copy_from_slice(&bytes[start..][..room.len()]))
    }

    /// Likewise for bytes that `fill` puts straight into pinned memory, a piece at a time. It is
    /// told where each starts.
    pub(crate) fn write_with<T>(
        &mut self,
        target: Span<'_, T>,
        mut fill: impl FnMut(usize, &mut [u8]),
    ) -> Result<()> {
        self.pending = true;
        let (Stream { handle, slots, .. }, bytes) = (self.stream, target.len() * size_of::<T>());
        let copy = |start: usize| {
            let (slot, len) =
                (slots[start / SLOT_BYTES % slots.len()], SLOT_BYTES.min(bytes - start));
            // SAFETY: the slot is this queue's, holds the piece, and is idle once its event has
            // passed. The piece ends inside `target`.
            unsafe {
                driver::cuEventSynchronize(slot.copied)?;
                fill(start, std::slice::from_raw_parts_mut(slot.memory, len));
                driver::cuMemcpyHtoDAsync_v2(
                    target.address() + start as u64,
                    slot.memory,
                    len,
                    handle,
                )?;
                driver::cuEventRecord(slot.copied, handle)
            }
        };
        (0..bytes).step_by(SLOT_BYTES).try_for_each(copy).doing(self.gpu.number, "copying to it")
    }

    /// Waits for the queue's work, and returns a copy of `source`.
    pub(crate) fn download<T: Pod>(&mut self, source: Span<'_, T>) -> Result<Vec<T>> {
        let mut values = Vec::new();
        self.append(source, &mut values).map(|()| values)
    }

    /// Waits for the queue's work, and adds a copy of `source` to `values`.
    pub(crate) fn append<T: Pod>(
        &mut self,
        source: Span<'_, T>,
        values: &mut Vec<T>,
    ) -> Result<()> {
        values.reserve(source.len());
        self.receive(source, |_, piece| values.extend(piece))
    }

    /// Waits for the queue's work, and copies `source` over `values`.
    pub(crate) fn read<T: Pod>(&mut self, source: Span<'_, T>, values: &mut [T]) -> Result<()> {
        assert_eq!(source.len(), values.len());
        self.receive(source, |start, piece| values[start..][..piece.len()].copy_from_slice(piece))
    }

    /// Hands `take` each piece of `source` in turn, with its index.
    fn receive<T: Pod>(
        &mut self,
        source: Span<'_, T>,
        mut take: impl FnMut(usize, &[T]),
    ) -> Result<()> {
        let Stream { handle, slots: [slot, _], .. } = self.stream;
        // The slots are adjacent, and serve here as one.
        let most = 2 * SLOT_BYTES / size_of::<T>();
        for start in (0..source.len()).step_by(most) {
            let piece = source.slice(start..source.len().min(start + most));
            let bytes = piece.len() * size_of::<T>();
            self.pending = true;
            // SAFETY: the piece fits the slots, whose earlier copies are ahead of this one on the
            // stream.
            unsafe { driver::cuMemcpyDtoHAsync_v2(slot.memory, piece.address(), bytes, handle) }
                .doing(self.gpu.number, "copying from it")?;
            self.finish()?;
            // SAFETY: the copy has ended, and put that many values at the start of a page.
            take(start, unsafe {
                std::slice::from_raw_parts(slot.memory.cast::<T>(), piece.len())
            });
        }
        Ok(())
    }

    /// Queues a kernel that takes one structure.
    ///
    /// # Safety
    /// `A` must be laid out as the kernel's parameter, and the memory that the kernel reaches
    /// through it on this grid must stay allocated until the kernel has run.
    pub(crate) unsafe fn launch<A>(
        &mut self,
        module: &Module,
        kernel: &CStr,
        grid: Grid,
        arguments: &A,
    ) -> Result<()> {
        if grid.blocks == 0 {
            return Ok(());
        }
        self.pending = true;
        // The driver refuses a grid this large, where a plain cast would shorten it unnoticed.
        let blocks = u32::try_from(grid.blocks).unwrap_or(u32::MAX);
        let mut parameters = [std::ptr::from_ref(arguments).cast_mut().cast()];
        // SAFETY: by the caller's promise. The driver only reads the parameter, before returning.
        let launch = |function| unsafe {
            if grid.shared_bytes > USUAL_SHARED_BYTES {
                // Always the most, since other threads may be launching the same kernel with more.
                let most = self.gpu.most_shared_bytes() as i32;
                driver::cuFuncSetAttribute(function, driver::FUNCTION_SHARED_BYTES, most)?;
            }
            driver::cuLaunchKernel(
                function,
                blocks,
                1,
                1,
                grid.threads,
                1,
                1,
                grid.shared_bytes as u32,
                self.stream.handle,
                parameters.as_mut_ptr(),
                std::ptr::null_mut(),
            )
        };
        let action = format_args!("launching {kernel:?}");
        self.gpu.function(module, kernel).and_then(launch).doing(self.gpu.number, action)
    }

    /// Waits for all queued work, and reports any of it that failed.
    pub(crate) fn finish(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.pending) {
            return Ok(());
        }
        // SAFETY: the stream is never destroyed.
        unsafe { driver::cuStreamSynchronize(self.stream.handle) }
            .doing(self.gpu.number, "waiting for its work")
    }

    /// Holds later work back until the work now queued on `producer` has run.
    ///
    /// # Safety
    /// `producer` must be a stream of this GPU's context.
    pub(super) unsafe fn follow(&mut self, producer: driver::Stream) -> Result<()> {
        let Stream { handle, followed, .. } = self.stream;
        // SAFETY: by the caller's promise; the other two handles are this queue's.
        unsafe {
            driver::cuEventRecord(followed, producer)
                .and_then(|()| driver::cuStreamWaitEvent(handle, followed, 0))
        }
        .doing(self.gpu.number, "waiting for the input's stream")
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // Work is pending only after an error, which has been reported. It may still be reading
        // borrowed memory.
        self.finish().ok();
        lock(&self.gpu.idle_streams).push(self.stream);
    }
}

/// Something that is made on each GPU when it is first needed there.
pub(crate) struct PerGpu<T>(Mutex<Vec<(usize, Arc<T>)>>);

impl<T> Default for PerGpu<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> PerGpu<T> {
    pub(crate) fn get(
        &self,
        queue: &mut Queue,
        make: impl FnOnce(&mut Queue) -> Result<T>,
    ) -> Result<Arc<T>> {
        let (mut made, gpu) = (lock(&self.0), queue.gpu().number());
        if let Some((_, value)) = made.iter().find(|(home, _)| *home == gpu) {
            return Ok(Arc::clone(value));
        }
        let value = Arc::new(make(queue)?);
        // Other queues will read it.
        queue.finish()?;
        made.push((gpu, Arc::clone(&value)));
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Input, count};

    #[test]
    fn borrowed_input_is_read_after_its_producer() {
        let Some(engine) = crate::testing::gpu() else { return };
        let engine = engine.build().unwrap();
        let mut producer = Gpu::start(0).unwrap().queue().unwrap();
        let values = producer.zeroed::<u8>(100).unwrap();
        count::bytes(&engine, &engine.upload(b"loads the kernel").unwrap()).unwrap();

        // Milliseconds of other work keep the values from arriving.
        (0..200).for_each(|_| drop(producer.zeroed::<u8>(200 << 20).unwrap()));
        producer.write(values.span(), &[7; 100]).unwrap();
        let stream = producer.stream.handle as usize;
        // SAFETY: the buffer outlives the input, and only the queued copy writes to it.
        let input = unsafe { Input::from_device_pointer(values.address(), 100, 0, stream) };
        assert_eq!(count::bytes(&engine, input.unwrap()).unwrap().to_host().unwrap()[7], 100);
    }

    #[test]
    fn a_host_address_or_a_misaligned_one_is_refused() {
        let Some(engine) = crate::testing::gpu() else { return };
        let (host, resident) = ([0u32; 4], engine.build().unwrap().upload(&[0u32; 4]).unwrap());
        for address in [host.as_ptr() as u64, resident.device_pointer().unwrap() + 1] {
            // SAFETY: both are allocated, and the input is never used.
            let input = unsafe { Input::<u32>::from_device_pointer(address, 1, 0, 0) };
            assert!(matches!(input, Err(crate::Error::Invalid { .. })));
        }
    }
}
