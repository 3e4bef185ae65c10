//! The files in a table's folder: which are data, and which of those may be deleted.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use regex::Regex;

use crate::error::{Error, Result};

const MARK: &str = "_0_hivelite_";
/// How much of a loaded file's name its copy keeps, so that the whole stays within what file systems allow.
const KEPT_NAME_BYTES: usize = 160;

static OURS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^[0-9]{6,}_0_hivelite_[0-9]{6,}_[0-9a-f]{8}(?:_copy_.*)?$").ok());

/// Hive's `000000_0_copy_1`, Spark's `part-00000-<uuid>-c000.snappy.orc` and MapReduce's `part-r-00000`.
static QUERY_OUTPUT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let hive = r"0[0-9]{5}_[0-9]{1,4}(?:_copy_[0-9]+)*";
    let map_reduce = r"part-(?:[mr]-)?[0-9]{5}(?:_copy_[0-9]+)*";
    let codec = r"(?:\.(?:gz|bz2|zst|deflate|snappy|lz4|lzo|orc|parquet))*";
    let spark = r"part-(?:r-)?[0-9]{5}-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}[-_.a-z0-9]*";
    Regex::new(&format!("^(?:(?:{hive}|{map_reduce}){codec}|{spark})$")).ok()
});

/// Who made a file, as far as its name tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// A query of hivelite's.
    Written,
    /// `LOAD DATA`.
    Copied,
    /// A query of Hive's or Spark's, or an export.
    QueryOutput,
    /// Anything else is the user's own, and is never deleted.
    User,
}

#[derive(Debug)]
pub struct Listed {
    pub path: PathBuf,
    pub origin: Origin,
}

/// The name for a table's file that a query wrote. It starts as Hive's do, sorts by `sequence` within its bucket, and
/// is never used twice.
pub fn written_name(bucket: usize, sequence: u64) -> String {
    format!("{bucket:06}{MARK}{sequence:06}_{:08x}", rand::random::<u32>())
}

/// The name for the copy of a loaded file. It ends as the original does, which tells its compression.
pub fn copy_name(sequence: u64, original: &Path) -> String {
    let name = original.file_name().unwrap_or_default().to_string_lossy().replace(char::is_control, "_");
    let start = name.ceil_char_boundary(name.len().saturating_sub(KEPT_NAME_BYTES));
    format!("{}_copy_{}", written_name(0, sequence), &name[start..])
}

/// The sequence number that puts a new file after those that we added before.
pub fn next_sequence(files: &[Listed]) -> u64 {
    let ours = files.iter().filter(|file| matches!(file.origin, Origin::Written | Origin::Copied));
    let sequence = |file: &Listed| file.path.file_name()?.to_str()?.split('_').nth(3)?.parse::<u64>().ok();
    ours.filter_map(sequence).max().map_or(0, |last| last.saturating_add(1))
}

/// Hadoop takes no file that starts with `.` or `_` for data.
pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| matches!(name.as_encoded_bytes(), [b'.' | b'_', ..]))
}

/// The data files in and below `folder`, by name. A folder that is not there has none, and a file stands for itself.
pub fn list(folder: &Path) -> Result<Vec<Listed>> {
    let mut files = Vec::new();
    match fs::metadata(folder) {
        Ok(file) if file.is_file() => files.push(Listed { path: folder.into(), origin: Origin::User }),
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        _ => walk(folder, true, &mut files)?,
    }
    Ok(files)
}

/// Files in a subfolder may be another table's, so only those of Hive's own subfolders count as `replaceable`.
fn walk(folder: &Path, replaceable: bool, files: &mut Vec<Listed>) -> Result<()> {
    for entry in entries(folder)? {
        let path = entry.path();
        if is_hidden(&path) {
            continue;
        }
        let name = entry.file_name();
        let name = name.to_string_lossy();
        let metadata = fs::metadata(&path).map_err(|error| Error::io(&path, error))?;
        let replaceable = replaceable && entry.file_type().is_ok_and(|kind| !kind.is_symlink());
        if metadata.is_dir() {
            walk(&path, replaceable && name.starts_with("HIVE_UNION_SUBDIR_"), files)?;
        } else if metadata.is_file() {
            let origin = if replaceable { origin(&name) } else { Origin::User };
            files.push(Listed { path, origin });
        }
    }
    Ok(())
}

/// What is directly in `folder`, by name.
pub fn entries(folder: &Path) -> Result<Vec<fs::DirEntry>> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|error| Error::io(folder, error))?;
    entries.sort_by_cached_key(fs::DirEntry::file_name);
    Ok(entries)
}

fn origin(name: &str) -> Origin {
    let matches = |pattern: &Option<Regex>| pattern.as_ref().is_some_and(|pattern| pattern.is_match(name));
    if name.contains(MARK) && matches(&OURS) {
        if name.contains("_copy_") { Origin::Copied } else { Origin::Written }
    } else if matches(&QUERY_OUTPUT) {
        Origin::QueryOutput
    } else {
        Origin::User
    }
}

/// The checksum that Hadoop keeps beside a local file, and would hold against the next file of that name.
pub(super) fn checksum_of(file: &Path) -> PathBuf {
    file.with_file_name(format!(".{}.crc", file.file_name().unwrap_or_default().to_string_lossy()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_tell_who_made_a_file() {
        assert_eq!(origin(&written_name(3, 7)), Origin::Written);
        assert_eq!(origin(&copy_name(1_000_000, "a/销售\n.csv".as_ref())), Origin::Copied);
        let spark = "part-00000-0b1f2c3d-1111-2222-3333-0123456789ab-c000.snappy.parquet";
        for name in ["000000_0", "000012_1_copy_2.gz", "part-r-00003", "part-00000", spark] {
            assert_eq!(origin(name), Origin::QueryOutput, "{name}");
        }
        let similar = ["202401_1", "000000_0.bak", "000000_0 (1)", "part-00000.csv", "part-1", "parts.txt", "data.orc"];
        for name in similar.into_iter().map(String::from).chain([written_name(0, 0) + ".bak"]) {
            assert_eq!(origin(&name), Origin::User, "{name}");
        }
    }

    #[test]
    fn a_long_name_keeps_its_end() {
        let name = copy_name(0, format!("{}.txt.gz", "中".repeat(80)).as_ref());
        assert!(name.len() < 255 && name.ends_with("中.txt.gz"));
    }
}
