//! Deals a query's rows out to the files of a table: one for each partition and bucket that gets any.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, UInt32Array};
use arrow::compute::{concat_batches, take_record_batch};
use arrow::datatypes::{Int32Type, Schema, SchemaRef};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Cancellation;
use crate::error::{Error, Result};
use crate::formats::{FileWriter, Format, RowsWriter};
use crate::types::{Field, arrow_fields};

/// Hive's name for the partition of NULL and of the empty string.
pub const DEFAULT_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

const MAX_DYNAMIC_PARTITIONS: usize = 100_000;
/// Rows wait until there are this many bytes of them, so that each of many partitions gets them in large batches.
const WAITING_BYTES: usize = 64 << 20;
/// Each costs a file descriptor and its buffers. Beyond these, a file is closed as soon as it has its waiting rows.
const MAX_OPEN_FILES: usize = 32;

/// What a query's columns are: the table's, then the dynamic partition values as strings, then any bucket hash.
#[derive(Clone, Serialize, Deserialize)]
pub struct RowShape {
    pub columns: Vec<Field>,
    pub dynamic_values: usize,
    pub buckets: Option<usize>,
}

/// Where the files go.
pub trait Outlets {
    /// Opens the partition with these dynamic values. Partitions are numbered as they are opened.
    fn open(&mut self, values: Vec<Option<String>>) -> Result<()>;

    fn begin_file(&mut self, partition: usize, bucket: usize) -> Result<Writer>;
}

pub enum Writer {
    Held(RowsWriter),
    /// A file that is opened by the thread that writes it.
    Staged(PathBuf, Format),
    Open(Box<dyn FileWriter>),
}

/// A write that a cluster's executors do, into a staging folder that all of them reach.
#[derive(Clone, Serialize, Deserialize)]
pub struct SharedWrite {
    pub shape: RowShape,
    pub format: Format,
    pub folder: PathBuf,
}

/// A file that an executor has written.
#[derive(Serialize, Deserialize)]
pub struct WrittenFile {
    pub values: Vec<Option<String>>,
    pub bucket: usize,
    pub name: String,
}

/// Writes all of `batches`. Gives the rows that are to be held, each with the number of its partition.
pub fn write_rows(
    batches: impl Iterator<Item = Result<RecordBatch>>,
    shape: &RowShape,
    outlets: &mut dyn Outlets,
    cancellation: &Cancellation,
) -> Result<Vec<(usize, RowsWriter)>> {
    let mut dealer = Dealer {
        shape,
        outlets,
        cancellation,
        schema: Arc::new(Schema::new(arrow_fields(&shape.columns))),
        partitions: Vec::new(),
        by_key: foldhash::HashMap::default(),
        waiting: Vec::new(),
        waiting_rows: 0,
        waiting_bytes: 0,
    };
    if shape.dynamic_values == 0 {
        dealer.partition(b"", Vec::new)?;
    }
    for batch in batches {
        dealer.push(&batch?)?;
    }
    dealer.flush(0)?;
    let buckets = dealer.partitions.into_iter().enumerate();
    let buckets = buckets.flat_map(|(partition, buckets)| buckets.into_values().map(move |bucket| (partition, bucket)));
    let held = |(partition, bucket): (usize, Bucket)| match bucket.writer {
        Some(Writer::Held(rows)) => Some((partition, rows)),
        _ => None,
    };
    Ok(buckets.filter_map(held).collect())
}

/// Refuses one more partition after `opened`.
pub fn check_partition_count(opened: usize) -> Result<()> {
    if opened >= MAX_DYNAMIC_PARTITIONS {
        let error = Error::limit(format!("the rows fall into more than {MAX_DYNAMIC_PARTITIONS} partitions"));
        return Err(error.with_help("the partition values are the query's last columns: are those the right ones?"));
    }
    Ok(())
}

struct Dealer<'a> {
    shape: &'a RowShape,
    outlets: &'a mut dyn Outlets,
    cancellation: &'a Cancellation,
    schema: SchemaRef,
    partitions: Vec<BTreeMap<usize, Bucket>>,
    by_key: foldhash::HashMap<Vec<u8>, usize>,
    waiting: Vec<RecordBatch>,
    waiting_rows: u32,
    waiting_bytes: usize,
}

