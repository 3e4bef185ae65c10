//! `ALTER TABLE` and `ALTER VIEW`: the name, the location and the rest of the definition.

use super::{Scope, alter_layout, alter_partitions, definition, partition_spec};
use crate::catalog::{Kind, Location, Partition, Table, Transaction};
use crate::error::{Error, Result};
use crate::syntax::ast::{Alter, ColumnDefinition, Path, TableChange, TableName, Target};

pub fn alter(scope: &Scope, target: &Target, alter: &Alter, transaction: &mut Transaction) -> Result<()> {
    let suits_views = matches!(
        alter,
        Alter::Rename(_)
            | Alter::AddPartitions { .. }
            | Alter::DropPartitions { .. }
            | Alter::Table(TableChange::SetProperties(_) | TableChange::UnsetProperties { .. } | TableChange::Owner(_))
    );
    let table = &*if suits_views { scope.table(&target.table)? } else { scope.stored_table(&target.table)? };
    match alter {
        Alter::Rename(name) => rename(scope, table, name, transaction),
        Alter::Location(path) => relocate(scope, table, target, path, transaction),
        Alter::Table(change) => {
            let mut table = table.clone();
            apply(scope, &mut table, change)?;
            definition::settle(scope, &mut table)?;
            transaction.put_table(table);
            Ok(())
        }
        Alter::Layout(change) => alter_layout::alter(scope, table, &target.partition, change, transaction),
        Alter::AddPartitions { if_not_exists, partitions } => {
            alter_partitions::add(scope, table, *if_not_exists, partitions, transaction)
        }
        Alter::DropPartitions { if_exists, partitions } => {
            alter_partitions::drop(scope, table, *if_exists, partitions, transaction)
        }
        Alter::RenamePartition(to) => alter_partitions::rename(scope, table, &target.partition, to, transaction),
        Alter::ExchangePartition(spec, source) => alter_partitions::exchange(scope, table, spec, source, transaction),
        Alter::Maintenance => partition_spec::some(scope, table, &target.partition).map(drop),
    }
    .map_err(|error| error.at(target.table.span()))
}

/// The folder goes with the name only if the table is managed and lies where it would by default.
fn rename(scope: &Scope, old: &Table, name: &TableName, transaction: &mut Transaction) -> Result<()> {
    let Table { database, name: new_name, .. } = definition::blank_table(scope, name)?;
    let mut new = Table { database, name: new_name, ..old.clone() };
    if let Some(existing) = scope.catalog.get(&new.id()) {
        return Err(definition::already_exists(existing, name));
    }
    let moves = old.kind == Kind::Managed && old.location == scope.catalog.default_location(old)?;
    let journey = old.location.clone().zip(scope.catalog.default_location(&new)?).filter(|_| moves);
    if let Some((from, to)) = &journey {
        transaction.move_folder([from, from], [to, to])?;
    }
    let moved = |location: &Option<Location>| match (location, &journey) {
        (Some(location), Some((from, to))) => Some(location.moved(from, to)),
        _ => location.clone(),
    };
    new.location = moved(&old.location);
    for partition in scope.catalog.partitions(old)?.values() {
        transaction.put_partition(&new, Partition { location: moved(&partition.location), ..partition.clone() });
    }
    transaction.forget_table(old);
    transaction.put_table(new);
    Ok(())
}

/// Moves no files. The partitions that a table has stay where they are.
fn relocate(scope: &Scope, table: &Table, target: &Target, path: &Path, transaction: &mut Transaction) -> Result<()> {
    let location = Some(scope.locate(path)?);
    if target.partition.parts.is_empty() {
        transaction.put_table(Table { location: location.clone(), ..table.clone() });
        if table.is_partitioned() {
            return Ok(());
        }
    }
    let Partition { values, layout, .. } = partition_spec::existing(scope, table, &target.partition)?.clone();
    transaction.put_partition(table, Partition { values, layout, location, ..Partition::default() });
    Ok(())
}

fn apply(scope: &Scope, table: &mut Table, change: &TableChange) -> Result<()> {
    match change {
        TableChange::SetProperties(properties) => definition::set_properties(table, properties),
        TableChange::UnsetProperties { if_exists, keys } => {
            for key in keys {
                if !unset(table, key) && !if_exists {
                    let error = Error::semantic(format!("{table} has no property '{key}'"));
                    return Err(error.suggesting(key, table.properties.keys()));
                }
            }
        }
        TableChange::Owner(owner) => table.owner = Some(owner.clone()),
        TableChange::Buckets(buckets) => {
            table.buckets = buckets.as_ref().map(|buckets| definition::buckets(table, buckets)).transpose()?;
        }
        TableChange::NotSorted => table.buckets.iter_mut().for_each(|buckets| buckets.sorted_by.clear()),
        TableChange::Skew(skew) => table.skew = skew.clone(),
        TableChange::AddConstraint(written) => {
            let constraint = definition::constraint(written, None);
            if table.constraints.iter().any(|other| other.name == constraint.name) {
                return Err(Error::semantic(format!("{table} already has a constraint of that name")));
            }
            table.constraints.push(constraint);
        }
        TableChange::DropConstraint(name) => {
            let position = table.constraints.iter().position(|constraint| constraint.name.as_ref() == Some(&name.text));
            let unknown = || Error::semantic(format!("{table} has no constraint `{}`", name.text)).at(name.span);
            let position = position.ok_or_else(unknown)?;
            table.constraints.remove(position);
        }
        TableChange::PartitionColumn(column) => retype_partition_column(scope, table, column)?,
    }
    Ok(())
}

/// Whether the table had the property.
fn unset(table: &mut Table, key: &str) -> bool {
    match key {
        "comment" => table.comment.take().is_some(),
        "EXTERNAL" if table.kind == Kind::External => std::mem::take(&mut table.kind) == Kind::External,
        _ => table.properties.remove(key).is_some(),
    }
}

fn retype_partition_column(scope: &Scope, table: &mut Table, written: &ColumnDefinition) -> Result<()> {
    let ColumnDefinition { name, ty, .. } = written;
    let position = table.partition_columns.iter().position(|column| column.name == name.text);
    let unknown = || Error::semantic(format!("{table} has no partition column `{}`", name.text)).at(name.span);
    let position = position.ok_or_else(unknown)?;
    for value in scope.catalog.partitions(table)?.values().filter_map(|partition| partition.values[position].as_ref()) {
        if partition_spec::canonical(value, ty)?.as_ref() != Some(value) {
            return Err(
                Error::semantic(format!("the partition value '{value}' would be another as {ty}")).at(name.span)
            );
        }
    }
    table.partition_columns[position] = definition::column(table, written);
    Ok(())
}
