//! What a query reads from.

use super::{Expr, Name, Query, SelectItem, TableName};
use crate::error::Span;

#[derive(Clone, Debug, PartialEq)]
pub enum Relation {
    /// A table, a view or a CTE.
    Table {
        name: TableName,
        sample: Option<Sample>,
        alias: Option<Alias>,
    },
    Subquery {
        query: Box<Query>,
        alias: Option<Alias>,
    },
    Join(Box<Join>),
    /// `UNIQUEJOIN`: a join of all the tables on one key.
    UniqueJoin(Vec<UniqueJoinSide>),
    LateralView(Box<LateralView>),
    Pivot(Box<Pivot>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Alias {
    pub name: Name,
    pub columns: Vec<Name>,
}

/// `TABLESAMPLE`.
#[derive(Clone, Debug, PartialEq)]
pub enum Sample {
    Bucket { number: usize, of: usize, on: Vec<Expr>, span: Span },
    Percent(f64),
    Rows(usize),
    Bytes(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    pub left: Relation,
    pub right: Relation,
    pub kind: JoinKind,
    pub condition: JoinCondition,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinCondition {
    None,
    On(Expr),
    Using(Vec<Name>),
    Natural,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UniqueJoinSide {
    pub relation: Relation,
    pub keys: Vec<Expr>,
    /// Its rows stay when other tables have no match.
    pub preserve: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LateralView {
    /// None where a table-generating function stands alone in `FROM`.
    pub input: Option<Relation>,
    pub outer: bool,
    pub call: Expr,
    pub alias: Option<Alias>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pivot {
    pub input: Relation,
    pub aggregates: Vec<SelectItem>,
    pub keys: Vec<Name>,
    pub values: Vec<SelectItem>,
    pub alias: Option<Alias>,
    pub span: Span,
}
