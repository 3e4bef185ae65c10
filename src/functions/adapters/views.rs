//! Builds string arrays whose long values are copied once or point into the input, and limits their size.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, ByteView, StringViewArray, make_view};
use arrow::buffer::{Buffer, NullBuffer};

use super::{Batch, Sink};
use crate::columns::bytes::{INLINE, view_of};
use crate::error::{Error, Result};

pub const MAX_VALUE_BYTES: usize = 256 << 20;
pub const MAX_ELEMENTS: usize = 64 << 20;
/// Keeps the offset of every view within 31 bits.
const MAX_BATCH_BYTES: usize = i32::MAX as usize;
const INLINE_BYTES: usize = INLINE as usize;

/// Refuses a string or binary value of this many bytes if it is too long. Call it before building the value.
#[inline]
pub fn check_bytes(bytes: usize) -> Result<()> {
    if bytes > MAX_VALUE_BYTES { Err(too_large("a value", MAX_VALUE_BYTES >> 20, "MB")) } else { Ok(()) }
}

/// Refuses an array of this many elements if it is too long. Call it before building the array.
#[inline]
pub fn check_elements(count: usize) -> Result<()> {
    if count > MAX_ELEMENTS { Err(too_large("an array", MAX_ELEMENTS, "elements")) } else { Ok(()) }
}

#[cold]
fn too_large(what: &str, most: usize, unit: &str) -> Error {
    Error::limit(format!("{what} may hold at most {most} {unit}"))
}

#[cold]
#[inline(never)]
fn cloned(failure: &Error) -> Error {
    failure.clone()
}

pub struct Views {
    views: Vec<u128>,
    /// The array that ranges refer to. Its buffers come first, and `copied` after them.
    source: Option<StringViewArray>,
    row_mask: usize,
    shares_source: bool,
    copied: Vec<u8>,
    copied_index: u32,
    /// Whether bytes that may not be UTF-8 were pushed.
    binary: bool,
    failure: Option<Error>,
}

impl Views {
    pub fn with_capacity(values: usize) -> Self {
        Self {
            views: Vec::with_capacity(values),
            source: None,
            row_mask: 0,
            shares_source: false,
            copied: Vec::new(),
            copied_index: 0,
            binary: false,
            failure: None,
        }
    }

    pub fn count(&self) -> usize {
        self.views.len()
    }

    pub fn truncate(&mut self, count: usize) {
        self.views.truncate(count);
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        self.copy(text.as_bytes());
    }

    #[inline]
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        self.binary = true;
        self.copy(bytes);
    }

    /// Adds these bytes of the first argument's value in `row`.
    #[inline(always)]
    pub fn push_range(&mut self, row: usize, range: Range<usize>) {
        let row = row & self.row_mask;
        let Some(source) = self.source.as_ref().filter(|source| source.value(row).get(range.clone()).is_some()) else {
            return self.fail(Error::internal("a function returned a range outside its first argument"));
        };
        let whole = ByteView::from(source.views()[row]);
        let (bytes, start) = match whole.length as usize <= INLINE_BYTES {
            true => (source.views().inner(), 16 * row + 4),
            false => (&source.data_buffers()[whole.buffer_index as usize], whole.offset as usize),
        };
        self.shares_source |= range.len() > INLINE_BYTES;
        self.views.push(view_of(bytes, whole.buffer_index, start + range.start, range.len()));
    }

    /// Fails if a value so far was refused.
    #[inline(always)]
    pub fn check(&self) -> Result<()> {
        self.failure.as_ref().map_or(Ok(()), |failure| Err(cloned(failure)))
    }

    pub fn finish_binary(self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        Ok(Arc::new(self.into_array(nulls)?))
    }

    #[inline]
    fn copy(&mut self, bytes: &[u8]) {
        if bytes.len() <= INLINE_BYTES { self.views.push(inline_view(bytes)) } else { self.copy_long(bytes) }
    }

    fn copy_long(&mut self, bytes: &[u8]) {
        if let Err(error) = check_bytes(bytes.len()) {
            self.fail(error);
        } else if self.copied.len() + bytes.len() > MAX_BATCH_BYTES {
            self.fail(too_large("one column of a batch of rows", 2, "GB"));
        } else {
            self.views.push(make_view(bytes, self.copied_index, self.copied.len() as u32));
            self.copied.extend_from_slice(bytes);
        }
    }

    #[cold]
    fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
        self.views.push(0);
    }

    fn into_array(self, nulls: Option<NullBuffer>) -> Result<BinaryViewArray> {
        self.check()?;
        if nulls.as_ref().is_some_and(|nulls| nulls.len() != self.views.len()) {
            return Err(Error::internal("a function wrote the wrong number of values"));
        }
        let mut buffers = match self.source {
            Some(source) if self.shares_source || !self.copied.is_empty() => source.data_buffers().to_vec(),
            _ => Vec::new(),
        };
        buffers.extend((!self.copied.is_empty()).then(|| Buffer::from_vec(self.copied)));
        // SAFETY: each view was made from the bytes that it names, in the source's buffers or in `copied`.
        Ok(unsafe { BinaryViewArray::new_unchecked(self.views.into(), buffers.into(), nulls) })
    }
}

impl Sink for Views {
    fn new(batch: &Batch) -> Self {
        let mut views = Self::with_capacity(batch.rows());
        if let Some(source) = batch.arrays().first().and_then(|array| array.as_string_view_opt()) {
            views.row_mask = Batch::row_mask(source as &dyn Array);
            views.copied_index = source.data_buffers().len() as u32;
            views.source = Some(source.clone());
        }
        views
    }

    #[inline]
    fn push_null(&mut self) {
        self.views.push(0);
    }

    fn finish(self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        if self.binary {
            return Ok(Arc::new(self.into_array(nulls)?.to_string_view()?));
        }
        // SAFETY: every value came from a `&str`.
        Ok(Arc::new(unsafe { self.into_array(nulls)?.to_string_view_unchecked() }))
    }
}

/// Reads the value with two overlapping loads, which is several times faster than a copy of unknown length.
#[inline]
fn inline_view(bytes: &[u8]) -> u128 {
    let length = bytes.len();
    let content = if let (Some(head), Some(tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u128::from(u64::from_le_bytes(*head)) | u128::from(u32::from_le_bytes(*tail)) << ((length - 4) * 8)
    } else if let (Some(head), Some(tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u128::from(u64::from(u32::from_le_bytes(*head)) | u64::from(u32::from_le_bytes(*tail)) << ((length - 4) * 8))
    } else if length > 0 {
        let byte = |at: usize| u32::from(bytes[at]) << (at * 8);
        u128::from(byte(0) | byte(length / 2) | byte(length - 1))
    } else {
        0
    };
    content << 32 | length as u128
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inline_views_are_arrows() {
        for length in 0..=INLINE_BYTES {
            let bytes = &b"abcdefghijkl"[..length];
            assert_eq!(inline_view(bytes), make_view(bytes, 0, 0));
        }
    }
}
