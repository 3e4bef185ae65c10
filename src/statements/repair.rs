//! `MSCK`: compares a table's partitions with the folders that there are.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};

use super::Scope;
use super::partition_spec::{self, Value};
use crate::catalog::{Location, Partition, Table, Transaction, folder, partition_name, value_in_folder_name};
use crate::error::Result;
use crate::output::{Output, Rows};
use crate::syntax::ast::TableName;

pub struct Options {
    /// Without it, the differences are only reported.
    pub repair: bool,
    pub add: bool,
    pub drop: bool,
}

pub fn check(scope: &Scope, name: &TableName, options: Options, transaction: &mut Transaction) -> Result<Output> {
    let table = scope.stored_table(name)?;
    let (known, files) = (scope.catalog.partitions(&table)?, scope.catalog.files());
    let mut search = Search { scope, table: &table, found: BTreeMap::new(), notices: Vec::new() };
    if let Some(location) = table.location.as_ref().filter(|_| table.is_partitioned()) {
        scope.catalog.recover(&table)?;
        search.look_below(location, &[])?;
    }
    let Search { found: mut unknown, notices, .. } = search;
    // A renamed partition of an external table keeps its folder, whose rows must not be counted twice.
    let taken =
        known.values().filter_map(|partition| partition.location.as_ref()).map(|location| files.address(location));
    let taken = taken.collect::<Result<HashSet<_>>>()?;
    let is_taken = |location: &Location| files.address(location).is_ok_and(|path| taken.contains(&path));
    unknown.retain(|name, partition| !known.contains_key(name) && !partition.location.as_ref().is_some_and(is_taken));
    let is_gone = |location: &Location| match files.address(location) {
        Ok(path) if location.is_in_s3() => matches!(folder::children(&path), Ok(None)),
        path => path.is_ok_and(|path| matches!(path.try_exists(), Ok(false))),
    };
    let missing = known
        .iter()
        .filter(|(_, partition)| table.is_partitioned() && partition.location.as_ref().is_some_and(is_gone));
    let missing: BTreeMap<_, _> = missing.collect();

    let list = |what: &str, names: Vec<&String>| {
        let listed: String = names.iter().map(|name| format!("\t{}:{name}", table.name)).collect();
        (!names.is_empty()).then(|| format!("{what}:{listed}"))
    };
    let mut lines = Vec::from_iter(list("Partitions not in metastore", unknown.keys().collect()));
    lines.extend(list("Partitions missing from filesystem", missing.keys().copied().collect()));
    for (name, partition) in unknown.into_iter().filter(|_| options.repair && options.add) {
        lines.push(format!("Repair: Added partition to metastore {}:{name}", table.name));
        transaction.put_partition(&table, partition);
    }
    for (name, partition) in missing.into_iter().filter(|_| options.repair && options.drop) {
        lines.push(format!("Repair: Dropped partition from metastore {}:{name}", table.name));
        transaction.forget_partition(&table, partition);
    }
    Ok(Output { notices, results: vec![Rows::of_lines([Ok(lines)])] })
}

struct Search<'a> {
    scope: &'a Scope<'a>,
    table: &'a Table,
    found: BTreeMap<String, Partition>,
    notices: Vec<String>,
}

impl Search<'_> {
    /// `location` is the folder for the partition values so far.
    fn look_below(&mut self, location: &Location, values: &[Value]) -> Result<()> {
        self.scope.cancellation.check()?;
        let path = self.scope.catalog.files().address(location)?;
        let Some(column) = self.table.partition_columns.get(values.len()) else {
            let partition = Partition { location: Some(location.clone()), ..self.table.new_partition(values.into()) };
            match self.found.entry(partition_name(&self.table.partition_columns, values)) {
                Entry::Vacant(first) => _ = first.insert(partition),
                Entry::Occupied(taken) => {
                    self.notices.push(format!("Skipped {}: another folder is {} too", path.display(), taken.key()));
                }
            }
            return Ok(());
        };
        for (path, is_folder) in folder::children(&path)?.unwrap_or_default() {
            let name = path.file_name().unwrap_or_default();
            let text = name.to_str().and_then(|name| value_in_folder_name(&column.name, name)).filter(|_| is_folder);
            match text.map(|text| partition_spec::canonical(&text, &column.ty)) {
                Some(Ok(value)) => self.look_below(&location.join(name), &[values, &[value]].concat())?,
                Some(Err(error)) => self.notices.push(format!("Skipped {}: {error}", path.display())),
                None if folder::is_hidden(&path) => {}
                None => self.notices.push(format!("Skipped {}: it is no folder {}=...", path.display(), column.name)),
            }
        }
        Ok(())
    }
}
