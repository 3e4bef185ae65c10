//! `SHOW`.

use itertools::Itertools;
use regex::RegexBuilder;

use super::describe::pad;
use super::tree::Tree;
use super::{Scope, details, partition_spec, query, show_create};
use crate::catalog::{DEFAULT_PARTITION, Table, partition_name};
use crate::error::{Error, Result};
use crate::output::Rows;
use crate::syntax::ast::{Alias, Body, Literal, Query, Show, Target};
use crate::types::Type;

pub fn show(scope: &Scope, show: &Show) -> Result<Rows> {
    Ok(match show {
        Show::Databases(pattern) => {
            list("database_name", like(scope.catalog.databases().map(|database| &*database.name), pattern.as_deref())?)
        }
        Show::Tables { database, pattern, only_views } => {
            let tables = scope.catalog.tables(&scope.database(database.as_ref())?.name);
            let names = tables.filter(|table| !only_views || table.view().is_some()).map(|table| &*table.name);
            list("tab_name", like(names.dedup(), pattern.as_deref())?)
        }
        Show::TableExtended { database, pattern, partition } => {
            let database = &scope.database(database.as_ref())?.name;
            let mut lines = Vec::new();
            for name in like(scope.catalog.tables(database).map(|table| &*table.name).dedup(), Some(pattern))? {
                lines.extend(details::file_summary(scope, &*scope.catalog.table(database, &name)?, partition)?);
            }
            list("tab_name", lines)
        }
        Show::Columns(table, pattern) => {
            let table = scope.table(table)?;
            let names = like(table.all_columns().map(|column| &*column.name), pattern.as_deref())?;
            list("field", names.iter().map(|name| pad(scope, name)).collect())
        }
        Show::Partitions(target, query) => list("partition", partitions(scope, target, query.as_deref())?),
        Show::Properties { table, key } => {
            let table = scope.table(table)?;
            let mut properties = details::properties(scope, &table)?;
            let rows = match key {
                None => properties.into_iter().map(|(key, value)| vec![key, value]).collect(),
                Some(key) => {
                    let missing = || format!("Table {}.{} does not have property: {key}", table.database, table.name);
                    vec![vec![properties.remove(key).unwrap_or_else(missing), " ".into()]]
                }
            };
            Rows::of_text(&["prpt_name", "prpt_value"], rows)
        }
        Show::CreateTable(table) => statement(&show_create::table(scope, &*scope.table(table)?)?),
        Show::CreateDatabase(name) => statement(&show_create::database(scope, scope.database(Some(name))?)?),
        Show::Functions(pattern) => list("tab_name", like(scope.functions.names(), pattern.as_deref())?),
    })
}

pub fn list(column: &str, values: Vec<String>) -> Rows {
    Rows::of_text(&[column], values.into_iter().map(|value| vec![value]).collect())
}

/// Bare lines in every output format, so that they can be pasted back.
fn statement(text: &str) -> Rows {
    Rows::of_lines([Ok(text.lines().map(String::from).collect())])
}

/// Hive's patterns are regular expressions in which `*` is any text. Hive 4's `%` is too.
fn like<'a>(names: impl Iterator<Item = &'a str>, pattern: Option<&str>) -> Result<Vec<String>> {
    let pattern = pattern.unwrap_or("*");
    let choices = pattern.split('|').map(|choice| choice.trim().replace(['*', '%'], ".*")).join("|");
    let regex =
        RegexBuilder::new(&format!("^(?:{choices})$")).case_insensitive(true).dot_matches_new_line(true).build();
    let invalid =
        |_| Error::semantic(format!("'{pattern}' is not a pattern")).with_help("use * for any text, and | for or");
    let regex = regex.map_err(invalid)?;
    Ok(names.filter(|name| regex.is_match(name)).map(String::from).collect())
}

fn partitions(scope: &Scope, target: &Target, query: Option<&Query>) -> Result<Vec<String>> {
    let table = scope.table(&target.table)?;
    if !table.is_partitioned() {
        return Err(Error::semantic(format!("{table} is not partitioned")).at(target.table.span()));
    }
    let values: Vec<_> =
        partition_spec::matching(scope, &table, &target.partition)?.into_iter().map(|p| &p.values).collect();
    match query.filter(|_| !values.is_empty()) {
        Some(query) => {
            Ok(query::texts(scope, &over_partitions(&table, &values, query))?.into_iter().flatten().flatten().collect())
        }
        None => Ok(values.iter().map(|values| partition_name(&table.partition_columns, values)).collect()),
    }
}

/// Completes `clauses` into a query for the names of the partitions that have `values`.
fn over_partitions(table: &Table, values: &[&Vec<Option<String>>], clauses: &Query) -> Query {
    const NAME: &str = "Name";
    let (tree, columns) = (Tree(clauses.span), &table.partition_columns);
    let row = |values: &&Vec<Option<String>>| {
        let cells = values.iter().zip(columns).map(|(value, column)| {
            let text = value.as_deref().or((column.ty == Type::String).then_some(DEFAULT_PARTITION));
            tree.cast(text.map_or(tree.literal(Literal::Null), |text| tree.string(text)), &column.ty)
        });
        cells.chain([tree.string(&partition_name(columns, values))]).collect()
    };
    let names = columns.iter().map(|column| &*column.name).chain([NAME]).map(|name| tree.name(name)).collect();
    let rows = Query::new(Body::Values(values.iter().map(row).collect()), clauses.span);
    let mut query = clauses.clone();
    if let Body::Select(select) = &mut query.body {
        select.items = vec![tree.column(NAME).into()];
        select.from = Some(tree.subquery(rows, Alias { columns: names, ..tree.alias(&table.name) }));
    }
    query
}
