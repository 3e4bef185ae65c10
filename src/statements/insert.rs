//! `INSERT`: plans the rows as their target stores them.

use std::collections::HashMap;
use std::fmt;

use datafusion::logical_expr::{LogicalPlan, Sort};

use super::export::{self, Directory};
use super::sink::{self, TableTarget};
use super::{Scope, partition_spec};
use crate::analyzer::Plan;
use crate::catalog::{Buckets, Table, Transaction, partition_name};
use crate::error::{Error, Result};
use crate::functions::{Registry, Typed};
use crate::syntax::ast::{self, Insert, InsertInto, Name, Query};
use crate::syntax::parser::parse_default;
use crate::types::{Field, Type};

/// A write that has not run yet.
pub struct PlannedWrite {
    pub plan: Plan,
    pub target: Target,
}

pub enum Target {
    Table(TableTarget),
    Directory(Directory),
}

/// Every branch is planned before any runs, so that a mistake in the last costs no time.
pub fn insert(scope: &Scope, inserts: &[Insert], transaction: &mut Transaction) -> Result<()> {
    let writes = inserts.iter().map(|insert| plan(scope, insert)).collect::<Result<Vec<_>>>()?;
    writes.into_iter().try_for_each(|write| write.run(scope, transaction))
}

pub fn plan(scope: &Scope, insert: &Insert) -> Result<PlannedWrite> {
    match &insert.into {
        InsertInto::Directory { path, storage } => export::plan(scope, path, storage, &insert.query),
        InsertInto::Table { target: ast::Target { table, partition }, overwrite, if_not_exists, columns } => {
            let table = scope.stored_table(table)?;
            let fixed = partition_spec::leading(scope, &table, partition)?;
            if *if_not_exists && (fixed.is_empty() || fixed.len() < table.partition_columns.len()) {
                return Err(
                    Error::semantic("IF NOT EXISTS needs a value for every partition column").at(partition.span)
                );
            }
            let name = partition_name(&table.partition_columns, &fixed);
            let skip = *if_not_exists && scope.catalog.partitions(&table)?.contains_key(&name);
            query_into(
                scope,
                TableTarget { skip, ..TableTarget::new(table, fixed, *overwrite) },
                columns,
                &insert.query,
            )
        }
    }
}

/// Plans `query` into the `listed` columns of the target or, with none listed, into all of them.
pub fn query_into(scope: &Scope, target: TableTarget, listed: &[Name], query: &Query) -> Result<PlannedWrite> {
    let filled = filled_columns(&target, listed)?;
    let types: Vec<_> = filled.iter().map(|column| column.ty.clone()).collect();
    let plan = scope.analyzer().query_into(query, &types)?;
    if plan.columns.len() != filled.len() {
        let (table, wanted, given) = (&target.table, filled.len(), plan.columns.len());
        let error = Error::semantic(format!("{table} takes {wanted} column(s) here, and is given {given}"));
        let names: Vec<_> = filled.iter().map(|column| column.name.as_str()).collect();
        return Err(error.at(query.span).with_help(format!("they are, in order: {}", names.join(", "))));
    }
    let names: Vec<_> = filled.iter().map(|column| column.name.clone()).collect();
    into_table(scope, target, plan, &names).map_err(|error| error.at(query.span))
}

fn filled_columns<'a>(target: &'a TableTarget, listed: &[Name]) -> Result<Vec<&'a Field>> {
    let all = target.table.columns.iter().chain(target.dynamic_columns());
    if listed.is_empty() {
        return Ok(all.collect());
    }
    let mut unlisted: HashMap<_, _> = all.map(|column| (&column.name, column)).collect();
    let filled = listed.iter().map(|name| {
        unlisted.remove(&name.text).ok_or_else(|| {
            let twice = || Error::semantic(format!("`{}` is listed twice", name.text));
            target.table.position(&name.text).err().unwrap_or_else(twice).at(name.span)
        })
    });
    filled.collect()
}

