//! Changes the files below one folder all at once, or not at all.
//!
//! New files are written into a hidden staging folder. Every change is then a rename, and a journal lists them all
//! before the first is made. Deleting the journal commits them. A staging folder that still has its journal when its
//! process is gone is undone by whoever next uses the folder.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::disk::{flush, for_each_at_once};
use super::staging::{STAGING, Staging};
use crate::error::{Error, Result};
use crate::s3;

const JOURNAL: &str = "journal";
const LOCK: &str = "lock";
/// The lock and the journal have this name until they are ready to be found.
const DRAFT: &str = "draft";

pub struct Swap {
    root: PathBuf,
    staging: PathBuf,
    /// Held for as long as the swap lives, which tells others that it is not abandoned.
    _lock: File,
    journal: Journal,
    staged: Vec<PathBuf>,
    /// The folders that had to be made for `root` to exist, innermost first.
    made_for_root: Vec<PathBuf>,
    committed: bool,
}

/// Its paths are relative to the root.
#[derive(Default, Serialize, Deserialize)]
struct Journal {
    new_folders: BTreeSet<PathBuf>,
    /// Files that leave go first, so that new ones can take their names.
    removals: Vec<(PathBuf, PathBuf)>,
    moves: Vec<(PathBuf, PathBuf)>,
}

impl Swap {
    pub fn begin(root: &Path) -> Result<Self> {
        recover(root)?;
        let made_for_root = root.ancestors().take_while(|folder| !exists(folder)).map(PathBuf::from).collect();
        let staging = root.join(STAGING).join(format!("{:016x}", rand::random::<u64>()));
        let lock = || {
            fs::create_dir_all(&staging)?;
            let file = File::create(staging.join(DRAFT))?;
            file.lock()?;
            fs::rename(staging.join(DRAFT), staging.join(LOCK)).map(|()| file)
        };
        let lock = lock().map_err(|error| cannot_make(root, error))?;
        let (journal, staged) = (Journal::default(), Vec::new());
        Ok(Self { root: root.into(), staging, _lock: lock, journal, staged, made_for_root, committed: false })
    }

    fn make_folder(&mut self, folder: &Path) -> Result<()> {
        for missing in folder.ancestors().take_while(|folder| !exists(folder)) {
            self.journal.new_folders.insert(self.relative(missing)?);
        }
        Ok(())
    }

    fn relative(&self, path: &Path) -> Result<PathBuf> {
        let outside = |_| Error::internal(format!("{} is outside {}", path.display(), self.root.display()));
        path.strip_prefix(&self.root).map(PathBuf::from).map_err(outside)
    }
}

impl Staging for Swap {
    fn folder(&self) -> &Path {
        &self.staging
    }

    fn stage(&mut self, destination: &Path) -> Result<PathBuf> {
        let name = destination.file_name().unwrap_or_default().to_string_lossy();
        let staged = self.staging.join(format!("new{}-{name}", self.staged.len()));
        self.adopt(&staged, destination).map(|()| staged)
    }

    fn adopt(&mut self, staged: &Path, destination: &Path) -> Result<()> {
        self.staged.push(staged.into());
        self.rename(staged, destination)
    }

    fn remove(&mut self, file: &Path) -> Result<()> {
        let aside = self.staging.join(format!("old{}", self.journal.removals.len()));
        self.journal.removals.push((self.relative(file)?, self.relative(&aside)?));
        Ok(())
    }

    fn rename(&mut self, from: &Path, to: &Path) -> Result<()> {
        self.make_folder(to.parent().unwrap_or(to))?;
        self.journal.moves.push((self.relative(from)?, self.relative(to)?));
        Ok(())
    }

    fn journal_path(&self) -> PathBuf {
        self.staging.join(JOURNAL)
    }

    fn takes_files_away(&self) -> bool {
        !self.journal.removals.is_empty() || self.journal.moves.len() > self.staged.len()
    }

