//! The memory that tables may use, and what is dropped or spilled when it runs short.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use indexmap::IndexMap;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::data_file::{Content, DataFile};
use super::findings::{Findings, Occasion, notices};
use super::format::Layout;
use super::held::{Spill, SpillFile};
use super::input::{Identity, Input, Stamp};
use super::reading::{Batches, Reading, Readings};
use crate::error::{Error, Result};

/// Decoded columns, private copies and the rows that queries wrote, all within one budget of bytes.
///
/// Columns can be decoded again, so they go first, the least recently scanned before the others. The rest moves to a
/// temporary file.
pub struct ColumnCache {
    budget: AtomicUsize,
    held: Arc<AtomicUsize>,
    scans: AtomicU64,
    /// The latest scan that found nothing left to evict, and so need not look again.
    stuck_scan: AtomicU64,
    /// Files on disk are listed anew for each statement, so what is known of them lives here.
    disk_files: Mutex<HashMap<Identity, (Stamp, Arc<Readings>)>>,
    readings: Mutex<Vec<Weak<Reading>>>,
    spillable: Mutex<Vec<Weak<dyn Spill>>>,
    spill_file: Mutex<Option<Arc<SpillFile>>>,
    unreported: Mutex<IndexMap<String, Findings>>,
}

/// Orders scans in time. A scan never evicts its own columns, so a table larger than the cache stays partly cached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ScanId(u64);

/// Bytes that count against the budget until this is dropped.
pub(super) struct Reservation {
    held: Arc<AtomicUsize>,
    bytes: usize,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.held.fetch_sub(self.bytes, Relaxed);
    }
}

impl ColumnCache {
    pub fn new(budget: usize) -> Self {
        Self {
            budget: budget.into(),
            held: Arc::default(),
            scans: 0.into(),
            stuck_scan: 0.into(),
            disk_files: Mutex::default(),
            readings: Mutex::default(),
            spillable: Mutex::default(),
            spill_file: Mutex::default(),
            unreported: Mutex::default(),
        }
    }

    /// The bytes in memory now.
    pub fn held(&self) -> usize {
        self.held.load(Relaxed)
    }

    /// Sets the budget, and drops columns, and then spills, until it is met. A private copy stays in memory, and
    /// counts, for as long as a running query has strings that point into it.
    pub fn set_budget(&self, bytes: usize) -> Result<()> {
        self.budget.store(bytes, Relaxed);
        self.evict(bytes, ScanId(u64::MAX));
        while self.held() > bytes {
            let Some(next) = self.spillable.lock().pop() else { break };
            if let Some(data) = next.upgrade() {
                self.spill_file().and_then(|file| data.spill(&file)).inspect_err(|_| self.may_spill(next))?;
            }
        }
        Ok(())
    }

    pub fn begin_scan(&self) -> ScanId {
        ScanId(self.scans.fetch_add(1, Relaxed) + 1)
    }

    /// The given columns of the rows in a stretch of `file`. Stretches that meet give every row once, in order.
    pub fn read(
        self: &Arc<Self>,
        file: &Arc<DataFile>,
        layout: &Arc<Layout>,
        stretch: Range<u64>,
        columns: &[usize],
        scan: ScanId,
    ) -> Result<Batches> {
        let reading = self.open(file, layout)?;
        let piece_at = |offset| (u128::from(offset) * reading.pieces() as u128).div_ceil(file.size().max(1).into());
        let pieces = piece_at(stretch.start) as usize..piece_at(stretch.end) as usize;
        let (cache, file, columns) = (self.clone(), file.clone(), columns.to_vec());
        let reader = self.clone();
        let batches = pieces.flat_map(move |piece| reading.read(piece, &columns, &reader, scan));
        Ok(Box::new(batches.map(move |batch| {
            let batch = batch.map_err(|error| error.within(file.name()))?;
            if !batch.findings.is_empty() {
                cache.unreported.lock().entry(file.name().into()).or_default().merge(&batch.findings);
            }
            Ok(batch)
        })))
    }

