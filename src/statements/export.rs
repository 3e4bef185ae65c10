//! `INSERT OVERWRITE [LOCAL] DIRECTORY`.

use std::collections::HashSet;

use super::insert::{PlannedWrite, Target};
use super::{Scope, definition, sink};
use crate::analyzer::Plan;
use crate::catalog::{Location, Transaction};
use crate::error::Result;
use crate::formats::{Format, Storage};
use crate::functions::Typed;
use crate::syntax::ast::{Path, Query, StorageClauses};
use crate::types::{Field, Type};

pub struct Directory {
    /// As written.
    pub path: String,
    location: Location,
    format: Format,
}

pub fn plan(scope: &Scope, path: &Path, clauses: &StorageClauses, query: &Query) -> Result<PlannedWrite> {
    let storage = definition::storage(clauses, Storage::default())?;
    let format = Format::new(&storage, [], false).map_err(|error| error.at(clauses.span))?;
    let directory = Directory { path: path.text.clone(), location: scope.locate(path)?, format };
    let plan = scope.analyzer().query(query)?;
    let mut names = HashSet::new();
    let stored = |(position, (column, value)): (usize, (&Field, Typed))| {
        let name = if names.insert(column.name.clone()) { column.name.clone() } else { format!("_col{position}") };
        let as_text = matches!(column.ty, Type::Void | Type::IntervalYearMonth | Type::IntervalDayTime);
        Ok((name, if as_text || storage.has_only_strings() { value.cast(&Type::String)? } else { value }))
    };
    let columns = plan.columns.iter().zip(plan.exprs()).enumerate().map(stored).collect::<Result<_>>()?;
    Ok(PlannedWrite { plan: plan.project(columns)?, target: Target::Directory(directory) })
}

/// Scripts that go on to read an export expect Hive's name for its file, and expect the file even with no rows.
pub fn write(scope: &Scope, directory: &Directory, plan: Plan, transaction: &mut Transaction) -> Result<()> {
    let folder = transaction.open(&directory.location, None, true)?;
    let path = transaction.stage(&folder, |sequence| format!("{sequence:06}_0"))?;
    let mut writer = sink::create(&path, &directory.format, &plan.columns)?;
    for batch in scope.engine.run(plan.logical)? {
        writer.write(&batch?)?;
    }
    writer.finish()
}
