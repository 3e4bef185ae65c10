//! A table as a scan needs it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayRef, StringViewArray};
use datafusion::common::ScalarValue;

use super::folder::{self, Listed, Origin};
use super::{Catalog, DEFAULT_PARTITION, Layout, Partition, Table, swap, upload};
use crate::error::{Error, Result};
use crate::execution::scan::{Files, PartitionSnapshot, TableSnapshot};
use crate::formats::{self, DataFile, Format, Storage};
use crate::s3::{self, Object};
use crate::settings::Settings;
use crate::types::{self, Field, Type};

impl Catalog {
    pub fn snapshot(&self, table: &Table, settings: &Settings) -> Result<TableSnapshot> {
        let partitions: Vec<_> = self.partitions(table)?.values().collect();
        self.recover(table)?;
        let values = typed_values(&table.partition_columns, &partitions)?;
        let reading = |index| {
            let Layout { columns, storage } = table.layout(index);
            let digest = folder::layout_digest(&storage, &table.properties, &columns);
            Ok((table.format(&storage, settings)?, columns, digest))
        };
        let own = reading(None)?;
        let others = (0..table.layouts.len()).map(Some).map(reading).collect::<Result<Vec<_>>>()?;
        let lister = Arc::default();
        let snapshot = |(row, partition): (usize, &&Partition)| -> Result<_> {
            let (format, columns, digest) = partition.layout.and_then(|index| others.get(index)).unwrap_or(&own);
            let values =
                values.iter().map(|array| ScalarValue::try_from_array(array, row)).collect::<Result<_, _>>()?;
            let files = self.data_files(table, partition, *digest, &lister)?;
            Ok(PartitionSnapshot { values, format: format.clone(), columns: columns.clone(), files })
        };
        Ok(TableSnapshot {
            name: format!("{}.{}", table.database, table.name),
            columns: table.columns.clone(),
            partition_columns: table.partition_columns.clone(),
            partitions: partitions.iter().enumerate().map(snapshot).collect::<Result<_>>()?,
            cache: self.cache.clone(),
        })
    }

    /// Undoes what a killed process left half done in the folders of `table`.
    pub fn recover(&self, table: &Table) -> Result<()> {
        let locations = self.partitions(table)?.values().filter_map(|partition| partition.location.as_ref());
        let root = |location| self.files.staging_root(location, table.location.as_ref());
        let roots = locations.chain(&table.location).map(root).collect::<Result<BTreeSet<_>>>()?;
        roots.iter().try_for_each(|root| swap::recover(root))
    }

    pub fn file_sizes(&self, partition: &Partition) -> Result<Vec<u64>> {
        match &partition.location {
            Some(location) => {
                let folder = self.files.address(location)?;
                folder::list_committed(&folder, &folder).map(|file| Ok(file?.size)).collect()
            }
            None => Ok(partition.held.iter().map(|file| file.size()).collect()),
        }
    }

    fn data_files(&self, table: &Table, partition: &Partition, digest: u32, lister: &Arc<Lister>) -> Result<Files> {
        let Some(location) = &partition.location else { return Ok(partition.held.clone().into()) };
        let (folder, lister) = (self.files.address(location)?, lister.clone());
        let root = self.files.staging_root(location, table.location.as_ref())?;
        let is_lasting = self.files.is_lasting(&folder);
        let open = move |file: &Listed| open(file, digest).map(|file| Arc::new(file.lasting(is_lasting)));
        Ok(Files::lazy(move || lister.list(&root, &folder)?.iter().map(open).collect()))
    }
}

/// Lists the partitions of one table. In S3, after the first few it is quicker to list the whole table once.
#[derive(Default)]
struct Lister {
    listed: AtomicUsize,
    whole: OnceLock<(PathBuf, Result<Vec<Object>>)>,
}

impl Lister {
    const FEW: usize = 8;

    fn list(&self, root: &Path, folder: &Path) -> Result<Vec<Listed>> {
        if s3::names_object(folder) && root != folder && self.listed.fetch_add(1, Ordering::Relaxed) >= Self::FEW {
            let (listed, objects) = self.whole.get_or_init(|| (root.into(), upload::committed_objects(root, root)));
            if listed == root {
                return Ok(folder::data_objects(objects.as_ref().map_err(Clone::clone)?, folder));
            }
        }
        folder::list_committed(root, folder).collect()
    }
}

impl Table {
    /// What `storage`, its own or a partition's, means for this table.
    pub fn format(&self, storage: &Storage, settings: &Settings) -> Result<Format> {
        Format::new(storage, &self.properties, settings.is_true("hivelite.text.exact"))
    }
}

/// For each of the partition `columns`, its value in each of `partitions`. As in Hive, the default partition's value
/// is its name in a string column, and NULL in any other.
pub fn typed_values(columns: &[Field], partitions: &[&Partition]) -> Result<Vec<ArrayRef>> {
    let typed = |(index, column): (usize, &Field)| {
        let missing = (column.ty == Type::String).then_some(DEFAULT_PARTITION);
        let texts = partitions.iter().map(|partition| partition.values.get(index)?.as_deref().or(missing));
        types::cast(&(Arc::new(texts.collect::<StringViewArray>()) as ArrayRef), &Type::String, &column.ty)
    };
    columns.iter().enumerate().map(typed).collect()
}

fn open(Listed { path, origin, size, object }: &Listed, digest: u32) -> Result<DataFile> {
    if path.parent().is_some_and(folder::is_transactional) {
        let error =
            Error::data(format!("{} belongs to a transactional table of Hive's, which cannot be read", path.display()));
        return Err(error.with_help("in Hive, copy the rows into an external table first"));
    }
    let mark = || folder::export_mark(&path.file_name().unwrap_or_default().to_string_lossy(), *size, digest);
    let origin = match origin {
        Origin::Written => formats::Origin::Written,
        Origin::QueryOutput if object.is_none() && path.with_file_name(mark()).exists() => formats::Origin::Written,
        Origin::Copied => formats::Origin::Copied,
        Origin::QueryOutput | Origin::User => formats::Origin::User,
    };
    object.as_ref().map_or_else(|| DataFile::on_disk(path, origin), |object| Ok(DataFile::in_s3(object, origin)))
}
