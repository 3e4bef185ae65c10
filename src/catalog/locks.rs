//! How processes share a warehouse. The locks are the operating system's, so they end with their process.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::execution::Cancellation;

/// Held by a statement that writes, from start to end.
const WRITING: &str = "writing.lock";
/// Shared by queries while they look at the catalog and list files, and held alone by a commit.
const PLANNING: &str = "planning.lock";
/// Shared by queries until their last row, and held alone by a commit that takes files away.
const SCANNING: &str = "scanning.lock";

/// A query may be waiting for whoever reads its rows, so a commit waits for it only this long. File names are never
/// used twice, so a query that is overtaken fails on the missing file and never gives a mix of old and new rows.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(1);

pub struct Locks {
    folder: PathBuf,
    last_scan: Weak<File>,
}

/// A statement's right to use the warehouse, which ends when this is dropped.
#[derive(Default)]
pub struct Lease {
    statement: Option<File>,
    _scan: Option<Arc<File>>,
}

impl Lease {
    /// Lets others commit, once a query has listed its files.
    pub fn planned(&mut self) {
        self.statement = None;
    }
}

impl Locks {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, last_scan: Weak::new() }
    }

    pub fn for_reading(&mut self, waiting: &Cancellation) -> Result<Lease> {
        self.end_last_scan();
        let scan = Arc::new(self.take(SCANNING, File::try_lock_shared, None, waiting)?);
        self.last_scan = Arc::downgrade(&scan);
        Ok(Lease { statement: Some(self.take(PLANNING, File::try_lock_shared, None, waiting)?), _scan: Some(scan) })
    }

    pub fn for_writing(&mut self, waiting: &Cancellation) -> Result<Lease> {
        self.end_last_scan();
        Ok(Lease { statement: Some(self.take(WRITING, File::try_lock, None, waiting)?), _scan: None })
    }

    pub fn for_commit(&self, takes_files_away: bool, waiting: &Cancellation) -> Result<Lease> {
        let scan =
            takes_files_away.then(|| self.take(SCANNING, File::try_lock, Some(PATIENCE), waiting)).transpose()?;
        Ok(Lease { statement: Some(self.take(PLANNING, File::try_lock, None, waiting)?), _scan: scan.map(Arc::new) })
    }

    /// Rows that were not read to their end must not hold up the session's own next statement.
    fn end_last_scan(&self) {
        if let Some(scan) = self.last_scan.upgrade() {
            _ = scan.unlock();
        }
    }

    fn take(
        &self,
        name: &str,
        lock: fn(&File) -> Result<(), TryLockError>,
        most: Option<Duration>,
        waiting: &Cancellation,
    ) -> Result<File> {
        let path = self.folder.join(name);
        let file = File::options().read(true).append(true).create(true).open(&path);
        // A warehouse that may not be written can still be read.
        let file = file.or_else(|error| File::open(&path).map_err(|_| Error::io(&path, error)))?;
        let start = Instant::now();
        loop {
            waiting.check()?;
            match lock(&file) {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(Error::io(&path, error)),
                Err(_) if most.is_some_and(|most| start.elapsed() > most) => return Ok(file),
                Err(_) => std::thread::sleep(POLL),
            }
        }
    }
}
