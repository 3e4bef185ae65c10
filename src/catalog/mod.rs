//! Databases, tables, partitions and views, and the warehouse that keeps them.
//!
//! A partition is a list of immutable files: those in its folder or, where nothing is to outlive the session, those
//! that the session holds. A statement gathers its changes in a [`Transaction`], and [`Catalog::commit`] makes them
//! all or none.

mod disk;
pub mod folder;
mod location;
mod locks;
mod partition;
mod pattern;
mod snapshot;
mod staging;
mod store;
mod swap;
mod table;
mod transaction;
mod upload;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use location::{FileSystem, Location};
pub use locks::Lease;
use locks::Locks;
use parking_lot::Mutex;
pub use partition::{Partition, Partitions, partition_name, value_in_folder_name};
pub use pattern::{matching_objects, matching_paths, nested_folder};
pub use snapshot::typed_values;
use store::Store;
pub use table::{Buckets, Constraint, Database, Kind, Layout, PermanentFunction, Properties, Table, TableId, View};
use transaction::Changes;
pub use transaction::{Destination, Transaction};

use crate::error::{Error, Result};
use crate::execution::Cancellation;
pub use crate::execution::writing::DEFAULT_PARTITION;
use crate::formats::ColumnCache;
use crate::s3;

pub const DEFAULT_DATABASE: &str = "default";
/// The folder in a warehouse that has its catalog and locks.
const OWN_FOLDER: &str = ".hivelite";
/// The file in there that lists the other folders which the last commit was about to change.
const UNFINISHED: &str = "unfinished.json";

pub struct Catalog {
    databases: BTreeMap<String, Database>,
    tables: BTreeMap<TableId, Entry>,
    files: Arc<FileSystem>,
    cache: Arc<ColumnCache>,
    warehouse: Option<Warehouse>,
}

struct Entry {
    table: Arc<Table>,
    /// Read from the warehouse when first needed.
    partitions: OnceLock<Partitions>,
}

struct Warehouse {
    store: Mutex<Store>,
    locks: Locks,
}

impl Catalog {
    /// Without a `warehouse` the catalog is in memory, and this touches no disk.
    pub fn open(warehouse: Option<&Path>, fs_root: Option<&Path>, cache: Arc<ColumnCache>) -> Result<Self> {
        let files = Arc::new(FileSystem::new(warehouse, fs_root)?);
        let open = |folder: &Path| -> Result<_> {
            let own = folder.join(OWN_FOLDER);
            fs::create_dir_all(&own).map_err(|error| Error::io(folder, error))?;
            let store = Mutex::new(Store::open(own.join("catalog.db"))?);
            Ok(Warehouse { store, locks: Locks::new(own) })
        };
        let warehouse = files.warehouse().map(open).transpose()?;
        let mut catalog = Self { databases: default_database(), tables: BTreeMap::new(), files, cache, warehouse };
        catalog.begin_reading(&Cancellation::default())?;
        Ok(catalog)
    }

    /// Brings the catalog up to date for a statement that changes nothing.
    pub fn begin_reading(&mut self, waiting: &Cancellation) -> Result<Lease> {
        self.begin(|locks| locks.for_reading(waiting))
    }

    /// Waits until no other process writes, and brings the catalog up to date.
    pub fn begin_writing(&mut self, waiting: &Cancellation) -> Result<Lease> {
        self.begin(|locks| locks.for_writing(waiting))
    }

    fn begin(&mut self, lock: impl FnOnce(&mut Locks) -> Result<Lease>) -> Result<Lease> {
        let (Some(warehouse), Some(root)) = (&mut self.warehouse, self.files.warehouse()) else {
            return Ok(Lease::default());
        };
        let lease = lock(&mut warehouse.locks)?;
        let store = warehouse.store.get_mut();
        let journals = store.committed_journals()?;
        for journal in &journals {
            if s3::names_object(journal) { upload::commit(journal) } else { swap::forget(&root.join(journal)) }?;
        }
        forget_uploads(store, &journals)?;
        swap::recover(root)?;
        swap::recover_noted(&root.join(OWN_FOLDER).join(UNFINISHED))?;
        if let Some((databases, tables)) = store.news()? {
            self.databases = default_database();
            self.databases.extend(databases.into_iter().map(|database| (database.name.clone(), database)));
            self.tables.retain(|id, _| id.temporary);
            let entry = |table: Table| (table.id(), Entry { table: Arc::new(table), partitions: OnceLock::new() });
            self.tables.extend(tables.into_iter().map(entry));
        }
        Ok(lease)
    }

    pub fn files(&self) -> &FileSystem {
        &self.files
    }

    pub fn databases(&self) -> impl Iterator<Item = &Database> {
        self.databases.values()
    }

    pub fn database(&self, name: &str) -> Result<&Database> {
        let unknown = || Error::semantic(format!("there is no database `{name}`"));
        self.databases.get(name).ok_or_else(|| unknown().suggesting(name, self.databases.keys()))
    }

    /// The tables and views of `database` by name, hidden ones too.
    pub fn tables(&self, database: &str) -> impl Iterator<Item = &Arc<Table>> {
        let first = TableId { database: database.into(), name: String::new(), temporary: false };
        let entries = self.tables.range(first..).take_while(move |(id, _)| id.database == database);
        entries.map(|(_, entry)| &entry.table)
    }

