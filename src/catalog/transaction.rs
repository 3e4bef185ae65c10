//! One statement's changes to the catalog and to files, none of which shows until the commit.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::folder::{self, Listed, Origin};
use super::staging::{self, Staging};
use super::{Catalog, Database, FileSystem, Location, Partition, Table, TableId, disk, partition_name, swap, upload};
use crate::error::{Error, Result};
use crate::s3;

/// None stands for dropping.
#[derive(Default)]
pub(super) struct Changes {
    pub databases: BTreeMap<String, Option<Database>>,
    pub tables: BTreeMap<TableId, Option<Table>>,
    pub partitions: BTreeMap<TableId, BTreeMap<String, Option<Partition>>>,
}

impl Changes {
    /// Whether any is about more than temporary tables.
    pub fn outlast_the_session(&self) -> bool {
        !self.databases.is_empty() || self.tables.keys().chain(self.partitions.keys()).any(|id| !id.temporary)
    }
}

pub struct Transaction {
    pub(super) changes: Changes,
    files: Arc<FileSystem>,
    /// By root.
    swaps: BTreeMap<PathBuf, Box<dyn Staging>>,
    removed: HashSet<PathBuf>,
    /// For each folder that gets files, the number in the name of the next.
    sequences: HashMap<PathBuf, u64>,
    new_folders: Vec<PathBuf>,
    /// Removed after the commit, if they are empty.
    old_folders: BTreeSet<PathBuf>,
    spared: Vec<PathBuf>,
}

/// A folder that is getting new files.
pub struct Destination {
    root: PathBuf,
    pub folder: PathBuf,
    pub had_files: bool,
}

impl Transaction {
    pub(super) fn new(files: Arc<FileSystem>) -> Self {
        Self {
            changes: Changes::default(),
            files,
            swaps: BTreeMap::new(),
            removed: HashSet::new(),
            sequences: HashMap::new(),
            new_folders: Vec::new(),
            old_folders: BTreeSet::new(),
            spared: Vec::new(),
        }
    }

    pub fn put_database(&mut self, catalog: &Catalog, database: Database) -> Result<()> {
        self.make_folder(catalog.database_folder(&database).as_ref())?;
        self.changes.databases.insert(database.name.clone(), Some(database));
        Ok(())
    }

    /// Its tables have to be dropped first.
    pub fn drop_database(&mut self, catalog: &Catalog, database: &Database) -> Result<()> {
        self.old_folders.extend(self.path_of(catalog.database_folder(database).as_ref())?);
        self.changes.databases.insert(database.name.clone(), None);
        Ok(())
    }

    /// Adds `table`, with its folder and, if it has no partition columns, its one partition.
    pub fn create_table(&mut self, table: &Table) -> Result<()> {
        self.make_folder(table.location.as_ref())?;
        if !table.is_partitioned() && table.view().is_none() {
            self.put_partition(table, table.new_partition(Vec::new()));
        }
        self.put_table(table.clone());
        Ok(())
    }

    pub fn put_table(&mut self, table: Table) {
        self.changes.tables.insert(table.id(), Some(table));
    }

    /// Takes `table` and its partitions out of the catalog, and leaves their files.
    pub fn forget_table(&mut self, table: &Table) {
        self.changes.tables.insert(table.id(), None);
    }

    pub fn drop_table(&mut self, catalog: &Catalog, table: &Table) -> Result<()> {
        if table.owns_files() {
            catalog.partitions(table)?.values().try_for_each(|partition| self.drop_files(table, partition))?;
            self.old_folders.extend(self.path_of(table.location.as_ref())?);
        }
        self.forget_table(table);
        Ok(())
    }

    pub fn put_partition(&mut self, table: &Table, partition: Partition) {
        let name = partition_name(&table.partition_columns, &partition.values);
        self.changes.partitions.entry(table.id()).or_default().insert(name, Some(partition));
    }

    /// Takes `partition` out of the catalog, and leaves its files.
    pub fn forget_partition(&mut self, table: &Table, partition: &Partition) {
        let name = partition_name(&table.partition_columns, &partition.values);
        self.changes.partitions.entry(table.id()).or_default().insert(name, None);
    }

