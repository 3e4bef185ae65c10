//! One immutable file of a table, wherever it is kept.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::cache::ColumnCache;
use super::format::Format;
use super::held::HeldBytes;
use super::input::{DiskFile, Input};
use super::reading::Readings;
use super::rows::Rows;
use crate::error::{Error, Result};
use crate::s3::Object;

/// Who made a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Origin {
    /// The user's own file, which may change at any time.
    User,
    /// Our copy of a user's file.
    Copied,
    /// A query's output. It is read back as it was written: nothing in it is taken for a header, or refused.
    Written,
}

#[derive(Clone)]
pub struct DataFile {
    name: String,
    /// The part of it that a scan reads.
    stretch: Option<Range<u64>>,
    /// Whether it is in a folder that outlives the session.
    is_lasting: bool,
    pub(super) origin: Origin,
    pub(super) content: Content,
    pub(super) readings: Arc<Readings>,
}

/// How another process finds the same version of a file.
#[derive(Serialize, Deserialize)]
pub struct FileAddress {
    path: PathBuf,
    object: Option<Object>,
    origin: Origin,
    version: (u64, SystemTime),
    stretch: Range<u64>,
}

impl FileAddress {
    pub fn open(self) -> Result<DataFile> {
        let help = "every machine of the cluster must have the table's folder under the same path";
        let file = match &self.object {
            Some(object) => DataFile::in_s3(object, self.origin),
            None => DataFile::on_disk(&self.path, self.origin).map_err(|error| error.with_help(help))?,
        };
        let file = file.lasting(true);
        match file.address() {
            Some(found) if found.version == self.version => Ok(file.part(self.stretch)),
            _ => Err(Error::io(&self.path, "this is not the file that the shell saw").with_help(help)),
        }
    }
}

#[derive(Clone)]
pub(super) enum Content {
    Bytes(Input),
    Rows(Arc<Rows>),
}

impl DataFile {
    /// The file at `path` as it is now. Make one for each statement: reading fails once the file has changed, and
    /// the cache knows an unchanged file again, even after a move.
    pub fn on_disk(path: &Path, origin: Origin) -> Result<Self> {
        let input = Input::Disk(Arc::new(DiskFile::new(path, origin)?));
        Ok(Self::new(path.display().to_string(), origin, Content::Bytes(input)))
    }

    pub fn in_s3(object: &Object, origin: Origin) -> Self {
        let input = Input::Disk(Arc::new(DiskFile::in_s3(object, origin)));
        Self::new(object.path.display().to_string(), origin, Content::Bytes(input))
    }

    /// A copy of the bytes at `path`, in memory if the budget has room and otherwise in a temporary file.
    pub fn private_copy(path: &Path, format: &Format, cache: &ColumnCache) -> Result<Self> {
        let input = Input::Held(HeldBytes::copy_of(path, format.separator(), cache)?);
        Ok(Self::new(path.display().to_string(), Origin::Copied, Content::Bytes(input)))
    }

    pub(super) fn new(name: String, origin: Origin, content: Content) -> Self {
        Self { name, stretch: None, is_lasting: false, origin, content, readings: Arc::default() }
    }

    /// Gives the file another name for messages and `input__file__name`.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    pub fn lasting(self, is_lasting: bool) -> Self {
        Self { is_lasting, ..self }
    }

    /// The same file, of which a scan reads only `stretch`. Stretches that meet give every row once.
    pub fn part(&self, stretch: Range<u64>) -> Self {
        Self { stretch: Some(stretch), ..self.clone() }
    }

    pub fn stretch(&self) -> Range<u64> {
        self.stretch.clone().unwrap_or(0..self.size())
    }

    /// None if only this process has the file.
    pub fn address(&self) -> Option<FileAddress> {
        let (Content::Bytes(Input::Disk(file)), true) = (&self.content, self.is_lasting) else { return None };
        let (path, object, version) = (file.path.clone(), file.object.clone(), (file.size(), file.modified));
        Some(FileAddress { path, object, origin: self.origin, version, stretch: self.stretch() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// In bytes.
    pub fn size(&self) -> u64 {
        match &self.content {
            Content::Bytes(input) => input.size(),
            Content::Rows(rows) => rows.size(),
        }
    }
}

impl fmt::Debug for DataFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
