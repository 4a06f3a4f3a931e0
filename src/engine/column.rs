//! Arrays that live in host or device memory: [`Input`] borrows one, and [`Column`] owns one.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::cuda::buffer::Buffer;
use super::cuda::resident::Resident;
use super::device::Device;
use super::element::Element;
use crate::Result;

/// An owned array in host or device memory.
///
/// Operations leave their result columns where their input was.
///
/// ```
/// use lanework::{Device, Engine};
///
/// let column = Engine::cpu().upload(&[1u32, 2, 3])?;
/// assert_eq!((column.len(), column.device()), (3, Device::Cpu));
/// assert_eq!(column.to_host()?, [1, 2, 3]);
/// assert_eq!((column.as_slice(), column.device_pointer()), (Some(&[1, 2, 3][..]), None));
/// assert!(!column.is_empty());
/// # Ok::<(), lanework::Error>(())
/// ```
pub struct Column<T: Element> {
    /// Columns with common values share it.
    storage: Arc<Storage<T>>,
    range: Range<usize>,
}

enum Storage<T> {
    Host(Vec<T>),
    Device(Buffer<T>),
}

impl<T: Element> Column<T> {
    /// Wraps a buffer on which no work is pending.
    pub(crate) fn resident(buffer: Buffer<T>) -> Self {
        Self { range: 0..buffer.span().len(), storage: Arc::new(Storage::Device(buffer)) }
    }

    /// Some of the values, without a copy.
    pub(crate) fn share(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len(), "a range outside the column");
        let range = self.range.start + range.start..self.range.start + range.end;
        Self { storage: Arc::clone(&self.storage), range }
    }

    fn place(&self) -> Place<'_, T> {
        match &*self.storage {
            Storage::Host(values) => Place::Host(&values[self.range.clone()]),
            Storage::Device(buffer) => Place::Device(buffer.resident().slice(self.range.clone())),
        }
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.range.len()
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where the values are: [`Device::Cpu`] or [`Device::Cuda`].
    pub fn device(&self) -> Device {
        match self.place() {
            Place::Host(_) => Device::Cpu,
            Place::Device(values) => Device::Cuda(values.gpu.number()),
        }
    }

    /// The values without a copy, if they are in host memory.
    pub fn as_slice(&self) -> Option<&[T]> {
        match self.place() {
            Place::Host(values) => Some(values),
            Place::Device(_) => None,
        }
    }

    /// The CUDA address of the values, if they are on a GPU. They are complete, so any stream
    /// may use them. Once the address has been given out, the memory is freed only after all the
    /// work that is then queued on the GPU, so dropping the column waits for that.
    pub fn device_pointer(&self) -> Option<u64> {
        let Storage::Device(buffer) = &*self.storage else { return None };
        buffer.lend();
        Some(buffer.span().slice(self.range.clone()).address())
    }

    /// A copy of the values on the same device, in an allocation of its own.
    ///
    /// # Errors
    /// When a GPU fails or is short of memory.
    ///
    /// ```
    /// let column = lanework::Engine::auto().upload(&[1u8, 2])?;
    /// assert_eq!(column.try_clone()?.device(), column.device());
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn try_clone(&self) -> Result<Self> {
        let Place::Device(values) = self.place() else { return self.to_host().map(Self::from) };
        let mut queue = values.queue()?;
        let copy = queue.copy(values.span)?;
        queue.finish().map(|()| Self::resident(copy))
    }

    /// A copy of the values in host memory.
    ///
    /// # Errors
    /// When the copy from a GPU fails.
    pub fn to_host(&self) -> Result<Vec<T>> {
        match self.place() {
            Place::Host(values) => Ok(values.to_vec()),
            Place::Device(values) => values.queue()?.download(values.span),
        }
    }
}

impl<T: Element> From<Vec<T>> for Column<T> {
    fn from(values: Vec<T>) -> Self {
        Self { range: 0..values.len(), storage: Arc::new(Storage::Host(values)) }
    }
}

impl<T: Element> fmt::Debug for Column<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Column").field("len", &self.len()).field("device", &self.device()).finish()
    }
}

/// A borrowed array in host or device memory: what operations take.
///
/// Slices, arrays, vectors, strings and [`Column`]s all convert to it.
///
/// ```
/// use lanework::Input;
///
/// assert_eq!(Input::from("café").len(), 5);
/// assert!(Input::from("").is_empty());
/// ```
#[derive(Clone, Copy)]
pub struct Input<'a, T: Element = u8>(pub(crate) Place<'a, T>);

#[derive(Clone, Copy)]
pub(crate) enum Place<'a, T> {
    Host(&'a [T]),
    Device(Resident<'a, T>),
}

impl<T: Element> Input<'_, T> {
    /// Borrows `len` values at a CUDA address that another library owns, such as a tensor's.
    ///
    /// The address needs only the alignment of `T`. `stream` is the handle of the CUDA stream
    /// that produces the values, 0 for the default stream: an operation starts after the work
    /// that is queued there, and has ended when it returns.
    ///
    /// # Errors
    /// When GPU number `device` cannot be used, or the address is misaligned or not on it.
    ///
    /// # Safety
    /// For as long as the input lives, the values must stay allocated in the GPU's primary
    /// context, `stream` must stay a valid stream of that context, and nothing but the work
    /// queued on it before an operation may write to them.
    ///
    /// ```
    /// use lanework::{Engine, Input, count};
    ///
    /// let engine = Engine::auto();
    /// let owner = engine.upload(b"aabbcd")?;
    /// if let Some(address) = owner.device_pointer() {
    ///     // SAFETY: `owner` outlives the input, and nothing writes to it.
    ///     let tail = unsafe { Input::from_device_pointer(address + 1, 5, 0, 0)? };
    ///     assert_eq!(count::bytes(&engine, tail)?.to_host()?[usize::from(b'a')], 1);
    /// }
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub unsafe fn from_device_pointer(
        address: u64,
        len: usize,
        device: usize,
        stream: usize,
    ) -> Result<Self> {
        // SAFETY: the caller makes the same promises.
        unsafe { Resident::foreign(address, len, device, stream) }.map(Place::Device).map(Self)
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        match self.0 {
            Place::Host(values) => values.len(),
            Place::Device(resident) => resident.span.len(),
        }
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        Self(match self.0 {
            Place::Host(values) => Place::Host(&values[range]),
            Place::Device(resident) => Place::Device(resident.slice(range)),
        })
    }
}

impl<T: Element> fmt::Debug for Input<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("len", &self.len()).finish_non_exhaustive()
    }
}

impl<'a, T: Element> From<&'a Column<T>> for Input<'a, T> {
    fn from(column: &'a Column<T>) -> Self {
        Self(column.place())
    }
}

impl<'a, T: Element> From<&'a [T]> for Input<'a, T> {
    fn from(values: &'a [T]) -> Self {
        Self(Place::Host(values))
    }
}

impl<'a, T: Element, const N: usize> From<&'a [T; N]> for Input<'a, T> {
    fn from(values: &'a [T; N]) -> Self {
        values.as_slice().into()
    }
}

impl<'a, T: Element> From<&'a Vec<T>> for Input<'a, T> {
    fn from(values: &'a Vec<T>) -> Self {
        values.as_slice().into()
    }
}

impl<'a> From<&'a str> for Input<'a> {
    fn from(text: &'a str) -> Self {
        text.as_bytes().into()
    }
}

impl<'a> From<&'a String> for Input<'a> {
    fn from(text: &'a String) -> Self {
        text.as_bytes().into()
    }
}
