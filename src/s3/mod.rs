//! Objects in S3, behind calls that block as those of a file system do.
//!
//! An object is named by a `Path` that starts with `s3://bucket`, so that joining, naming and showing it need no code
//! of their own.

mod blocks;
mod client;

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt, WriteMultipart};
use serde::{Deserialize, Serialize};

use self::client::{Key, wait};
use crate::error::{Error, Result};

pub const SCHEME: &str = "s3://";

const PART_BYTES: usize = 16 << 20;
const REQUESTS_AT_ONCE: usize = 8;
/// S3 copies no larger object by itself.
const MOST_COPIED_BYTES: u64 = 5 << 30;

pub fn names_object(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().starts_with(SCHEME.as_bytes())
}

/// One version of an object.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Object {
    pub path: PathBuf,
    pub size: u64,
    pub modified: SystemTime,
    e_tag: Option<String>,
}

impl Object {
    fn new(key: &Key, meta: ObjectMeta) -> Self {
        Self {
            path: key.beside(&meta.location),
            size: meta.size,
            modified: meta.last_modified.into(),
            e_tag: meta.e_tag,
        }
    }

    pub fn download(&self, to: &Path) -> Result<()> {
        let mut file = File::create(to).map_err(|cause| Error::io(to, cause))?;
        let mut part = vec![0; PART_BYTES.min(self.size as usize)];
        (0..self.size).step_by(PART_BYTES).try_for_each(|offset| {
            part.truncate((self.size - offset) as usize);
            self.read_into(&mut part, offset)?;
            file.write_all(&part).map_err(|cause| Error::io(to, cause))
        })
    }
}

/// The objects below `folder` or, if there are none, the one of that name. They are in the order of their paths.
pub fn list(folder: &Path) -> Result<Vec<Object>> {
    let mut objects = wait(Key::of(folder)?, async |key| {
        let mut found: Vec<_> = key.store.list(Some(&key.name)).try_collect().await?;
        if found.is_empty() && !key.name.is_root() {
            found.extend(if_found(key.store.head(&key.name).await)?);
        }
        Ok(found.into_iter().map(|meta| Object::new(&key, meta)).collect::<Vec<_>>())
    })?;
    objects.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(objects)
}

/// What is directly in `folder`, and whether each is a folder.
pub fn entries(folder: &Path) -> Result<Vec<(PathBuf, bool)>> {
    wait(Key::of(folder)?, async |key| {
        let found = key.store.list_with_delimiter(Some(&key.name)).await?;
        // Consoles make a folder as an empty object.
        let objects = found.objects.iter().filter(|meta| meta.size > 0).map(|meta| (key.beside(&meta.location), false));
        Ok(found.common_prefixes.iter().map(|prefix| (key.beside(prefix), true)).chain(objects).collect())
    })
}

/// None if there is no such object.
pub fn read(path: &Path) -> Result<Option<Bytes>> {
    wait(Key::of(path)?, async |key| match if_found(key.store.get(&key.name).await)? {
        Some(found) => found.bytes().await.map(Some),
        None => Ok(None),
    })
}

pub fn write(path: &Path, bytes: Vec<u8>) -> Result<()> {
    wait(Key::of(path)?, async |key| key.store.put(&key.name, bytes.into()).await.map(drop))
}

pub fn upload(from: &Path, to: &Path) -> Result<()> {
    let mut file = File::open(from).map_err(|cause| Error::io(from, cause))?;
    let mut next_part = move || {
        let mut part = Vec::new();
        Read::by_ref(&mut file).take(PART_BYTES as u64).read_to_end(&mut part).map(|_| part)
    };
    let mut part = next_part().map_err(|cause| Error::io(from, cause))?;
    if part.len() < PART_BYTES {
        return write(to, part);
    }
    wait(Key::of(to)?, async move |key| {
        let mut parts = WriteMultipart::new_with_chunk_size(key.store.put_multipart(&key.name).await?, PART_BYTES);
        while !part.is_empty() {
            parts.wait_for_capacity(REQUESTS_AT_ONCE / 2).await?;
            parts.put(part.into());
            part = next_part().map_err(|cause| object_store::Error::Generic { store: "file", source: cause.into() })?;
        }
        parts.finish().await.map(drop)
    })
}

/// Within one bucket. `scratch` is a local path for an object that has to pass through this machine.
pub fn copy(from: &Path, to: &Path, scratch: &Path) -> Result<()> {
    let target = Key::of(to)?.name;
    let too_large = wait(Key::of(from)?, async move |key| {
        let meta = key.store.head(&key.name).await?;
        match meta.size {
            ..=MOST_COPIED_BYTES => key.store.copy(&key.name, &target).await.map(|()| None),
            _ => Ok(Some(Object::new(&key, meta))),
        }
    })?;
    too_large.map_or(Ok(()), |object| object.download(scratch).and_then(|()| upload(scratch, to)))
}

/// Objects of one bucket. Those that are gone already are no error.
pub fn delete(paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let keys = paths.into_iter().map(|path| Key::of(&path)).collect::<Result<Vec<_>>>()?;
    let Some(first) = keys.first().cloned() else { return Ok(()) };
    wait(first, async |first| {
        let names = stream::iter(keys).map(|key| Ok(key.name)).boxed();
        Arc::clone(&first.store).delete_stream(names).map(if_found).try_for_each(async |_| Ok(())).await
    })
}

fn if_found<T>(outcome: object_store::Result<T>) -> object_store::Result<Option<T>> {
    match outcome {
        Err(object_store::Error::NotFound { .. }) => Ok(None),
        outcome => outcome.map(Some),
    }
}
