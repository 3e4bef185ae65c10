//! The files that a `dfs` command names.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use itertools::Itertools;

use crate::catalog::{FileSystem, matching_paths};
use crate::error::{Error, Result};

/// A file or folder, which need not exist.
#[derive(Clone)]
pub struct Item {
    /// In the user's own terms.
    pub shown: String,
    pub path: PathBuf,
    /// Whether it lies below the root of the mapped file system, and is not among the user's other files.
    is_mapped: bool,
}

impl Item {
    pub fn error(&self, cause: impl fmt::Display) -> Error {
        Error::io(Path::new(&self.shown), cause)
    }

    /// Does something to its local path.
    pub fn with<T>(&self, action: impl FnOnce(&Path) -> io::Result<T>) -> Result<T> {
        action(&self.path).map_err(|cause| self.error(cause))
    }

    pub fn join(&self, below: impl AsRef<Path>) -> Item {
        let shown = format!("{}/{}", self.shown.strip_suffix('/').unwrap_or(&self.shown), below.as_ref().display());
        Item { shown, path: self.path.join(below), is_mapped: self.is_mapped }
    }

    /// A link to a folder is not one, so that no walk leaves its tree or goes round in a circle.
    pub fn is_real_folder(&self) -> bool {
        self.path.is_dir() && !self.path.is_symlink()
    }

    /// What a folder holds, in order. A file stands for itself.
    pub fn contents(&self) -> Result<Vec<Item>> {
        if !self.path.is_dir() {
            return Ok(vec![self.clone()]);
        }
        let names: Vec<_> = self.with(|path| fs::read_dir(path)?.map_ok(|entry| entry.file_name()).collect())?;
        Ok(names.into_iter().sorted().map(|name| self.join(name)).collect())
    }

    /// Its contents, each folder followed by its own.
    pub fn descendants(&self) -> Result<Vec<Item>> {
        let mut all = Vec::new();
        for item in self.contents()? {
            let below = if item.is_real_folder() { item.descendants()? } else { Vec::new() };
            all.extend([item].into_iter().chain(below));
        }
        Ok(all)
    }

    /// A script that was written for a cluster must not delete a local folder that happens to have the same path.
    pub fn check_removable(&self) -> Result<()> {
        if self.is_mapped {
            return Ok(());
        }
        let help = "dfs removes only what is under hdfs://, or under / with --fs-root DIR";
        Err(self.error("this is a local path, which dfs leaves in place").with_help(help))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Local,
    Hadoop,
}

pub struct Paths<'a>(pub &'a FileSystem);

impl Paths<'_> {
    pub fn one(&self, text: &str, side: Side) -> Result<Item> {
        if side == Side::Local {
            return Ok(Item { shown: text.into(), path: self.0.path(&self.0.locate_local(text)?)?, is_mapped: false });
        }
        let location = self.0.locate(text)?;
        let item = Item { shown: text.into(), path: self.0.path(&location)?, is_mapped: location.is_mapped() };
        if item.is_mapped {
            // A file system always has its root.
            let root = self.0.resolve("hdfs:///")?;
            fs::create_dir_all(&root).map_err(|cause| Error::io(&root, cause))?;
        }
        Ok(item)
    }

    /// What exists at `text`, which may hold `*`, `?`, `[a-z]` and `{a,b}`.
    pub fn matching(&self, text: &str, side: Side) -> Result<Vec<Item>> {
        let literal = self.one(text, side)?;
        let is_there = literal.path.symlink_metadata().is_ok();
        let Some(wildcard) = text.find(['*', '?', '[', '{']).filter(|_| !is_there) else {
            return Ok(is_there.then_some(literal).into_iter().collect());
        };
        let folder = text[..wildcard].rfind('/').map_or(".", |slash| &text[..=slash]);
        let folder = self.one(folder, side)?;
        let inside = |path: PathBuf| {
            let below = path.to_str()?.strip_prefix(folder.path.to_str()?)?.trim_start_matches('/');
            // `.*` also matches the folder and its parent.
            below.split('/').all(|name| name != "." && name != "..").then(|| folder.join(below))
        };
        Ok(matching_paths(&literal.path)?.into_iter().filter_map(inside).collect())
    }

    /// All that `texts` match. Each must match something.
    pub fn existing(&self, texts: &[&str], side: Side) -> Result<Vec<Item>> {
        let find = |text: &&str| match self.matching(text, side)? {
            none if none.is_empty() => Err(Error::io(Path::new(text), "no such file or directory")),
            items => Ok(items),
        };
        texts.iter().map(find).flatten_ok().collect()
    }
}
