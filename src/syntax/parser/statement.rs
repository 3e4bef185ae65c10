//! The start of a statement, and the statements that only look: `EXPLAIN`, `TRACE`, `USE`, `SHOW` and `DESCRIBE`.

use super::Parser;
use crate::error::{Error, Result};
use crate::syntax::ast::{Body, Describe, Detail, ExplainMode, Name, Query, Select, Show, Statement, TableName, Write};
use crate::syntax::quoting::unquote_string;
use crate::syntax::tokens::Kind;

const EXPLAIN_MODES: [(&str, ExplainMode); 4] = [
    ("analyze", ExplainMode::Analyze),
    ("extended", ExplainMode::Extended),
    ("formatted", ExplainMode::Formatted),
    ("dependency", ExplainMode::Dependency),
];

/// Hive's and Spark's other words after `EXPLAIN`, which ask for views of their own planners.
const PLAIN_EXPLAIN: &str = "logical cbo cost joincost vectorization only summary operator expression detail ast \
                             authorization locks reoptimization debug codegen";

/// Statements of Hive's that need a cluster, its security or its transaction manager.
const UNSUPPORTED: [&str; 25] = [
    "grant",
    "revoke",
    "create role",
    "drop role",
    "show grant",
    "show roles",
    "show current roles",
    "show role grant",
    "show principals",
    "lock",
    "unlock",
    "show locks",
    "start transaction",
    "commit",
    "rollback",
    "show transactions",
    "show compactions",
    "export table",
    "import",
    "create index",
    "drop index",
    "alter index",
    "create materialized view",
    "alter materialized view",
    "drop materialized view",
];

type Production<P> = fn(&mut P) -> Result<Write>;

