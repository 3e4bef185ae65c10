//! `ALTER TABLE ... ADD`, `DROP`, `RENAME` and `EXCHANGE PARTITION`.

use super::Scope;
use super::drop::may_be_missing;
use super::partition_spec::{self, Value};
use crate::catalog::{Kind, Location, Partition, Table, Transaction, partition_name};
use crate::error::{Error, Result};
use crate::syntax::ast::{PartitionSpec, Path, TableName};

pub fn add(
    scope: &Scope,
    table: &Table,
    if_not_exists: bool,
    partitions: &[(PartitionSpec, Option<Path>)],
    transaction: &mut Transaction,
) -> Result<()> {
    for (spec, path) in partitions {
        let values = partition_spec::complete(scope, table, spec)?;
        match existing(scope, table, &values, transaction)? {
            Some(_) if if_not_exists => continue,
            Some(exists) => return Err(exists.at(spec.span)),
            None => {}
        }
        let mut partition = table.new_partition(values);
        if let Some(path) = path {
            if table.view().is_some() {
                return Err(Error::semantic("a view's partition has no location").at(path.span));
            }
            partition.location = Some(locate_below(scope, table, path)?);
        }
        transaction.make_folder(partition.location.as_ref())?;
        transaction.put_partition(table, partition);
    }
    Ok(())
}

/// As in Hive, a relative location of a partition starts at its table's folder.
fn locate_below(scope: &Scope, table: &Table, path: &Path) -> Result<Location> {
    match &table.location {
        Some(folder) if !path.text.starts_with('/') && !path.text.contains(":/") => {
            folder.below(&path.text).map_err(|error| error.at(path.span))
        }
        _ => scope.locate(path),
    }
}

/// The error that says that the partition exists, if it does.
fn existing(scope: &Scope, table: &Table, values: &[Value], transaction: &Transaction) -> Result<Option<Error>> {
    let name = partition_name(&table.partition_columns, values);
    let exists = scope.catalog.partitions(table)?.contains_key(&name) || transaction.pending(table, &name).is_some();
    Ok(exists.then(|| Error::semantic(format!("{table} already has the partition {name}"))))
}

pub fn drop(
    scope: &Scope,
    table: &Table,
    if_exists: bool,
    specs: &[PartitionSpec],
    transaction: &mut Transaction,
) -> Result<()> {
    let find = if may_be_missing(scope, if_exists) { partition_spec::matching } else { partition_spec::some };
    for spec in specs {
        if let Some(part) = spec.parts.iter().find(|part| part.value.is_none()) {
            return Err(Error::semantic(format!("`{}` needs a value", part.column.text)).at(part.column.span));
        }
        find(scope, table, spec)?.into_iter().try_for_each(|partition| transaction.drop_partition(table, partition))?;
    }
    Ok(())
}

pub fn rename(
    scope: &Scope,
    table: &Table,
    from: &PartitionSpec,
    to: &PartitionSpec,
    transaction: &mut Transaction,
) -> Result<()> {
    let (old, values) = (partition_spec::existing(scope, table, from)?, partition_spec::complete(scope, table, to)?);
    let new = Partition { values, ..old.clone() };
    transfer(scope, (table, old), (table, new), table.kind == Kind::Managed, transaction).map_err(|e| e.at(to.span))
}

pub fn exchange(
    scope: &Scope,
    table: &Table,
    spec: &PartitionSpec,
    source_name: &TableName,
    transaction: &mut Transaction,
) -> Result<()> {
    let source = scope.stored_table(source_name)?;
    if (&source.columns, &source.partition_columns) != (&table.columns, &table.partition_columns) {
        return Err(Error::semantic(format!("{source} has other columns than {table}")).at(source_name.span()));
    }
    if source.temporary != table.temporary {
        return Err(Error::semantic("only one of the two tables is temporary").at(source_name.span()));
    }
    let mut table = table.clone();
    for old in partition_spec::some(scope, &source, spec)? {
        let new = Partition { layout: table.adopt(source.layout(old.layout)), ..old.clone() };
        transfer(scope, (&source, old), (&table, new), true, transaction).map_err(|error| error.at(spec.span))?;
    }
    transaction.put_table(table);
    Ok(())
}

/// Makes `old` into `new`. If it `moves`, a folder in the usual place goes to the usual place for its new name.
fn transfer(
    scope: &Scope,
    (source, old): (&Table, &Partition),
    (target, mut new): (&Table, Partition),
    moves: bool,
    transaction: &mut Transaction,
) -> Result<()> {
    if let Some(exists) = existing(scope, target, &new.values, transaction)? {
        return Err(exists);
    }
    let usual = |table: &Table, partition: &Partition| table.new_partition(partition.values.clone()).location;
    if let (Some(from), Some(to), Some(source_folder), Some(target_folder)) =
        (usual(source, old), usual(target, &new), &source.location, &target.location)
        && moves
        && old.location.as_ref() == Some(&from)
    {
        transaction.move_folder([&from, source_folder], [&to, target_folder])?;
        new.location = Some(to);
    }
    transaction.forget_partition(source, old);
    transaction.put_partition(target, new);
    Ok(())
}
