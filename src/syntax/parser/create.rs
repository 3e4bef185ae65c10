//! `CREATE` and `DROP`, and the clauses that `ALTER` shares with them.

use super::Parser;
use crate::error::{Error, Result};
use crate::syntax::ast::{
    Buckets, ColumnDefinition, Constraint, CreateTable, CreateView, DatabaseChange, IfViewExists, RowFormat,
    StorageClauses, StoredAs, TableClauses, TableName, Write,
};

const TABLE_CONSTRAINTS: [&str; 4] = ["primary key (", "foreign key (", "unique (", "check ("];
const CONSTRAINT_STATES: [&str; 8] =
    ["enable", "disable", "validate", "novalidate", "rely", "norely", "enforced", "not enforced"];

impl Parser<'_> {
    pub(super) fn create(&mut self) -> Result<Write> {
        if self.eat("database") || self.eat("schema") {
            return self.create_database();
        }
        let (replace, temporary) = (self.eat("or replace"), self.eat("temporary") || self.eat("temp"));
        if replace || self.at("view") {
            self.expect("view")?;
            let if_exists = match (replace, self.eat("if not exists")) {
                (true, true) => return Err(Error::syntax("OR REPLACE contradicts IF NOT EXISTS").at(self.last_span())),
                (true, false) => IfViewExists::Replace,
                (false, true) => IfViewExists::Keep,
                (false, false) => IfViewExists::Fail,
            };
            let name = self.table_name()?;
            return self.view(name, temporary, if_exists);
        }
        let external = self.eat_one_of(&[("external", true), ("transactional", false), ("managed", false)]);
        if !self.eat("table") {
            return Err(self.expected(if temporary || external.is_some() {
                "TABLE"
            } else {
                "TABLE, VIEW, DATABASE or FUNCTION"
            }));
        }
        let (if_not_exists, name) = (self.eat("if not exists"), self.table_name()?);
        let like = self.after("like", Self::table_name)?;
        let mut clauses = TableClauses::default();
        if like.is_none() && self.at("(") && !self.at_subquery(0) {
            self.parenthesized_list(|p| p.table_element(&mut clauses))?;
        }
        while self.table_clause(&mut clauses)? {}
        let query = (like.is_none() && (self.eat("as") || self.at_query())).then(|| self.query()).transpose()?;
        let external = external.unwrap_or(false);
        Ok(Write::CreateTable(Box::new(CreateTable { name, temporary, external, if_not_exists, like, clauses, query })))
    }

    fn create_database(&mut self) -> Result<Write> {
        let (if_not_exists, name) = (self.eat("if not exists"), self.name()?);
        let mut clauses = Vec::new();
        loop {
            clauses.push(if self.eat("comment") {
                DatabaseChange::Comment(self.string()?)
            } else if self.eat("location") || self.eat("managedlocation") {
                DatabaseChange::Location(self.location()?)
            } else if self.eat("with dbproperties") {
                DatabaseChange::Properties(self.properties()?)
            } else {
                return Ok(Write::CreateDatabase { name, if_not_exists, clauses });
            });
        }
    }

    pub(super) fn view(&mut self, name: TableName, temporary: bool, if_exists: IfViewExists) -> Result<Write> {
        let column = |p: &mut Self| Ok((p.name()?, p.after("comment", Self::string)?));
        let has_columns = self.at("(") && !self.at_subquery(0);
        let columns = if has_columns { self.parenthesized_list(column)? } else { Vec::new() };
        let comment = self.after("comment", Self::string)?;
        let partition_names = self.after("partitioned on", |p| p.parenthesized_list(Self::name))?.unwrap_or_default();
        let properties = self.after("tblproperties", Self::properties)?.unwrap_or_default();
        self.eat("as");
        let start = self.peek().span;
        let query = self.query()?;
        let sql = self.source(self.span_from(start)).to_string();
        let view = CreateView { name, temporary, if_exists, columns, comment, partition_names, properties, query, sql };
        Ok(Write::CreateView(Box::new(view)))
    }

    fn table_element(&mut self, clauses: &mut TableClauses) -> Result<()> {
        let is_named = self.at("constraint") && TABLE_CONSTRAINTS.iter().any(|c| c.starts_with(&self.word_at(2)));
        if is_named || TABLE_CONSTRAINTS.into_iter().any(|phrase| self.at(phrase)) {
            clauses.constraints.push(self.table_constraint()?);
        } else {
            clauses.columns.push(self.column_definition()?);
        }
        Ok(())
    }

    /// The token `ahead` places on as a phrase starts with it.
    fn word_at(&self, ahead: usize) -> String {
        self.peek_at(ahead).text.to_lowercase() + " "
    }

    /// Reads one clause, if one comes next. Hive fixes their order, and Spark does not.
    fn table_clause(&mut self, clauses: &mut TableClauses) -> Result<bool> {
        if self.eat("comment") {
            clauses.comment = Some(self.string()?);
        } else if self.eat("partitioned by") {
            if self.peek_at(2).is(",") || self.peek_at(2).is(")") {
                clauses.partition_names.extend(self.parenthesized_list(Self::name)?);
            } else {
                clauses.partition_columns.extend(self.parenthesized_list(Self::column_definition)?);
            }
        } else if self.eat("clustered by") {
            clauses.buckets = Some(self.buckets()?);
        } else if self.eat("skewed by") {
            clauses.skew = Some(self.skew()?);
        } else if self.at("row format") || self.at("stored") || self.at("using") {
            let (earlier, StorageClauses { row_format, stored_as, span }) = (&clauses.storage, self.storage_clauses()?);
            let (row_format, stored_as) =
                (row_format.or(earlier.row_format.clone()), stored_as.or(earlier.stored_as.clone()));
            clauses.storage = StorageClauses { row_format, stored_as, span };
        } else if self.eat("location") {
            clauses.location = Some(self.location()?);
        } else if self.eat("tblproperties") {
            clauses.properties.extend(self.properties()?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub(super) fn column_definition(&mut self) -> Result<ColumnDefinition> {
        let (name, ty) = (self.name()?, self.data_type()?);
        let mut column = ColumnDefinition { name, ty, constraints: Vec::new(), comment: None };
        loop {
            if self.eat("comment") {
                column.comment = Some(self.string()?);
            } else if let Some(constraint) = self.constraint(Self::column_rule)? {
                column.constraints.push(constraint);
            } else {
                return Ok(column);
            }
        }
    }

    pub(super) fn table_constraint(&mut self) -> Result<Constraint> {
        self.constraint(Self::table_rule)?.ok_or_else(|| self.expected("a constraint"))
    }

    /// `[CONSTRAINT name] rule [DISABLE NOVALIDATE ...]`, where `rule` says whether it found one.
    fn constraint(&mut self, rule: fn(&mut Self) -> Result<bool>) -> Result<Option<Constraint>> {
        let name = self.after("constraint", Self::name)?;
        let start = self.peek().span;
        if !rule(self)? {
            return if name.is_some() { Err(self.expected("a constraint")) } else { Ok(None) };
        }
        self.constraint_states();
        Ok(Some(Constraint { name, definition: self.source(self.span_from(start)).into() }))
    }

    pub(super) fn constraint_states(&mut self) {
        while CONSTRAINT_STATES.into_iter().any(|state| self.eat(state)) {}
    }

    fn column_rule(&mut self) -> Result<bool> {
        Ok(["not null", "primary key", "unique"].into_iter().any(|phrase| self.eat(phrase))
            || self.after("default", Self::operand)?.is_some()
            || self.after("check", |p| p.parenthesized(Self::expr))?.is_some()
            || self.references()?)
    }

    fn table_rule(&mut self) -> Result<bool> {
        if ["primary key", "foreign key", "unique"].into_iter().any(|phrase| self.eat(phrase)) {
            self.parenthesized_list(Self::name)?;
            return self.references().map(|_| true);
        }
        Ok(self.after("check", |p| p.parenthesized(Self::expr))?.is_some())
    }

    fn references(&mut self) -> Result<bool> {
        let columns = self.after("references", |p| p.table_name().and_then(|_| p.parenthesized_list(Self::name)))?;
        Ok(columns.is_some())
    }

    /// What follows `CLUSTERED BY`.
    pub(super) fn buckets(&mut self) -> Result<Buckets> {
        let columns = self.parenthesized_list(Self::name)?;
        let key = |p: &mut Self| Ok((p.name()?, p.eat_one_of(&[("asc", false), ("desc", true)]).unwrap_or(false)));
        let sorted_by = self.after("sorted by", |p| p.parenthesized_list(key))?.unwrap_or_default();
        self.expect("into")?;
        let count = self.count()?;
        if count == 0 {
            return Err(Error::semantic("a table needs at least one bucket").at(self.last_span()));
        }
        self.expect("buckets")?;
        Ok(Buckets { columns, sorted_by, count })
    }

    /// What follows `SKEWED BY`.
    pub(super) fn skew(&mut self) -> Result<String> {
        let start = self.peek().span;
        self.parenthesized_list(Self::name)?;
        self.expect("on")?;
        self.parenthesized(Self::rows)?;
        self.eat("stored as directories");
        Ok(self.source(self.span_from(start)).into())
    }

    pub(super) fn storage_clauses(&mut self) -> Result<StorageClauses> {
        let start = self.peek().span;
        let mut row_format = self.row_format()?;
        if self.eat("stored by") {
            let handler = self.advance();
            let error = Error::semantic(format!("the storage handler {} is not supported", handler.text));
            return Err(error.at(handler.span).with_help("use STORED AS TEXTFILE, ORC or PARQUET"));
        }
        let has_format = self.eat("using") || (self.at("stored") && self.expect("stored as").map(|()| true)?);
        let stored_as = has_format.then(|| self.stored_as(&mut row_format)).transpose()?;
        Ok(StorageClauses { row_format, stored_as, span: self.span_from(start) })
    }

    /// What follows `STORED AS` or `SET FILEFORMAT`, where a serde may be named too.
    pub(super) fn stored_as(&mut self, row_format: &mut Option<RowFormat>) -> Result<StoredAs> {
        let Some(class) = self.after("inputformat", Self::string)? else {
            return Ok(StoredAs::Named(self.any_name()?.text));
        };
        self.expect("outputformat")?;
        self.string()?;
        if let Some(serde) = self.after("serde", Self::string)? {
            row_format.get_or_insert_default().serde = Some(serde);
        }
        Ok(StoredAs::InputFormat(class))
    }

    pub(super) fn drop_statement(&mut self) -> Result<Write> {
        if self.eat("database") || self.eat("schema") {
            let (if_exists, name) = (self.eat("if exists"), self.name()?);
            return Ok(Write::DropDatabase { name, if_exists, cascade: self.cascade() });
        }
        let view = self.eat_one_of(&[("table", false), ("view", true)]);
        let view = view.ok_or_else(|| self.expected("TABLE, VIEW, DATABASE or FUNCTION"))?;
        let (if_exists, name) = (self.eat("if exists"), self.table_name()?);
        self.eat("purge");
        Ok(Write::Drop { name, view, if_exists })
    }

    pub(super) fn cascade(&mut self) -> bool {
        self.eat_one_of(&[("cascade", true), ("restrict", false)]).unwrap_or(false)
    }
}
