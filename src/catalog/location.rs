//! Hive's paths, and the local folders that stand for them.

use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::s3;
use crate::temporary::TemporaryFolder;

/// Stands for HDFS in a warehouse, without `--fs-root`. The dot keeps it apart from every table's folder.
const DEFAULT_ROOT: &str = "hdfs.root";
const MAPPED_SCHEMES: [&str; 3] = ["hdfs", "viewfs", "webhdfs"];
const S3_SCHEMES: [&str; 3] = ["s3", "s3a", "s3n"];

/// A folder, in terms that stay true when the warehouse or the root of the mapped file system moves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Location {
    base: Base,
    /// Has no `..`, and is absolute only if local.
    path: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Base {
    Warehouse,
    Local,
    /// The scheme and host as written, which are only shown.
    Mapped(String),
    Bucket {
        /// As written, which is only shown.
        scheme: String,
        name: String,
    },
}

impl Location {
    pub(super) fn warehouse() -> Self {
        Self { base: Base::Warehouse, path: PathBuf::new() }
    }

    /// `below` is made of escaped names.
    pub fn join(&self, below: impl AsRef<Path>) -> Self {
        Self { base: self.base.clone(), path: self.path.components().chain(below.as_ref().components()).collect() }
    }

    /// Follows a path that a user wrote, which must not lead out of this folder.
    pub fn below(&self, path: &str) -> Result<Self> {
        let mut below = PathBuf::new();
        for component in Path::new(path).components() {
            match component {
                Component::Normal(name) => below.push(name),
                Component::ParentDir if !below.pop() => {
                    return Err(Error::semantic(format!("{path} leads out of the folder where it starts")));
                }
                _ => {}
            }
        }
        Ok(self.join(below))
    }

    /// Whether it is in the file system that stands for HDFS.
    pub fn is_mapped(&self) -> bool {
        matches!(self.base, Base::Mapped(_))
    }

    pub fn is_in_s3(&self) -> bool {
        matches!(self.base, Base::Bucket { .. })
    }

    /// Where this is once the folder `from` has become `to`.
    pub fn moved(&self, from: &Location, to: &Location) -> Self {
        match self.path.strip_prefix(&from.path) {
            Ok(below) if self.base == from.base => to.join(below),
            _ => self.clone(),
        }
    }
}

/// Maps locations to local paths. What has no lasting place goes to a temporary folder, made when first needed.
pub struct FileSystem {
    warehouse: Option<PathBuf>,
    root: Option<PathBuf>,
    scratch: OnceLock<TemporaryFolder>,
}

impl FileSystem {
    pub(super) fn new(warehouse: Option<&Path>, root: Option<&Path>) -> Result<Self> {
        if let Some(url) = warehouse.into_iter().chain(root).find(|path| path.to_string_lossy().contains("://")) {
            return Err(Error::io(url, "this has to be a folder").with_help("give a database or a table a LOCATION"));
        }
        let (warehouse, root) = (warehouse.map(absolute).transpose()?, root.map(absolute).transpose()?);
        Ok(Self { warehouse, root, scratch: OnceLock::new() })
    }

    /// The local path for a path of Hive's file system, as `dfs` takes it.
    pub fn resolve(&self, text: &str) -> Result<PathBuf> {
        self.path(&self.locate(text)?)
    }

    /// The path that follows `LOCAL`, which is never mapped.
    pub fn locate_local(&self, text: &str) -> Result<Location> {
        let path = match split_url(text) {
            None => absolute(Path::new(text))?,
            Some((scheme, _, path)) if scheme == "file" => absolute(Path::new(path))?,
            Some(_) => return Err(Error::semantic(format!("{text} is not a local path")).with_help("leave out LOCAL")),
        };
        Ok(match self.warehouse.as_ref().and_then(|warehouse| path.strip_prefix(warehouse).ok()) {
            Some(below) => Location::warehouse().join(below),
            None => Location { base: Base::Local, path },
        })
    }

    /// The local path of a script or a resource, which is mapped only if it has a scheme.
    pub fn resolve_own(&self, text: &str) -> Result<PathBuf> {
        self.path(&self.locate_own(text)?)
    }

    pub fn locate_own(&self, text: &str) -> Result<Location> {
        if split_url(text).is_some() { self.locate(text) } else { self.locate_local(text) }
    }

