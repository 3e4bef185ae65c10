//! `ALTER TABLE` for columns, the serde and the file format. No file changes: each is read anew.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use super::{Scope, definition, partition_spec};
use crate::catalog::{Layout, Partition, Table, Transaction};
use crate::error::Result;
use crate::formats::{PARQUET_BY_POSITION, Storage, StoredAs};
use crate::syntax::ast::{Alter, ColumnChange, LayoutChange, Name, PartitionSpec, Place};

/// Without a `spec` the table changes, and its partitions keep their layouts unless the change cascades.
pub fn alter(
    scope: &Scope,
    old: &Table,
    spec: &PartitionSpec,
    change: &LayoutChange,
    transaction: &mut Transaction,
) -> Result<()> {
    let mut new = if spec.parts.is_empty() { changed(scope, old.clone(), change)? } else { old.clone() };
    new.layouts.clear();
    let chosen = if spec.parts.is_empty() { Vec::new() } else { partition_spec::some(scope, old, spec)? };
    let chosen: HashSet<_> = chosen.into_iter().map(|partition| &partition.values).collect();
    let cascades = spec.parts.is_empty() && matches!(change, LayoutChange::Columns { cascade: true, .. });

    let mut adopted = HashMap::new();
    for partition in scope.catalog.partitions(old)?.values().filter(|_| old.is_partitioned()) {
        let case = (partition.layout, chosen.contains(&partition.values));
        if let Entry::Vacant(unseen) = adopted.entry(case) {
            let Layout { columns, storage } = old.layout(partition.layout);
            let layout = match case {
                (_, true) => {
                    changed(scope, Table { columns, storage, buckets: None, ..old.clone() }, change)?.layout(None)
                }
                _ if cascades => Layout { columns: new.columns.clone(), storage },
                _ => Layout { columns, storage },
            };
            unseen.insert(new.adopt(layout));
        }
        let layout = adopted.get(&case).copied().flatten();
        if layout != partition.layout {
            transaction.put_partition(old, Partition { layout, ..partition.clone() });
        }
    }
    transaction.put_table(new);
    Ok(())
}

/// A notice if `alter` renames a column that the table's files are searched for by name.
pub fn hidden_values(table: &Table, alter: &Alter) -> Option<String> {
    let Alter::Layout(LayoutChange::Columns { change, .. }) = alter else { return None };
    let (old, new) = match change {
        ColumnChange::Rename { old, new } => (&old.text, &new.text),
        ColumnChange::Change { old, new, .. } => (&old.text, &new.name.text),
        ColumnChange::Add(_) | ColumnChange::Replace(_) => return None,
    };
    let by_position = [&table.properties, &table.storage.serde_properties]
        .iter()
        .any(|properties| properties.get(PARQUET_BY_POSITION).is_some_and(|value| value.eq_ignore_ascii_case("true")));
    (table.storage.stored_as == StoredAs::Parquet && !by_position && old != new).then(|| {
        format!(
            "{table}: Parquet columns are found by name, so `{new}` is NULL in files that call it `{old}`. To read \
             those values, SET TBLPROPERTIES ('{PARQUET_BY_POSITION}' = 'true') before rows are rewritten"
        )
    })
}

fn changed(scope: &Scope, mut table: Table, change: &LayoutChange) -> Result<Table> {
    let storage = &mut table.storage;
    match change {
        LayoutChange::Columns { change, .. } => change_columns(&mut table, change)?,
        LayoutChange::Serde(serde, properties) => {
            storage.serde = serde.as_ref().unwrap_or(&storage.serde).clone();
            storage.serde_properties.extend(properties.iter().cloned());
        }
        LayoutChange::UnsetSerdeProperties(keys) => storage.serde_properties.retain(|key, _| !keys.contains(key)),
        LayoutChange::FileFormat(clauses) => {
            let serde_properties = std::mem::take(&mut storage.serde_properties);
            *storage = Storage { serde_properties, ..definition::storage(clauses, Storage::default())? };
        }
    }
    definition::settle(scope, &mut table)?;
    Ok(table)
}

fn change_columns(table: &mut Table, change: &ColumnChange) -> Result<()> {
    match change {
        ColumnChange::Add(added) | ColumnChange::Replace(added) => {
            if matches!(change, ColumnChange::Replace(_)) {
                table.columns.drain(..).for_each(|column| _ = table.column_comments.remove(&column.name));
                table.constraints.retain(|constraint| constraint.column.is_none());
            }
            definition::add_columns(table, added);
        }
        ColumnChange::Rename { old, new } => _ = rename(table, old, new)?,
        ColumnChange::Change { old, new, place } => {
            let position = rename(table, old, &new.name)?;
            table.columns.remove(position);
            let position = match place {
                None => position,
                Some(Place::First) => 0,
                Some(Place::After(other)) => table.position(&other.text).map_err(|error| error.at(other.span))? + 1,
            };
            let column = definition::column(table, new);
            table.columns.insert(position, column);
        }
    }
    Ok(())
}

/// Renames a column wherever the definition mentions it, and gives its position.
fn rename(table: &mut Table, old: &Name, new: &Name) -> Result<usize> {
    let position = table.position(&old.text).map_err(|error| error.at(old.span))?;
    table.columns[position].name = new.text.clone();
    if let Some(comment) = table.column_comments.remove(&old.text) {
        table.column_comments.insert(new.text.clone(), comment);
    }
    let in_constraints = table.constraints.iter_mut().filter_map(|constraint| constraint.column.as_mut());
    let in_buckets = table
        .buckets
        .iter_mut()
        .flat_map(|buckets| buckets.columns.iter_mut().chain(buckets.sorted_by.iter_mut().map(|(name, _)| name)));
    in_constraints.chain(in_buckets).filter(|name| **name == old.text).for_each(|name| *name = new.text.clone());
    Ok(position)
}
