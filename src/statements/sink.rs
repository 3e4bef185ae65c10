//! Deals a query's rows out to the files of a table: one for each partition and bucket that gets any.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, UInt32Array};
use arrow::compute::{concat_batches, take_record_batch};
use arrow::datatypes::{Int32Type, Schema, SchemaRef};
use rayon::prelude::*;

use super::Scope;
use super::outlet::Outlet;
use super::partition_spec::Value;
use crate::analyzer::Plan;
use crate::catalog::{DEFAULT_PARTITION, Table, Transaction, folder};
use crate::error::{Error, Result};
use crate::formats::{ColumnCache, FileWriter, Format, RowsWriter};
use crate::types::{Field, arrow_fields};

const MAX_DYNAMIC_PARTITIONS: usize = 100_000;
/// Rows wait until there are this many bytes of them, so that each of many partitions gets them in large batches.
const WAITING_BYTES: usize = 64 << 20;
/// Each costs a file descriptor and its buffers. Beyond these, a file is closed as soon as it has its waiting rows.
const MAX_OPEN_FILES: usize = 32;

pub struct TableTarget {
    pub table: Arc<Table>,
    /// The values of its first partition columns.
    pub fixed: Vec<Value>,
    pub overwrite: bool,
    /// `IF NOT EXISTS` found the partition.
    pub skip: bool,
}

impl TableTarget {
    pub fn new(table: Arc<Table>, fixed: Vec<Value>, overwrite: bool) -> Self {
        Self { table, fixed, overwrite, skip: false }
    }

    /// The partition columns whose values come with the rows.
    pub fn dynamic_columns(&self) -> &[Field] {
        &self.table.partition_columns[self.fixed.len()..]
    }
}

/// The columns of `plan` are the table's, then the dynamic partition values as strings, then any bucket hash.
pub fn write(scope: &Scope, target: &TableTarget, plan: Plan, transaction: &mut Transaction) -> Result<()> {
    let mut sink = Sink {
        scope,
        target,
        transaction,
        schema: Arc::new(Schema::new(arrow_fields(&target.table.columns))),
        partitions: Vec::new(),
        by_key: foldhash::HashMap::default(),
        waiting: Vec::new(),
        waiting_rows: 0,
        waiting_bytes: 0,
    };
    if target.dynamic_columns().is_empty() {
        sink.partition(b"", Vec::new)?;
    }
    for batch in scope.engine.run(plan.logical)? {
        sink.push(&batch?)?;
    }
    sink.finish()
}

struct Sink<'a> {
    scope: &'a Scope<'a>,
    target: &'a TableTarget,
    transaction: &'a mut Transaction,
    schema: SchemaRef,
    partitions: Vec<(Outlet, BTreeMap<usize, Bucket>)>,
    by_key: foldhash::HashMap<Vec<u8>, usize>,
    waiting: Vec<RecordBatch>,
    waiting_rows: u32,
    waiting_bytes: usize,
}

#[derive(Default)]
struct Bucket {
    /// Its rows among those that wait.
    rows: Vec<u32>,
    writer: Writer,
}

#[derive(Default)]
enum Writer {
    #[default]
    None,
    Held(RowsWriter),
    /// A file that is opened by the thread that writes it.
    Staged(PathBuf, Format),
    Open(Box<dyn FileWriter>),
}

