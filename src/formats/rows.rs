//! Rows that a query wrote into a table with no folder. They stay Arrow, in memory or in the spill file.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, StringViewArray, new_null_array};
use arrow::compute::{concat_batches, kernels::cmp, nullif};
use arrow::datatypes::{Schema, SchemaRef};
use parking_lot::RwLock;

use super::cache::{ColumnCache, Reservation, ScanId};
use super::compact::compact_batch;
use super::conform::conform;
use super::data_file::{Content, DataFile, Origin};
use super::format::{Kind, Layout};
use super::held::{Extent, Spill, SpillFile};
use super::reading::{Batch, Batches, Pieces};
use crate::columns::Block;
use crate::error::Result;
use crate::types::{Field, Type, arrow_fields};

/// Smaller batches are joined until they have this many rows.
const LEAST_BATCH_ROWS: usize = 4096;

/// Gathers a query's batches into a [`DataFile`].
pub struct RowsWriter {
    cache: Arc<ColumnCache>,
    write: ScanId,
    schema: SchemaRef,
    rows: Rows,
    small: Vec<Arc<HeldBatch>>,
    small_rows: usize,
}

pub(super) struct Rows {
    columns: Vec<Field>,
    batches: Vec<Arc<HeldBatch>>,
}

struct HeldBatch {
    rows: usize,
    size: usize,
    schema: SchemaRef,
    place: RwLock<Place>,
}

enum Place {
    Memory(RecordBatch, #[expect(dead_code, reason = "held for its drop")] Reservation),
    Disk(Extent),
}

impl RowsWriter {
    pub fn new(columns: &[Field], cache: &Arc<ColumnCache>) -> Self {
        Self {
            cache: cache.clone(),
            write: cache.begin_scan(),
            schema: Arc::new(Schema::new(arrow_fields(columns))),
            rows: Rows { columns: columns.to_vec(), batches: Vec::new() },
            small: Vec::new(),
            small_rows: 0,
        }
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        if batch.num_rows() == 0 {
            return Ok(());
        }
        let columns = compact_batch(batch)?.into_parts().1;
        self.small.push(self.hold(RecordBatch::try_new(self.schema.clone(), columns)?)?);
        self.small_rows += batch.num_rows();
        if self.small_rows >= LEAST_BATCH_ROWS { self.join_small() } else { Ok(()) }
    }

    /// `name` is what `input__file__name` shows.
    pub fn finish(mut self, name: impl Into<String>) -> Result<DataFile> {
        self.join_small()?;
        Ok(DataFile::new(name.into(), Origin::Written, Content::Rows(Arc::new(self.rows))))
    }

    fn join_small(&mut self) -> Result<()> {
        if self.small.len() > 1 {
            let batches: Vec<_> = self.small.drain(..).map(|held| held.load()).collect::<Result<_>>()?;
            self.small.push(self.hold(concat_batches(&self.schema, &batches)?)?);
        }
        self.rows.batches.append(&mut self.small);
        self.small_rows = 0;
        Ok(())
    }

    fn hold(&self, batch: RecordBatch) -> Result<Arc<HeldBatch>> {
        let (rows, size) = (batch.num_rows(), batch.get_array_memory_size());
        let place = match self.cache.reserve(size, self.write) {
            Some(reservation) => Place::Memory(batch, reservation),
            None => Place::Disk(save(&batch, &self.cache.spill_file()?)?),
        };
        let held = Arc::new(HeldBatch { rows, size, schema: self.schema.clone(), place: RwLock::new(place) });
        self.cache.may_spill(Arc::downgrade(&held) as _);
        Ok(held)
    }
}

fn save(batch: &RecordBatch, file: &Arc<SpillFile>) -> Result<Extent> {
    file.append(&Block::from(batch.clone()).to_bytes()?)
}

impl HeldBatch {
    fn load(&self) -> Result<RecordBatch> {
        match &*self.place.read() {
            Place::Memory(batch, _) => Ok(batch.clone()),
            Place::Disk(extent) => Block::from_bytes(extent.read()?)?.into_batch(self.schema.clone()),
        }
    }
}

impl Spill for HeldBatch {
    fn spill(&self, file: &Arc<SpillFile>) -> Result<()> {
        let mut place = self.place.write();
        if let Place::Memory(batch, _) = &*place {
            *place = Place::Disk(save(batch, file)?);
        }
        Ok(())
    }
}

impl Rows {
    pub fn count(&self) -> usize {
        self.batches.iter().map(|batch| batch.rows).sum()
    }

    pub fn size(&self) -> u64 {
        self.batches.iter().map(|batch| batch.size as u64).sum()
    }

    /// The rows as they would read had they been written to a file of the layout's format.
    pub fn open(self: &Arc<Self>, layout: &Arc<Layout>) -> Box<dyn Pieces> {
        let (header, footer) = match &layout.format.0 {
            Kind::Text(text) if text.exact => (text.header_lines, text.footer_lines),
            _ => (0, 0),
        };
        let kept = header..self.count().saturating_sub(footer);
        let mut start = 0;
        let mut pieces = Vec::new();
        for batch in &self.batches {
            let (first, last) = (kept.start.max(start), kept.end.min(start + batch.rows));
            if first < last {
                pieces.push((batch.clone(), first - start, last - first));
            }
            start += batch.rows;
        }
        let sources = layout.format.field_match().sources(&self.columns, &layout.columns);
        Box::new(RowPieces { rows: self.clone(), layout: layout.clone(), sources, pieces })
    }
}

struct RowPieces {
    rows: Arc<Rows>,
    layout: Arc<Layout>,
    /// For each column of the layout, the written column that it reads.
    sources: Vec<Option<usize>>,
    /// A batch, with the offset and length of its rows that count.
    pieces: Vec<(Arc<HeldBatch>, usize, usize)>,
}

impl RowPieces {
    fn column(&self, batch: &RecordBatch, column: usize) -> Result<ArrayRef> {
        let Field { name, ty } = &self.layout.columns[column];
        let Some(source) = self.sources[column] else { return Ok(new_null_array(&ty.arrow(), batch.num_rows())) };
        let array = conform(batch.column(source), &self.rows.columns[source].ty, ty, self.layout.format.field_match())
            .map_err(|error| error.within(format_args!("column {name}")))?;
        let Kind::Text(text) = &self.layout.format.0 else { return Ok(array) };
        let is_null = match (text.declared_null(), ty) {
            (Some(null), _) if ty.is_string() => cmp::eq(&array, &StringViewArray::new_scalar(null))?,
            // A lone NULL item is written just as a NULL array is.
            (_, Type::Array(_)) if text.exact && text.is_delimited() => {
                let is_lone_null = |items: ArrayRef| items.len() == 1 && items.logical_null_count() == 1;
                array.as_list::<i32>().iter().map(|items| items.map(is_lone_null)).collect()
            }
            _ => return Ok(array),
        };
        Ok(nullif(&array, &is_null)?)
    }
}

impl Pieces for RowPieces {
    fn count(&self) -> usize {
        self.pieces.len()
    }

    fn estimated_rows(&self) -> usize {
        self.rows.count()
    }

    fn decode(&self, piece: usize, columns: &[usize]) -> Result<Batches> {
        let (held, offset, rows) = &self.pieces[piece];
        let batch = held.load()?.slice(*offset, *rows);
        let columns = columns.iter().map(|&column| self.column(&batch, column)).collect::<Result<_>>()?;
        Ok(Box::new(std::iter::once(Ok(Batch::new(*rows, columns)))))
    }
}
