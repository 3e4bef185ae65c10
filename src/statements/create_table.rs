//! `CREATE TABLE`, with columns, `LIKE` or `AS SELECT`.

use std::sync::Arc;

use super::insert::{self, PlannedWrite};
use super::sink::TableTarget;
use super::{Scope, definition};
use crate::analyzer::Plan;
use crate::catalog::{Kind, Table, Transaction};
use crate::error::{Error, Result};
use crate::formats::Storage;
use crate::syntax::ast::CreateTable;

pub fn create(scope: &Scope, create: &CreateTable, transaction: &mut Transaction) -> Result<()> {
    let id = Table { temporary: create.temporary, ..definition::blank_table(scope, &create.name)? }.id();
    if let Some(existing) = scope.catalog.get(&id) {
        return create.if_not_exists.then_some(()).ok_or_else(|| definition::already_exists(existing, &create.name));
    }
    let (table, rows) = define(scope, create)?;
    transaction.create_table(&table)?;
    rows.map_or(Ok(()), |rows| rows.run(scope, transaction))
}

/// The table, and the write that fills it if it is made `AS SELECT`.
pub fn define(scope: &Scope, create: &CreateTable) -> Result<(Arc<Table>, Option<PlannedWrite>)> {
    let CreateTable { name, clauses, .. } = create;
    let mut table = definition::blank_table(scope, name)?;
    table.temporary = create.temporary;
    table.kind = if create.external { Kind::External } else { Kind::Managed };
    table.storage = Storage::named(scope.settings.get("hive.default.fileformat").unwrap_or_default())?;
    if let Some(like) = &create.like {
        copy_definition(&*scope.table(like)?, &mut table);
    }
    let plan = create.query.as_ref().map(|query| scope.analyzer().query(query)).transpose()?;
    if let Some(plan) = &plan {
        if let Some(column) = clauses.columns.iter().chain(&clauses.partition_columns).next() {
            let error = Error::semantic("CREATE TABLE AS takes its columns and their types from the query");
            return Err(error
                .at(column.name.span)
                .with_help("name and CAST them there; PARTITIONED BY takes names only"));
        }
        table.columns = plan.columns.clone();
    }
    definition::add_columns(&mut table, &clauses.columns);
    for written in &clauses.partition_columns {
        let column = definition::column(&mut table, written);
        table.partition_columns.push(column);
    }
    definition::partition_by(&mut table, &clauses.partition_names)?;
    table.constraints.extend(clauses.constraints.iter().map(|written| definition::constraint(written, None)));
    if let Some(buckets) = &clauses.buckets {
        table.buckets = Some(definition::buckets(&table, buckets)?);
    }
    table.comment = clauses.comment.clone();
    table.skew = clauses.skew.clone().or(table.skew);
    table.storage = definition::storage(&clauses.storage, table.storage)?;
    definition::set_properties(&mut table, &clauses.properties);
    if create.external {
        table.kind = Kind::External;
    }
    table.location = match &clauses.location {
        Some(path) => Some(scope.locate(path)?),
        None => scope.catalog.default_location(&table)?,
    };
    definition::settle(scope, &mut table).map_err(|error| error.at(name.span()))?;

    let table = Arc::new(table);
    let fill = |plan: Plan| {
        let names: Vec<_> = plan.columns.iter().map(|column| column.name.clone()).collect();
        insert::into_table(scope, TableTarget::new(table.clone(), Vec::new(), true), plan, &names)
    };
    let rows = plan.map(fill).transpose()?;
    Ok((table, rows))
}

/// As in Hive, `LIKE` leaves behind the comment and the properties, except those that say how ORC and Parquet are
/// compressed.
fn copy_definition(model: &Table, table: &mut Table) {
    table.columns = model.columns.clone();
    table.partition_columns = model.partition_columns.clone();
    table.column_comments = model.column_comments.clone();
    if model.view().is_none() {
        (table.buckets, table.skew, table.storage) = (model.buckets.clone(), model.skew.clone(), model.storage.clone());
        table.properties = model.properties.clone();
        table.properties.retain(|key, _| key.starts_with("orc.") || key.starts_with("parquet."));
    }
}
