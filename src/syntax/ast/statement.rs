//! Statements.

use super::{
    Alter, CreateFunction, CreateTable, CreateView, Cte, DatabaseChange, Expr, Name, Query, Relation, StorageClauses,
    TableName, Temporary,
};
use crate::error::Span;

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Query(Box<Query>),
    Explain {
        mode: ExplainMode,
        statement: Box<Statement>,
    },
    Trace {
        rows: Option<usize>,
        query: Box<Query>,
    },
    Use(Name),
    /// Spark's statements about its caches, with the table that must exist.
    Cache(Option<TableName>),
    Show(Show),
    Describe(Describe),
    Temporary(Box<Temporary>),
    Write(Box<Write>),
}

/// A statement that changes the catalog or a file.
#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    /// One for each branch of a multi-insert.
    Insert(Vec<Insert>),
    Load(Load),
    Rewrite(Box<Rewrite>),
    Truncate(Target),
    CreateDatabase {
        name: Name,
        if_not_exists: bool,
        clauses: Vec<DatabaseChange>,
    },
    AlterDatabase {
        name: Name,
        change: DatabaseChange,
    },
    DropDatabase {
        name: Name,
        if_exists: bool,
        cascade: bool,
    },
    CreateTable(Box<CreateTable>),
    CreateView(Box<CreateView>),
    CreateFunction(CreateFunction),
    DropFunction {
        name: TableName,
        if_exists: bool,
    },
    Alter(Target, Alter),
    Drop {
        name: TableName,
        view: bool,
        if_exists: bool,
    },
    /// `MSCK`, which only reports without `repair`.
    Check {
        table: TableName,
        repair: bool,
        add: bool,
        drop: bool,
    },
    Analyze {
        target: Target,
        columns: Vec<Name>,
        scan: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExplainMode {
    Plain,
    Analyze,
    Extended,
    Formatted,
    Dependency,
}

/// A table, or some of its partitions.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub table: TableName,
    pub partition: PartitionSpec,
}

/// `PARTITION (...)`, which has no parts if it was left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PartitionSpec {
    pub parts: Vec<PartitionPart>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PartitionPart {
    pub column: Name,
    /// `=`, except in `DROP PARTITION` and `SHOW PARTITIONS`.
    pub operator: &'static str,
    /// None for a dynamic partition column.
    pub value: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    pub into: InsertInto,
    pub query: Query,
}

#[derive(Clone, Debug, PartialEq)]
pub enum InsertInto {
    Table { target: Target, overwrite: bool, if_not_exists: bool, columns: Vec<Name> },
    Directory { path: Path, storage: StorageClauses },
}

/// A path in quotes.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub text: String,
    pub local: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    pub path: Path,
    pub overwrite: bool,
    pub target: Target,
}

/// `MERGE`. `UPDATE` and `DELETE` are merges that have no source and one clause.
#[derive(Clone, Debug, PartialEq)]
pub struct Rewrite {
    pub with: Vec<Cte>,
    pub table: TableName,
    pub alias: Option<Name>,
    /// `USING source ON condition`.
    pub source: Option<(Relation, Expr)>,
    pub clauses: Vec<RewriteClause>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RewriteClause {
    pub condition: Option<Expr>,
    pub action: RowAction,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RowAction {
    Update(Vec<(Name, Expr)>),
    Delete,
    Insert { columns: Vec<Name>, values: Vec<Expr> },
}

/// Each `Option<String>` but a property's key is the pattern after `LIKE`.
#[derive(Clone, Debug, PartialEq)]
pub enum Show {
    Databases(Option<String>),
    Tables {
        database: Option<Name>,
        pattern: Option<String>,
        only_views: bool,
    },
    TableExtended {
        database: Option<Name>,
        pattern: String,
        partition: PartitionSpec,
    },
    Columns(TableName, Option<String>),
    /// The query has only the `WHERE`, `ORDER BY` and `LIMIT` that follow, if any do.
    Partitions(Target, Option<Box<Query>>),
    Properties {
        table: TableName,
        key: Option<String>,
    },
    CreateTable(TableName),
    CreateDatabase(Name),
    Functions(Option<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Describe {
    /// `column` is a path into one: `address.city`.
    Table {
        target: Target,
        column: Vec<Name>,
        detail: Detail,
    },
    Database {
        name: Name,
        extended: bool,
    },
    Function {
        name: Name,
        extended: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    Plain,
    Extended,
    Formatted,
}

impl From<Write> for Statement {
    fn from(write: Write) -> Self {
        Statement::Write(Box::new(write))
    }
}

impl From<TableName> for Target {
    fn from(table: TableName) -> Self {
        Self { partition: PartitionSpec { parts: Vec::new(), span: table.span() }, table }
    }
}