impl Parser<'_> {
    pub fn statement(&mut self) -> Result<Statement> {
        if self.eat("explain") {
            let mode = self.explain_mode();
            return Ok(Statement::Explain { mode, statement: Box::new(self.plain_statement()?) });
        }
        if self.eat("trace") {
            let rows = (self.peek().kind == Kind::Number).then(|| self.count()).transpose()?;
            return Ok(Statement::Trace { rows, query: Box::new(self.query()?) });
        }
        self.plain_statement()
    }

    fn explain_mode(&mut self) -> ExplainMode {
        let mut mode = ExplainMode::Plain;
        loop {
            if PLAIN_EXPLAIN.split(' ').any(|word| self.eat(word)) {
                continue;
            }
            match (!self.at("analyze table")).then(|| self.eat_one_of(&EXPLAIN_MODES)).flatten() {
                Some(asked) if mode == ExplainMode::Plain => mode = asked,
                Some(_) => {}
                None => return mode,
            }
        }
    }

    fn plain_statement(&mut self) -> Result<Statement> {
        let start = self.peek().span;
        if let Some(phrase) = UNSUPPORTED.into_iter().find(|phrase| self.eat(phrase)) {
            let error = Error::semantic(format!("{} is not supported", phrase.to_uppercase()));
            return Err(error.at(self.span_from(start)));
        }
        if let Some(statement) = self.function_statement()? {
            return Ok(statement);
        }
        if self.eat("use") {
            return Ok(Statement::Use(self.name()?));
        }
        if let Some(statement) = self.cache_statement()? {
            return Ok(statement);
        }
        if self.eat("show") {
            return Ok(Statement::Show(self.show()?));
        }
        if self.eat("describe") || self.eat("desc") {
            return Ok(Statement::Describe(self.describe()?));
        }
        let productions: [(_, Production<Self>); 7] = [
            ("create", Self::create),
            ("alter", Self::alter),
            ("drop", Self::drop_statement),
            ("load", Self::load),
            ("truncate", Self::truncate),
            ("msck", Self::check),
            ("analyze", Self::analyze),
        ];
        match self.eat_one_of(&productions) {
            Some(production) => production(self).map(Statement::from),
            None => self.query_or_write(),
        }
    }

    fn cache_statement(&mut self) -> Result<Option<Statement>> {
        if self.eat("clear cache") {
            return Ok(Some(Statement::Cache(None)));
        }
        if !["refresh table", "cache table", "cache lazy table", "uncache table"].into_iter().any(|verb| self.eat(verb))
        {
            return Ok(None);
        }
        let (if_exists, table) = (self.eat("if exists"), self.table_name()?);
        if self.at("as") || self.at_query() {
            let error = Error::semantic("CACHE TABLE with a query is not supported").at(self.peek().span);
            return Err(error.with_help("write CREATE TEMPORARY TABLE ... AS"));
        }
        Ok(Some(Statement::Cache((!if_exists).then_some(table))))
    }

    fn show(&mut self) -> Result<Show> {
        Ok(if self.eat("databases") || self.eat("schemas") {
            Show::Databases(self.pattern()?)
        } else if let Some(only_views) = self.eat_one_of(&[("tables", false), ("views", true)]) {
            Show::Tables { database: self.in_database()?, pattern: self.pattern()?, only_views }
        } else if self.eat("table extended") {
            let database = self.in_database()?;
            let pattern = self.pattern()?.ok_or_else(|| self.expected("LIKE"))?;
            Show::TableExtended { database, pattern, partition: self.partition_spec()? }
        } else if self.eat("columns") {
            if !self.eat("in") {
                self.expect("from")?;
            }
            let TableName { database, table } = self.table_name()?;
            Show::Columns(TableName { database: self.in_database()?.or(database), table }, self.pattern()?)
        } else if self.eat("partitions") {
            Show::Partitions(self.target()?, self.partition_query()?)
        } else if self.eat("tblproperties") {
            let table = self.table_name()?;
            Show::Properties { table, key: self.at("(").then(|| self.parenthesized(Self::string)).transpose()? }
        } else if self.eat("create table") || self.eat("create view") {
            Show::CreateTable(self.table_name()?)
        } else if self.eat("create database") || self.eat("create schema") {
            Show::CreateDatabase(self.name()?)
        } else if self.eat("functions") {
            Show::Functions(self.pattern()?)
        } else {
            let known = "DATABASES, TABLES, VIEWS, COLUMNS, PARTITIONS, TBLPROPERTIES, CREATE TABLE or FUNCTIONS";
            return Err(self.expected(known));
        })
    }

    fn in_database(&mut self) -> Result<Option<Name>> {
        (self.eat("in") || self.eat("from")).then(|| self.name()).transpose()
    }

    /// `[LIKE] 'pattern'`, or a bare name.
    fn pattern(&mut self) -> Result<Option<String>> {
        let announced = self.eat("like");
        if self.at_name() {
            return Ok(Some(self.name()?.text));
        }
        (announced || self.peek().kind == Kind::String).then(|| self.string()).transpose()
    }

    fn partition_query(&mut self) -> Result<Option<Box<Query>>> {
        let start = self.peek().span;
        if !["where", "order by", "limit"].into_iter().any(|phrase| self.at(phrase)) {
            return Ok(None);
        }
        let select = Select { filter: self.after("where", Self::expr)?, ..Select::default() };
        Ok(Some(Box::new(self.rest_of_query(Query::new(Body::Select(Box::new(select)), start), start)?)))
    }

    fn describe(&mut self) -> Result<Describe> {
        if self.eat_before_more("database") || self.eat_before_more("schema") {
            return Ok(Describe::Database { extended: self.eat_before_more("extended"), name: self.name()? });
        }
        if self.eat_before_more("function") {
            let extended = self.eat_before_more("extended");
            let token = self.peek();
            let name = match token.kind {
                Kind::String => Name::new(unquote_string(token.text).to_lowercase(), self.advance().span),
                Kind::Symbol if !["", ";"].contains(&token.text) => Name::new(token.text, self.advance().span),
                _ => self.function_name(Self::any_name)?,
            };
            return Ok(Describe::Function { name, extended });
        }
        self.eat_before_more("table");
        let details = [("formatted", Detail::Formatted), ("extended", Detail::Extended)];
        let detail = details.into_iter().find(|(word, _)| self.eat_before_more(word)).map(|(_, detail)| detail);
        let target = self.target()?;
        let mut column = Vec::new();
        while if column.is_empty() { self.at_name() } else { self.eat(".") } {
            column.push(self.path_step()?);
        }
        Ok(Describe::Table { target, column, detail: detail.unwrap_or(Detail::Plain) })
    }

    /// A field, or `$elem$`, `$key$` or `$value$`.
    fn path_step(&mut self) -> Result<Name> {
        let start = self.peek().span;
        if !self.eat("$") {
            return self.any_name();
        }
        let word = self.any_name()?.text;
        self.eat("$");
        Ok(Name::new(format!("${}$", word.trim_end_matches('$')), self.span_from(start)))
    }

    /// Moves past `word` unless the statement ends with it, which makes it a name.
    fn eat_before_more(&mut self, word: &'static str) -> bool {
        !["", ";", "."].contains(&self.peek_at(1).text) && self.eat(word)
    }
}