    pub fn drop_partition(&mut self, table: &Table, partition: &Partition) -> Result<()> {
        self.forget_partition(table, partition);
        if table.owns_files() { self.drop_files(table, partition) } else { Ok(()) }
    }

    /// The partition called `name`, if this transaction has put it.
    pub fn pending(&self, table: &Table, name: &str) -> Option<&Partition> {
        self.changes.partitions.get(&table.id())?.get(name)?.as_ref()
    }

    pub fn make_folder(&mut self, location: Option<&Location>) -> Result<()> {
        self.new_folders.extend(self.path_of(location)?);
        Ok(())
    }

    /// Readies `location`, which is or belongs to the folder `table`, for new files. An overwrite removes the files
    /// that it has, and is refused if one of them is the user's own.
    pub fn open(&mut self, location: &Location, table: Option<&Location>, overwrite: bool) -> Result<Destination> {
        let mut destination = self.place(location, table)?;
        let files = folder::list_committed(&destination.root, &destination.folder).map(|file| match file? {
            Listed { origin: Origin::User, path, .. } if overwrite => {
                let why =
                    format!("this would delete {}, which no INSERT or LOAD put into this very folder", path.display());
                let help = "hivelite never deletes a file of your own: move it away, or write to another folder";
                Err(Error::semantic(why).with_help(help))
            }
            file => Ok(file),
        });
        let files = files.collect::<Result<Vec<_>>>()?;
        destination.had_files = !files.is_empty();
        let next = if overwrite { 0 } else { folder::next_sequence(&files) };
        self.sequences.entry(destination.folder.clone()).or_insert(next);
        self.make_folder(Some(location))?;
        if overwrite {
            self.remove(&destination, files)?;
        }
        Ok(destination)
    }

    /// The path at which to write a new file of `destination`. `name` is given the file's sequence number.
    pub fn stage(&mut self, destination: &Destination, name: impl FnOnce(u64) -> String) -> Result<PathBuf> {
        let path = self.next_file(destination, name);
        self.swap(&destination.root)?.stage(&path)
    }

    /// The folder in which other processes may write new files for the folder `table` and those below it.
    pub fn staging_folder(&mut self, table: &Location) -> Result<PathBuf> {
        let root = self.place(table, Some(table))?.root;
        Ok(self.swap(&root)?.folder().into())
    }

    /// Makes a file in the [staging folder](Self::staging_folder) a new file of `destination`.
    pub fn adopt(&mut self, destination: &Destination, staged: &Path, name: impl FnOnce(u64) -> String) -> Result<()> {
        let path = self.next_file(destination, name);
        self.swap(&destination.root)?.adopt(staged, &path)
    }

    fn next_file(&mut self, destination: &Destination, name: impl FnOnce(u64) -> String) -> PathBuf {
        let sequence = self.sequences.entry(destination.folder.clone()).or_default();
        destination.folder.join(name(std::mem::replace(sequence, sequence.saturating_add(1))))
    }

    /// Moves a folder with all that it has. Both locations come with their table's.
    pub fn move_folder(&mut self, from: [&Location; 2], to: [&Location; 2]) -> Result<()> {
        let source = self.place(from[0], Some(from[1]))?;
        let target = self.place(to[0], Some(to[1]))?;
        if s3::names_object(&source.folder) || s3::names_object(&target.folder) {
            return Err(upload::cannot_move(&source.folder));
        }
        // An empty folder is no obstacle.
        if swap::exists(&target.folder) && fs::remove_dir(&target.folder).is_err() {
            return Err(Error::io(&target.folder, "the folder already exists, and is not empty"));
        }
        if !swap::exists(&source.folder) {
            return Ok(());
        }
        let base = self.files.path(from[1])?;
        self.old_folders.extend(within(&source.folder, &base));
        let shared = |root: &&Path| source.root.starts_with(root) && *root != source.folder && *root != target.folder;
        let root = target.root.ancestors().find(shared).unwrap_or(&target.root);
        self.swap(root)?.rename(&source.folder, &target.folder)
    }

