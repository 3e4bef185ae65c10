//! The `dfs` commands that only read.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::iter::from_fn;
use std::os::unix::fs::MetadataExt;

use chrono::{DateTime, Local};
use flate2::read::MultiGzDecoder;
use itertools::Itertools;

use super::paths::{Item, Side};
use super::{Request, lines};
use crate::error::Result;
use crate::output::{Output, Rows};

const LINES_IN_PAGE: usize = 4096;

pub fn list(request: &Request) -> Result<Output> {
    let is_recursive = request.has("-R") || request.name == "-lsr";
    let operands = if request.operands.is_empty() { &["."] } else { request.operands };
    let mut listing = Vec::new();
    for named in request.paths.existing(operands, Side::Hadoop)? {
        let items = match (request.has("-d"), is_recursive) {
            (true, _) => vec![named.clone()],
            (_, true) => named.descendants()?,
            _ => named.contents()?,
        };
        if named.path.is_dir() && !items.is_empty() && !is_recursive && !request.has("-d") && !request.has("-C") {
            listing.push(format!("Found {} items", items.len()));
        }
        for item in items {
            listing.push(if request.has("-C") { item.shown } else { long_form(&item, request)? });
        }
    }
    Ok(lines(listing))
}

/// Hadoop's eight fields, which scripts take apart by position.
fn long_form(item: &Item, request: &Request) -> Result<String> {
    let metadata = item.with(|path| fs::metadata(path).or_else(|_| fs::symlink_metadata(path)))?;
    let allowed = |(bit, letter)| if metadata.mode() & (0o400_u32 >> bit) == 0 { '-' } else { letter };
    let permissions: String = "rwxrwxrwx".chars().enumerate().map(allowed).collect();
    let (kind, copies, bytes) = if metadata.is_dir() { ('d', '-', 0) } else { ('-', '1', metadata.len()) };
    let time = DateTime::<Local>::from(item.with(|_| metadata.modified())?).format("%Y-%m-%d %H:%M");
    let (owner, group, size) = (metadata.uid(), metadata.gid(), size(bytes, request));
    Ok(format!("{kind}{permissions}   {copies} {owner} {group} {size:>10} {time} {}", item.shown))
}

fn size(bytes: u64, request: &Request) -> String {
    match bytes.checked_ilog(1024).filter(|power| *power > 0 && request.has("-h")) {
        Some(power) => {
            format!("{:.1} {}", bytes as f64 / 1024_f64.powi(power as i32), &" KMGTPE"[power as usize..][..1])
        }
        None => bytes.to_string(),
    }
}

/// The folders, files and bytes in `item`, itself included.
fn totals(item: &Item) -> Result<(usize, usize, u64)> {
    let (folders, files): (Vec<_>, Vec<_>) = item.descendants()?.into_iter().partition(|item| item.path.is_dir());
    let bytes = files.iter().map(|file| file.with(|path| Ok(fs::metadata(path)?.len()))).sum::<Result<_>>()?;
    Ok((folders.len() + usize::from(item.path.is_dir()), files.len(), bytes))
}

pub fn disk_usage(request: &Request) -> Result<Output> {
    let named = request.paths.existing(request.operands, Side::Hadoop)?;
    let items = if request.has("-s") { named } else { named.iter().map(Item::contents).flatten_ok().try_collect()? };
    let line = |item: &Item| totals(item).map(|(.., bytes)| format!("{0}  {0}  {1}", size(bytes, request), item.shown));
    items.iter().map(line).try_collect().map(lines)
}

pub fn count(request: &Request) -> Result<Output> {
    let line = |item: &Item| {
        totals(item).map(|(folders, files, bytes)| {
            format!("{folders:>12} {files:>12} {:>18} {}", size(bytes, request), item.shown)
        })
    };
    request.paths.existing(request.operands, Side::Hadoop)?.iter().map(line).try_collect().map(lines)
}

pub fn test(request: &Request) -> Result<Output> {
    for item in request.paths.existing(request.operands, Side::Hadoop)? {
        let metadata = item.with(|path| fs::metadata(path))?;
        let conditions = [
            ("-d", metadata.is_dir(), "not a directory"),
            ("-f", metadata.is_file(), "not a file"),
            ("-s", metadata.len() > 0, "empty"),
            ("-z", metadata.len() == 0, "not empty"),
        ];
        if let Some((.., failure)) = conditions.into_iter().find(|(option, holds, _)| request.has(option) && !holds) {
            return Err(item.error(failure));
        }
    }
    Ok(Output::default())
}

pub fn cat(request: &Request) -> Result<Output> {
    let unpacks = request.name == "-text";
    let items = request.paths.existing(request.operands, Side::Hadoop)?;
    let pages = items.into_iter().map(move |item| pages(item, unpacks)).flatten_ok().map(Result::flatten);
    Ok(Rows::of_lines(pages).into())
}

fn pages(item: Item, unpacks: bool) -> Result<impl Iterator<Item = Result<Vec<String>>>> {
    let file = item.with(|path| File::open(path))?;
    let bytes: Box<dyn Read> = match item.path.extension().and_then(|extension| extension.to_str()).filter(|_| unpacks)
    {
        Some("gz") => Box::new(MultiGzDecoder::new(file)),
        Some("bz2") => Box::new(bzip2::read::MultiBzDecoder::new(file)),
        Some("zst") => Box::new(item.with(|_| zstd::Decoder::new(file))?),
        _ => Box::new(file),
    };
    let mut lines = BufReader::new(bytes).split(b'\n').map_ok(|line| String::from_utf8_lossy(&line).into_owned());
    Ok(from_fn(move || {
        let page = lines.by_ref().take(LINES_IN_PAGE).collect::<io::Result<Vec<_>>>();
        Some(page.map_err(|cause| item.error(cause))).filter(|page| !page.as_ref().is_ok_and(Vec::is_empty))
    }))
}