    fn prepare(&mut self, durable: bool) -> Result<()> {
        let draft = self.staging.join(DRAFT);
        let text = serde_json::to_vec(&self.journal).map_err(|error| Error::io(&draft, error))?;
        fs::write(&draft, text).map_err(|error| Error::io(&draft, error))?;
        if durable { flush(self.staged.iter().chain([&draft]).cloned().collect()) } else { Ok(()) }
    }

    fn apply(&self, durable: bool) -> Result<()> {
        fs::rename(self.staging.join(DRAFT), self.journal_path()).map_err(|error| Error::io(&self.staging, error))?;
        if durable {
            flush(BTreeSet::from([self.staging.clone()]))?;
        }
        for folder in self.journal.new_folders.iter().map(|folder| self.root.join(folder)) {
            fs::create_dir_all(&folder).map_err(|error| Error::io(&folder, error))?;
        }
        for (from, to) in self.journal.renames() {
            let (from, to) = (self.root.join(from), self.root.join(to));
            if exists(&to) {
                return Err(Error::io(&to, "it already exists"));
            }
            fs::rename(&from, &to).map_err(|error| Error::io(&to, error))?;
        }
        let changed = self.journal.paths().filter_map(Path::parent).map(|folder| self.root.join(folder));
        if durable { flush(changed.collect()) } else { Ok(()) }
    }

    fn commit(&mut self) -> Result<()> {
        self.committed = true;
        forget(&self.journal_path())
    }
}

impl Drop for Swap {
    fn drop(&mut self) {
        // What cannot be undone or removed now stays, for `recover` to find.
        if !(self.committed && exists(&self.journal_path())) && settle(&self.root, &self.staging).is_ok() {
            let mut made = self.made_for_root.iter().filter(|_| !self.committed);
            _ = made.try_for_each(fs::remove_dir);
        }
    }
}

impl Journal {
    fn renames(&self) -> impl DoubleEndedIterator<Item = &(PathBuf, PathBuf)> {
        self.removals.iter().chain(&self.moves)
    }

    fn paths(&self) -> impl Iterator<Item = &Path> {
        self.renames().flat_map(|(from, to)| [from, to]).chain(&self.new_folders).map(PathBuf::as_path)
    }

    /// Can be cut short and run again.
    fn undo(&self, root: &Path) -> io::Result<()> {
        if !self.paths().flat_map(Path::components).all(|part| matches!(part, Component::Normal(_))) {
            return Err(io::Error::other("it names a path outside its folder"));
        }
        for (from, to) in self.renames().rev() {
            let (from, to) = (root.join(from), root.join(to));
            if exists(&to) && !exists(&from) {
                fs::rename(to, from)?;
            }
        }
        self.new_folders.iter().rev().for_each(|folder| _ = fs::remove_dir(root.join(folder)));
        Ok(())
    }
}

/// Commits the swap that `journal` belongs to, if it is not yet.
pub fn forget(journal: &Path) -> Result<()> {
    match exists(journal).then(|| fs::remove_file(journal)) {
        Some(Err(error)) if error.kind() != ErrorKind::NotFound => Err(Error::io(journal, error)),
        _ => Ok(()),
    }
}

/// Undoes what killed processes left half done in `root`, and waits for a living one that is half way.
pub fn recover(root: &Path) -> Result<()> {
    let all = root.join(STAGING);
    if s3::names_object(root) || !fs::symlink_metadata(&all).is_ok_and(|found| found.is_dir()) {
        return Ok(());
    }
    for staging in fs::read_dir(&all).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let Ok(lock) = File::open(staging.join(LOCK)) else { continue };
        let abandoned = if exists(&staging.join(JOURNAL)) { lock.lock().is_ok() } else { lock.try_lock().is_ok() };
        if abandoned {
            settle(root, &staging)?;
        }
    }
    Ok(())
}

/// Writes down in `list` that swaps are about to change `roots`.
pub fn note(list: &Path, roots: &[&Path]) -> Result<()> {
    let write = || fs::write(list, serde_json::to_vec(roots)?);
    if roots.is_empty() { Ok(()) } else { write().map_err(|error| Error::io(list, error)) }
}

