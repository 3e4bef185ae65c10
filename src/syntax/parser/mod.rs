//! HiveQL's grammar, by recursive descent. One file for each family of productions.

mod call;
mod cursor;
mod expr;
mod literal;
mod query;
mod relation;
mod row_format;
mod select;
mod types;

pub use cursor::{MAX_DEPTH, Parser, is_reserved};

use super::ast::Query;
use crate::error::Result;
use crate::types::Type;

pub fn parse_query(text: &str) -> Result<Query> {
    Parser::whole(text, Parser::query)
}

pub fn parse_type(text: &str) -> Result<Type> {
    Parser::whole(text, Parser::data_type)
}
