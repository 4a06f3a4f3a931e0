//! Texts or sequences that lie end to end, as in an Arrow array.

use lanework::align::Sequences;
use lanework::{Alphabet, Input};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyFloat, PyList, PyString};

use crate::array::Array;
use crate::error::{Result, invalid};

#[pyclass(frozen, module = "lanework._core")]
pub(crate) struct Records {
    letters: Letters,
    /// One more than there are records, from 0 to the number of letters.
    pub(crate) offsets: Vec<u64>,
    /// Whether they were strings, whose offsets count code points.
    #[pyo3(get)]
    pub(crate) is_text: bool,
}

enum Letters {
    Borrowed(Py<Array>),
    Copied(Vec<u8>),
}

#[pymethods]
impl Records {
    /// One record, or one for each row.
    #[new]
    fn new(letters: Py<Array>) -> Self {
        let (rows, width) = match letters.get().shape[..] {
            [rows, width] => (rows, width),
            ref sides => (1, sides.iter().product()),
        };
        let offsets = (0..=rows).map(|row| (row * width) as u64).collect();
        Self { is_text: letters.get().is_text(), letters: Letters::Borrowed(letters), offsets }
    }

    #[staticmethod]
    fn packed(letters: Py<Array>, offsets: &Array, is_text: bool) -> Result<Self> {
        let offsets = offsets.slice::<u64>()?.unwrap_or_default().to_vec();
        Sequences::packed(letters.get().input()?, &offsets)?;
        Ok(Self { letters: Letters::Borrowed(letters), offsets, is_text })
    }

    /// Copies strings or bytes. Also gives the places of `None` and of pandas' NaN, which become empty.
    #[staticmethod]
    fn copied(items: &Bound<'_, PyList>) -> PyResult<(Self, Vec<usize>)> {
        let (mut letters, mut nulls) = (Vec::new(), Vec::new());
        let mut offsets = Vec::with_capacity(items.len() + 1);
        offsets.push(0);
        let (mut has_text, mut has_bytes) = (false, false);
        for (index, item) in items.iter().enumerate() {
            // Under the stable ABI, only the test for a subclass takes a call.
            if let Ok(text) = item.cast_exact::<PyString>().or_else(|_| item.cast()) {
                letters.extend_from_slice(text.to_str()?.as_bytes());
                has_text = true;
            } else if let Ok(bytes) = item.cast::<PyBytes>() {
                letters.extend(bytes.as_bytes());
                has_bytes = true;
            } else if let Ok(bytes) = item.cast::<PyByteArray>() {
                letters.extend(bytes.to_vec());
                has_bytes = true;
            } else if item.is_none()
                || item.cast::<PyFloat>().is_ok_and(|item| item.value().is_nan())
            {
                nulls.push(index);
            } else {
                let kind = item.get_type().name()?;
                let reason = format!("item {index} is {kind}, but must be str, bytes or None");
                return Err(PyTypeError::new_err(reason));
            }
            offsets.push(letters.len() as u64);
        }
        if has_text && has_bytes {
            return Err(PyTypeError::new_err("the items must all be str, or all be bytes"));
        }
        Ok((Self { letters: Letters::Copied(letters), offsets, is_text: !has_bytes }, nulls))
    }

    /// A copy of the records at these places, in host memory.
    fn select(&self, places: &Array) -> Result<Self> {
        let (all, mut letters, mut offsets) = (self.on_host()?, Vec::new(), vec![0]);
        for &place in places.slice::<i64>()?.unwrap_or_default() {
            letters.extend(&all[self.range(place as usize)]);
            offsets.push(letters.len() as u64);
        }
        Ok(Self { letters: Letters::Copied(letters), offsets, is_text: self.is_text })
    }

    /// A copy as one text, with a line feed after each record.
    fn lines(&self, py: Python<'_>) -> Result<Self> {
        let (all, mut lines) = (self.on_host()?, Vec::new());
        py.detach(|| join_lines(all, &self.offsets, &mut lines));
        Ok(self.one(lines))
    }

    /// Likewise, but a record that ends its last line gets no more.
    fn ended_lines(&self, py: Python<'_>) -> Result<Self> {
        let (all, mut lines) = (self.on_host()?, Vec::new());
        py.detach(|| {
            for text in (0..self.__len__()).map(|record| &all[self.range(record)]) {
                lines.extend_from_slice(text);
                lines.extend((!text.ends_with(b"\n")).then_some(b'\n'));
            }
        });
        Ok(self.one(lines))
    }

    pub(crate) fn __len__(&self) -> usize {
        self.offsets.len() - 1
    }
}

impl Records {
    /// One record of the same kind.
    fn one(&self, letters: Vec<u8>) -> Self {
        Self {
            offsets: vec![0, letters.len() as u64],
            letters: Letters::Copied(letters),
            is_text: self.is_text,
        }
    }

    pub(crate) fn gpu(&self) -> Option<usize> {
        match &self.letters {
            Letters::Borrowed(array) => array.get().gpu,
            Letters::Copied(_) => None,
        }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.offsets[self.__len__()]
    }

    pub(crate) fn scan_time(&self) -> f64 {
        crate::array::scan_time(self.bytes(), self.gpu())
    }

    pub(crate) fn input(&self) -> Result<Input<'_>> {
        match &self.letters {
            Letters::Borrowed(array) => array.get().input(),
            Letters::Copied(letters) => Ok(letters.into()),
        }
    }

    pub(crate) fn on_host(&self) -> Result<&[u8]> {
        match &self.letters {
            Letters::Borrowed(array) => {
                array.get().slice()?.ok_or_else(|| invalid("these records must be in host memory"))
            }
            Letters::Copied(letters) => Ok(letters),
        }
    }

    pub(crate) fn range(&self, record: usize) -> std::ops::Range<usize> {
        self.offsets[record] as usize..self.offsets[record + 1] as usize
    }

    pub(crate) fn sequences(&self) -> Result<Sequences<'_>> {
        Ok(Sequences::packed(self.input()?, &self.offsets)?)
    }

    /// Whether offsets into them differ from those into their bytes.
    pub(crate) fn has_wide_letters(&self) -> bool {
        self.is_text && self.on_host().is_ok_and(|letters| !letters.is_ascii())
    }
}

/// Only the alphabet of text keeps to whole characters.
pub(crate) fn check_ascii(alphabet: Alphabet, is_ascii: impl FnOnce() -> bool) -> Result<()> {
    if alphabet != Alphabet::Text && !is_ascii() {
        return Err(invalid("a str that is not ASCII must be in the alphabet 'text'"));
    }
    Ok(())
}

/// Appends some records with a line feed after each, which no hit and no k-mer holds.
pub(crate) fn join_lines(letters: &[u8], offsets: &[u64], lines: &mut Vec<u8>) {
    for ends in offsets.windows(2) {
        lines.extend(&letters[ends[0] as usize..ends[1] as usize]);
        lines.push(b'\n');
    }
}
