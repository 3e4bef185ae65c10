//! A file opened under a layout: its pieces, and those of their columns that are cached.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayData, ArrayRef};
use parking_lot::Mutex;

use super::cache::{ColumnCache, Reservation, ScanId};
use super::data_file::{Content, DataFile};
use super::findings::Findings;
use super::format::Layout;
use crate::error::Result;

/// Some rows of the columns that were asked for.
pub struct Batch {
    pub rows: usize,
    pub columns: Vec<ArrayRef>,
    pub(super) findings: Findings,
    /// The address of a buffer that the columns share with their file, and which is counted there.
    pub(super) borrowed: Option<usize>,
    /// Which columns are as quickly made again as kept. Empty if none is.
    pub(super) cheap: Vec<bool>,
}

pub type Batches = Box<dyn Iterator<Item = Result<Batch>> + Send>;

impl Batch {
    pub(super) fn new(rows: usize, columns: Vec<ArrayRef>) -> Self {
        Self { rows, columns, findings: Findings::default(), borrowed: None, cheap: Vec::new() }
    }
}

/// A file as a row of pieces that decode independently.
pub(super) trait Pieces: Send + Sync {
    fn count(&self) -> usize;

    fn estimated_rows(&self) -> usize;

    /// Cuts the piece into the same batches whichever columns are asked for.
    fn decode(&self, piece: usize, columns: &[usize]) -> Result<Batches>;
}

/// An empty file, which Hive leaves behind in any format.
pub(super) struct NoPieces;

impl Pieces for NoPieces {
    fn count(&self) -> usize {
        0
    }

    fn estimated_rows(&self) -> usize {
        0
    }

    fn decode(&self, _: usize, _: &[usize]) -> Result<Batches> {
        Ok(Box::new(std::iter::empty()))
    }
}

/// The readings of one file: a few, since tables may share a file and definitions change.
#[derive(Default)]
pub(super) struct Readings {
    open: Mutex<Vec<Arc<Reading>>>,
    /// Held while the file is opened, so that it is decompressed once.
    opening: Mutex<()>,
}

impl Readings {
    const MOST: usize = 3;

    pub fn find(&self, layout: &Arc<Layout>) -> Option<Arc<Reading>> {
        let is_same = |reading: &&Arc<Reading>| Arc::ptr_eq(&reading.layout, layout) || reading.layout == *layout;
        self.open.lock().iter().find(is_same).cloned()
    }

    pub fn find_or_open(
        &self,
        layout: &Arc<Layout>,
        open: impl FnOnce() -> Result<Arc<Reading>>,
    ) -> Result<Arc<Reading>> {
        let _opening = self.opening.lock();
        if let Some(reading) = self.find(layout) {
            return Ok(reading);
        }
        let reading = open()?;
        let mut readings = self.open.lock();
        readings.insert(0, reading.clone());
        readings.truncate(Self::MOST);
        Ok(reading)
    }

    pub fn is_in_use(&self) -> bool {
        self.open.lock().iter().any(|reading| reading.cached_columns().next().is_some())
    }
}

pub(super) struct Reading {
    layout: Arc<Layout>,
    pieces: Box<dyn Pieces>,
    /// False for rows that are Arrow already.
    is_worth_caching: bool,
    /// The rows in each batch of each piece, once it has been read to its end.
    batch_rows: Vec<OnceLock<Vec<usize>>>,
    columns: Vec<Mutex<CachedColumn>>,
}

#[derive(Default)]
struct CachedColumn {
    last_scan: ScanId,
    pieces: HashMap<usize, KeptArrays>,
}

/// An array for each batch of a piece.
type KeptArrays = Vec<(ArrayRef, Reservation)>;

impl Reading {
    pub fn open(file: &DataFile, layout: &Arc<Layout>, cache: &ColumnCache) -> Result<Self> {
        let pieces = match &file.content {
            Content::Bytes(input) => layout.open(input.clone(), file.origin, cache)?,
            Content::Rows(rows) => rows.open(layout),
        };
        Ok(Self {
            layout: layout.clone(),
            is_worth_caching: matches!(file.content, Content::Bytes(_)),
            batch_rows: (0..pieces.count()).map(|_| OnceLock::new()).collect(),
            columns: layout.columns.iter().map(|_| Mutex::default()).collect(),
            pieces,
        })
    }

    pub fn pieces(&self) -> usize {
        self.batch_rows.len()
    }

    pub fn estimated_rows(&self) -> usize {
        let counted: Option<usize> = self.batch_rows.iter().map(|rows| Some(rows.get()?.iter().sum::<usize>())).sum();
        counted.unwrap_or_else(|| self.pieces.estimated_rows())
    }

