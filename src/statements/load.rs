//! `LOAD DATA`: copies files into a table, and checks that they hold what it says.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::RecordBatch;

use super::outlet::Outlet;
use super::sink::TableTarget;
use super::{Scope, insert, partition_spec};
use crate::analyzer::Plan;
use crate::catalog::{Transaction, folder, matching_objects, matching_paths, nested_folder};
use crate::error::{Error, Result};
use crate::execution::scan::{PartitionSnapshot, TableSnapshot};
use crate::formats::{ColumnCache, DataFile, Format, Layout, Origin};
use crate::output::Output;
use crate::s3::{self, Object};
use crate::syntax::ast::Load;
use crate::temporary::TemporaryFolder;
use crate::types::Field;

/// A file to load.
struct Source {
    path: PathBuf,
    /// If it is in S3.
    object: Option<Object>,
}

impl Source {
    fn open(&self) -> Result<Arc<DataFile>> {
        Ok(Arc::new(match &self.object {
            Some(object) => DataFile::in_s3(object, Origin::User),
            None => DataFile::on_disk(&self.path, Origin::User)?,
        }))
    }

    fn copy_to(&self, copy: &Path) -> Result<()> {
        if let Some(object) = &self.object {
            return object.download(copy);
        }
        let copied = reflink_copy::reflink_or_copy(&self.path, copy);
        copied.map(drop).map_err(|error| Error::io(&self.path, error).within("cannot copy"))
    }

    fn private_copy(&self, format: &Format, cache: &ColumnCache) -> Result<DataFile> {
        if self.object.is_none() {
            return DataFile::private_copy(&self.path, format, cache);
        }
        let folder = TemporaryFolder::new()?;
        let copy = folder.path().join("object");
        self.copy_to(&copy)?;
        Ok(DataFile::private_copy(&copy, format, cache)?.named(self.path.display().to_string()))
    }
}

pub fn load(scope: &Scope, load: &Load, transaction: &mut Transaction) -> Result<Output> {
    let table = scope.stored_table(&load.target.table)?;
    let values = partition_spec::leading(scope, &table, &load.target.partition)?;
    let path = scope.catalog.files().address(&scope.locate(&load.path)?)?;
    let sources = if s3::names_object(&path) { objects(&path) } else { local_files(&path) };
    let sources = sources.map_err(|error| not_found_help(error, load).at(load.path.span))?;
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
    sources: &[Source],
    transaction: &mut Transaction,
) -> Result<Output> {
    let table = target.table.clone();
    let (columns, format) =
        ([&table.columns, target.dynamic_columns()].concat(), table.format(&table.storage, scope.settings)?);
    let files = sources.iter().map(Source::open).collect::<Result<Vec<_>>>()?;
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
    if scope.engine.run_here(plan.logical.clone())?.find(|batch| !is_blank(batch)).transpose()?.is_none() {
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
    source: &Source,
    overwrite: bool,
    outlet: &mut Outlet,
    transaction: &mut Transaction,
) -> Result<Arc<DataFile>> {
    if !overwrite && outlet.folder().is_some_and(|own| source.path.parent() == Some(&own.folder)) {
        // The table has this file already, and a copy would double its rows.
        return source.open();
    }
    let Some(copy) = outlet.stage(transaction, |sequence| folder::copy_name(sequence, &source.path))? else {
        let file = Arc::new(source.private_copy(&outlet.format, scope.engine.cache())?);
        outlet.hold(file.clone());
        return Ok(file);
    };
    source.copy_to(&copy)?;
    Ok(Arc::new(DataFile::on_disk(&copy, Origin::Copied)?.named(source.path.display().to_string())))
}

fn not_found_help(error: Error, load: &Load) -> Error {
    let is_local_file = !load.path.local && Path::new(&load.path.text).exists();
    if is_local_file && error.help().is_none() {
        error.with_help("for a local file, write LOCAL INPATH")
    } else {
        error
    }
}

fn objects(path: &Path) -> Result<Vec<Source>> {
    let objects = matching_objects(path)?;
    if objects.is_empty() {
        return Err(Error::io(path, "there is no such object"));
    }
    Ok(objects.into_iter().map(|object| Source { path: object.path.clone(), object: Some(object) }).collect())
}

/// The files that `path` means: itself, those in it, or those that it matches and those in folders that it matches.
fn local_files(path: &Path) -> Result<Vec<Source>> {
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
            return Err(nested_folder(file));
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
    Ok(files.into_iter().map(|path| Source { path, object: None }).collect())
}
