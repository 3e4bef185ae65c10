//! What the catalog knows of a database, a table and a view. These types are also the stored format.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Location, Partition, partition_name};
use crate::error::{Error, Result};
use crate::formats::Storage;
use crate::functions::user::{Definition, ResourceKind};
use crate::types::Field;

pub type Properties = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Database {
    pub name: String,
    pub comment: Option<String>,
    /// Where its new tables go, if `LOCATION` said so.
    pub location: Option<Location>,
    pub owner: Option<String>,
    pub properties: Properties,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub functions: BTreeMap<String, PermanentFunction>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PermanentFunction {
    pub definition: Definition,
    /// The files that `USING` named. As in Hive, they stay where they are.
    pub resources: Vec<(ResourceKind, Location)>,
}

/// A table or a view.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Table {
    pub database: String,
    pub name: String,
    pub kind: Kind,
    #[serde(skip)]
    pub temporary: bool,
    pub columns: Vec<Field>,
    pub partition_columns: Vec<Field>,
    pub comment: Option<String>,
    pub column_comments: BTreeMap<String, String>,
    /// Kept and not enforced.
    pub constraints: Vec<Constraint>,
    pub buckets: Option<Buckets>,
    /// What follows `SKEWED BY`, which changes no answer.
    pub skew: Option<String>,
    pub storage: Storage,
    /// The layouts of partitions that do not follow the table's own.
    pub layouts: Vec<Layout>,
    /// None for a view, and for a table whose files the session holds.
    pub location: Option<Location>,
    pub owner: Option<String>,
    pub properties: Properties,
    /// Seconds since 1970.
    pub created: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Managed,
    External,
    View(View),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub sql: String,
    /// The database that was current when the view was made, in which its bare table names are found.
    pub database: String,
    /// What its query called its columns then, which is what a `*` in it goes on meaning.
    pub selected: Vec<String>,
}

/// How the files of a partition are read. `ALTER TABLE` leaves existing partitions with the layout that they had.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub columns: Vec<Field>,
    pub storage: Storage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Buckets {
    pub columns: Vec<String>,
    /// Each column, and whether it descends.
    pub sorted_by: Vec<(String, bool)>,
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Constraint {
    pub name: Option<String>,
    /// The column that it was written after, if it is not one of the table as a whole.
    pub column: Option<String>,
    /// As written, such as `NOT NULL` or `PRIMARY KEY (id) DISABLE NOVALIDATE`.
    pub definition: String,
}

/// Tells tables apart. A temporary table hides a lasting one of the same name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableId {
    pub database: String,
    pub name: String,
    pub temporary: bool,
}

impl Buckets {
    /// Those that it is clustered by, then those that it is sorted by.
    pub fn all_columns(&self) -> impl Iterator<Item = &String> {
        self.columns.iter().chain(self.sorted_by.iter().map(|(name, _)| name))
    }
}

impl Table {
    pub fn id(&self) -> TableId {
        TableId { database: self.database.clone(), name: self.name.clone(), temporary: self.temporary }
    }

    pub fn view(&self) -> Option<&View> {
        if let Kind::View(view) = &self.kind { Some(view) } else { None }
    }

    pub fn is_partitioned(&self) -> bool {
        !self.partition_columns.is_empty()
    }

    /// The columns of `SELECT *`.
    pub fn all_columns(&self) -> impl Iterator<Item = &Field> {
        self.columns.iter().chain(&self.partition_columns)
    }

    /// Where `name` is among the columns that the files hold.
    pub fn position(&self, name: &str) -> Result<usize> {
        self.columns.iter().position(|column| column.name == name).ok_or_else(|| {
            if self.partition_columns.iter().any(|column| column.name == name) {
                return Error::semantic(format!("`{name}` is a partition column of {self}"));
            }
            let names = self.columns.iter().map(|column| &column.name);
            Error::semantic(format!("{self} has no column `{name}`")).suggesting(name, names)
        })
    }

    /// Its own layout, or the one of its `layouts` that a partition names.
    pub fn layout(&self, index: Option<usize>) -> Layout {
        let own = || Layout { columns: self.columns.clone(), storage: self.storage.clone() };
        index.and_then(|index| self.layouts.get(index).cloned()).unwrap_or_else(own)
    }

    /// What a partition with `layout` calls it.
    pub fn adopt(&mut self, layout: Layout) -> Option<usize> {
        if layout.columns == self.columns && layout.storage == self.storage {
            return None;
        }
        self.layouts.iter().position(|known| *known == layout).or_else(|| {
            self.layouts.push(layout);
            Some(self.layouts.len() - 1)
        })
    }

    /// An empty partition, in the usual place.
    pub fn new_partition(&self, values: Vec<Option<String>>) -> Partition {
        let name = partition_name(&self.partition_columns, &values);
        Partition { values, location: self.location.as_ref().map(|table| table.join(name)), ..Partition::default() }
    }

    /// Whether its files go when it, or one of its partitions, is dropped.
    pub fn owns_files(&self) -> bool {
        let purges =
            self.properties.get("external.table.purge").is_some_and(|value| value.eq_ignore_ascii_case("true"));
        self.kind == Kind::Managed || purges
    }
}

/// The table as a message names it.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}.{}`", self.database, self.name)
    }
}
