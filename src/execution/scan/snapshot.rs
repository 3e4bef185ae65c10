//! A table as one statement sees it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use datafusion::common::ScalarValue;

use crate::error::Result;
use crate::formats::{ColumnCache, DataFile, Format};
use crate::types::Field;

#[derive(Debug)]
pub struct TableSnapshot {
    pub name: String,
    pub columns: Vec<Field>,
    pub partition_columns: Vec<Field>,
    /// A table that is not partitioned has one, with no values.
    pub partitions: Vec<PartitionSnapshot>,
    pub cache: Arc<ColumnCache>,
}

#[derive(Debug)]
pub struct PartitionSnapshot {
    /// One for each partition column, in that column's Arrow type.
    pub values: Vec<ScalarValue>,
    pub format: Format,
    /// The columns that the partition was made with, which `ALTER TABLE` without `CASCADE` leaves as they were.
    pub columns: Vec<Field>,
    pub files: Files,
}

type Listing = Result<Vec<Arc<DataFile>>>;

/// The files of a partition, in the order of their rows.
pub struct Files {
    list: Box<dyn Fn() -> Listing + Send + Sync>,
    listed: OnceLock<Listing>,
}

impl Files {
    /// `list` is called at most once, and never for a partition that a filter rules out.
    pub fn lazy(list: impl Fn() -> Listing + Send + Sync + 'static) -> Self {
        Self { list: Box::new(list), listed: OnceLock::new() }
    }

    pub fn get(&self) -> Result<&[Arc<DataFile>]> {
        self.listed.get_or_init(&self.list).as_deref().map_err(Clone::clone)
    }
}

impl From<Vec<Arc<DataFile>>> for Files {
    fn from(files: Vec<Arc<DataFile>>) -> Self {
        Self::lazy(move || Ok(files.clone()))
    }
}

impl fmt::Debug for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.listed.fmt(f)
    }
}
