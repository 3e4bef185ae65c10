//! The folder that a script or a worker runs in, where it finds the added files by their bare names.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::temporary::TemporaryFolder;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResourceKind {
    File,
    Jar,
    Archive,
}

impl ResourceKind {
    pub fn named(keyword: &str) -> Self {
        match keyword {
            "jar" => Self::Jar,
            "archive" => Self::Archive,
            _ => Self::File,
        }
    }
}

/// What `ADD` or `USING` named.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Resource {
    pub kind: ResourceKind,
    /// Local and absolute.
    pub path: PathBuf,
}

impl Resource {
    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        self.path.extension().and_then(OsStr::to_str).is_some_and(|own| extensions.contains(&own))
    }
}

pub enum Folder {
    /// Ours, if it has all the files.
    Current(PathBuf),
    /// Links to the files and to all that the current folder has, and the unpacked archives.
    Made(TemporaryFolder),
}

impl Folder {
    /// Of two resources with the same name, the later counts.
    pub fn with<'a>(resources: impl IntoIterator<Item = &'a Resource>) -> Result<Self> {
        let current = env::current_dir().map_err(|cause| Error::io(Path::new("."), cause))?;
        let wanted = resources.into_iter().filter(|resource| resource.kind != ResourceKind::Jar);
        let wanted: BTreeMap<_, _> =
            wanted.filter_map(|resource| Some((resource.path.file_name()?, resource))).collect();
        let is_here =
            |resource: &&Resource| resource.kind == ResourceKind::File && resource.path.parent() == Some(&current);
        if wanted.values().all(is_here) {
            return Ok(Self::Current(current));
        }
        let made = TemporaryFolder::new()?;
        let link = |target: &Path, name: &OsStr| {
            symlink(target, made.path().join(name)).map_err(|cause| Error::io(target, cause))
        };
        for (name, resource) in &wanted {
            match resource.kind {
                ResourceKind::Archive => unpack(resource, &made.path().join(name))?,
                _ => link(&resource.path, name)?,
            }
        }
        let entries = fs::read_dir(&current).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| !wanted.contains_key(&*entry.file_name())) {
            link(&entry.path(), &entry.file_name())?;
        }
        Ok(Self::Made(made))
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Current(path) => path,
            Self::Made(made) => made.path(),
        }
    }
}

/// As on a cluster, an archive becomes a folder of the same name.
fn unpack(archive: &Resource, folder: &Path) -> Result<()> {
    let (program, flag) = if archive.has_extension(&["zip", "jar"]) { ("unzip", "-qo") } else { ("tar", "-xf") };
    let unpacked = fs::create_dir(folder).and_then(|()| {
        Command::new(program).arg(flag).arg(&archive.path).current_dir(folder).stdin(Stdio::null()).output()
    });
    let why = match unpacked {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        Err(cause) => cause.to_string(),
    };
    Err(Error::io(&archive.path, format!("`{program}` cannot unpack it: {why}")))
}
