//! HiveQL's text: tokens, scripts, variables, the parser and its tree.

pub mod ast;
pub mod command;
pub mod parser;
pub mod quoting;
pub mod script;
pub mod tokens;
pub mod variables;
