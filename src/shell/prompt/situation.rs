//! What can stand at the cursor, judged from the tokens of a statement that is not finished.

use super::keywords::is_keyword;
use crate::syntax::parser::is_reserved;
use crate::syntax::tokens::{Kind, Token};

#[derive(Debug, PartialEq, Eq)]
pub enum Situation {
    Statement,
    Database,
    Table,
    /// After `name.`
    Member(String),
    /// A column, a function or a constant.
    Value,
    Keyword,
}

/// A table that a statement names.
#[derive(Debug, PartialEq, Eq)]
pub struct Mention {
    pub database: Option<String>,
    pub table: String,
    pub alias: Option<String>,
}

fn is_any(token: &Token, words: &str) -> bool {
    words.split(' ').any(|word| token.is(word))
}

fn name(token: &Token) -> Option<String> {
    let is_name = token.kind == Kind::QuotedName || (token.kind == Kind::Word && !is_reserved(token.text));
    is_name.then(|| token.text.trim_matches('`').to_lowercase())
}

/// `before` are the statement's tokens up to the word that is being typed.
pub fn situation(before: &[Token]) -> Situation {
    const BEFORE_VALUE: &str =
        "select distinct where having on by and or not when then else case between like rlike set";
    match before {
        [] => Situation::Statement,
        [.., owner, dot] if dot.is(".") => name(owner).map_or(Situation::Keyword, Situation::Member),
        [first] if is_any(first, "explain trace") => Situation::Statement,
        [first] if first.is("use") => Situation::Database,
        [.., kind] if is_any(kind, "database schema") => Situation::Database,
        [.., tables, last] if is_any(tables, "tables views") && is_any(last, "in from") => Situation::Database,
        [.., lateral, view] if lateral.is("lateral") && view.is("view") => Situation::Value,
        _ if expects_table(before) => Situation::Table,
        [.., owner, star] if star.is("*") && is_any(owner, "select , .") => Situation::Keyword,
        [.., over, open] if over.is("over") && open.is("(") => Situation::Keyword,
        [.., last] if is_any(last, BEFORE_VALUE) || (last.kind == Kind::Symbol && !is_any(last, ") ]")) => {
            Situation::Value
        }
        _ => Situation::Keyword,
    }
}

fn expects_table(before: &[Token]) -> bool {
    const CLAUSES: &str = "select from where by having view window set values";
    match before {
        [first] if is_any(first, "desc describe update truncate") => true,
        [first, last] if is_any(first, "desc describe") => is_any(last, "formatted extended"),
        [first, .., last] if first.is("show") && is_any(last, "partitions tblproperties in") => true,
        [.., comma] if comma.is(",") => {
            let mut depth = 0;
            let clause = before.iter().rev().find(|token| {
                depth += i32::from(token.is(")")) - i32::from(token.is("("));
                depth < 0 || (depth == 0 && is_any(token, CLAUSES))
            });
            clause.is_some_and(|clause| clause.is("from"))
        }
        [.., first, last] if last.is("exists") => first.is("if"),
        [.., first, last] if last.is("view") => !first.is("lateral"),
        [.., last] => is_any(last, "from join table into using"),
        [] => false,
    }
}

pub fn mentions(tokens: &[Token]) -> Vec<Mention> {
    let mention = |at: usize| {
        let first = name(&tokens[at]).filter(|_| expects_table(&tokens[..at]))?;
        let (database, table, rest) = match &tokens[at + 1..] {
            [dot, table, rest @ ..] if dot.is(".") => (Some(first), name(table)?, rest),
            rest => (None, first, rest),
        };
        let alias = rest.iter().find(|token| !token.is("as")).and_then(name);
        Some(Mention { database, table, alias })
    };
    (0..tokens.len()).filter_map(mention).collect()
}

/// The names that `WITH` gives.
pub fn named_queries(tokens: &[Token]) -> Vec<String> {
    let is_definition = |run: &&[Token]| is_any(&run[0], "with ,") && run[2].is("as") && run[3].is("(");
    tokens.windows(4).filter(is_definition).filter_map(|run| name(&run[1])).collect()
}

/// The names that a statement gives to its own columns, with `AS` or after a call.
pub fn column_aliases(tokens: &[Token]) -> Vec<String> {
    let is_alias = |run: &&[Token]| {
        let ends_item = is_any(&run[2], ", from");
        !is_keyword(run[1].text) && (run[0].is("as") || (run[0].is(")") && ends_item))
    };
    tokens.windows(3).filter(is_alias).filter_map(|run| name(&run[1])).collect()
}
