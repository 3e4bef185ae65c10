//! The syntax tree. Whatever an error can point at has a span.

mod definition;
mod expr;
mod function;
mod query;
mod relation;
mod statement;

pub use definition::*;
pub use expr::*;
pub use function::*;
pub use query::*;
pub use relation::*;
pub use statement::*;

use crate::error::Span;

/// A name, without its backticks and in lower case: Hive's names ignore case.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

impl Name {
    pub fn new(text: impl Into<String>, span: Span) -> Self {
        Self { text: text.into(), span }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct TableName {
    pub database: Option<Name>,
    pub table: Name,
}

impl TableName {
    pub fn span(&self) -> Span {
        self.database.as_ref().map_or(self.table.span, |database| database.span.to(self.table.span))
    }
}

/// `ROW FORMAT`. The clauses of `DELIMITED` are held as the serde properties that they stand for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RowFormat {
    pub serde: Option<String>,
    pub properties: Vec<(String, String)>,
}
