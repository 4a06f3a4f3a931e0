//! Input that is already on a GPU, and that another library may still be writing.

use std::marker::PhantomData;
use std::ops::Range;

use super::buffer::{Buffer, Span};
use super::driver::{self};
use super::gpu::Gpu;
use super::queue::Queue;
use crate::{Error, Result};

/// A span with its GPU and, if another library made it, the stream that did.
#[derive(Clone, Copy)]
pub(crate) struct Resident<'a, T> {
    pub(crate) gpu: &'static Gpu,
    pub(crate) span: Span<'a, T>,
    producer: Option<usize>,
}

impl<T> Resident<'_, T> {
    /// # Safety
    /// As [`Input::from_device_pointer`](crate::Input::from_device_pointer).
    pub(crate) unsafe fn foreign(
        address: u64,
        len: usize,
        device: usize,
        stream: usize,
    ) -> Result<Self> {
        let gpu = Gpu::start(device)?;
        if !address.is_multiple_of(size_of::<T>() as u64) {
            return Err(Error::invalid(format!("address {address:#x} is misaligned for its type")));
        }
        let _current = gpu.enter()?;
        let mut home: i32 = -1;
        let attribute = driver::POINTER_DEVICE_ORDINAL;
        // An empty array's address may be any.
        if len > 0 {
            // SAFETY: this attribute is an `int`, which a call on an unknown address leaves alone.
            _ = unsafe {
                driver::cuPointerGetAttribute((&raw mut home).cast(), attribute, address)
            };
            if usize::try_from(home) != Ok(device) {
                let reason = format!("address {address:#x} is not on cuda:{device}");
                return Err(Error::invalid(reason));
            }
        }
        Ok(Self { gpu, span: Span { address, len, owner: PhantomData }, producer: Some(stream) })
    }

    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        Self { span: self.span.slice(range), ..self }
    }

    /// A queue whose work starts once the values are complete.
    pub(crate) fn queue(&self) -> Result<Queue> {
        let mut queue = self.gpu.queue()?;
        queue.await_producer(self).map(|()| queue)
    }
}

impl Queue {
    /// Lets later work read a further input.
    pub(crate) fn adopt<'a, T>(&mut self, input: Resident<'a, T>) -> Result<Span<'a, T>> {
        let (own, other) = (self.gpu().number, input.gpu.number);
        if own != other {
            return Err(Error::invalid(format!("the inputs are on cuda:{own} and cuda:{other}")));
        }
        self.await_producer(&input).map(|()| input.span)
    }

    fn await_producer<T>(&mut self, input: &Resident<'_, T>) -> Result<()> {
        // SAFETY: the caller of `foreign` keeps the stream valid.
        input.producer.map_or(Ok(()), |stream| unsafe { self.follow(stream as driver::Stream) })
    }
}

impl<T> Buffer<T> {
    pub(crate) fn resident(&self) -> Resident<'_, T> {
        Resident { gpu: self.gpu, span: self.span(), producer: None }
    }
}
