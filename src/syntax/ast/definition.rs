//! What `CREATE` and `ALTER` say of databases, tables and views.

use super::{Name, PartitionSpec, Path, Query, RowFormat, TableName};
use crate::error::Span;
use crate::types::Type;

pub type Properties = Vec<(String, String)>;

#[derive(Clone, Debug, PartialEq)]
pub enum DatabaseChange {
    Comment(String),
    Location(Path),
    Owner(String),
    Properties(Properties),
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateTable {
    pub name: TableName,
    pub temporary: bool,
    pub external: bool,
    pub if_not_exists: bool,
    pub like: Option<TableName>,
    pub clauses: TableClauses,
    pub query: Option<Query>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableClauses {
    pub columns: Vec<ColumnDefinition>,
    pub constraints: Vec<Constraint>,
    pub comment: Option<String>,
    pub partition_columns: Vec<ColumnDefinition>,
    /// `PARTITIONED BY` without types, which picks among the columns of the table or its query.
    pub partition_names: Vec<Name>,
    pub buckets: Option<Buckets>,
    /// What follows `SKEWED BY`, as written.
    pub skew: Option<String>,
    pub storage: StorageClauses,
    pub location: Option<Path>,
    pub properties: Properties,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ColumnDefinition {
    pub name: Name,
    pub ty: Type,
    pub constraints: Vec<Constraint>,
    pub comment: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Constraint {
    pub name: Option<Name>,
    /// As written.
    pub definition: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Buckets {
    pub columns: Vec<Name>,
    /// Each column, and whether it descends.
    pub sorted_by: Vec<(Name, bool)>,
    pub count: usize,
}

/// `ROW FORMAT` and `STORED AS`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StorageClauses {
    pub row_format: Option<RowFormat>,
    pub stored_as: Option<StoredAs>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StoredAs {
    Named(String),
    /// The class after `INPUTFORMAT`.
    InputFormat(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateView {
    pub name: TableName,
    pub temporary: bool,
    pub if_exists: IfViewExists,
    /// Each with its comment.
    pub columns: Vec<(Name, Option<String>)>,
    pub comment: Option<String>,
    pub partition_names: Vec<Name>,
    pub properties: Properties,
    pub query: Query,
    /// The text of `query`.
    pub sql: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IfViewExists {
    Fail,
    Keep,
    Replace,
    /// `ALTER VIEW ... AS`, for which it must exist.
    Alter,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Alter {
    Rename(TableName),
    Layout(LayoutChange),
    Table(TableChange),
    Location(Path),
    AddPartitions {
        if_not_exists: bool,
        partitions: Vec<(PartitionSpec, Option<Path>)>,
    },
    DropPartitions {
        if_exists: bool,
        partitions: Vec<PartitionSpec>,
    },
    RenamePartition(PartitionSpec),
    /// Takes the partitions from the other table.
    ExchangePartition(PartitionSpec, TableName),
    /// `TOUCH`, `CONCATENATE`, `COMPACT` and the like, which change no answer.
    Maintenance,
}

/// A change to how files are read, for a table or some of its partitions.
#[derive(Clone, Debug, PartialEq)]
pub enum LayoutChange {
    /// `cascade` changes existing partitions too.
    Columns {
        change: ColumnChange,
        cascade: bool,
    },
    Serde(Option<String>, Properties),
    UnsetSerdeProperties(Vec<String>),
    FileFormat(StorageClauses),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnChange {
    Add(Vec<ColumnDefinition>),
    Replace(Vec<ColumnDefinition>),
    Change { old: Name, new: ColumnDefinition, place: Option<Place> },
    Rename { old: Name, new: Name },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    First,
    After(Name),
}

/// A change to the definition that is the whole table's.
#[derive(Clone, Debug, PartialEq)]
pub enum TableChange {
    SetProperties(Properties),
    UnsetProperties { if_exists: bool, keys: Vec<String> },
    Owner(String),
    Buckets(Option<Buckets>),
    NotSorted,
    Skew(Option<String>),
    AddConstraint(Constraint),
    DropConstraint(Name),
    PartitionColumn(ColumnDefinition),
}
