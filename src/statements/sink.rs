//! Makes a query's rows new files of a table, in a transaction.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;
use std::sync::Arc;

use super::Scope;
use super::outlet::Outlet;
use super::partition_spec::Value;
use crate::analyzer::Plan;
use crate::catalog::{Location, Table, Transaction, folder};
use crate::error::{Error, Result};
use crate::execution::Cluster;
use crate::execution::writing::{
    Outlets, RowShape, SharedWrite, Writer, WrittenFile, check_partition_count, write_rows,
};
use crate::formats::RowsWriter;
use crate::types::Field;

pub struct TableTarget {
    pub table: Arc<Table>,
    /// The values of its first partition columns.
    pub fixed: Vec<Value>,
    pub overwrite: bool,
    /// `IF NOT EXISTS` found the partition.
    pub skip: bool,
}

impl TableTarget {
    pub fn new(table: Arc<Table>, fixed: Vec<Value>, overwrite: bool) -> Self {
        Self { table, fixed, overwrite, skip: false }
    }

    /// The partition columns whose values come with the rows.
    pub fn dynamic_columns(&self) -> &[Field] {
        &self.table.partition_columns[self.fixed.len()..]
    }
}

/// The columns of `plan` are as a [`RowShape`] says.
pub fn write(scope: &Scope, target: &TableTarget, plan: Plan, transaction: &mut Transaction) -> Result<()> {
    let table = &target.table;
    let buckets = table.buckets.as_ref().map(|buckets| buckets.count);
    let shape = RowShape { columns: table.columns.clone(), dynamic_values: target.dynamic_columns().len(), buckets };
    let mut sink = Sink { scope, target, transaction, outlets: Vec::new() };
    if let Some(cluster) = scope.engine.cluster()
        && let Some(folder) = sink.shared_staging_folder()?
    {
        sink.adopt_from(
            cluster,
            plan,
            SharedWrite { shape, format: table.format(&table.storage, scope.settings)?, folder },
        )?;
    } else {
        for (partition, rows) in write_rows(scope.engine.run(plan.logical)?, &shape, &mut sink, scope.cancellation)? {
            let outlet = &mut sink.outlets[partition];
            outlet.hold(rows.finish(outlet.next_held_name(table))?);
        }
    }
    sink.outlets.into_iter().for_each(|outlet| outlet.close(table, transaction));
    Ok(())
}

struct Sink<'a> {
    scope: &'a Scope<'a>,
    target: &'a TableTarget,
    transaction: &'a mut Transaction,
    outlets: Vec<Outlet>,
}

impl Sink<'_> {
    /// None unless other machines can write every partition alike: in one format, and in one lasting folder.
    fn shared_staging_folder(&mut self) -> Result<Option<PathBuf>> {
        let (table, files) = (&self.target.table, self.scope.catalog.files());
        let Some(home) = &table.location else { return Ok(None) };
        let root = files.staging_root(home, Some(home))?;
        let is_below_root = |location: &Location| files.staging_root(location, Some(home)).is_ok_and(|own| own == root);
        let mut locations = self.scope.catalog.partitions(table)?.values().map(|partition| partition.location.as_ref());
        let is_shared = files.is_lasting(&root)
            && table.layouts.iter().all(|layout| layout.storage == table.storage)
            && locations.all(|location| location.is_some_and(is_below_root));
        is_shared.then(|| self.transaction.staging_folder(home)).transpose()
    }

    /// Only the files that the job's result names are taken, so those of a task that was lost never show.
    fn adopt_from(&mut self, cluster: &Cluster, plan: Plan, write: SharedWrite) -> Result<()> {
        let mut opened = HashMap::new();
        if write.shape.dynamic_values == 0 {
            self.open(Vec::new())?;
            opened.insert(Vec::new(), 0);
        }
        for WrittenFile { values, bucket, name } in cluster.write(self.scope.engine, plan.logical, &write)? {
            let partition = match opened.entry(values) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    check_partition_count(self.outlets.len())?;
                    self.open(new.key().clone())?;
                    *new.insert(self.outlets.len() - 1)
                }
            };
            let destination =
                self.outlets[partition].folder().ok_or_else(|| Error::internal("a partition has no folder"))?;
            let name_in_table = |sequence| folder::written_name(bucket, sequence);
            self.transaction.adopt(destination, &write.folder.join(name), name_in_table)?;
        }
        Ok(())
    }
}

impl Outlets for Sink<'_> {
    fn open(&mut self, values: Vec<Value>) -> Result<()> {
        let TableTarget { table, fixed, overwrite, .. } = self.target;
        let values = [fixed.clone(), values].concat();
        self.outlets.push(Outlet::open(self.scope, table, values, *overwrite, self.transaction)?);
        Ok(())
    }

    fn begin_file(&mut self, partition: usize, bucket: usize) -> Result<Writer> {
        let outlet = &self.outlets[partition];
        Ok(match outlet.stage(self.transaction, |sequence| folder::written_name(bucket, sequence))? {
            Some(path) => Writer::Staged(path, outlet.format.clone()),
            None => Writer::Held(RowsWriter::new(&self.target.table.columns, self.scope.engine.cache())),
        })
    }
}
