//! Statements that create and drop functions and macros.

use super::{Expr, Name, Path, TableName};
use crate::types::{Field, Type};

/// A change to the functions that last as long as the session.
#[derive(Clone, Debug, PartialEq)]
pub enum Temporary {
    CreateFunction(CreateFunction),
    CreateMacro {
        name: Name,
        params: Vec<(Name, Type)>,
        body: Expr,
    },
    Drop {
        name: Name,
        if_exists: bool,
    },
    /// `RELOAD FUNCTIONS`, which every statement does anyway.
    Reload,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateFunction {
    pub name: TableName,
    pub or_replace: bool,
    pub if_not_exists: bool,
    pub class: String,
    pub returns: Option<Returns>,
    /// Each with its kind: `file`, `jar` or `archive`.
    pub resources: Vec<(&'static str, Path)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Returns {
    Value(Type),
    Table(Vec<Field>),
}