    fn drop_files(&mut self, table: &Table, partition: &Partition) -> Result<()> {
        let Some(location) = &partition.location else { return Ok(()) };
        let place = self.place(location, table.location.as_ref())?;
        let files = folder::list_committed(&place.root, &place.folder).collect::<Result<Vec<_>>>()?;
        let (own, ours): (Vec<_>, _) = files.into_iter().partition(|file| file.origin == Origin::User);
        self.spared.extend(own.into_iter().map(|file| file.path));
        let base = self.files.address(table.location.as_ref().unwrap_or(location))?;
        self.old_folders.extend(within(&place.folder, &base));
        self.remove(&place, ours)
    }

    fn place(&self, location: &Location, table: Option<&Location>) -> Result<Destination> {
        let (root, folder) = (self.files.staging_root(location, table)?, self.files.address(location)?);
        if !self.swaps.contains_key(&root) {
            swap::recover(&root)?;
        }
        Ok(Destination { root, folder, had_files: false })
    }

    fn remove(&mut self, from: &Destination, files: Vec<Listed>) -> Result<()> {
        for path in folder::companions(&from.folder, &files)?.into_iter().chain(files.into_iter().map(|file| file.path))
        {
            self.old_folders.extend(within(&path, &from.folder).skip(1));
            if self.removed.insert(path.clone()) {
                self.swap(&from.root)?.remove(&path)?;
            }
        }
        Ok(())
    }

    /// None in S3 too, whose folders are neither made nor removed.
    fn path_of(&self, location: Option<&Location>) -> Result<Option<PathBuf>> {
        location.filter(|location| !location.is_in_s3()).map(|location| self.files.path(location)).transpose()
    }

    fn swap(&mut self, root: &Path) -> Result<&mut Box<dyn Staging>> {
        Ok(match self.swaps.entry(root.into()) {
            Entry::Occupied(begun) => begun.into_mut(),
            Entry::Vacant(absent) => absent.insert(staging::begin(root)?),
        })
    }

    pub(super) fn roots(&self) -> impl Iterator<Item = &Path> {
        self.swaps.keys().map(PathBuf::as_path)
    }

    pub(super) fn takes_files_away(&self) -> bool {
        self.swaps.values().any(|swap| swap.takes_files_away())
    }

    pub(super) fn prepare(&mut self) -> Result<()> {
        self.swaps.iter_mut().try_for_each(|(root, swap)| swap.prepare(self.files.is_lasting(root)))
    }

    /// Moves the files, and gives the journals whose deletion makes that final, as the warehouse finds them.
    pub(super) fn apply(&self) -> Result<Vec<PathBuf>> {
        self.swaps.iter().try_for_each(|(root, swap)| swap.apply(self.files.is_lasting(root)))?;
        for folder in self.new_folders.iter().filter(|folder| !swap::exists(folder)) {
            fs::create_dir_all(folder).map_err(|error| swap::cannot_make(folder, error))?;
        }
        let journal = |path: PathBuf| {
            let inside = self.files.warehouse().and_then(|warehouse| path.strip_prefix(warehouse).ok());
            inside.unwrap_or(&path).to_path_buf()
        };
        Ok(self.swaps.values().map(|swap| journal(swap.journal_path())).collect())
    }

    /// Makes the moves final: those of every swap, even if one fails.
    pub(super) fn seal(&mut self) -> Result<()> {
        self.swaps.values_mut().map(|swap| swap.commit()).reduce(Result::and).unwrap_or(Ok(()))
    }

    /// Clears away the old files and folders, and gives the notices.
    pub(super) fn finish(self) -> Vec<String> {
        drop(self.swaps);
        let by_depth = self.old_folders.iter().into_group_map_by(|folder| folder.components().count());
        for (_, folders) in by_depth.iter().sorted_by_key(|(depth, _)| **depth).rev() {
            disk::for_each_at_once(folders, |folder| _ = fs::remove_dir(folder));
        }
        let notice =
            |first: &PathBuf| format!("Kept {} file(s) of your own, such as {}", self.spared.len(), first.display());
        self.spared.first().map(notice).into_iter().collect()
    }
}

/// `path` and the folders around it that are below `base`.
fn within(path: &Path, base: &Path) -> impl Iterator<Item = PathBuf> {
    let is_within = move |folder: &&Path| folder.starts_with(base) && *folder != base && !s3::names_object(folder);
    path.ancestors().take_while(is_within).map(PathBuf::from)
}
