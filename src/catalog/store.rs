//! The catalog of a `--warehouse`, in SQLite: one row of JSON for each database, table and partition.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, Params, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::transaction::Changes;
use super::{Database, Partitions, Table, TableId};
use crate::error::{Error, Result};

/// Goes up with any change that an earlier hivelite would misread.
const FORMAT_VERSION: i64 = 1;

const SCHEMA: &str = "
    create table databases (name text primary key, definition text not null) without rowid;
    create table tables (database text, name text, definition text not null, primary key (database, name));
    create table partitions (
        database text, table_name text, name text, definition text not null, primary key (database, table_name, name)
    ) without rowid;
    create table committed_journals (path text not null);
";

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

pub struct Store {
    connection: Connection,
    path: PathBuf,
    /// SQLite's count of other connections' commits, when we last looked.
    seen: Option<i64>,
}

impl Store {
    pub fn open(path: PathBuf) -> Result<Self> {
        let connection = connect(&path).map_err(|error| Error::io(&path, error))?;
        let store = Self { connection, path, seen: None };
        store.check_version()?;
        Ok(store)
    }

    fn check_version(&self) -> Result<()> {
        let version = self.report(pragma(&self.connection, "user_version"))?;
        if version > FORMAT_VERSION {
            let why = format!("the warehouse has format version {version}, and this hivelite reads {FORMAT_VERSION}");
            return Err(Error::io(&self.path, why).with_help("a newer hivelite wrote it: upgrade to open it"));
        }
        Ok(())
    }

    /// Every database and table, if another process has changed any since the last call.
    pub fn news(&mut self) -> Result<Option<(Vec<Database>, Vec<Table>)>> {
        let now = Some(self.report(pragma(&self.connection, "data_version"))?);
        if now == self.seen {
            return Ok(None);
        }
        self.check_version()?;
        let databases = self.select("select name, definition from databases", [])?;
        let tables = self.select("select database || '.' || name, definition from tables", [])?;
        self.seen = now;
        Ok(Some((databases.into_values().collect(), tables.into_values().collect())))
    }

    pub fn partitions(&self, table: &TableId) -> Result<Partitions> {
        let sql = "select name, definition from partitions where database = ? and table_name = ?";
        self.select(sql, [&table.database, &table.name])
    }

    /// The journals of the last transaction's swaps, which its process may not have lived to delete.
    pub fn committed_journals(&self) -> Result<Vec<PathBuf>> {
        Ok(self.select("select path, path from committed_journals", [])?.into_values().collect())
    }

    fn select<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> Result<BTreeMap<String, T>> {
        let read = || -> Outcome<_> {
            let mut statement = self.connection.prepare(sql)?;
            let rows = statement.query_and_then(params, |row| -> Outcome<_> {
                Ok((row.get(0)?, serde_json::from_str(row.get_ref(1)?.as_str()?)?))
            })?;
            rows.collect()
        };
        self.report(read())
    }

    /// The moment at which a statement takes effect.
    pub fn commit(&mut self, changes: &Changes, journals: &[PathBuf]) -> Result<()> {
        let written = write(&mut self.connection, changes, journals);
        self.report(written)
    }

    fn report<T>(&self, outcome: Outcome<T>) -> Result<T> {
        outcome.map_err(|error| Error::io(&self.path, error))
    }
}

fn connect(path: &Path) -> Outcome<Connection> {
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(60))?;
    if pragma(&connection, "user_version")? == 0 {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if pragma(&transaction, "user_version")? == 0 {
            transaction.execute_batch(SCHEMA)?;
            transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
        }
        transaction.commit()?;
    }
    Ok(connection)
}

fn pragma(connection: &Connection, name: &str) -> Outcome<i64> {
    Ok(connection.pragma_query_value(None, name, |row| row.get(0))?)
}

fn write(connection: &mut Connection, changes: &Changes, journals: &[PathBuf]) -> Outcome<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for (name, database) in &changes.databases {
        match json(database)? {
            Some(json) => transaction.execute("replace into databases values (?, ?)", [name, &json])?,
            None => transaction.execute("delete from databases where name = ?", [name])?,
        };
    }
    for (TableId { database, name, .. }, table) in changes.tables.iter().filter(|(id, _)| !id.temporary) {
        if let Some(json) = json(table)? {
            transaction.execute("replace into tables values (?, ?, ?)", [database, name, &json])?;
        } else {
            transaction.execute("delete from tables where database = ? and name = ?", [database, name])?;
            transaction.execute("delete from partitions where database = ? and table_name = ?", [database, name])?;
        }
    }
    let mut put = transaction.prepare("replace into partitions values (?, ?, ?, ?)")?;
    let mut delete =
        transaction.prepare("delete from partitions where database = ? and table_name = ? and name = ?")?;
    for (table, partitions) in changes.partitions.iter().filter(|(id, _)| !id.temporary) {
        for (name, partition) in partitions {
            match json(partition)? {
                Some(json) => put.execute([&table.database, &table.name, name, &json])?,
                None => delete.execute([&table.database, &table.name, name])?,
            };
        }
    }
    drop((put, delete));
    transaction.execute("delete from committed_journals", [])?;
    for journal in journals {
        transaction.execute("insert into committed_journals values (?)", [serde_json::to_string(journal)?])?;
    }
    Ok(transaction.commit()?)
}

fn json(definition: &Option<impl Serialize>) -> serde_json::Result<Option<String>> {
    definition.as_ref().map(serde_json::to_string).transpose()
}