    pub fn locate(&self, text: &str) -> Result<Location> {
        let (prefix, path) = match split_url(text) {
            Some((scheme, host, path)) if MAPPED_SCHEMES.contains(&&*scheme) => (format!("{scheme}://{host}"), path),
            Some((scheme, name, path)) if S3_SCHEMES.contains(&&*scheme) => {
                if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)) {
                    let help = "write s3://BUCKET/PATH. Credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
                    return Err(Error::semantic("this is not the name of a bucket").with_help(help));
                }
                return Location { base: Base::Bucket { scheme, name: name.into() }, path: PathBuf::new() }.below(path);
            }
            Some((scheme, ..)) if scheme != "file" => {
                let error = Error::semantic(format!("the file system `{scheme}` is not supported"));
                return Err(error.with_help("use a local path, hdfs:// or s3://"));
            }
            None if self.root.is_some() && text.starts_with('/') => ("hdfs://".into(), text),
            _ => return self.locate_local(text),
        };
        Location { base: Base::Mapped(prefix), path: PathBuf::new() }.below(path)
    }

    /// The local path, for what cannot be in S3.
    pub fn path(&self, location: &Location) -> Result<PathBuf> {
        let path = self.address(location)?;
        if location.is_in_s3() {
            return Err(Error::io(&path, "only tables, LOAD DATA and INSERT OVERWRITE DIRECTORY reach S3"));
        }
        Ok(path)
    }

    /// The local path, or that of an object in S3.
    pub fn address(&self, location: &Location) -> Result<PathBuf> {
        let base = match (&location.base, &self.root) {
            (Base::Bucket { name, .. }, _) => return Ok(Path::new(s3::SCHEME).join(name).join(&location.path)),
            (Base::Local, _) => return Ok(location.path.clone()),
            (Base::Warehouse, _) => self.home()?.to_path_buf(),
            (Base::Mapped(_), Some(root)) => root.clone(),
            (Base::Mapped(_), None) => self.home()?.join(DEFAULT_ROOT),
        };
        Ok(base.components().chain(location.path.components()).collect())
    }

    /// The location as `DESCRIBE` shows it and `LOCATION` takes it.
    pub fn url(&self, location: &Location) -> Result<String> {
        Ok(match &location.base {
            Base::Mapped(prefix) => format!("{prefix}/{}", location.path.display()),
            Base::Bucket { scheme, name } => format!("{scheme}://{name}/{}", location.path.display()),
            _ => format!("file:{}", self.path(location)?.display()),
        })
    }

    /// The folder in which a change to `location` is staged: the warehouse, the table's folder, or itself.
    pub fn staging_root(&self, location: &Location, table: Option<&Location>) -> Result<PathBuf> {
        if location.base == Base::Warehouse {
            return self.home().map(Path::to_path_buf);
        }
        let path = self.address(location)?;
        let table = table.map(|table| self.address(table)).transpose()?;
        Ok(table.filter(|table| path.starts_with(table)).unwrap_or(path))
    }

    /// Whether `path` outlives the session, and so is worth flushing to the disk.
    pub fn is_lasting(&self, path: &Path) -> bool {
        self.scratch.get().is_none_or(|scratch| !path.starts_with(scratch.path()))
    }

    pub(super) fn warehouse(&self) -> Option<&Path> {
        self.warehouse.as_deref()
    }

    fn home(&self) -> Result<&Path> {
        if let Some(home) = self.warehouse().or(self.scratch.get().map(TemporaryFolder::path)) {
            return Ok(home);
        }
        let scratch = TemporaryFolder::new()?;
        Ok(self.scratch.get_or_init(|| scratch).path())
    }
}

/// The scheme in lower case, the host and the path of `scheme://host/path` or `scheme:/path`.
fn split_url(text: &str) -> Option<(String, &str, &str)> {
    let (scheme, rest) = text.split_once(':')?;
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        None => ("", rest),
    };
    let is_url = rest.starts_with('/') && scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric());
    is_url.then(|| (scheme.to_lowercase(), host, path))
}

/// Resolves `..` by name, as Hadoop does.
fn absolute(path: &Path) -> Result<PathBuf> {
    if path.as_os_str().is_empty() {
        return Err(Error::semantic("the path is empty"));
    }
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(path).map_err(|error| Error::io(path, error))?.components() {
        match component {
            Component::ParentDir => _ = resolved.pop(),
            other => resolved.push(other),
        }
    }
    Ok(resolved)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_map_under_the_root() {
        let mapped = FileSystem::new(Some("/w".as_ref()), Some("/root".as_ref())).unwrap();
        for text in ["hdfs://nn:8020/a/b", "HDFS:///a/b/", "hdfs:/a/x/../b", "/a//b"] {
            assert_eq!(mapped.resolve(text).unwrap(), Path::new("/root/a/b"), "{text}");
        }
        assert_eq!(mapped.resolve("file:///a/b").unwrap(), Path::new("/a/b"));
        assert_eq!(mapped.path(&mapped.locate_local("/a/b").unwrap()).unwrap(), Path::new("/a/b"));
        for text in ["/a/../../etc", "hdfs://nn/..", "oss://bucket/a", ""] {
            assert!(mapped.resolve(text).is_err(), "{text}");
        }
    }

    #[test]
    fn without_a_root_only_urls_are_mapped() {
        let plain = FileSystem::new(Some("/w".as_ref()), None).unwrap();
        assert_eq!(plain.resolve("hdfs://nn/a").unwrap(), Path::new("/w/hdfs.root/a"));
        assert_eq!(plain.resolve("/a").unwrap(), Path::new("/a"));
    }
}
