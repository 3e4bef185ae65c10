//! What the writers of all formats have in common.

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::datatypes::DataType;
use rayon::prelude::*;

use super::compact::{compact_batch, items_of};
use crate::error::{Error, ErrorKind, Result};
use crate::types::Type;

/// Writes one file. After an error the file is incomplete, and the caller must discard it.
pub trait FileWriter: Send {
    fn write(&mut self, batch: &RecordBatch) -> Result<()>;

    /// Writes what is still buffered. It does not sync the file.
    fn finish(self: Box<Self>) -> Result<()>;
}

pub(super) fn write_failed(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write the table's file: {cause}"))
}

/// A format whose files are groups of rows that encode independently.
pub(super) trait GroupEncoder: Send + Sync {
    type Encoded: Send;

    /// About how much Arrow data makes a group.
    const GROUP_SIZE: usize;

    /// `index` counts the groups of the file.
    fn encode(&self, index: usize, group: &[RecordBatch]) -> Result<Self::Encoded>;

    fn append(&mut self, group: Self::Encoded) -> Result<()>;

    fn finish(self) -> Result<()>;
}

/// The bytes that are gathered for each core before they are encoded.
const LEAST_WORK: usize = 2 << 20;

/// Gathers groups for each core, encodes them at once, and appends them in order.
pub(super) struct ParallelWriter<E> {
    encoder: E,
    full: Vec<Vec<RecordBatch>>,
    open: Vec<RecordBatch>,
    open_size: usize,
    groups_written: usize,
}

impl<E: GroupEncoder + 'static> ParallelWriter<E> {
    pub fn boxed(encoder: E) -> Box<dyn FileWriter> {
        Box::new(Self { encoder, full: Vec::new(), open: Vec::new(), open_size: 0, groups_written: 0 })
    }

    fn flush(&mut self) -> Result<()> {
        let (groups, first) = (std::mem::take(&mut self.full), self.groups_written);
        self.groups_written += groups.len();
        let encode = |(index, group): (usize, Vec<RecordBatch>)| self.encoder.encode(first + index, &group);
        let encoded: Vec<_> = groups.into_par_iter().enumerate().map(encode).collect();
        encoded.into_iter().try_for_each(|group| self.encoder.append(group?))
    }
}

impl<E: GroupEncoder + 'static> FileWriter for ParallelWriter<E> {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let rows = batch.num_rows();
        let size: usize = batch.columns().iter().map(|array| size_of_values(array)).sum();
        let row_size = size / rows.max(1) + 1;
        // A few rows may keep the whole piece of a file in memory.
        let is_sparse = batch.get_array_memory_size() > 16 * size + (64 << 10);
        let batch = if is_sparse { &compact_batch(batch)? } else { batch };
        let mut start = 0;
        while start < rows {
            let taken = (E::GROUP_SIZE - self.open_size).div_ceil(row_size).min(rows - start);
            self.open.push(batch.slice(start, taken));
            (start, self.open_size) = (start + taken, self.open_size + taken * row_size);
            if self.open_size >= E::GROUP_SIZE {
                self.full.push(std::mem::take(&mut self.open));
                self.open_size = 0;
            }
            if self.full.len() * E::GROUP_SIZE >= E::GROUP_SIZE.max(LEAST_WORK) * rayon::current_num_threads() {
                self.flush()?;
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        let last = std::mem::take(&mut self.open);
        self.full.extend((!last.is_empty()).then_some(last));
        self.flush()?;
        self.encoder.finish()
    }
}

/// About how many bytes an array's own values take, whatever else its buffers hold.
fn size_of_values(array: &dyn Array) -> usize {
    match array.data_type() {
        DataType::Utf8View => 16 * array.len() + array.as_string_view().total_buffer_bytes_used(),
        DataType::BinaryView => 16 * array.len() + array.as_binary_view().total_buffer_bytes_used(),
        DataType::List(_) => 4 * array.len() + size_of_values(&items_of(array.as_list())),
        DataType::Struct(_) => array.as_struct().columns().iter().map(|child| size_of_values(child)).sum(),
        other => other.primitive_width().unwrap_or(1) * array.len(),
    }
}

/// The error for a column of a type that only queries have.
pub(super) fn unstorable_type(ty: &Type, format: &str) -> Error {
    Error::semantic(format!("values of the type {ty} cannot be stored as {format}"))
        .with_help("cast them to another type")
}
