//! The `dfs` commands that write. A file appears whole or not at all.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;

use super::paths::{Item, Side};
use super::{Request, lines};
use crate::error::Result;
use crate::output::Output;

/// Owners, permissions and replication mean nothing without a cluster.
pub fn nothing(request: &Request) -> Result<Output> {
    request.paths.existing(&request.operands[1..], Side::Hadoop).map(|_| Output::default())
}

pub fn make_folders(request: &Request) -> Result<Output> {
    for text in request.operands {
        let folder = request.paths.one(text, Side::Hadoop)?;
        if folder.path.exists() && !request.has("-p") {
            return Err(folder.error("file exists"));
        }
        // Parents are made without `-p` too: a cluster has folders such as /tmp that an empty root lacks.
        folder.with(|path| fs::create_dir_all(path))?;
    }
    Ok(Output::default())
}

pub fn touch(request: &Request) -> Result<Output> {
    for text in request.operands {
        let file = request.paths.one(text, Side::Hadoop)?;
        match file.path.metadata() {
            Ok(found) if found.len() > 0 && request.name == "-touchz" => return Err(file.error("not an empty file")),
            Ok(_) => {}
            Err(_) => write(&[], &file)?,
        }
    }
    Ok(Output::default())
}

pub fn remove(request: &Request) -> Result<Output> {
    let is_recursive = request.has("-r") || request.has("-R") || request.name == "-rmr";
    let mut items = Vec::new();
    for text in request.operands {
        let paths = &request.paths;
        items.extend(if request.has("-f") {
            paths.matching(text, Side::Hadoop)
        } else {
            paths.existing(&[text], Side::Hadoop)
        }?);
    }
    let root = request.paths.one("hdfs:///", Side::Hadoop)?;
    for item in &items {
        item.check_removable()?;
        if item.path == root.path {
            return Err(item.error("the root cannot be removed"));
        } else if item.is_real_folder() && !is_recursive {
            return Err(item.error("is a directory").with_help("add -r"));
        }
    }
    for item in &items {
        item.with(|path| if item.is_real_folder() { fs::remove_dir_all(path) } else { fs::remove_file(path) })?;
    }
    Ok(lines(items.iter().map(|item| format!("Deleted {}", item.shown)).collect()))
}

pub fn remove_empty(request: &Request) -> Result<Output> {
    for folder in request.paths.existing(request.operands, Side::Hadoop)? {
        folder.check_removable()?;
        folder.with(|path| fs::remove_dir(path))?;
    }
    Ok(Output::default())
}

pub fn put(request: &Request) -> Result<Output> {
    copy(request, Side::Local, Side::Hadoop)
}

pub fn get(request: &Request) -> Result<Output> {
    copy(request, Side::Hadoop, Side::Local)
}

pub fn copy_within(request: &Request) -> Result<Output> {
    copy(request, Side::Hadoop, Side::Hadoop)
}

fn copy(request: &Request, from: Side, to: Side) -> Result<Output> {
    transfers(request, from, to)?.iter().try_for_each(|(source, target)| copy_tree(source, target))?;
    Ok(Output::default())
}

fn copy_tree(source: &Item, target: &Item) -> Result<()> {
    if !source.path.is_dir() {
        return write(std::slice::from_ref(source), target);
    }
    target.with(|path| fs::create_dir_all(path))?;
    let copy = |item: &Item| copy_tree(item, &target.join(item.path.file_name().unwrap_or_default()));
    source.contents()?.iter().try_for_each(copy)
}

pub fn rename(request: &Request) -> Result<Output> {
    let transfers = transfers(request, Side::Hadoop, Side::Hadoop)?;
    transfers.iter().try_for_each(|(source, _)| source.check_removable())?;
    transfers.iter().try_for_each(|(source, target)| target.with(|path| fs::rename(&source.path, path)))?;
    Ok(Output::default())
}

pub fn get_merged(request: &Request) -> Result<Output> {
    let (sources, target) = ends(request, Side::Hadoop, Side::Local)?;
    let mut files = sources.iter().map(Item::contents).collect::<Result<Vec<_>>>()?.concat();
    files.retain(|file| file.path.is_file());
    write(&files, &target).map(|()| Output::default())
}

fn ends(request: &Request, from: Side, to: Side) -> Result<(Vec<Item>, Item)> {
    let (sources, target) = request.operands.split_at(request.operands.len() - 1);
    Ok((request.paths.existing(sources, from)?, request.paths.one(target[0], to)?))
}

/// Each source and where it goes, once it is known that none would overwrite anything unasked.
fn transfers(request: &Request, from: Side, to: Side) -> Result<Vec<(Item, Item)>> {
    let (sources, target) = ends(request, from, to)?;
    let is_folder = target.path.is_dir() || target.shown.ends_with('/');
    if sources.len() > 1 && !is_folder {
        return Err(target.error("not a directory"));
    }
    let mut taken = std::collections::HashSet::new();
    let transfer = |source: Item| {
        let target = if is_folder { target.join(source.path.file_name().unwrap_or_default()) } else { target.clone() };
        if target.path.starts_with(&source.path) {
            Err(target.error(format!("this is {} itself, or inside it", source.shown)))
        } else if !taken.insert(target.path.clone()) || (target.path.exists() && !request.has("-f")) {
            Err(target.error("file exists"))
        } else {
            Ok((source, target))
        }
    };
    sources.into_iter().map(transfer).collect()
}

/// Makes `target` a file that holds `sources`, one after another.
fn write(sources: &[Item], target: &Item) -> Result<()> {
    let mut staged = target.with(|path| {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)
    })?;
    for source in sources {
        let mut file = source.with(|path| File::open(path))?;
        target.with(|_| io::copy(&mut file, staged.as_file_mut()))?;
    }
    target.with(|path| Ok(staged.persist(path).map(drop)?))
}
