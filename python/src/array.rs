//! Memory that is borrowed from Python: a string's UTF-8, or a tensor that came through DLPack.

use dlpark::ffi::{DLDataType, DLDevice, DLDeviceType};
use dlpark::{AllocationDeleter, DlpackElement};
use lanework::{Element, Input};
use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyString;

use crate::error::Result;

/// CUDA's handle for the legacy default stream, on which the Python half asks producers to have
/// their tensors ready.
const LEGACY_STREAM: usize = 1;

/// The nanoseconds that a slow thread or a slow GPU takes for one pass over so many bytes.
pub(crate) fn scan_time(bytes: u64, gpu: Option<usize>) -> f64 {
    bytes as f64 * if gpu.is_some() { 0.01 } else { 2.0 }
}

#[pyclass(frozen, module = "lanework._core")]
pub(crate) struct Array {
    address: usize,
    len: usize,
    dtype: DLDataType,
    #[pyo3(get)]
    pub(crate) shape: Vec<usize>,
    /// The number of the GPU that holds it.
    #[pyo3(get)]
    pub(crate) gpu: Option<usize>,
    /// Whether it is aligned and lies row after row with no gaps, as operations need.
    #[pyo3(get)]
    is_compact: bool,
    owner: Owner,
}

#[expect(dead_code, reason = "it keeps the memory alive")]
enum Owner {
    Text(PyBackedStr),
    Tensor(AllocationDeleter),
}

#[pymethods]
impl Array {
    /// Takes a `str` or a DLPack capsule.
    #[new]
    fn new(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        if source.is_instance_of::<PyString>() {
            let text: PyBackedStr = source.extract()?;
            let (address, len, dtype) = (text.as_ptr() as usize, text.len(), u8::DTYPE);
            let (shape, owner) = (vec![len], Owner::Text(text));
            return Ok(Self { address, len, dtype, shape, gpu: None, is_compact: true, owner });
        }
        let unfit = |error: dlpark::tensor::Error| PyBufferError::new_err(error.to_string());
        let imported = dlpark::python::from_dlpack(source.as_borrowed(), None, None)?;
        let tensor = imported.validate().map_err(unfit)?;
        let gpu = match tensor.device() {
            DLDevice { device_type: DLDeviceType::CPU | DLDeviceType::CUDAHOST, .. } => None,
            DLDevice { device_type: DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED, device_id } => {
                Some(device_id as usize)
            }
            _ => return Err(PyTypeError::new_err("an array must be on the CPU or an NVIDIA GPU")),
        };
        let (dtype, len) = (tensor.dtype(), tensor.num_elements());
        let address = tensor.data_ptr() as usize + tensor.byte_offset() as usize;
        let is_compact = len == 0
            || tensor.is_compact().map_err(unfit)? && address.is_multiple_of(dtype.element_size());
        let shape = tensor.shape().iter().map(|&side| side as usize).collect();
        let owner = Owner::Tensor(imported.into_deleter());
        Ok(Self { address, len, dtype, shape, gpu, is_compact, owner })
    }

    /// As NumPy names it, for an integer type.
    #[getter]
    fn integer_type(&self) -> Option<String> {
        let sign = [(i8::DTYPE, ""), (u8::DTYPE, "u")].into_iter().find(|(kind, _)| {
            kind.code == self.dtype.code && self.dtype.lanes == 1 && self.dtype.bits >= 8
        });
        sign.map(|(_, sign)| format!("{sign}int{}", self.dtype.bits))
    }
}

impl Array {
    pub(crate) fn holds<T: DlpackElement>(&self) -> bool {
        self.dtype.is::<T>()
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(&self.owner, Owner::Text(_))
    }

    pub(crate) fn scan_time(&self) -> f64 {
        scan_time((self.len * self.dtype.element_size()) as u64, self.gpu)
    }

    /// The values, if they are in host memory.
    pub(crate) fn slice<T: DlpackElement>(&self) -> Result<Option<&[T]>> {
        if !self.holds::<T>() || !self.is_compact {
            return Err(PyTypeError::new_err("an array of the wrong type or layout").into());
        }
        let values = || match self.len {
            0 => &[][..],
            // SAFETY: the owner keeps that many aligned values in place, and the caller leaves them
            // alone during a call, as with any function that releases the interpreter's lock.
            len => unsafe { std::slice::from_raw_parts(self.address as *const T, len) },
        };
        Ok(self.gpu.is_none().then(values))
    }

    pub(crate) fn input<T: Element + DlpackElement>(&self) -> Result<Input<'_, T>> {
        let on_host = self.slice()?;
        let Some(gpu) = self.gpu else { return Ok(on_host.unwrap_or_default().into()) };
        // SAFETY: as in `slice`. The stream is always valid.
        Ok(unsafe {
            Input::from_device_pointer(self.address as u64, self.len, gpu, LEGACY_STREAM)
        }?)
    }
}

/// Evaluates an expression with `$input` as the array's values, whichever integer type they have.
macro_rules! with_integers {
    ($array:expr, $input:ident => $body:expr) => {
        with_integers!($array, $input => $body; u8, i8, u16, i16, u32, i32, u64)
    };
    ($array:expr, $input:ident => $body:expr; $($integer:ty),*) => {
        $(if $array.holds::<$integer>() {
            let $input = $array.input::<$integer>()?;
            $body
        } else)* {
            let $input = $array.input::<i64>()?;
            $body
        }
    };
}
pub(crate) use with_integers;
