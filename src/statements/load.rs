//! `LOAD DATA`: copies files into a table, and checks that they hold what it says.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::outlet::Outlet;
use super::{Scope, partition_spec};
use crate::catalog::{Transaction, folder, matching_paths};
use crate::error::{Error, Result};
use crate::formats::{DataFile, Layout, Origin};
use crate::output::Output;
use crate::syntax::ast::Load;

pub fn load(scope: &Scope, load: &Load, transaction: &mut Transaction) -> Result<Output> {
    let table = scope.stored_table(&load.target.table)?;
    let values = partition_spec::complete(scope, &table, &load.target.partition)?;
    let path = scope.catalog.files().path(&scope.locate(&load.path)?)?;
    let sources = sources(&path).map_err(|error| not_found_help(error, load).at(load.path.span))?;

    let mut outlet = Outlet::open(scope, &table, values, load.overwrite, transaction)?;
    let files = sources.iter().map(|source| {
        scope.cancellation.check()?;
        take_in(scope, source, load.overwrite, &mut outlet, transaction)
    });
    let files = files.collect::<Result<Vec<_>>>()?;
    let layout = Layout::new(outlet.format.clone(), table.columns.clone());
    let notices = scope.engine.cache().check(&files, &layout, &|| scope.cancellation.check().is_err())?;
    outlet.close(&table, transaction);
    Ok(Output { notices, results: Vec::new() })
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