    /// The check that `LOAD DATA` makes: reads all of `files` on all cores, and keeps the columns. Gives the lines that
    /// say what was skipped, or the first fault in the order of the files.
    pub fn check(
        self: &Arc<Self>,
        files: &[Arc<DataFile>],
        layout: &Arc<Layout>,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<String>> {
        let scan = self.begin_scan();
        let columns: Vec<usize> = (0..layout.columns.len()).collect();
        let findings = try_in_order(files.len(), |index| {
            let file = &files[index];
            let reading = self.open(file, layout)?;
            let pieces = try_in_order(reading.pieces(), |piece| {
                let mut findings = Findings::default();
                for batch in reading.read(piece, &columns, self, scan) {
                    findings.merge(&batch.map_err(|error| error.within(file.name()))?.findings);
                    if is_cancelled() {
                        return Err(Error::cancelled());
                    }
                }
                Ok(findings)
            })?;
            Ok((file.name().to_owned(), pieces.iter().sum()))
        })?;
        Ok(notices(findings, Occasion::Load))
    }

    /// Lines that say what scans have skipped since the last call. A file is reported when it is first read.
    pub fn take_notices(&self) -> Vec<String> {
        notices(std::mem::take(&mut *self.unreported.lock()), Occasion::Scan)
    }

    /// About how many rows `file` has, without opening it.
    pub fn estimated_rows(&self, file: &DataFile, layout: &Arc<Layout>) -> usize {
        match (&file.content, self.readings_of(file).find(layout)) {
            (Content::Rows(rows), _) => rows.count(),
            (Content::Bytes(_), Some(reading)) => reading.estimated_rows(),
            (Content::Bytes(input), None) => {
                let value_size = if layout.format.describes_itself() { 3 } else { 8 };
                (input.size() as usize).div_ceil(value_size * layout.columns.len().max(1))
            }
        }
    }

    fn open(&self, file: &DataFile, layout: &Arc<Layout>) -> Result<Arc<Reading>> {
        self.readings_of(file).find_or_open(layout, || {
            let reading = Arc::new(Reading::open(file, layout, self).map_err(|error| error.within(file.name()))?);
            register(&self.readings, Arc::downgrade(&reading));
            Ok(reading)
        })
    }

    fn readings_of(&self, file: &DataFile) -> Arc<Readings> {
        match &file.content {
            Content::Bytes(Input::Disk(disk)) if disk.is_settled => {
                let mut known = self.disk_files.lock();
                match known.get(&disk.stamp.identity) {
                    Some((stamp, readings)) if *stamp == disk.stamp => readings.clone(),
                    _ => {
                        known.insert(disk.stamp.identity, (disk.stamp, file.readings.clone()));
                        file.readings.clone()
                    }
                }
            }
            _ => file.readings.clone(),
        }
    }

    /// Room for `bytes`, made if need be by evicting the columns of scans before `scan`.
    pub(super) fn reserve(&self, bytes: usize, scan: ScanId) -> Option<Reservation> {
        let budget = self.budget.load(Relaxed);
        let room = budget.checked_sub(bytes)?;
        if self.held() > room && self.stuck_scan.load(Relaxed) != scan.0 {
            // A little more than is needed, so that the search is rare.
            self.evict(room.saturating_sub(budget / 16), scan);
            if self.held() > room {
                self.stuck_scan.store(scan.0, Relaxed);
            }
        }
        self.held.try_update(Relaxed, Relaxed, |held| (held <= room).then_some(held + bytes)).ok()?;
        Some(Reservation { held: self.held.clone(), bytes })
    }

    /// Room for a file's bytes, unless they would leave too little for its columns.
    pub(super) fn reserve_for_bytes(&self, bytes: usize) -> Option<Reservation> {
        (bytes <= self.budget.load(Relaxed) / 2).then(|| self.reserve(bytes, self.begin_scan()))?
    }

    pub(super) fn may_spill(&self, data: Weak<dyn Spill>) {
        register(&self.spillable, data);
    }

    pub(super) fn spill_file(&self) -> Result<Arc<SpillFile>> {
        match &mut *self.spill_file.lock() {
            Some(file) => Ok(file.clone()),
            vacant => Ok(vacant.insert(SpillFile::new()?).clone()),
        }
    }

    fn evict(&self, target: usize, before: ScanId) {
        if self.held() <= target {
            return;
        }
        let readings: Vec<_> = self.readings.lock().iter().filter_map(Weak::upgrade).collect();
        let mut columns: Vec<_> = readings
            .iter()
            .flat_map(|reading| reading.cached_columns().map(move |(column, scan)| (scan, reading, column)))
            .filter(|(scan, ..)| *scan < before)
            .collect();
        columns.sort_by_key(|(scan, ..)| *scan);
        for (_, reading, column) in columns.into_iter().take_while(|_| self.held() > target) {
            reading.evict(column);
        }
        self.disk_files.lock().retain(|_, (_, readings)| Arc::strong_count(readings) > 1 || readings.is_in_use());
    }
}

impl fmt::Debug for ColumnCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ColumnCache({} of {} bytes)", self.held(), self.budget.load(Relaxed))
    }
}

/// Adds to a list, which sheds its dead entries whenever it would grow.
fn register<T: ?Sized>(list: &Mutex<Vec<Weak<T>>>, entry: Weak<T>) {
    let mut list = list.lock();
    if list.len() == list.capacity() {
        list.retain(|entry| entry.strong_count() > 0);
        let alive = list.len();
        list.reserve(alive);
    }
    list.push(entry);
}

/// Runs `task` for `0..count` on all cores. An error is that of the lowest index, and stops the later tasks.
fn try_in_order<T: Send>(count: usize, task: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
    let first_failed = AtomicUsize::new(usize::MAX);
    let run = |index| {
        (index < first_failed.load(Relaxed))
            .then(|| task(index).inspect_err(|_| _ = first_failed.fetch_min(index, Relaxed)))
    };
    let outcomes: Vec<_> = (0..count).into_par_iter().with_max_len(1).map(run).collect();
    outcomes.into_iter().flatten().collect()
}
