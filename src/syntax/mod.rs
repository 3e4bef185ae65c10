//! HiveQL's text: tokens, scripts, variables, the parser and its tree.

pub mod ast;
pub mod parser;
pub mod quoting;
pub mod tokens;
