//! What changing the files below one folder all at once takes, on a disk or in S3.

use std::path::{Path, PathBuf};

use super::swap::Swap;
use super::upload::Upload;
use crate::error::Result;
use crate::s3;

/// The hidden folder in a root that has what is not yet committed.
pub const STAGING: &str = ".hivelite-staging";

/// Dropping it undoes what was not committed, and otherwise clears away the old files.
pub trait Staging {
    /// Where other processes may put files for [`adopt`](Self::adopt).
    fn folder(&self) -> &Path;

    /// The local path at which to write the file that is to become `destination`.
    fn stage(&mut self, destination: &Path) -> Result<PathBuf>;

    fn adopt(&mut self, staged: &Path, destination: &Path) -> Result<()>;

    fn remove(&mut self, file: &Path) -> Result<()>;

    fn rename(&mut self, from: &Path, to: &Path) -> Result<()>;

    fn journal_path(&self) -> PathBuf;

    /// Whether a query that has already listed its files could miss one.
    fn takes_files_away(&self) -> bool;

    /// Does all that no reader can notice. If `durable`, that is on the disk when this returns.
    fn prepare(&mut self, durable: bool) -> Result<()>;

    /// From here on readers wait for the commit, so this must not wait for them.
    fn apply(&self, durable: bool) -> Result<()>;

    fn commit(&mut self) -> Result<()>;
}

pub fn begin(root: &Path) -> Result<Box<dyn Staging>> {
    Ok(if s3::names_object(root) { Box::new(Upload::begin(root)?) } else { Box::new(Swap::begin(root)?) })
}
