//! What a name in an expression refers to: a column, an alias in the select list, or a column of an enclosing query.

use datafusion::common::tree_node::TreeNode;
use itertools::Itertools;

use super::build;
use super::expr::{Expressions, Place};
use super::scope::{Column, Reach, Scope};
use crate::error::{Error, Result, Span};
use crate::functions::Typed;
use crate::syntax::ast::{self, ExprKind};
use crate::types::Type;

/// A column of the select list, which later items and clauses may refer to.
pub struct OutputName {
    pub column: Column,
    /// What computes it.
    pub value: Typed,
}

/// Aliases that build on each other can double in size at each step.
const MAX_REPEATED_PARTS: usize = 10_000;

pub const NEED_NO_PARENTHESES: [&str; 3] = ["current_date", "current_timestamp", "current_user"];

impl Expressions<'_, '_> {
    pub fn name(&mut self, expr: &ast::Expr, name: &ast::Name) -> Result<Typed> {
        if self.place == Place::OrderBy
            && !self.windows.is_inside()
            && let Some(output) = self.output(name)?
        {
            return Ok(output);
        }
        let own = self.scope.named_by(expr).and_then(|found| found.map(|column| self.scope.read(column)).transpose());
        if let Ok(Some(value)) = own {
            return Ok(value);
        }
        // In the select list, an alias only fills in for a name that no column has.
        if (own.is_ok() || self.place != Place::Select || self.windows.is_inside())
            && let Some(output) = self.output(name)?
        {
            if self.place == Place::Select {
                self.analyzer.only_spark(name.span, "an alias used in the select list that defines it");
            }
            return Ok(output);
        }
        own?;
        if let Some(outer) = self.enclosing_column(expr)? {
            return Ok(outer);
        }
        match name.text.as_str() {
            "grouping__id" => self.grouping_id(),
            function if NEED_NO_PARENTHESES.contains(&function) => self.analyzer.call(function, Vec::new()),
            _ => Err(self.unknown_column(None, name)),
        }
    }

    pub fn field(&mut self, expr: &ast::Expr, base: &ast::Expr, name: &ast::Name) -> Result<Typed> {
        if let Some(column) = self.scope.named_by(expr)? {
            return self.scope.read(column);
        }
        let is_own_column = matches!(self.scope.named_by(base), Ok(Some(column)) if column.value.ty.is_nested());
        if !is_own_column {
            if let Some(outer) = self.enclosing_column(expr)? {
                return Ok(outer);
            }
            if let Some(table) = self.scopes().find_map(|scope| scope.table_named_by(base)) {
                return Err(self.unknown_column(Some(table), name));
            }
            if let ExprKind::Name(table) = &base.kind
                && !self.knows(table)
            {
                return Err(self.unknown_table(table));
            }
        }
        self.field_of(base, name)
    }

    pub fn field_of(&mut self, base: &ast::Expr, name: &ast::Name) -> Result<Typed> {
        let args = vec![self.bind(base)?, Typed::string(&name.text)];
        self.analyzer.call("field_of", args).map_err(|error| error.at(name.span))
    }

    /// The columns of `*`, of `table.*` or of `some_struct.*`, each with the expression that gives it.
    pub fn star(&mut self, of: Option<&ast::Expr>, span: Span) -> Result<Vec<Column>> {
        let table = of.and_then(|of| self.scope.table_named_by(of));
        if let (Some(of), None) = (of, table) {
            return self.struct_fields(of);
        }
        let wanted = |column: &&Column| match table {
            Some(_) => column.table.as_deref() == table && column.reach != Reach::ByName,
            None => column.reach == Reach::Any,
        };
        let read =
            |column: &Column| Ok(Column { value: self.scope.read(column)?, reach: Reach::Any, ..column.clone() });
        let columns: Vec<_> =
            self.scope.columns.iter().filter(wanted).map(read).try_collect().map_err(|e: Error| e.at(span))?;
        if columns.is_empty() { Err(Error::semantic("`*` needs a table to read from").at(span)) } else { Ok(columns) }
    }

