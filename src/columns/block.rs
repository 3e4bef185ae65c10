//! Some rows, as columns without names.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, GenericByteViewArray, ListArray, RecordBatch, RecordBatchOptions,
    StructArray, UInt32Array,
};
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow::compute::{concat, take};
use arrow::datatypes::{ByteViewType, DataType, Field, Schema, SchemaRef};
use arrow::ipc::reader::StreamDecoder;
use arrow::ipc::writer::StreamWriter;

use crate::error::{Error, Result};

/// Strings that keep no more than this alive for each row are not worth measuring or copying.
const MODEST_BYTES: usize = 32;

/// Every `take` copies the list of a string column's buffers.
const MOST_BUFFERS: usize = 8;

/// A record batch without its schema, which is much cheaper to make and to reshape.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub columns: Vec<ArrayRef>,
    pub rows: usize,
}

impl Block {
    pub fn new(columns: Vec<ArrayRef>, rows: usize) -> Self {
        Self { columns, rows }
    }

    pub fn concat(mut blocks: Vec<Block>) -> Result<Block> {
        if blocks.len() <= 1 {
            return blocks.pop().ok_or_else(|| Error::internal("there are no blocks to concatenate"));
        }
        let column = |index: usize| concat(&blocks.iter().map(|block| &*block.columns[index]).collect::<Vec<_>>());
        let columns = (0..blocks[0].columns.len()).map(column).collect::<Result<_, _>>()?;
        Ok(Block::new(columns, blocks.iter().map(|block| block.rows).sum()))
    }

    pub fn select(&self, columns: impl IntoIterator<Item = usize>) -> Block {
        Block::new(columns.into_iter().map(|index| self.columns[index].clone()).collect(), self.rows)
    }

    pub fn slice(&self, rows: Range<usize>) -> Block {
        Block::new(self.columns.iter().map(|column| column.slice(rows.start, rows.len())).collect(), rows.len())
    }

    /// Consecutive slices of at most `rows` rows.
    pub fn chunks(self, rows: usize) -> impl Iterator<Item = Block> {
        (0..self.rows).step_by(rows).map(move |start| self.slice(start..self.rows.min(start + rows)))
    }

    pub fn take(&self, rows: &UInt32Array) -> Result<Block> {
        let columns = self.columns.iter().map(|column| take(column, rows, None)).collect::<Result<_, _>>()?;
        Ok(Block::new(columns, rows.len()))
    }

    /// About the bytes that these rows need, without what they merely share buffers with.
    pub fn size(&self) -> usize {
        self.columns.iter().map(|column| size_of(column)).sum()
    }

    /// The same rows, keeping little else alive: for holding on to them.
    pub fn compact(&self) -> Block {
        Block::new(self.columns.iter().map(compact).collect(), self.rows)
    }

    /// Reads the bytes of long strings from start to end, which is many times faster than the cache misses that
    /// reading them in another order would otherwise meet.
    pub fn warm(self) -> Block {
        for strings in self.columns.iter().filter_map(|column| column.as_string_view_opt()) {
            let buffers = strings.data_buffers();
            if held_bytes(strings) <= 256 * self.rows {
                std::hint::black_box(
                    buffers.iter().map(|bytes| bytes.iter().step_by(64).fold(0, |all, byte| all ^ byte)).max(),
                );
            }
        }
        self
    }

    /// In Arrow's stream format.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let fields = self.columns.iter().map(|column| Field::new("", column.data_type().clone(), true));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let mut writer = StreamWriter::try_new(Vec::with_capacity(self.size() + 1024), &schema)?;
        writer.write(&self.compact().into_batch(schema)?)?;
        Ok(writer.into_inner()?)
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Result<Block> {
        let batch = StreamDecoder::new().decode(&mut Buffer::from_vec(bytes))?;
        batch.map(Block::from).ok_or_else(|| Error::internal("a block of rows is incomplete"))
    }

    pub fn into_batch(self, schema: SchemaRef) -> Result<RecordBatch> {
        let options = RecordBatchOptions::new().with_row_count(Some(self.rows));
        Ok(RecordBatch::try_new_with_options(schema, self.columns, &options)?)
    }
}

impl From<RecordBatch> for Block {
    fn from(batch: RecordBatch) -> Self {
        let (_, columns, rows) = batch.into_parts();
        Self { columns, rows }
    }
}

/// The rows for which a condition is true, and not false or NULL.
pub fn passing(filter: &BooleanArray) -> NullBuffer {
    NullBuffer::new(filter.nulls().map_or_else(|| filter.values().clone(), |known| filter.values() & known.inner()))
}

pub fn size_of(column: &dyn Array) -> usize {
    fn views<T: ByteViewType>(array: &GenericByteViewArray<T>) -> usize {
        let held = held_bytes(array);
        16 * array.len() + if held <= MODEST_BYTES * array.len() { held } else { array.total_buffer_bytes_used() }
    }
    match column.data_type() {
        DataType::Utf8View => views(column.as_string_view()),
        DataType::BinaryView => views(column.as_binary_view()),
        DataType::List(_) => 4 * column.len() + size_of(&elements(column.as_list())),
        DataType::Struct(_) => column.as_struct().columns().iter().map(|field| size_of(field)).sum(),
        other => other.primitive_width().unwrap_or(1) * column.len(),
    }
}

/// Copies strings out of buffers that mostly hold other rows' strings, or that are many and small.
pub fn compact(column: &ArrayRef) -> ArrayRef {
    fn views<T: ByteViewType>(array: &GenericByteViewArray<T>) -> ArrayRef {
        let held = held_bytes(array);
        let is_sparse = || held > MODEST_BYTES * array.len() && held > array.total_buffer_bytes_used() * 3 / 2;
        let wasteful = array.data_buffers().len() > MOST_BUFFERS || is_sparse();
        Arc::new(if wasteful { array.gc() } else { array.clone() })
    }
    match column.data_type() {
        DataType::Utf8View => views(column.as_string_view()),
        DataType::BinaryView => views(column.as_binary_view()),
        DataType::List(field) => {
            let list = column.as_list::<i32>();
            let offsets = OffsetBuffer::from_lengths(list.offsets().lengths());
            Arc::new(ListArray::new(field.clone(), offsets, compact(&elements(list)), list.nulls().cloned()))
        }
        DataType::Struct(fields) if !fields.is_empty() => {
            let columns = column.as_struct().columns().iter().map(compact).collect();
            Arc::new(StructArray::new(fields.clone(), columns, column.nulls().cloned()))
        }
        _ => column.clone(),
    }
}

fn held_bytes<T: ByteViewType>(array: &GenericByteViewArray<T>) -> usize {
    array.data_buffers().iter().map(Buffer::len).sum()
}

fn elements(list: &ListArray) -> ArrayRef {
    let offsets = list.value_offsets();
    list.values().slice(offsets[0] as usize, (offsets[list.len()] - offsets[0]) as usize)
}
