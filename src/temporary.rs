//! Temporary folders, which go when they are dropped or when a signal ends the process.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use parking_lot::Mutex;
use tempfile::TempDir;

use crate::error::{Error, Result};

static ALIVE: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

pub struct TemporaryFolder(TempDir);

impl TemporaryFolder {
    pub fn new() -> Result<Self> {
        let mut alive = ALIVE.lock();
        let folder = TempDir::with_prefix("hivelite-").map_err(|cause| Error::io(&env::temp_dir(), cause))?;
        alive.insert(folder.path().into());
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        ALIVE.lock().remove(self.path());
    }
}

/// Removes every folder, and calls `end` before another can be made.
pub fn remove_all_then(end: impl FnOnce()) {
    let alive = ALIVE.lock();
    alive.iter().for_each(|folder| _ = fs::remove_dir_all(folder));
    end();
}
