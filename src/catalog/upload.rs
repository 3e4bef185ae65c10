//! Changes the objects below one folder of S3 all at once, or not at all.
//!
//! S3 has no rename. So a journal names the new objects before the first appears, and readers pass over them until it
//! is rewritten as committed. From then on they pass over the old ones instead, and the journal goes after those.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::staging::{STAGING, Staging};
use crate::error::{Error, Result};
use crate::s3::{self, Object};
use crate::temporary::TemporaryFolder;

const JOURNAL: &str = "journal";

/// Nothing tells whether another machine's write is alive. One that has left no trace for this long is not.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 3600);

pub struct Upload {
    root: PathBuf,
    staging: PathBuf,
    scratch: TemporaryFolder,
    /// Where each of the journal's new objects is now: in `scratch`, or in `staging`.
    sources: Vec<PathBuf>,
    journal: Journal,
    /// The commit may or may not have reached S3, so nothing may be cleared away.
    is_in_doubt: bool,
}

/// Its paths are relative to the root.
#[derive(Default, Serialize, Deserialize)]
struct Journal {
    committed: bool,
    added: Vec<PathBuf>,
    removed: Vec<PathBuf>,
}

impl Upload {
    pub fn begin(root: &Path) -> Result<Self> {
        let left = s3::list(&root.join(STAGING))?;
        for objects in left.chunk_by(|a, b| a.path.parent() == b.path.parent()) {
            let staging = objects[0].path.parent().unwrap_or(root);
            let journal = Journal::read(&staging.join(JOURNAL))?.unwrap_or_default();
            let is_old = |object: &Object| object.modified.elapsed().is_ok_and(|age| age > ABANDONED_AFTER);
            if journal.committed || objects.iter().all(is_old) {
                journal.settle(root, staging)?;
            }
        }
        Ok(Self {
            root: root.into(),
            staging: root.join(STAGING).join(format!("{:016x}", rand::random::<u64>())),
            scratch: TemporaryFolder::new()?,
            sources: Vec::new(),
            journal: Journal::default(),
            is_in_doubt: false,
        })
    }

    fn relative(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.root).unwrap_or(path).into()
    }
}

impl Staging for Upload {
    fn folder(&self) -> &Path {
        &self.staging
    }

    fn stage(&mut self, destination: &Path) -> Result<PathBuf> {
        let local = self.scratch.path().join(self.sources.len().to_string());
        self.adopt(&local, destination).map(|()| local)
    }

    fn adopt(&mut self, staged: &Path, destination: &Path) -> Result<()> {
        self.sources.push(staged.into());
        self.journal.added.push(self.relative(destination));
        Ok(())
    }

    fn remove(&mut self, file: &Path) -> Result<()> {
        self.journal.removed.push(self.relative(file));
        Ok(())
    }

    fn rename(&mut self, from: &Path, _: &Path) -> Result<()> {
        Err(cannot_move(from))
    }

    fn journal_path(&self) -> PathBuf {
        self.staging.join(JOURNAL)
    }

    fn takes_files_away(&self) -> bool {
        !self.journal.removed.is_empty()
    }

    fn prepare(&mut self, _: bool) -> Result<()> {
        self.journal.write(&self.journal_path())?;
        self.sources.par_iter().zip(&self.journal.added).enumerate().try_for_each(|(number, (source, added))| {
            match s3::names_object(source) {
                true => s3::copy(source, &self.root.join(added), &self.scratch.path().join(number.to_string())),
                false => s3::upload(source, &self.root.join(added)),
            }
        })
    }

    fn apply(&self, _: bool) -> Result<()> {
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        self.journal.committed = true;
        self.journal.write(&self.journal_path()).inspect_err(|_| self.is_in_doubt = true)
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        // What stays is hidden from readers, and a later write clears it away.
        if !self.is_in_doubt {
            _ = self.journal.settle(&self.root, &self.staging);
        }
    }
}

impl Journal {
    fn read(path: &Path) -> Result<Option<Self>> {
        let parse = |bytes: &[u8]| serde_json::from_slice(bytes).map_err(|cause| Error::io(path, cause));
        s3::read(path)?.as_deref().map(parse).transpose()
    }

    fn write(&self, path: &Path) -> Result<()> {
        s3::write(path, serde_json::to_vec(self).map_err(|cause| Error::io(path, cause))?)
    }

    /// The objects that are no part of their table.
    fn void<'a>(&'a self, root: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
        let paths = if self.committed { &self.removed } else { &self.added };
        paths.iter().map(|path| root.join(path)).filter(move |path| path.starts_with(root))
    }

    fn settle(&self, root: &Path, staging: &Path) -> Result<()> {
        s3::delete(self.void(root))?;
        s3::delete(s3::list(staging)?.into_iter().map(|object| object.path))
    }
}

/// Commits the upload that `path` is the journal of, if that is still there.
pub fn commit(path: &Path) -> Result<()> {
    Journal::read(path)?.map_or(Ok(()), |journal| Journal { committed: true, ..journal }.write(path))
}

/// The objects in and below `folder`, without those that a write below `root` has yet to commit or to delete.
pub fn committed_objects(root: &Path, folder: &Path) -> Result<Vec<Object>> {
    let mut objects = s3::list(folder)?;
    let mut void = HashSet::new();
    for journal in s3::list(&root.join(STAGING))?.iter().filter(|object| object.path.ends_with(JOURNAL)) {
        void.extend(Journal::read(&journal.path)?.unwrap_or_default().void(root));
    }
    objects.retain(|object| !void.contains(&object.path));
    Ok(objects)
}

pub fn cannot_move(folder: &Path) -> Error {
    Error::io(folder, "a folder cannot be moved in, into or out of S3")
        .with_help("copy the rows with INSERT ... SELECT, or make the table external")
}
