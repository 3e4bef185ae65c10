//! The statements that write rows: `INSERT`, `LOAD`, `UPDATE`, `DELETE`, `MERGE` and `TRUNCATE`.

use super::Parser;
use crate::error::{Error, Result};
use crate::syntax::ast::{
    Cte, Expr, Insert, InsertInto, Load, Name, PartitionPart, PartitionSpec, Path, Query, Rewrite, RewriteClause,
    RowAction, Statement, Target, Write,
};

const COMPARISONS: [(&str, &str); 8] =
    [("=", "="), ("==", "="), ("!=", "!="), ("<>", "!="), ("<", "<"), ("<=", "<="), (">", ">"), (">=", ">=")];

impl Parser<'_> {
    /// `WITH` and `FROM` start queries and writes alike.
    pub(super) fn query_or_write(&mut self) -> Result<Statement> {
        let start = self.peek().span;
        let with = self.with_clause()?;
        let query = if self.at("insert") {
            let insert = Insert { into: self.insert_into()?, query: self.query()? };
            return Ok(Write::Insert(vec![under(&with, insert)]).into());
        } else if ["update", "delete", "merge"].into_iter().any(|word| self.at(word)) {
            return Ok(Write::Rewrite(Box::new(self.rewrite(with)?)).into());
        } else if self.eat("from") {
            let from = self.relation()?;
            let mut inserts = Vec::new();
            while self.at("insert") {
                inserts.push(under(&with, Insert { into: self.insert_into()?, query: self.query_from(from.clone())? }));
            }
            if !inserts.is_empty() {
                return Ok(Write::Insert(inserts).into());
            }
            self.query_from(from)?
        } else if self.at_query() || self.at("(") {
            self.query()?
        } else {
            return Err(self.expected(if with.is_empty() { "a statement" } else { "SELECT or INSERT" }));
        };
        let with = with.into_iter().chain(query.with).collect();
        Ok(Statement::Query(Box::new(Query { with, span: self.span_from(start), ..query })))
    }

    fn insert_into(&mut self) -> Result<InsertInto> {
        self.expect("insert")?;
        let overwrite = self.eat_one_of(&[("overwrite", true), ("into", false)]);
        let overwrite = overwrite.ok_or_else(|| self.expected("INTO or OVERWRITE"))?;
        if overwrite && (self.at("local directory") || self.at("directory")) {
            return Ok(InsertInto::Directory { path: self.path("directory")?, storage: self.storage_clauses()? });
        }
        self.eat("table");
        let table = self.table_name()?;
        let before = self.column_list()?;
        let target = Target { table, partition: self.partition_spec()? };
        let if_not_exists = overwrite && self.eat("if not exists");
        let columns = if before.is_empty() { self.column_list()? } else { before };
        Ok(InsertInto::Table { target, overwrite, if_not_exists, columns })
    }

    fn column_list(&mut self) -> Result<Vec<Name>> {
        if self.at("(") && !self.at_subquery(0) { self.parenthesized_list(Self::name) } else { Ok(Vec::new()) }
    }

    /// `[LOCAL] keyword 'path'`
    fn path(&mut self, keyword: &'static str) -> Result<Path> {
        let local = self.eat("local");
        self.expect(keyword)?;
        Ok(Path { local, ..self.location()? })
    }

    pub(super) fn location(&mut self) -> Result<Path> {
        let start = self.peek().span;
        Ok(Path { text: self.string()?, local: false, span: self.span_from(start) })
    }

    pub(super) fn target(&mut self) -> Result<Target> {
        Ok(Target { table: self.table_name()?, partition: self.partition_spec()? })
    }

    /// `PARTITION (...)`, if it comes next.
    pub(super) fn partition_spec(&mut self) -> Result<PartitionSpec> {
        let start = self.peek().span;
        if !self.at("partition (") {
            return Ok(PartitionSpec { parts: Vec::new(), span: self.last_span() });
        }
        self.advance();
        let parts = self.parenthesized_list(|p| {
            let (column, operator) = (p.name()?, p.eat_one_of(&COMPARISONS));
            let value = operator.map(|_| p.expr()).transpose()?;
            Ok(PartitionPart { column, operator: operator.unwrap_or("="), value })
        })?;
        Ok(PartitionSpec { parts, span: self.span_from(start) })
    }

    pub(super) fn load(&mut self) -> Result<Write> {
        self.expect("data")?;
        let (path, overwrite) = (self.path("inpath")?, self.eat("overwrite"));
        self.expect("into table")?;
        Ok(Write::Load(Load { path, overwrite, target: self.target()? }))
    }

    pub(super) fn truncate(&mut self) -> Result<Write> {
        self.eat("table");
        self.target().map(Write::Truncate)
    }

    fn rewrite(&mut self, with: Vec<Cte>) -> Result<Rewrite> {
        let span = self.peek().span;
        let (is_update, is_merge) = (self.eat("update"), self.at("merge"));
        if !is_update {
            self.expect(if is_merge { "merge into" } else { "delete from" })?;
        }
        let table = self.table_name()?;
        let alias = if self.at("set") { None } else { self.alias_name()? };
        if !is_merge {
            let action = if is_update { self.assignments()? } else { RowAction::Delete };
            let clause = RewriteClause { action, condition: self.after("where", Self::expr)?, span };
            return Ok(Rewrite { with, table, alias, source: None, clauses: vec![clause] });
        }
        self.expect("using")?;
        let source = self.join_operand()?;
        self.expect("on")?;
        let source = Some((source, self.expr()?));
        let mut clauses = vec![self.merge_clause()?];
        while self.at("when") {
            clauses.push(self.merge_clause()?);
        }
        Ok(Rewrite { with, table, alias, source, clauses })
    }

    fn merge_clause(&mut self) -> Result<RewriteClause> {
        let start = self.peek().span;
        self.expect("when")?;
        let matched = !self.eat("not");
        self.expect("matched")?;
        let span = self.span_from(start);
        let condition = self.after("and", Self::expr)?;
        self.expect("then")?;
        let action = if !matched {
            self.expect("insert")?;
            let columns = self.column_list()?;
            self.expect("values")?;
            RowAction::Insert { columns, values: self.parenthesized_list(Self::expr)? }
        } else if self.eat("update") {
            self.assignments()?
        } else if self.eat("delete") {
            RowAction::Delete
        } else {
            return Err(self.expected("UPDATE or DELETE"));
        };
        Ok(RewriteClause { condition, action, span })
    }

    fn assignments(&mut self) -> Result<RowAction> {
        self.expect("set")?;
        self.list(Self::assignment).map(RowAction::Update)
    }

    fn assignment(&mut self) -> Result<(Name, Expr)> {
        let first = self.name()?;
        let column = self.after(".", Self::any_name)?.unwrap_or(first);
        if self.at(".") || self.at("[") {
            return Err(Error::semantic("only a whole column can be set").at(self.peek().span));
        }
        self.expect("=")?;
        Ok((column, self.expr()?))
    }
}

/// `insert`, seeing the CTEs in front of the statement.
fn under(with: &[Cte], mut insert: Insert) -> Insert {
    insert.query.with.splice(0..0, with.iter().cloned());
    insert
}
