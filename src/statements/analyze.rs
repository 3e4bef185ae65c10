//! `ANALYZE TABLE`. The figures are for `DESCRIBE FORMATTED` to show: the planner looks at the files themselves.

use std::collections::HashMap;

use super::tree::Tree;
use super::{Scope, partition_spec, query};
use crate::catalog::{DEFAULT_PARTITION, Partition, Table, Transaction};
use crate::error::Result;
use crate::syntax::ast::{Name, Relation, Target};

pub fn analyze(
    scope: &Scope,
    target: &Target,
    columns: &[Name],
    scan: bool,
    transaction: &mut Transaction,
) -> Result<()> {
    let table = scope.stored_table(&target.table)?;
    columns.iter().try_for_each(|name| table.position(&name.text).map(drop).map_err(|error| error.at(name.span)))?;
    let names_values = target.partition.parts.iter().any(|part| part.value.is_some());
    let find = if names_values { partition_spec::some } else { partition_spec::matching };
    let partitions = find(scope, &table, &target.partition)?;
    let counts = scan.then(|| row_counts(scope, &table, target)).transpose()?;
    for partition in partitions {
        let sizes = scope.catalog.file_sizes(partition)?;
        let mut statistics = partition.statistics.clone();
        statistics.insert("numFiles".into(), sizes.len().to_string());
        statistics.insert("totalSize".into(), sizes.iter().sum::<u64>().to_string());
        if let Some(counts) = &counts {
            let texts: Vec<_> =
                partition.values.iter().map(|value| value.clone().or(Some(DEFAULT_PARTITION.into()))).collect();
            statistics.insert("numRows".into(), counts.get(&texts).cloned().unwrap_or_else(|| "0".into()));
        }
        transaction.put_partition(&table, Partition { statistics, ..partition.clone() });
    }
    Ok(())
}

/// By the texts of the partition values.
fn row_counts(scope: &Scope, table: &Table, target: &Target) -> Result<HashMap<Vec<Option<String>>, String>> {
    let tree = Tree(target.table.span());
    let text = |name: &str| tree.partition_text(tree.column(name));
    let given = table.partition_columns.iter().zip(partition_spec::given(scope, table, &target.partition)?);
    let conditions = given.filter_map(|(column, value)| {
        Some(tree.call("=", [text(&column.name), tree.string(value?.as_deref().unwrap_or(DEFAULT_PARTITION))]))
    });
    let keys = table.partition_columns.iter().map(|column| text(&column.name)).collect();
    let from = Relation::Table { name: target.table.clone(), sample: None, alias: None };
    let rows = query::texts(scope, &tree.counts(keys, from, tree.all(conditions)))?;
    Ok(rows.into_iter().filter_map(|mut row| row.pop().flatten().map(|count| (row, count))).collect())
}