    fn struct_fields(&mut self, of: &ast::Expr) -> Result<Vec<Column>> {
        if let ExprKind::Name(table) = &of.kind
            && !self.knows(table)
        {
            return Err(self.unknown_table(table));
        }
        let value = self.bind(of)?;
        let Type::Struct(fields) = &value.ty else {
            return Err(
                Error::semantic(format!("`.*` needs a table or a struct, and this is {}", value.ty)).at(of.span)
            );
        };
        let read = |name: &str| self.analyzer.call("field_of", vec![value.clone(), Typed::string(name)]);
        fields.iter().map(|field| Ok(Column::new(&field.name, read(&field.name)?))).collect()
    }

    fn output(&self, name: &ast::Name) -> Result<Option<Typed>> {
        let is_computed = matches!(self.place, Place::OrderBy | Place::Qualify) && !self.windows.is_inside();
        // Before the select list is computed, an alias is its expression once more, which `rand()` must not be.
        let usable = |output: &&OutputName| is_computed || !output.value.expr.is_volatile();
        let mut found = self.outputs.iter().filter(|output| output.column.name == name.text).filter(usable);
        let Some(first) = found.next() else { return Ok(None) };
        if found.any(|other| other.value != first.value) {
            let error = Error::semantic(format!("the select list has several columns called `{}`", name.text));
            return Err(error.at(name.span));
        }
        if self.place == Place::Having && self.windows.are_read_by(&first.value.expr) {
            return Err(self.misplaced_window());
        }
        let mut parts = 0..MAX_REPEATED_PARTS;
        if !is_computed && first.value.expr.exists(|_| Ok(parts.next().is_none()))? {
            let error = Error::limit(format!("`{}` stands for more than {MAX_REPEATED_PARTS} operations", name.text));
            return Err(error.at(name.span).with_help("compute it in a subquery"));
        }
        Ok(Some(if is_computed { first.column.value.clone() } else { first.value.clone() }))
    }

    fn enclosing_column(&self, expr: &ast::Expr) -> Result<Option<Typed>> {
        for scope in self.analyzer.enclosing.iter().rev() {
            if let Some(column) = scope.named_by(expr)? {
                return Ok(Some(build::from_outside(scope.read(column)?)));
            }
        }
        Ok(None)
    }

    fn scopes(&self) -> impl Iterator<Item = &Scope> {
        [&self.scope].into_iter().chain(&self.analyzer.enclosing).map(AsRef::as_ref)
    }

    fn columns(&self) -> impl Iterator<Item = &Column> {
        self.scopes().flat_map(|scope| &scope.columns).chain(self.outputs.iter().map(|output| &output.column))
    }

    fn knows(&self, name: &ast::Name) -> bool {
        self.columns().any(|column| column.name == name.text)
    }

    fn unknown_table(&self, table: &ast::Name) -> Error {
        let known = self.scopes().flat_map(|scope| &scope.columns).filter_map(|column| column.table.as_deref());
        let error = Error::semantic(format!("there is no table or column `{}` here", table.text));
        offering(error, table, "tables", known.unique().collect())
    }

    fn unknown_column(&self, table: Option<&str>, name: &ast::Name) -> Error {
        let offered =
            |column: &&Column| column.reach != Reach::ByName && table.is_none_or(|_| column.table.as_deref() == table);
        let known = self.columns().filter(offered).map(|column| column.name.as_str()).unique().collect();
        let message = match table {
            Some(table) => format!("`{table}` has no column `{}`", name.text),
            None => format!("there is no column `{}`", name.text),
        };
        offering(Error::semantic(message), name, "columns", known)
    }
}

/// Suggests the closest of `known` or, if none is close, lists the first of them.
fn offering(error: Error, name: &ast::Name, what: &str, known: Vec<&str>) -> Error {
    const MOST_LISTED: usize = 12;
    let error = error.at(name.span).suggesting(&name.text, &known);
    if error.help().is_some() || known.is_empty() {
        return error;
    }
    let more = if known.len() > MOST_LISTED { ", ..." } else { "" };
    error.with_help(format!("the {what} here are {}{more}", known.iter().take(MOST_LISTED).format(", ")))
}