#[derive(Default)]
struct Bucket {
    /// Its rows among those that wait.
    rows: Vec<u32>,
    writer: Option<Writer>,
}

impl Dealer<'_> {
    /// Which of `partitions` has the dynamic values that `key` stands for.
    fn partition(&mut self, key: &[u8], values: impl FnOnce() -> Vec<Option<String>>) -> Result<usize> {
        if let Some(index) = self.by_key.get(key) {
            return Ok(*index);
        }
        check_partition_count(self.partitions.len())?;
        self.outlets.open(values())?;
        self.partitions.push(BTreeMap::new());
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
        if rows.num_rows() == 0 {
            return Ok(());
        }
        let writer = match &mut self.partitions[0].entry(0).or_default().writer {
            Some(writer) => writer,
            none => none.insert(self.outlets.begin_file(0, 0)?),
        };
        writer.write(rows, &self.shape.columns)
    }

    fn route(&mut self, keys: &[ArrayRef], rows: usize) -> Result<()> {
        let (values, hash) = keys.split_at(self.shape.dynamic_values);
        let values: Vec<_> = values.iter().map(|array| array.as_string_view()).collect();
        let buckets = hash.first().map(|hash| hash.as_primitive::<Int32Type>()).zip(self.shape.buckets);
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
            let bucket = buckets.map_or(0, |(hash, count)| (hash.value(row) & i32::MAX) as usize % count);
            self.partitions[index].entry(bucket).or_default().rows.push(self.waiting_rows);
            self.waiting_rows += 1;
        }
        Ok(())
    }

    /// Writes the waiting rows, on all cores, and leaves at most `kept_open` files open.
    fn flush(&mut self, kept_open: usize) -> Result<()> {
        let waiting = concat_batches(&self.schema, &std::mem::take(&mut self.waiting))?;
        (self.waiting_rows, self.waiting_bytes) = (0, 0);
        let mut busy = Vec::new();
        for (partition, buckets) in self.partitions.iter_mut().enumerate() {
            for (number, bucket) in buckets {
                if bucket.writer.is_none() && !bucket.rows.is_empty() {
                    bucket.writer = Some(self.outlets.begin_file(partition, *number)?);
                }
                busy.extend(bucket.writer.is_some().then_some(bucket));
            }
        }
        busy.sort_by_key(|bucket| std::cmp::Reverse(bucket.rows.len()));
        let (columns, cancellation) = (&self.shape.columns, self.cancellation);
        busy.into_par_iter().enumerate().try_for_each(|(rank, Bucket { rows, writer })| {
            cancellation.check()?;
            for some in std::mem::take(rows).chunks(8192) {
                let rows = take_record_batch(&waiting, &UInt32Array::from(some.to_vec()))?;
                writer.iter_mut().try_for_each(|writer| writer.write(&rows, columns))?;
            }
            match writer.take_if(|writer| rank >= kept_open && matches!(writer, Writer::Open(_))) {
                Some(Writer::Open(file)) => file.finish(),
                _ => Ok(()),
            }
        })
    }
}

impl Writer {
    fn write(&mut self, rows: &RecordBatch, columns: &[Field]) -> Result<()> {
        match self {
            Writer::Held(writer) => writer.write(rows),
            Writer::Open(writer) => writer.write(rows),
            Writer::Staged(path, format) => {
                *self = Writer::Open(create_file(path, format, columns)?);
                self.write(rows, columns)
            }
        }
    }
}

pub fn create_file(path: &Path, format: &Format, columns: &[Field]) -> Result<Box<dyn FileWriter>> {
    format.writer(columns, File::create_new(path).map_err(|error| Error::io(path, error))?)
}

/// About how many bytes the values take. Arrow's own figure counts all of every buffer that they point into.
fn weight(array: &ArrayRef) -> usize {
    match array.as_string_view_opt() {
        Some(strings) => 16 * strings.len() + strings.total_buffer_bytes_used(),
        None => array.len() * array.data_type().primitive_width().unwrap_or(256),
    }
}
