//! Disk work that is slow when it is done for thousands of files, one after another.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;
use std::thread;

use crate::error::{Error, Result};

/// Up to this many files are simply done in turn.
const FEW: usize = 64;
/// These threads wait for the disk, so their number has nothing to do with the cores.
const THREADS: usize = 16;

/// Puts files and folders of one file system on the disk.
pub fn flush(paths: BTreeSet<PathBuf>) -> Result<()> {
    #[cfg(target_os = "linux")]
    if let Some(any) = paths.first().filter(|_| paths.len() > FEW) {
        let flushed = File::open(any).and_then(|file| Ok(rustix::fs::syncfs(file)?));
        return flushed.map_err(|error| Error::io(any, error));
    }
    paths
        .iter()
        .try_for_each(|path| File::open(path).and_then(|file| file.sync_all()).map_err(|error| Error::io(path, error)))
}

pub fn for_each_at_once<T: Sync>(items: &[T], work: impl Fn(&T) + Sync) {
    let (share, work) = (items.len().div_ceil(THREADS).max(FEW), &work);
    let (own, others) = items.split_at(share.min(items.len()));
    thread::scope(|scope| {
        for some in others.chunks(share) {
            scope.spawn(move || some.iter().for_each(work));
        }
        own.iter().for_each(work);
    });
}
