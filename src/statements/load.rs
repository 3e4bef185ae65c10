//! `LOAD DATA`: copies files into a table, and checks that they hold what it says.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::RecordBatch;

use super::outlet::Outlet;
use super::sink::TableTarget;
use super::{Scope, insert, partition_spec};
use crate::analyzer::Plan;
use crate::catalog::{Transaction, folder, matching_paths};
use crate::error::{Error, Result};
use crate::execution::scan::{PartitionSnapshot, TableSnapshot};
use crate::formats::{DataFile, Format, Layout, Origin};
use crate::output::Output;
use crate::syntax::ast::Load;
use crate::types::Field;

pub fn load(scope: &Scope, load: &Load, transaction: &mut Transaction) -> Result<Output> {
    let table = scope.stored_table(&load.target.table)?;
    let values = partition_spec::leading(scope, &table, &load.target.partition)?;
    let path = scope.catalog.files().path(&scope.locate(&load.path)?)?;
    let sources = sources(&path).map_err(|error| not_found_help(error, load).at(load.path.span))?;
    if values.len() < table.partition_columns.len() {
        return load_partitions(scope, load, TableTarget::new(table, values, load.overwrite), &sources, transaction);
    }

    let mut outlet = Outlet::open(scope, &table, values, load.overwrite, transaction)?;
    let files = sources.iter().map(|source| {
        scope.cancellation.check()?;
        take_in(scope, source, load.overwrite, &mut outlet, transaction)
    });
    let files = files.collect::<Result<Vec<_>>>()?;
    let output = check(scope, &files, &outlet.format, &table.columns)?;
    outlet.close(&table, transaction);
    Ok(output)
}

fn check(scope: &Scope, files: &[Arc<DataFile>], format: &Format, columns: &[Field]) -> Result<Output> {
    let layout = Layout::new(format.clone(), columns.to_vec());
    let notices = scope.engine.cache().check(files, &layout, &|| scope.cancellation.check().is_err())?;
    Ok(Output { notices, results: Vec::new() })
}

/// Since Hive 3, the partition values that the statement leaves out are the files' last columns.
fn load_partitions(
    scope: &Scope,
    load: &Load,
    target: TableTarget,
    sources: &[PathBuf],
    transaction: &mut Transaction,
) -> Result<Output> {
    let table = target.table.clone();
    let (columns, format) =
        ([&table.columns, target.dynamic_columns()].concat(), table.format(&table.storage, scope.settings)?);
    let files = sources.iter().map(|source| DataFile::on_disk(source, Origin::User).map(Arc::new));
    let files = files.collect::<Result<Vec<_>>>()?;
    let output = check(scope, &files, &format, &columns)?;
    let whole = PartitionSnapshot { values: Vec::new(), format, columns: columns.clone(), files: files.into() };
    let plan = Plan::of_snapshot(TableSnapshot {
        name: load.path.text.clone(),
        columns: columns.clone(),
        partition_columns: Vec::new(),
        partitions: vec![whole],
        cache: scope.engine.cache().clone(),
    })?;
    let is_blank = |batch: &Result<RecordBatch>| {
        batch.as_ref().is_ok_and(|batch| batch.column(columns.len() - 1).null_count() == batch.num_rows())
    };
    // Without that column in the files, PARTITION was more likely forgotten.
    if scope.engine.run(plan.logical.clone())?.find(|batch| !is_blank(batch)).transpose()?.is_none() {
        partition_spec::complete(scope, &table, &load.target.partition)?;
    }
    let names: Vec<_> = columns.into_iter().map(|column| column.name).collect();
    insert::into_table(scope, target, plan, &names)?.run(scope, transaction)?;
    // The check has said it all.
    scope.engine.cache().take_notices();
    Ok(output)
}

fn take_in(
    scope: &Scope,
    source: &Path,
    overwrite: bool,
    outlet: &mut Outlet,
    transaction: &mut Transaction,
) -> Result<Arc<DataFile>> {
    if !overwrite && outlet.folder().is_some_and(|own| source.parent() == Some(&own.folder)) {
        // The table has this file already, and a copy would double its rows.
        return DataFile::on_disk(source, Origin::User).map(Arc::new);
    }
    let Some(copy) = outlet.stage(transaction, |sequence| folder::copy_name(sequence, source))? else {
        let file = Arc::new(DataFile::private_copy(source, scope.engine.cache())?);
        outlet.hold(file.clone());
        return Ok(file);
    };
    reflink_copy::reflink_or_copy(source, &copy).map_err(|error| Error::io(source, error).within("cannot copy"))?;
    Ok(Arc::new(DataFile::on_disk(&copy, Origin::Copied)?.named(source.display().to_string())))
}

fn not_found_help(error: Error, load: &Load) -> Error {
    let is_local_file = !load.path.local && Path::new(&load.path.text).exists();
    if is_local_file && error.help().is_none() {
        error.with_help("for a local file, write LOCAL INPATH")
    } else {
        error
    }
}

/// The files that `path` means: itself, those in it, or those that it matches and those in folders that it matches.
fn sources(path: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for found in matching_paths(path)?.into_iter().filter(|found| found == path || !folder::is_hidden(found)) {
        if found.is_dir() {
            let inside = folder::entries(&found)?.into_iter().map(|entry| entry.path());
            files.extend(inside.filter(|file| !folder::is_hidden(file)));
        } else {
            files.push(found);
        }
    }
    for file in &files {
        let kind = fs::metadata(file).map_err(|error| Error::io(file, error))?;
        if kind.is_dir() {
            let help =
                "LOAD DATA does not look into subfolders: load each, or match their files with a pattern: dir/*/*";
            return Err(Error::io(file, "this is a folder inside the folder").with_help(help));
        } else if !kind.is_file() {
            return Err(Error::io(file, "this is not a regular file"));
        }
    }
    if files.is_empty() {
        let error = Error::io(path, if path.exists() { "the folder has no files" } else { "there is no such file" });
        let neighbours = path.parent().and_then(|parent| folder::entries(parent).ok()).unwrap_or_default();
        let names = neighbours.iter().map(|entry| entry.file_name().to_string_lossy().into_owned());
        return Err(error.suggesting(&path.file_name().unwrap_or_default().to_string_lossy(), names));
    }
    Ok(files)
}
