//! Hadoop's path patterns: `*`, `?`, `[a-c]` and `{a,b}`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::folder::is_hidden;
use crate::error::{Error, Result};
use crate::s3::{self, Object};

const MAX_ALTERNATIVES: usize = 10_000;

/// The paths that `pattern` matches, by name. The part of it that exists as written is taken as written.
pub fn matching_paths(pattern: &Path) -> Result<Vec<PathBuf>> {
    let base = pattern.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new(""));
    let rest = pattern.strip_prefix(base).unwrap_or(pattern).to_string_lossy();
    if rest.is_empty() {
        return Ok(vec![pattern.into()]);
    }
    let base = glob::Pattern::escape(&base.to_string_lossy());
    let mut found = BTreeSet::new();
    for alternative in alternatives(&rest)? {
        let paths = glob::glob(&Path::new(&base).join(alternative).to_string_lossy());
        for path in paths.map_err(|error| Error::io(pattern, error.msg))? {
            found.insert(path.map_err(|error| Error::io(error.path(), error.error()))?);
        }
    }
    Ok(found.into_iter().collect())
}

/// The objects that `pattern` matches, and those directly in the folders that it matches, unless they are hidden.
pub fn matching_objects(pattern: &Path) -> Result<Vec<Object>> {
    let is_plain = |folder: &&Path| !folder.to_string_lossy().contains(['*', '?', '[', '{']);
    let base = pattern.ancestors().find(is_plain).unwrap_or(pattern);
    let rest = alternatives(&pattern.strip_prefix(base).unwrap_or(pattern).to_string_lossy())?;
    let patterns = rest.iter().map(|text| glob::Pattern::new(text).map_err(|error| Error::io(pattern, error.msg)));
    let patterns = patterns.collect::<Result<Vec<_>>>()?;
    let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
    let matches = |below: &Path| patterns.iter().any(|pattern| pattern.matches_path_with(below, options));
    let mut found = Vec::new();
    for object in s3::list(base)? {
        let below = object.path.strip_prefix(base).unwrap_or(&object.path);
        match below.ancestors().position(matches).filter(|_| object.size > 0 && !below.ancestors().any(is_hidden)) {
            Some(0 | 1) => found.push(object),
            Some(_) => return Err(nested_folder(object.path.parent().unwrap_or(base))),
            None => {}
        }
    }
    Ok(found)
}

pub fn nested_folder(path: &Path) -> Error {
    let help = "LOAD DATA does not look into subfolders: load each, or match their files with a pattern: dir/*/*";
    Error::io(path, "this is a folder inside the folder").with_help(help)
}

fn alternatives(pattern: &str) -> Result<Vec<String>> {
    let (mut open, mut expanded, mut steps) = (vec![pattern.to_string()], Vec::new(), 0);
    while let Some(text) = open.pop() {
        match text.split_once('}').and_then(|(before, after)| Some((before.rsplit_once('{')?, after))) {
            Some(((before, choices), after)) => {
                steps += choices.split(',').count();
                if steps > MAX_ALTERNATIVES {
                    return Err(Error::limit(format!("the path has more than {MAX_ALTERNATIVES} alternatives")));
                }
                open.extend(choices.split(',').map(|choice| [before, choice, after].concat()));
            }
            None => expanded.push(text),
        }
    }
    Ok(expanded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_looks_like_a_pattern_is_not_one() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("[2024] data");
        std::fs::create_dir(&folder).unwrap();
        ["a1", "b1", "c1", "a2"].iter().for_each(|name| std::fs::write(folder.join(name), "").unwrap());
        assert_eq!(matching_paths(&folder.join("{b,a,{a,d}}*1")).unwrap(), [folder.join("a1"), folder.join("b1")]);
        assert!(matching_paths(&folder.join("{a,b}".repeat(40))).is_err());
    }
}
