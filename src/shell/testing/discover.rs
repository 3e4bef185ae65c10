//! Which files are tests.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::case::CaseFile;
use crate::error::{Error, Result};
use crate::syntax::command::{Command, Verb, words};

/// The files among `paths`, and the tests in the folders among them.
pub fn test_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if fs::metadata(path).map_err(|cause| Error::io(path, cause))?.is_dir() {
            files.extend(tests_in(path)?);
        } else {
            files.push(path.clone());
        }
    }
    Ok(files.into_iter().unique().collect())
}

/// Scripts with answers at any depth. In `folder` itself also those with none yet, unless a test runs them.
fn tests_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut scripts = Vec::new();
    collect_scripts(folder, &mut scripts).map_err(|cause| Error::io(folder, cause))?;
    let sourced: HashSet<_> = scripts.iter().flat_map(|path| sourced_by(path)).collect();
    scripts.retain(|path| {
        let has_answers = fs::read(path).is_ok_and(|text| memchr::memmem::find(&text, b"\n--# ").is_some());
        has_answers || (path.parent() == Some(folder) && !path.canonicalize().is_ok_and(|path| sourced.contains(&path)))
    });
    if scripts.is_empty() {
        return Err(Error::io(folder, "there are no tests in this folder"));
    }
    scripts.sort();
    Ok(scripts)
}

fn collect_scripts(folder: &Path, scripts: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            collect_scripts(&path, scripts)?;
        } else if path.extension().is_some_and(|extension| extension == "sql" || extension == "hql") {
            scripts.push(path);
        }
    }
    Ok(())
}

fn sourced_by(script: &Path) -> Vec<PathBuf> {
    let cases = CaseFile::read(script).map(|file| file.cases).unwrap_or_default();
    let commands = cases.iter().filter_map(|case| Command::parse(&case.statement.text));
    let paths =
        commands.filter(|command| command.verb == Verb::Source).map(|command| words(&command.argument()).join(" "));
    paths.filter_map(|path| script.parent()?.join(path).canonicalize().ok()).collect()
}
