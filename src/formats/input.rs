//! Random access to a file's bytes.

use std::fs::{File, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::{Buf, Bytes};

use super::data_file::Origin;
use super::held::HeldBytes;
use super::shred::Shred;
use crate::error::{Error, ErrorKind, Result};
use crate::s3::Object;

#[derive(Clone)]
pub(super) enum Input {
    Disk(Arc<DiskFile>),
    Held(Arc<HeldBytes>),
    /// Lines from a pipe.
    Passing(Bytes),
}

impl Input {
    pub fn size(&self) -> u64 {
        match self {
            Input::Disk(file) => file.stamp.size,
            Input::Held(bytes) => bytes.size(),
            Input::Passing(bytes) => bytes.len() as u64,
        }
    }

    /// The part of `range` that lies in the file.
    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let end = range.end.min(self.size());
        let range = range.start.min(end)..end;
        match self {
            Input::Disk(file) => file.read(range),
            Input::Held(bytes) => bytes.read(range),
            Input::Passing(bytes) => Ok(bytes.slice(range.start as usize..range.end as usize)),
        }
    }

    /// Whether the bytes stay in memory anyway, so that pointing into them costs nothing.
    pub fn is_resident(&self, range: &Range<u64>) -> bool {
        matches!(self, Input::Held(bytes) if bytes.is_resident(range))
    }

    /// Where the bytes are cut, if they are kept in shreds.
    pub fn shred_starts(&self) -> Option<Vec<u64>> {
        if let Input::Held(bytes) = self { bytes.shred_starts() } else { None }
    }

    /// The shred that is just these bytes.
    pub fn shred(&self, range: &Range<u64>) -> Option<Arc<Shred>> {
        if let Input::Held(bytes) = self { bytes.shred(range) } else { None }
    }

    pub fn reader(&self, start: u64) -> InputReader {
        InputReader { input: self.clone(), next: start, buffered: Bytes::new() }
    }
}

pub(super) struct InputReader {
    input: Input,
    next: u64,
    buffered: Bytes,
}

impl Read for InputReader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.buffered.is_empty() {
            let length = into.len().max(8 << 10) as u64;
            self.buffered = self.input.read(self.next..self.next.saturating_add(length)).map_err(io::Error::other)?;
            self.next += self.buffered.len() as u64;
        }
        let length = into.len().min(self.buffered.len());
        self.buffered.copy_to_slice(&mut into[..length]);
        Ok(length)
    }
}

/// One version of a file on disk or in S3. It is read and never mapped, since a mapped file that shrinks kills the process.
pub(super) struct DiskFile {
    pub path: PathBuf,
    pub object: Option<Object>,
    pub modified: SystemTime,
    origin: Origin,
    pub stamp: Stamp,
    /// Whether the stamp is old enough that any later change must give another.
    pub is_settled: bool,
}

/// Device and inode.
pub(super) type Identity = (u64, u64);

/// What tells one version of a file from the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    pub identity: Identity,
    size: u64,
    /// Seconds and nanoseconds.
    changed: (i64, i64),
}

impl DiskFile {
    /// A fresh copy of ours above this size is worth the moment's wait after which it can be cached.
    const WORTH_WAITING: u64 = 16 << 20;

    pub fn new(path: &Path, origin: Origin) -> Result<Self> {
        let now = SystemTime::now();
        let metadata = path.metadata().map_err(|cause| Error::io(path, cause))?;
        let (stamp, modified) = (Stamp::new(&metadata, origin), metadata.modified().unwrap_or(UNIX_EPOCH));
        let mut wait = stamp.settles_at().duration_since(now).ok();
        if origin == Origin::Copied
            && stamp.size >= Self::WORTH_WAITING
            && let Some(wait) = wait.take_if(|wait| *wait <= Stamp::FINE_TICK)
        {
            std::thread::sleep(wait);
        }
        Ok(Self { path: path.into(), object: None, modified, origin, stamp, is_settled: wait.is_none() })
    }

    pub fn in_s3(object: &Object, origin: Origin) -> Self {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let (identity, changed) = ((u64::MAX, hasher.hash_one(&object.path)), (hasher.hash_one(object) as i64, 0));
        let stamp = Stamp { identity, size: object.size, changed };
        let Object { path, modified, .. } = object.clone();
        Self { path, object: Some(object.clone()), modified, origin, stamp, is_settled: true }
    }

    fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.read_into(&mut bytes, range.start)?;
        Ok(bytes.into())
    }

    pub fn read_into(&self, bytes: &mut [u8], offset: u64) -> Result<()> {
        if let Some(object) = &self.object {
            return object.read_into(bytes, offset);
        }
        let failed = |cause: io::Error| Error::new(ErrorKind::Io, cause.to_string());
        let file = File::open(&self.path).map_err(failed)?;
        let outcome = file.read_exact_at(bytes, offset);
        if Stamp::new(&file.metadata().map_err(failed)?, self.origin) != self.stamp {
            return Err(Error::new(ErrorKind::Io, "the file changed while it was being read")
                .with_help("run the statement again"));
        }
        outcome.map_err(failed)
    }

    pub fn size(&self) -> u64 {
        self.stamp.size
    }
}

impl Stamp {
    /// File systems stamp files from a clock that ticks this slowly, or in whole seconds.
    const FINE_TICK: Duration = Duration::from_millis(20);
    const COARSE_TICK: Duration = Duration::from_secs(2);

    /// Tools set a user's modification times at will, but not the change time. Our own files go by the modification
    /// time, which survives a move out of the staging folder.
    fn new(metadata: &Metadata, origin: Origin) -> Self {
        let changed = match origin {
            Origin::User => (metadata.ctime(), metadata.ctime_nsec()),
            Origin::Copied | Origin::Written => (metadata.mtime(), metadata.mtime_nsec()),
        };
        Self { identity: (metadata.dev(), metadata.ino()), size: metadata.len(), changed }
    }

    fn settles_at(&self) -> SystemTime {
        let (seconds, nanoseconds) = self.changed;
        let tick = if nanoseconds == 0 { Self::COARSE_TICK } else { Self::FINE_TICK };
        UNIX_EPOCH + Duration::new(seconds.clamp(0, 1 << 40) as u64, nanoseconds as u32) + tick
    }
}
