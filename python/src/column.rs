//! Results, which any array library takes over through DLPack without a copy.

use std::ffi::c_void;
use std::sync::Arc;

use dlpark::ffi::{DLDataType, DLDevice, DLManagedTensor, DLManagedTensorVersioned};
use dlpark::metadata::Dynamic;
use dlpark::python::{DlpackExporter, ExportRequest, export_dlpack};
use dlpark::{DlpackElement, DlpackFlags, Managed, ManagedTensorBase};
use lanework::{Device, Element, Engine};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;

use crate::error::Result;

#[pyclass(frozen, module = "lanework._core")]
pub(crate) struct Column {
    address: usize,
    len: usize,
    dtype: DLDataType,
    device: DLDevice,
    owner: Arc<dyn Owner>,
}

trait Owner: Send + Sync {
    fn to_list(&self) -> lanework::Result<Vec<i128>>;
    fn copy(&self) -> lanework::Result<Column>;
}

/// A result, and the way to one of its columns.
impl<R: Send + Sync, T: Integer> Owner for (Arc<R>, Pick<R, T>) {
    fn to_list(&self) -> lanework::Result<Vec<i128>> {
        Ok(self.1(&self.0).to_host()?.into_iter().map(Into::into).collect())
    }

    fn copy(&self) -> lanework::Result<Column> {
        self.1(&self.0).try_clone().map(Column::from)
    }
}

type Pick<R, T> = fn(&R) -> &lanework::Column<T>;

pub(crate) trait Integer: Element + DlpackElement + Into<i128> {}

impl<T: Element + DlpackElement + Into<i128>> Integer for T {}

impl Column {
    /// One of the columns of a result.
    pub(crate) fn of<R: Send + Sync + 'static, T: Integer>(
        result: &Arc<R>,
        pick: Pick<R, T>,
    ) -> Self {
        let column = pick(result);
        let address = match column.as_slice() {
            Some(values) => values.as_ptr() as usize,
            None => column.device_pointer().unwrap_or_default() as usize,
        };
        let device = match column.device() {
            Device::Cuda(number) => DLDevice::cuda(number as i32),
            _ => DLDevice::CPU,
        };
        Self {
            address,
            len: column.len(),
            dtype: T::DTYPE,
            device,
            owner: Arc::new((Arc::clone(result), pick)),
        }
    }

    /// Values that were worked out on the host, for an input that may have been on a GPU.
    pub(crate) fn beside<T: Integer>(gpu: Option<usize>, values: Vec<T>) -> lanework::Result<Self> {
        let Some(gpu) = gpu else { return Ok(lanework::Column::from(values).into()) };
        Ok(Engine::cuda(gpu)?.upload(&values)?.into())
    }

    /// For counts and offsets, which never reach the sign bit. Array libraries do little with wide
    /// unsigned types.
    pub(crate) fn signed(self) -> Self {
        Self { dtype: DLDataType::scalar(i8::DTYPE.code, self.dtype.bits), ..self }
    }

    fn export<M: ManagedTensorBase>(&self) -> PyResult<Managed<M>> {
        let mut tensor = Dynamic::compact(vec![self.len as i64])
            .initialize_as::<M>(Box::new(Arc::clone(&self.owner)))
            .map_err(|error| PyBufferError::new_err(error.to_string()))?;
        tensor.set_data(self.address as *mut c_void).set_dtype(self.dtype).set_device(self.device);
        // SAFETY: the tensor shares the owner of that many values, which the library has done with.
        Ok(unsafe { tensor.finish() })
    }
}

impl<T: Integer> From<lanework::Column<T>> for Column {
    fn from(column: lanework::Column<T>) -> Self {
        Self::of(&Arc::new(column), |column| column)
    }
}

#[pymethods]
impl Column {
    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<&Bound<'py, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Py<PyAny>> {
        export_dlpack(self, py, ExportRequest::parse(stream, max_version, dl_device, copy)?)
    }

    fn __dlpack_device__(&self) -> (u32, i32) {
        (self.device.device_type.0, self.device.device_id)
    }

    /// Itself, or a copy if it does not start on a multiple of so many bytes.
    fn aligned(&self, bytes: usize) -> Result<Self> {
        if self.address.is_multiple_of(bytes) {
            return Ok(Self { owner: Arc::clone(&self.owner), ..*self });
        }
        Ok(Self { dtype: self.dtype, ..self.owner.copy()? })
    }

    /// The values, from wherever they are.
    fn to_list(&self) -> Result<Vec<i128>> {
        Ok(self.owner.to_list()?)
    }

    fn __len__(&self) -> usize {
        self.len
    }
}

impl DlpackExporter for Column {
    fn device(&self) -> DLDevice {
        self.device
    }

    fn flags(&self) -> DlpackFlags {
        DlpackFlags::empty()
    }

    /// The values are complete, so no stream has to wait.
    fn prepare_export(&self, _: Python<'_>, _: &ExportRequest<'_>) -> PyResult<()> {
        Ok(())
    }

    fn export_legacy(&self, _: Python<'_>) -> PyResult<Managed<DLManagedTensor>> {
        self.export()
    }

    fn export_versioned(&self, _: Python<'_>) -> PyResult<Managed<DLManagedTensorVersioned>> {
        self.export()
    }
}
