//! HiveQL's grammar, by recursive descent. One file for each family of productions.

mod alter;
mod call;
mod create;
mod cursor;
mod expr;
mod function;
mod literal;
mod query;
mod relation;
mod row_format;
mod select;
mod statement;
mod types;
mod write;

pub use cursor::{Parser, is_reserved};

use super::ast::{Expr, Query, Statement};
use crate::error::Result;
use crate::types::Type;

pub fn parse_statement(text: &str) -> Result<Statement> {
    Parser::whole(text, Parser::statement)
}

pub fn parse_query(text: &str) -> Result<Query> {
    Parser::whole(text, Parser::query)
}

pub fn parse_type(text: &str) -> Result<Type> {
    Parser::whole(text, Parser::data_type)
}

/// The value in a column's constraint, if that is `DEFAULT value`.
pub fn parse_default(constraint: &str) -> Option<Expr> {
    let value = |p: &mut Parser| p.after("default", Parser::operand).inspect(|_| p.constraint_states());
    Parser::whole(constraint, value).ok().flatten()
}