/// `names` says which of the target's columns each column of `plan` fills.
pub fn into_table(scope: &Scope, target: TableTarget, plan: Plan, names: &[String]) -> Result<PlannedWrite> {
    let table = &target.table;
    let mut given: HashMap<_, _> = names.iter().zip(plan.exprs()).collect();
    let mut stored = |column: &Field| {
        let value = given.remove(&column.name).map_or_else(|| default(scope, table, column), Ok);
        value
            .and_then(|value| value.cast(&column.ty))
            .map_err(|error| error.within(format!("the column `{}`", column.name)))
    };
    let mut columns = Vec::new();
    for column in &table.columns {
        columns.push((column.name.clone(), stored(column)?));
    }
    for column in target.dynamic_columns() {
        columns.push((column.name.clone(), stored(column)?.cast(&Type::String)?));
    }
    let mut plan = plan.project(columns)?;
    if let Some(buckets) = &table.buckets {
        plan = into_buckets(scope, table, buckets, plan)?;
    }
    Ok(PlannedWrite { plan, target: Target::Table(target) })
}

/// The value of a column that is not listed.
fn default(scope: &Scope, table: &Table, column: &Field) -> Result<Typed> {
    let own = table.constraints.iter().filter(|constraint| constraint.column.as_ref() == Some(&column.name));
    match own.filter_map(|constraint| parse_default(&constraint.definition)).next_back() {
        Some(value) => scope.analyzer().constant(&value).map_err(|error| Error::semantic(error.message())),
        None => Typed::null(column.ty.clone()),
    }
}

/// Adds each row's hash as a last column, and sorts the rows as the buckets are to be.
fn into_buckets(scope: &Scope, table: &Table, buckets: &Buckets, plan: Plan) -> Result<Plan> {
    let values = plan.exprs();
    let keys = buckets.columns.iter().map(|name| Ok(values[table.position(name)?].clone())).collect::<Result<_>>()?;
    let hash = Registry::built_in().scalar("hash", keys, &scope.context)?;
    let columns = plan.columns.iter().map(|column| column.name.clone()).zip(values);
    let columns = columns.chain([("bucket".into(), hash)]).collect();
    let mut plan = plan.project(columns)?;
    let values = plan.exprs();
    let key = |(name, descending): &(String, bool)| {
        Ok(values[table.position(name)?].expr.clone().sort(!descending, !descending))
    };
    let expr = buckets.sorted_by.iter().map(key).collect::<Result<Vec<_>>>()?;
    if !expr.is_empty() {
        plan.logical = LogicalPlan::Sort(Sort { expr, input: plan.logical.into(), fetch: None });
    }
    Ok(plan)
}

impl PlannedWrite {
    pub fn run(self, scope: &Scope, transaction: &mut Transaction) -> Result<()> {
        match &self.target {
            Target::Table(target) if target.skip => Ok(()),
            Target::Table(target) => sink::write(scope, target, self.plan, transaction),
            Target::Directory(directory) => export::write(scope, directory, self.plan, transaction),
        }
    }
}

/// What becomes of the rows, for `EXPLAIN`.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let target = match self {
            Target::Directory(directory) => return write!(f, "overwrite the directory {}", directory.path),
            Target::Table(target) => target,
        };
        let (verb, table) = (if target.overwrite { "overwrite" } else { "append to" }, &target.table);
        write!(f, "{verb} {}.{}", table.database, table.name)?;
        if table.is_partitioned() {
            let fixed = partition_name(&table.partition_columns, &target.fixed);
            let dynamic = target.dynamic_columns().iter().map(|column| format!("{}=*", column.name));
            let levels: Vec<_> = [fixed].into_iter().filter(|fixed| !fixed.is_empty()).chain(dynamic).collect();
            write!(f, ", partition {}", levels.join("/"))?;
        }
        Ok(())
    }
}
