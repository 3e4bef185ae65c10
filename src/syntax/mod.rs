//! HiveQL's text: tokens, scripts, variables, the parser and its tree.

pub mod tokens;
