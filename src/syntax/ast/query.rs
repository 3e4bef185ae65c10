//! Queries and their clauses.

use super::{Expr, Name, Relation, RowFormat, Window};
use crate::error::Span;
use crate::types::Field;

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub with: Vec<Cte>,
    pub body: Body,
    pub arrangement: Arrangement,
    pub limit: Option<Limit>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cte {
    pub name: Name,
    pub columns: Vec<Name>,
    pub query: Query,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Select(Box<Select>),
    Values(Vec<Vec<Expr>>),
    /// Operators apply from left to right, all with the same precedence. With none, this is a query in parentheses.
    Set(Box<Query>, Vec<(SetOperator, Query)>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SetOperator {
    pub kind: SetKind,
    pub all: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SetKind {
    Union,
    Intersect,
    Except,
}

/// `ORDER BY`, `DISTRIBUTE BY`, `SORT BY` and `CLUSTER BY`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arrangement {
    pub distribute_by: Vec<Expr>,
    pub sort_by: Vec<SortKey>,
    /// The keys came from `ORDER BY`, which promises an order over all rows.
    pub total: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub skip: usize,
    pub count: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select {
    pub distinct: bool,
    /// With `transform`, the values that the script is sent.
    pub items: Vec<SelectItem>,
    pub transform: Option<Transform>,
    pub from: Option<Relation>,
    pub filter: Option<Expr>,
    pub group_by: Option<GroupBy>,
    pub having: Option<Expr>,
    pub windows: Vec<(Name, Window)>,
    pub qualify: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SelectItem {
    pub expr: Expr,
    /// Only a table-generating function can have several.
    pub aliases: Vec<Name>,
}

/// Its grouping sets are every way to take one set from each element.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupBy {
    pub elements: Vec<Grouping>,
    /// In `GROUP BY a, b GROUPING SETS (...)`, the keys in front, which only fix the bits of `grouping__id`.
    pub declared: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Grouping {
    Key(Expr),
    Rollup(Vec<Vec<Expr>>),
    Cube(Vec<Vec<Expr>>),
    Sets(Vec<Vec<Expr>>),
}

/// `TRANSFORM`, `MAP` or `REDUCE`.
#[derive(Clone, Debug, PartialEq)]
pub struct Transform {
    pub command: String,
    pub input: Option<RowFormat>,
    /// Empty without `AS`.
    pub columns: Vec<Field>,
    pub output: Option<RowFormat>,
    pub span: Span,
}

impl Query {
    pub fn new(body: Body, span: Span) -> Self {
        Self { with: Vec::new(), body, arrangement: Arrangement::default(), limit: None, span }
    }
}

impl SortKey {
    pub fn ascending(expr: Expr) -> Self {
        Self { expr, descending: false, nulls_first: None }
    }
}

impl From<Expr> for SelectItem {
    fn from(expr: Expr) -> Self {
        Self { expr, aliases: Vec::new() }
    }
}