    /// The columns with something cached, and when each was last scanned.
    pub fn cached_columns(&self) -> impl Iterator<Item = (usize, ScanId)> {
        self.columns.iter().enumerate().filter_map(|(index, column)| {
            let column = column.lock();
            (!column.pieces.is_empty()).then_some((index, column.last_scan))
        })
    }

    pub fn evict(&self, column: usize) {
        self.columns[column].lock().pieces.clear();
    }

    /// Takes from the cache what it has of `columns`, and decodes the others.
    pub fn read(self: &Arc<Self>, piece: usize, columns: &[usize], cache: &Arc<ColumnCache>, scan: ScanId) -> Batches {
        let cached: Vec<_> = columns.iter().map(|&column| self.cached(piece, column, scan)).collect();
        let missing: Vec<usize> = columns.iter().zip(&cached).filter(|(_, c)| c.is_none()).map(|(n, _)| *n).collect();
        let decoded: Batches = match self.batch_rows[piece].get() {
            Some(rows) if missing.is_empty() => Box::new(rows.clone().into_iter().map(|n| Ok(Batch::new(n, vec![])))),
            _ => match self.pieces.decode(piece, &missing) {
                Ok(batches) => batches,
                Err(error) => return Box::new(std::iter::once(Err(error))),
            },
        };
        let kept = missing.iter().map(|&column| (column, self.is_worth_caching.then(Vec::new))).collect();
        let (reading, cache) = (self.clone(), cache.clone());
        Box::new(PieceReader {
            reading,
            cache,
            scan,
            piece,
            cached,
            decoded: Some(decoded),
            kept,
            batch_rows: Vec::new(),
            counted: HashSet::new(),
        })
    }

    fn cached(&self, piece: usize, column: usize, scan: ScanId) -> Option<Vec<ArrayRef>> {
        let mut column = self.columns[column].lock();
        column.last_scan = column.last_scan.max(scan);
        Some(column.pieces.get(&piece)?.iter().map(|(array, _)| array.clone()).collect())
    }
}

/// Joins cached columns to decoded ones, and hands the decoded ones to the cache at the end of the piece.
struct PieceReader {
    reading: Arc<Reading>,
    cache: Arc<ColumnCache>,
    scan: ScanId,
    piece: usize,
    cached: Vec<Option<Vec<ArrayRef>>>,
    decoded: Option<Batches>,
    /// For each decoded column its arrays so far, until the budget has no room for one.
    kept: Vec<(usize, Option<KeptArrays>)>,
    batch_rows: Vec<usize>,
    /// The addresses of the buffers that are counted already.
    counted: HashSet<usize>,
}

impl PieceReader {
    fn complete(&mut self, mut batch: Batch) -> Batch {
        self.counted.extend(batch.borrowed);
        for (index, ((_, kept), array)) in self.kept.iter_mut().zip(&batch.columns).enumerate() {
            *kept = kept.take().filter(|_| batch.cheap.get(index) != Some(&true)).and_then(|mut arrays| {
                let reservation = self.cache.reserve(uncounted_size(&array.to_data(), &mut self.counted), self.scan)?;
                arrays.push((array.clone(), reservation));
                Some(arrays)
            });
        }
        let mut decoded = std::mem::take(&mut batch.columns).into_iter();
        let column = |cached: &Option<Vec<ArrayRef>>| match cached {
            Some(arrays) => arrays.get(self.batch_rows.len()).cloned(),
            None => decoded.next(),
        };
        batch.columns = self.cached.iter().filter_map(column).collect();
        self.batch_rows.push(batch.rows);
        batch
    }

    fn finish(&mut self) {
        self.reading.batch_rows[self.piece].get_or_init(|| std::mem::take(&mut self.batch_rows));
        for (column, arrays) in self.kept.drain(..) {
            self.reading.columns[column].lock().pieces.extend(arrays.map(|arrays| (self.piece, arrays)));
        }
    }
}

impl Iterator for PieceReader {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        let next = self.decoded.as_mut()?.next();
        match next {
            Some(Ok(batch)) => return Some(Ok(self.complete(batch))),
            Some(Err(_)) => {}
            None => self.finish(),
        }
        self.decoded = None;
        next
    }
}

/// The memory of those buffers of an array that are not yet among `counted`.
fn uncounted_size(data: &ArrayData, counted: &mut HashSet<usize>) -> usize {
    let buffers = data.buffers().iter().chain(data.nulls().map(|nulls| nulls.buffer()));
    let own: usize = buffers.filter(|b| counted.insert(b.data_ptr().as_ptr() as usize)).map(|b| b.capacity()).sum();
    own + size_of::<ArrayData>() + data.child_data().iter().map(|child| uncounted_size(child, counted)).sum::<usize>()
}
