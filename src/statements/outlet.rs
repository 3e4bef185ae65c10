//! A partition that a statement is adding files to.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::Scope;
use super::partition_spec::Value;
use crate::catalog::{Destination, Partition, Table, Transaction, partition_name};
use crate::error::{Error, Result};
use crate::formats::{DataFile, Format};

pub struct Outlet {
    pub format: Format,
    partition: Partition,
    /// None if the session holds its files.
    folder: Option<Destination>,
}

impl Outlet {
    /// Finds or makes the partition. An overwrite takes away the files that it had before the statement.
    pub fn open(
        scope: &Scope,
        table: &Table,
        values: Vec<Value>,
        overwrite: bool,
        transaction: &mut Transaction,
    ) -> Result<Self> {
        let name = partition_name(&table.partition_columns, &values);
        let before = scope.catalog.partitions(table)?.get(&name);
        let known = transaction.pending(table, &name).or(before).cloned();
        let mut partition = known.unwrap_or_else(|| table.new_partition(values));
        partition.statistics.clear();
        if overwrite {
            let old: HashSet<_> = before.iter().flat_map(|before| &before.held).map(Arc::as_ptr).collect();
            partition.held.retain(|file| !old.contains(&Arc::as_ptr(file)));
        }
        let open = |location| transaction.open(location, table.location.as_ref(), overwrite);
        let folder = partition.location.as_ref().map(open).transpose()?;

        if before.is_none() && folder.as_ref().is_some_and(|folder| folder.had_files) {
            let mut others = scope.catalog.partitions(table)?.iter();
            if let Some((other, _)) = others.find(|(_, other)| other.location == partition.location) {
                let error = Error::semantic(format!("the folder for {name} has the files of the partition {other}"));
                return Err(error.with_help("give it another: ALTER TABLE ... ADD PARTITION (...) LOCATION '...'"));
            }
        }

        // Its new files have the table's columns. Only files that stay can tie it to an earlier way of storing them.
        let has_files = !overwrite && folder.as_ref().map_or(!partition.held.is_empty(), |folder| folder.had_files);
        let earlier = partition.layout.and_then(|index| table.layouts.get(index));
        let storage = match earlier.filter(|earlier| has_files && earlier.storage != table.storage) {
            Some(earlier) if earlier.columns == table.columns => &earlier.storage,
            Some(_) => {
                let error =
                    Error::semantic(format!("the partition {name} has other columns and another format than {table}"));
                return Err(error.with_help("overwrite it, or give it the table's columns: ALTER TABLE ... CASCADE"));
            }
            None => {
                // Hive goes on reading it under its old columns, and so hides what was written into a new one.
                let as_hive = scope.settings.is_true("hivelite.text.exact");
                partition
                    .layout
                    .take_if(|_| !as_hive || earlier.is_some_and(|earlier| earlier.storage != table.storage));
                &table.storage
            }
        };
        Ok(Self { format: table.format(storage, scope.settings)?, partition, folder })
    }

    pub fn folder(&self) -> Option<&Destination> {
        self.folder.as_ref()
    }

    /// Where to write a new file, unless the session is to [`hold`](Self::hold) it.
    pub fn stage(&self, transaction: &mut Transaction, name: impl FnOnce(u64) -> String) -> Result<Option<PathBuf>> {
        self.folder.as_ref().map(|folder| transaction.stage(folder, name)).transpose()
    }

    pub fn hold(&mut self, file: impl Into<Arc<DataFile>>) {
        self.partition.held.push(file.into());
    }

    /// What `input__file__name` shows for the next file that is held.
    pub fn next_held_name(&self, table: &Table) -> String {
        let folder = partition_name(&table.partition_columns, &self.partition.values);
        let path = PathBuf::from_iter([&table.name, &folder, &format!("{:06}_0", self.partition.held.len())]);
        format!("memory:/{}.db/{}", table.database, path.display())
    }

    /// Makes an emptied partition one of the table's own layout.
    pub fn renewed(mut self) -> Self {
        self.partition.layout = None;
        self
    }

    pub fn close(self, table: &Table, transaction: &mut Transaction) {
        transaction.put_partition(table, self.partition);
    }
}
