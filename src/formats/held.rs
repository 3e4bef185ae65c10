//! Data that exists nowhere else, held in memory while the budget allows and otherwise in a temporary file.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use memmap2::MmapMut;
use parking_lot::RwLock;
use rayon::prelude::*;

use super::cache::{ColumnCache, Reservation};
use super::columnar::corrupt;
use super::data_file::Origin;
use super::input::{DiskFile, Input};
use super::shred::Shred;
use super::text;
use crate::error::{Error, Result};

/// Bytes are copied, and lie in the spill file, in stretches of this size: that of two huge pages.
const STRETCH: usize = 4 << 20;

/// Something that can leave memory without being lost.
pub(super) trait Spill: Send + Sync {
    fn spill(&self, file: &Arc<SpillFile>) -> Result<()>;
}

/// The one temporary file of a cache. It has no name, so nothing is left behind however the process ends.
pub(super) struct SpillFile {
    file: File,
    end: AtomicU64,
}

/// A part of the spill file, given back when it is dropped.
pub(super) struct Extent {
    file: Arc<SpillFile>,
    offset: u64,
    length: usize,
}

fn spill_failed(cause: io::Error) -> Error {
    Error::io(&std::env::temp_dir(), format_args!("cannot use a temporary file: {cause}"))
        .with_help("set TMPDIR to a folder with more room, or raise --memory-limit")
}

impl SpillFile {
    pub fn new() -> Result<Arc<Self>> {
        Ok(Arc::new(Self { file: tempfile::tempfile().map_err(spill_failed)?, end: AtomicU64::new(0) }))
    }

    pub fn append(self: &Arc<Self>, bytes: &[u8]) -> Result<Extent> {
        let offset = self.end.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        let extent = Extent { file: self.clone(), offset, length: bytes.len() };
        self.file.write_all_at(bytes, offset).map_err(spill_failed)?;
        Ok(extent)
    }
}

impl Extent {
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.length];
        self.read_into(&mut bytes, 0)?;
        Ok(bytes)
    }

    fn read_into(&self, bytes: &mut [u8], offset: usize) -> Result<()> {
        self.file.file.read_exact_at(bytes, self.offset + offset as u64).map_err(spill_failed)
    }
}

#[cfg(target_os = "linux")]
impl Drop for Extent {
    fn drop(&mut self) {
        use std::os::fd::AsRawFd;
        let mode = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE;
        // SAFETY: the descriptor is open, and no memory is passed. If the call fails, the space comes back at exit.
        unsafe { libc::fallocate(self.file.file.as_raw_fd(), mode, self.offset as _, self.length as _) };
    }
}

/// The bytes of a private copy, or of a file after decompression.
pub(super) struct HeldBytes {
    size: u64,
    place: RwLock<Place>,
}

enum Place {
    Memory(Bytes),
    /// All but the last are `STRETCH` long.
    Disk(Vec<Extent>),
    /// In memory, each with the bytes of the file that it stands for.
    Lines(Vec<(Range<u64>, Lines)>),
}

enum Lines {
    Shredded(Arc<Shred>),
    Whole(Bytes),
}

impl Lines {
    fn text(&self) -> Bytes {
        match self {
            Lines::Shredded(shred) => shred.text().into(),
            Lines::Whole(text) => text.clone(),
        }
    }
}

/// Those of `parts` that have some of `range`.
fn overlapping<'a>(parts: &'a [(Range<u64>, Lines)], range: &Range<u64>) -> &'a [(Range<u64>, Lines)] {
    let parts = &parts[parts.partition_point(|(own, _)| own.end <= range.start)..];
    &parts[..parts.partition_point(|(own, _)| own.start < range.end)]
}

/// Memory that counts against the budget for as long as any string still points into it.
struct Counted<T> {
    memory: T,
    _reservation: Arc<Reservation>,
}

impl<T: AsRef<[u8]>> AsRef<[u8]> for Counted<T> {
    fn as_ref(&self) -> &[u8] {
        self.memory.as_ref()
    }
}

impl HeldBytes {
    /// With a `separator`, the lines that it divides evenly are kept in shreds.
    pub fn copy_of(path: &Path, separator: Option<u8>, cache: &ColumnCache) -> Result<Arc<Self>> {
        let source = Arc::new(DiskFile::new(path, Origin::User)?);
        let size = source.size() as usize;
        let named = |error: Error| error.within(path.display());
        if size < STRETCH {
            let file = File::open(path).map_err(|cause| Error::io(path, cause))?;
            return Self::collect(file, cache).map_err(named);
        }
        let place = match cache.reserve_for_bytes(size).map(Arc::new) {
            Some(reservation) if let Some(separator) = separator => {
                let keep = |memory| Bytes::from_owner(Counted { memory, _reservation: reservation.clone() });
                let copy = |text: &mut Vec<u8>, range: Range<u64>| {
                    text.resize(range.clone().count(), 0);
                    source.read_into(text, range.start)?;
                    let shred = Shred::new(text, separator, keep).map(|shred| Lines::Shredded(shred.into()));
                    Ok((range, shred.unwrap_or_else(|| Lines::Whole(keep(text.clone())))))
                };
                let ranges = text::cut(&Input::Disk(source.clone())).map_err(named)?;
                Place::Lines(ranges.into_par_iter().map_init(Vec::new, copy).collect::<Result<_>>().map_err(named)?)
            }
            Some(reservation) => {
                let mut memory = MmapMut::map_anon(size).map_err(|cause| Error::io(path, cause))?;
                let stretches = memory.par_chunks_mut(STRETCH).enumerate();
                stretches.try_for_each(|(n, bytes)| source.read_into(bytes, (n * STRETCH) as u64)).map_err(named)?;
                Place::Memory(Bytes::from_owner(Counted { memory, _reservation: reservation }))
            }
            None => {
                let file = cache.spill_file()?;
                let copy = |offset: usize| {
                    let mut bytes = vec![0; STRETCH.min(size - offset)];
                    source.read_into(&mut bytes, offset as u64).map_err(named)?;
                    file.append(&bytes)
                };
                Place::Disk((0..size).into_par_iter().step_by(STRETCH).map(copy).collect::<Result<_>>()?)
            }
        };
        Ok(Self::new(size as u64, place, cache))
    }

