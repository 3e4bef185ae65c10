//! One immutable file of a table, wherever it is kept.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::cache::ColumnCache;
use super::held::HeldBytes;
use super::input::{DiskFile, Input};
use super::reading::Readings;
use super::rows::Rows;
use crate::error::Result;

/// Who made a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The user's own file, which may change at any time.
    User,
    /// Our copy of a user's file.
    Copied,
    /// A query's output. It is read back as it was written: nothing in it is taken for a header, or refused.
    Written,
}

pub struct DataFile {
    name: String,
    pub(super) origin: Origin,
    pub(super) content: Content,
    pub(super) readings: Arc<Readings>,
}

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

    /// A copy of the bytes at `path`, in memory if the budget has room and otherwise in a temporary file.
    pub fn private_copy(path: &Path, cache: &ColumnCache) -> Result<Self> {
        let input = Input::Held(HeldBytes::copy_of(path, cache)?);
        Ok(Self::new(path.display().to_string(), Origin::Copied, Content::Bytes(input)))
    }

    pub(super) fn new(name: String, origin: Origin, content: Content) -> Self {
        Self { name, origin, content, readings: Arc::default() }
    }

    /// Gives the file another name for messages and `input__file__name`.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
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