/// Recovers the roots in `list`. If that was cut short as it was written, nothing had changed yet.
pub fn recover_noted(list: &Path) -> Result<()> {
    let Ok(text) = fs::read(list) else { return Ok(()) };
    serde_json::from_slice::<Vec<PathBuf>>(&text).unwrap_or_default().iter().try_for_each(|root| recover(root))?;
    _ = fs::remove_file(list);
    Ok(())
}

/// Undoes the journal, if there is one, and removes the staging folder.
fn settle(root: &Path, staging: &Path) -> Result<()> {
    let journal = staging.join(JOURNAL);
    if exists(&journal) {
        let undone = fs::read(&journal).and_then(|text| serde_json::from_slice::<Journal>(&text)?.undo(root));
        undone.map_err(|error| Error::io(&journal, error).within("cannot undo an unfinished write"))?;
        forget(&journal)?;
    }
    // The lock goes last, since `recover` leaves a folder without one alone.
    let leftovers = fs::read_dir(staging).into_iter().flatten().flatten().filter(|entry| entry.file_name() != LOCK);
    for_each_at_once(&leftovers.collect::<Vec<_>>(), |entry| _ = fs::remove_file(entry.path()));
    _ = fs::remove_file(staging.join(LOCK));
    _ = fs::remove_dir(staging).and_then(|()| fs::remove_dir(root.join(STAGING)));
    Ok(())
}

/// A script from a cluster names folders such as `/warehouse`, which a user may not make.
pub fn cannot_make(folder: &Path, cause: io::Error) -> Error {
    let error = Error::io(folder, &cause);
    match cause.kind() {
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            error.with_help("with --fs-root DIR, paths such as /warehouse/ods are taken to be under DIR")
        }
        _ => error,
    }
}

/// Unlike `Path::exists`, true of a link that leads nowhere.
pub fn exists(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replacing_swap(root: &Path) -> Swap {
        fs::write(root.join("a"), "old").unwrap();
        let mut swap = Swap::begin(root).unwrap();
        fs::write(swap.stage(&root.join("a")).unwrap(), "new").unwrap();
        fs::write(swap.stage(&root.join("p/q/b")).unwrap(), "new").unwrap();
        swap.remove(&root.join("a")).unwrap();
        swap.prepare(true).unwrap();
        swap
    }

    fn state(root: &Path) -> (String, usize) {
        (fs::read_to_string(root.join("a")).unwrap(), fs::read_dir(root).unwrap().count())
    }

    #[test]
    fn only_a_commit_lasts() {
        let root = tempfile::tempdir().unwrap();
        replacing_swap(root.path()).apply(true).unwrap();
        assert_eq!(state(root.path()), ("old".into(), 1));
        let mut swap = replacing_swap(root.path());
        swap.apply(true).unwrap();
        swap.commit().unwrap();
        drop(swap);
        assert_eq!(state(root.path()), ("new".into(), 2));
    }

    #[test]
    fn death_after_any_rename_is_undone() {
        for done in 0..=3 {
            let root = tempfile::tempdir().unwrap();
            let mut swap = replacing_swap(root.path());
            fs::rename(swap.staging.join(DRAFT), swap.journal_path()).unwrap();
            fs::create_dir_all(root.path().join("p/q")).unwrap();
            for (from, to) in swap.journal.renames().take(done) {
                fs::rename(root.path().join(from), root.path().join(to)).unwrap();
            }
            // With its journal still there, this drops the lock and nothing else, as a killed process does.
            swap.committed = true;
            drop(swap);
            recover(root.path()).unwrap();
            assert_eq!(state(root.path()), ("old".into(), 1), "after {done} renames");
        }
    }

    #[test]
    fn a_living_swap_is_left_alone() {
        let root = tempfile::tempdir().unwrap();
        let mut swap = Swap::begin(root.path()).unwrap();
        let staged = swap.stage(&root.path().join("a")).unwrap();
        fs::write(&staged, "new").unwrap();
        recover(root.path()).unwrap();
        assert!(staged.exists());
    }
}