impl Sink<'_> {
    /// Which of `partitions` has the dynamic values that `key` stands for.
    fn partition(&mut self, key: &[u8], values: impl FnOnce() -> Vec<Value>) -> Result<usize> {
        if let Some(index) = self.by_key.get(key) {
            return Ok(*index);
        }
        if self.partitions.len() == MAX_DYNAMIC_PARTITIONS {
            let error = Error::limit(format!("the rows fall into more than {MAX_DYNAMIC_PARTITIONS} partitions"));
            return Err(error.with_help("the partition values are the query's last columns: are those the right ones?"));
        }
        let TableTarget { table, fixed, overwrite, .. } = self.target;
        let outlet = Outlet::open(self.scope, table, [fixed.clone(), values()].concat(), *overwrite, self.transaction)?;
        self.partitions.push((outlet, BTreeMap::new()));
        self.by_key.insert(key.into(), self.partitions.len() - 1);
        Ok(self.partitions.len() - 1)
    }

    fn push(&mut self, batch: &RecordBatch) -> Result<()> {
        let (data, keys) = batch.columns().split_at(self.schema.fields().len());
        let rows = RecordBatch::try_new(self.schema.clone(), data.to_vec())?;
        if keys.is_empty() {
            return self.write_whole(&rows);
        }
        self.route(keys, rows.num_rows())?;
        self.waiting_bytes += batch.columns().iter().map(weight).sum::<usize>();
        self.waiting.push(rows);
        if self.waiting_bytes >= WAITING_BYTES { self.flush(MAX_OPEN_FILES) } else { Ok(()) }
    }

    /// The short way, for rows that all go to one file.
    fn write_whole(&mut self, rows: &RecordBatch) -> Result<()> {
        let (columns, cache) = (&self.target.table.columns, self.scope.engine.cache());
        for (outlet, buckets) in self.partitions.iter_mut().filter(|_| rows.num_rows() > 0) {
            let writer = &mut buckets.entry(0).or_default().writer;
            writer.begin(outlet, 0, columns, cache, self.transaction)?;
            writer.write(rows, columns)?;
        }
        Ok(())
    }

    fn route(&mut self, keys: &[ArrayRef], rows: usize) -> Result<()> {
        let (values, hash) = keys.split_at(self.target.dynamic_columns().len());
        let values: Vec<_> = values.iter().map(|array| array.as_string_view()).collect();
        let buckets = hash.first().map(|hash| hash.as_primitive::<Int32Type>()).zip(self.target.table.buckets.as_ref());
        let (mut key, mut last_key, mut last) = (Vec::new(), Vec::new(), None);
        for row in 0..rows {
            let texts = values.iter().map(|array| array.is_valid(row).then(|| array.value(row)));
            let texts = texts.map(|text| text.filter(|text| !text.is_empty() && *text != DEFAULT_PARTITION));
            key.clear();
            for text in texts.clone() {
                key.extend_from_slice(text.unwrap_or_default().as_bytes());
                // No UTF-8 has this byte.
                key.push(0xff);
            }
            let index = match last.filter(|_| key == last_key) {
                Some(index) => index,
                None => self.partition(&key, || texts.map(|text| text.map(String::from)).collect())?,
            };
            std::mem::swap(&mut key, &mut last_key);
            last = Some(index);
            let bucket = buckets.map_or(0, |(hash, buckets)| (hash.value(row) & i32::MAX) as usize % buckets.count);
            self.partitions[index].1.entry(bucket).or_default().rows.push(self.waiting_rows);
            self.waiting_rows += 1;
        }
        Ok(())
    }

    /// Writes the waiting rows, on all cores, and leaves at most `kept_open` files open.
    fn flush(&mut self, kept_open: usize) -> Result<()> {
        let (columns, cache) = (&self.target.table.columns, self.scope.engine.cache());
        let waiting = concat_batches(&self.schema, &std::mem::take(&mut self.waiting))?;
        (self.waiting_rows, self.waiting_bytes) = (0, 0);
        let mut busy = Vec::new();
        for (outlet, buckets) in &mut self.partitions {
            for (number, bucket) in buckets {
                if !bucket.rows.is_empty() {
                    bucket.writer.begin(outlet, *number, columns, cache, self.transaction)?;
                }
                busy.extend((!matches!(bucket.writer, Writer::None)).then_some(bucket));
            }
        }
        busy.sort_by_key(|bucket| std::cmp::Reverse(bucket.rows.len()));
        let cancellation = self.scope.cancellation;
        busy.into_par_iter().enumerate().try_for_each(|(rank, Bucket { rows, writer })| {
            cancellation.check()?;
            for some in std::mem::take(rows).chunks(8192) {
                writer.write(&take_record_batch(&waiting, &UInt32Array::from(some.to_vec()))?, columns)?;
            }
            if rank < kept_open { Ok(()) } else { writer.close_file() }
        })
    }

    fn finish(mut self) -> Result<()> {
        self.flush(0)?;
        let table = &self.target.table;
        for (mut outlet, buckets) in self.partitions {
            for bucket in buckets.into_values() {
                if let Writer::Held(rows) = bucket.writer {
                    outlet.hold(rows.finish(outlet.next_held_name(table))?);
                }
            }
            outlet.close(table, self.transaction);
        }
        Ok(())
    }
}

impl Writer {
    fn begin(
        &mut self,
        outlet: &Outlet,
        bucket: usize,
        columns: &[Field],
        cache: &Arc<ColumnCache>,
        transaction: &mut Transaction,
    ) -> Result<()> {
        if matches!(self, Writer::None) {
            *self = match outlet.stage(transaction, |sequence| folder::written_name(bucket, sequence))? {
                Some(path) => Writer::Staged(path, outlet.format.clone()),
                None => Writer::Held(RowsWriter::new(columns, cache)),
            };
        }
        Ok(())
    }

    fn write(&mut self, rows: &RecordBatch, columns: &[Field]) -> Result<()> {
        if let Writer::Staged(path, format) = self {
            *self = Writer::Open(create(path, format, columns)?);
        }
        match self {
            Writer::Held(writer) => writer.write(rows),
            Writer::Open(writer) => writer.write(rows),
            Writer::None | Writer::Staged(..) => Err(Error::internal("rows came before their file")),
        }
    }

    fn close_file(&mut self) -> Result<()> {
        match std::mem::take(self) {
            Writer::Open(writer) => return writer.finish(),
            other => *self = other,
        }
        Ok(())
    }
}

pub fn create(path: &Path, format: &Format, columns: &[Field]) -> Result<Box<dyn FileWriter>> {
    format.writer(columns, File::create_new(path).map_err(|error| Error::io(path, error))?)
}

/// About how many bytes the values take. Arrow's own figure counts all of every buffer that they point into.
fn weight(array: &ArrayRef) -> usize {
    match array.as_string_view_opt() {
        Some(strings) => 16 * strings.len() + strings.total_buffer_bytes_used(),
        None => array.len() * array.data_type().primitive_width().unwrap_or(256),
    }
}
