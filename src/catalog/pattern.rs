//! Hadoop's path patterns: `*`, `?`, `[a-c]` and `{a,b}`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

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
