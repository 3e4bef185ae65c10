//! `INSERT OVERWRITE [LOCAL] DIRECTORY`.

use std::collections::HashSet;
use std::fs;

use super::insert::{PlannedWrite, Target};
use super::{Scope, definition};
use crate::analyzer::Plan;
use crate::catalog::{Location, Properties, Transaction, folder};
use crate::error::{Error, Result};
use crate::execution::writing::create_file;
use crate::formats::{Format, Storage};
use crate::functions::Typed;
use crate::syntax::ast::{Path, Query, StorageClauses};
use crate::types::{Field, Type};

pub struct Directory {
    /// As written.
    pub path: String,
    location: Location,
    storage: Storage,
    format: Format,
}

pub fn plan(scope: &Scope, path: &Path, clauses: &StorageClauses, query: &Query) -> Result<PlannedWrite> {
    let storage = definition::storage(clauses, Storage::default())?;
    let format = Format::new(&storage, [], false).map_err(|error| error.at(clauses.span))?;
    let directory =
        Directory { path: path.text.clone(), location: scope.locate(path)?, storage: storage.clone(), format };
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
    let destination = transaction.open(&directory.location, None, true)?;
    // There, a new object could not take an old one's name and still be undone.
    let is_in_s3 = directory.location.is_in_s3();
    let mut name = String::new();
    let path = transaction.stage(&destination, |sequence| {
        name = if is_in_s3 { folder::written_name(0, sequence) } else { format!("{sequence:06}_0") };
        name.clone()
    })?;
    let mut writer = create_file(&path, &directory.format, &plan.columns)?;
    for batch in scope.engine.run(plan.logical)? {
        writer.write(&batch?)?;
    }
    writer.finish()?;
    if is_in_s3 || directory.format.describes_itself() {
        return Ok(());
    }
    let size = fs::metadata(&path).map_err(|error| Error::io(&path, error))?.len();
    let digest = folder::layout_digest(&directory.storage, &Properties::new(), &plan.columns);
    let mark = transaction.stage(&destination, |_| folder::export_mark(&name, size, digest))?;
    fs::write(&mark, "").map_err(|error| Error::io(&mark, error))
}