    pub fn get(&self, id: &TableId) -> Option<&Arc<Table>> {
        self.tables.get(id).map(|entry| &entry.table)
    }

    /// The table or view that the name means, if there is one.
    pub fn find(&self, database: &str, name: &str) -> Option<&Arc<Table>> {
        let id = |temporary| TableId { database: database.into(), name: name.into(), temporary };
        self.get(&id(true)).or_else(|| self.get(&id(false)))
    }

    pub fn table(&self, database: &str, name: &str) -> Result<Arc<Table>> {
        if let Some(table) = self.find(database, name) {
            return Ok(table.clone());
        }
        self.database(database)?;
        let error = Error::semantic(format!("there is no table `{name}` in the database `{database}`"));
        Err(match self.tables.keys().find(|id| id.name == name) {
            Some(elsewhere) => error.with_help(format!("did you mean `{}.{name}`?", elsewhere.database)),
            None => error.suggesting(name, self.tables(database).map(|table| &table.name)),
        })
    }

    /// A table that is only being created has none.
    pub fn partitions(&self, table: &Table) -> Result<&Partitions> {
        static NONE: Partitions = Partitions::new();
        let id = table.id();
        let Some(entry) = self.tables.get(&id) else { return Ok(&NONE) };
        if let (None, Some(warehouse)) = (entry.partitions.get(), &self.warehouse) {
            _ = entry.partitions.set(warehouse.store.lock().partitions(&id)?);
        }
        Ok(entry.partitions.get().unwrap_or(&NONE))
    }

    /// None if its managed tables are held by the session.
    pub fn database_folder(&self, database: &Database) -> Option<Location> {
        (self.warehouse.is_some() || database.location.is_some()).then(|| self.database_location(database))
    }

    fn database_location(&self, database: &Database) -> Location {
        match &database.location {
            Some(location) => location.clone(),
            None if database.name == DEFAULT_DATABASE => Location::warehouse(),
            None => Location::warehouse().join(format!("{}.db", partition::escape(&database.name))),
        }
    }

    /// Where a table goes without `LOCATION`. None if the session holds its files.
    pub fn default_location(&self, table: &Table) -> Result<Option<Location>> {
        let database = self.database(&table.database)?;
        let has_folder = self.database_folder(database).is_some() || table.kind == Kind::External;
        let location = self.database_location(database).join(partition::escape(&table.name));
        Ok((has_folder && !table.temporary && table.view().is_none()).then_some(location))
    }

    pub fn transaction(&self) -> Transaction {
        Transaction::new(self.files.clone())
    }

    /// Makes all of the transaction's changes or none, and gives its notices. Needs [`Self::begin_writing`] first.
    pub fn commit(&mut self, mut transaction: Transaction, waiting: &Cancellation) -> Result<Vec<String>> {
        transaction.prepare()?;
        let lock = |warehouse: &Warehouse| warehouse.locks.for_commit(transaction.takes_files_away(), waiting);
        let lease = self.warehouse.as_ref().map(lock).transpose()?;
        waiting.check()?;
        if let Some(root) = self.files.warehouse() {
            let elsewhere: Vec<_> = transaction.roots().filter(|other| *other != root).collect();
            swap::note(&root.join(OWN_FOLDER).join(UNFINISHED), &elsewhere)?;
        }
        let journals = transaction.apply()?;
        match self.warehouse.as_mut().filter(|_| transaction.changes.outlast_the_session() || !journals.is_empty()) {
            Some(warehouse) => {
                let store = warehouse.store.get_mut();
                store.commit(&transaction.changes, &journals)?;
                // The statement has taken effect. If a journal does not say so yet, the next one sees to it.
                _ = transaction.seal().and_then(|()| forget_uploads(store, &journals));
            }
            None => transaction.seal()?,
        }
        drop(lease);
        self.remember(std::mem::take(&mut transaction.changes));
        Ok(transaction.finish())
    }

    fn remember(&mut self, changes: Changes) {
        changes.databases.into_iter().for_each(|(name, database)| put(&mut self.databases, name, database));
        for (id, table) in changes.tables {
            let partitions = self.tables.remove(&id).map_or(Partitions::new().into(), |entry| entry.partitions);
            put(&mut self.tables, id, table.map(|table| Entry { table: Arc::new(table), partitions }));
        }
        for (id, changed) in changes.partitions {
            if let Some(partitions) = self.tables.get_mut(&id).and_then(|entry| entry.partitions.get_mut()) {
                changed.into_iter().for_each(|(name, partition)| put(partitions, name, partition));
            }
        }
    }
}

/// So that later statements need not ask S3 about journals that are settled.
fn forget_uploads(store: &mut Store, journals: &[PathBuf]) -> Result<()> {
    if journals.iter().any(|journal| s3::names_object(journal)) {
        store.commit(&Changes::default(), &[])
    } else {
        Ok(())
    }
}

fn put<K: Ord, V>(map: &mut BTreeMap<K, V>, key: K, value: Option<V>) {
    match value {
        Some(value) => map.insert(key, value),
        None => map.remove(&key),
    };
}

fn default_database() -> BTreeMap<String, Database> {
    let comment = Some("Default Hive database".into());
    [(DEFAULT_DATABASE.into(), Database { name: DEFAULT_DATABASE.into(), comment, ..Database::default() })].into()
}