    /// All that `source` gives.
    pub fn collect(mut source: impl Read, cache: &ColumnCache) -> Result<Arc<Self>> {
        let mut read_stretch = |into: &mut Vec<u8>| {
            source.by_ref().take(STRETCH as u64).read_to_end(into).map_err(|cause| match cause.downcast::<Error>() {
                Ok(ours) => ours,
                Err(cause) => corrupt(cause),
            })
        };
        let mut memory = Vec::new();
        let is_complete = loop {
            let is_complete = read_stretch(&mut memory)? < STRETCH;
            // A vector that grows needs room for its copy too.
            if is_complete || cache.reserve_for_bytes(2 * memory.len()).is_none() {
                break is_complete;
            }
        };
        let mut size = memory.len();
        if is_complete && let Some(reservation) = cache.reserve_for_bytes(size) {
            memory.shrink_to_fit();
            let bytes = Bytes::from_owner(Counted { memory, _reservation: reservation.into() });
            return Ok(Self::new(size as u64, Place::Memory(bytes), cache));
        }
        let file = cache.spill_file()?;
        let mut extents = memory.chunks(STRETCH).map(|stretch| file.append(stretch)).collect::<Result<Vec<_>>>()?;
        memory = Vec::new();
        while !is_complete && read_stretch(&mut memory)? > 0 {
            size += memory.len();
            extents.push(file.append(&memory)?);
            memory.clear();
        }
        Ok(Self::new(size as u64, Place::Disk(extents), cache))
    }

    fn new(size: u64, place: Place, cache: &ColumnCache) -> Arc<Self> {
        let held = Arc::new(Self { size, place: RwLock::new(place) });
        cache.may_spill(Arc::downgrade(&held) as _);
        held
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether reading `range` copies nothing.
    pub fn is_resident(&self, range: &Range<u64>) -> bool {
        match &*self.place.read() {
            Place::Memory(_) => true,
            Place::Disk(_) => false,
            Place::Lines(parts) => matches!(overlapping(parts, range), [(_, Lines::Whole(_))]),
        }
    }

    pub fn shred_starts(&self) -> Option<Vec<u64>> {
        let Place::Lines(parts) = &*self.place.read() else { return None };
        Some(parts.iter().map(|(range, _)| range.start).collect())
    }

    pub fn shred(&self, range: &Range<u64>) -> Option<Arc<Shred>> {
        let Place::Lines(parts) = &*self.place.read() else { return None };
        let [(own, Lines::Shredded(shred))] = overlapping(parts, range) else { return None };
        (own == range).then(|| shred.clone())
    }

    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let (start, end) = (range.start as usize, range.end as usize);
        match &*self.place.read() {
            Place::Memory(bytes) => Ok(bytes.slice(start..end)),
            Place::Lines(parts) => {
                let wanted = |(own, lines): &(Range<u64>, Lines)| {
                    let place = |at: u64| (at.clamp(own.start, own.end) - own.start) as usize;
                    lines.text().slice(place(range.start)..place(range.end))
                };
                Ok(match overlapping(parts, &range) {
                    [only] => wanted(only),
                    several => several.iter().map(wanted).collect::<Vec<_>>().concat().into(),
                })
            }
            Place::Disk(extents) => {
                let mut bytes = vec![0; end - start];
                let mut at = start;
                while at < end {
                    let stop = end.min((at / STRETCH + 1) * STRETCH);
                    extents[at / STRETCH].read_into(&mut bytes[at - start..stop - start], at % STRETCH)?;
                    at = stop;
                }
                Ok(bytes.into())
            }
        }
    }
}

impl Spill for HeldBytes {
    fn spill(&self, file: &Arc<SpillFile>) -> Result<()> {
        if matches!(*self.place.read(), Place::Disk(_)) {
            return Ok(());
        }
        let stretch = |start| file.append(&self.read(start..self.size.min(start + STRETCH as u64))?);
        let extents = (0..self.size).step_by(STRETCH).map(stretch).collect::<Result<_>>()?;
        *self.place.write() = Place::Disk(extents);
        Ok(())
    }
}
