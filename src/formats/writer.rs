//! What the writers of all formats have in common.

use arrow::array::RecordBatch;

use crate::error::{Error, ErrorKind, Result};

/// Writes one file. After an error the file is incomplete, and the caller must discard it.
pub trait FileWriter: Send {
    fn write(&mut self, batch: &RecordBatch) -> Result<()>;

    /// Writes what is still buffered. It does not sync the file.
    fn finish(self: Box<Self>) -> Result<()>;
}

pub(super) fn write_failed(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write the table's file: {cause}"))
}

/// Batches that wait until there are enough of them to give every core some.
#[derive(Default)]
pub(super) struct Backlog {
    batches: Vec<RecordBatch>,
    rows: usize,
}

impl Backlog {
    const SLICE_ROWS: usize = 8192;

    pub fn push(&mut self, batch: &RecordBatch) {
        let rows = batch.num_rows();
        let slices = (0..rows).step_by(Self::SLICE_ROWS).map(|at| batch.slice(at, Self::SLICE_ROWS.min(rows - at)));
        self.batches.extend(slices);
        self.rows += rows;
    }

    /// Small batches count too, because each may keep a large buffer alive.
    pub fn is_full(&self) -> bool {
        let wanted = 4 * rayon::current_num_threads();
        self.rows >= wanted * Self::SLICE_ROWS || self.batches.len() >= 4 * wanted
    }

    pub fn take(&mut self) -> Vec<RecordBatch> {
        std::mem::take(self).batches
    }
}
