//! The files in a table's folder: which are data, and which of those may be deleted.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use regex::Regex;

use super::{Properties, upload};
use crate::error::{Error, Result};
use crate::formats::Storage;
use crate::s3::{self, Object};
use crate::types::Field;

const MARK: &str = "_0_hivelite_";
const EXPORT_MARK: &str = ".hivelite";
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
    pub size: u64,
    /// If it is in S3.
    pub object: Option<Object>,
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

/// Whether this is one of the folders whose files only Hive's transaction log can make rows of.
pub(super) fn is_transactional(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let number =
        ["base_", "delta_", "delete_delta_"].iter().find_map(|kind| name.strip_prefix(kind)?.split('_').next());
    number.is_some_and(|number| number.len() == 7 && number.bytes().all(|digit| digit.is_ascii_digit()))
}

/// The data files in and below `folder`, by name. A folder that is not there has none, and a file stands for itself.
pub fn list(folder: &Path) -> impl Iterator<Item = Result<Listed>> + use<> {
    // Each path comes with whether the files in it, or it itself, may be replaced.
    let mut unseen = vec![(folder.to_path_buf(), true)];
    let folder = folder.to_path_buf();
    let mut next = move || {
        while let Some((path, replaceable)) = unseen.pop() {
            let kind = match fs::metadata(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound && path == folder => break,
                found => found.map_err(|error| Error::io(&path, error))?,
            };
            if kind.is_file() {
                let name = path.file_name().filter(|_| replaceable && path != folder).unwrap_or_default();
                return Ok(Some(Listed {
                    origin: origin(&name.to_string_lossy()),
                    size: kind.len(),
                    path,
                    object: None,
                }));
            }
            if kind.is_dir() {
                let inside =
                    entries(&path)?.into_iter().rev().map(|entry| (entry.path(), replaceable && is_own(&entry)));
                unseen.extend(inside.filter(|(path, _)| !is_hidden(path)));
            }
        }
        Ok(None)
    };
    std::iter::from_fn(move || next().transpose())
}

/// As [`list`], on a disk or in S3. `root` is where changes to `folder` are staged.
pub(super) fn list_committed(root: &Path, folder: &Path) -> Box<dyn Iterator<Item = Result<Listed>>> {
    if !s3::names_object(folder) {
        return Box::new(list(folder));
    }
    match upload::committed_objects(root, folder) {
        Ok(objects) => Box::new(data_objects(&objects, folder).into_iter().map(Ok)),
        Err(error) => Box::new(std::iter::once(Err(error))),
    }
}

/// The data files of `folder` among `objects`, which are in order. An empty one may stand for a folder.
pub(super) fn data_objects(objects: &[Object], folder: &Path) -> Vec<Listed> {
    let inside = objects[objects.partition_point(|object| *object.path < *folder)..].iter();
    let inside = inside.map_while(|object| Some((object, object.path.strip_prefix(folder).ok()?)));
    let data = inside.filter(|(object, below)| object.size > 0 && !below.ancestors().any(is_hidden));
    let listed = |(object, below): (&Object, &Path)| {
        let is_own = below.ancestors().skip(1).all(|folder| folder == Path::new("") || is_hives_subfolder(folder));
        let name = below.file_name().filter(|_| is_own).unwrap_or_default().to_string_lossy();
        Listed { path: object.path.clone(), origin: origin(&name), size: object.size, object: Some(object.clone()) }
    };
    data.map(listed).collect()
}

/// What is directly in `folder`, on a disk or in S3, and whether each is a folder. None if it is no folder.
pub fn children(folder: &Path) -> Result<Option<Vec<(PathBuf, bool)>>> {
    if s3::names_object(folder) {
        return Ok(Some(s3::entries(folder)?).filter(|entries| !entries.is_empty()));
    }
    let child = |entry: fs::DirEntry| (entry.path(), entry.path().is_dir());
    folder.is_dir().then(|| Ok(entries(folder)?.into_iter().map(child).collect())).transpose()
}

fn is_hives_subfolder(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("HIVE_UNION_SUBDIR_"))
}

/// A link is the user's, and a subfolder may be another table's unless it is one that Hive makes.
fn is_own(entry: &fs::DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_file() || (kind.is_dir() && is_hives_subfolder(&entry.path())))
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

/// An export has to have Hive's name, so an empty hidden file beside it says that we wrote it, and how. A table whose
/// `layout` is the same reads it back as it was written.
pub fn export_mark(file: &str, size: u64, layout: u32) -> String {
    format!(".{file}.{size}-{layout:08x}{EXPORT_MARK}")
}

/// Sums up what decides how a text file is read.
pub fn layout_digest(storage: &Storage, properties: &Properties, columns: &[Field]) -> u32 {
    let matters = |key: &&String| key.starts_with("skip.") || key.starts_with("serialization.");
    let types: Vec<_> = columns.iter().map(|column| &column.ty).collect();
    let all = (storage, properties.iter().filter(|(key, _)| matters(key)).collect::<Vec<_>>(), types);
    crc32fast::hash(&serde_json::to_vec(&all).unwrap_or_default())
}

/// The hidden files in `folder` that go when `files` do: Hadoop's checksums, Spark's `_SUCCESS` and our marks.
pub(super) fn companions(folder: &Path, files: &[Listed]) -> Result<Vec<PathBuf>> {
    let names: HashSet<_> = files.iter().filter_map(|file| file.path.file_name()?.to_str()).collect();
    let belongs = |name: &str| {
        let marked = || Some(name.strip_suffix(EXPORT_MARK)?.rsplit_once('.')?.0);
        let of = name.strip_suffix(".crc").or_else(marked).and_then(|name| name.strip_prefix('.'));
        name == "_SUCCESS" || of.is_some_and(|of| of == "_SUCCESS" || names.contains(of))
    };
    let found = if files.is_empty() || s3::names_object(folder) { Vec::new() } else { entries(folder)? };
    let found = found.iter().filter(|entry| is_own(entry) && entry.file_name().to_str().is_some_and(belongs));
    Ok(found.map(fs::DirEntry::path).collect())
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
