//! What the user may call each column of a plan.

use std::fmt;

use datafusion::logical_expr::LogicalPlan;
use itertools::Itertools;

use super::grouping::Groups;
use crate::error::{Error, Result};
use crate::functions::Typed;
use crate::syntax::ast;

/// A plan and the names of its columns. The plan may have more columns, which have no name.
#[derive(Clone)]
pub struct Relation {
    pub plan: LogicalPlan,
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub database: Option<String>,
    pub table: Option<String>,
    pub name: String,
    /// Always a column of the plan.
    pub value: Typed,
    pub reach: Reach,
}

/// The ways to refer to a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    Any,
    /// Not through `*`: a virtual column.
    ByName,
    /// Only with its table in front: a key of `JOIN ... USING`, which the merged key stands for.
    Qualified,
}

/// The columns that an expression can see.
#[derive(Default)]
pub struct Scope {
    pub columns: Vec<Column>,
    /// Above `GROUP BY`, a column can be read only where it is a key.
    pub groups: Option<Groups>,
}

impl Column {
    pub fn new(name: impl Into<String>, value: Typed) -> Self {
        Self { database: None, table: None, name: name.into(), value, reach: Reach::Any }
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table.iter().chain([&self.name]).format(".").fmt(f)
    }
}

impl Relation {
    /// The same columns as those of the table `name`.
    pub fn named(mut self, name: Option<&str>) -> Self {
        for column in &mut self.columns {
            (column.database, column.table) = (None, name.map(String::from));
        }
        self
    }

    pub fn aliased(self, alias: Option<&ast::Alias>) -> Result<Self> {
        match alias {
            Some(alias) => self.named(Some(&alias.name.text)).with_column_names(&alias.columns),
            None => Ok(self),
        }
    }

    /// Renames the columns, unless `names` is empty.
    pub fn with_column_names(mut self, names: &[ast::Name]) -> Result<Self> {
        let (Some(first), Some(last)) = (names.first(), names.last()) else { return Ok(self) };
        let columns = self.columns.iter_mut().filter(|column| column.reach == Reach::Any).collect_vec();
        if columns.len() != names.len() {
            let error = Error::semantic(format!("expected {} column names, found {}", columns.len(), names.len()));
            return Err(error.at(first.span.to(last.span)));
        }
        columns.into_iter().zip(names).for_each(|(column, name)| column.name.clone_from(&name.text));
        Ok(self)
    }

    pub fn scope(&self) -> Scope {
        Scope { columns: self.columns.clone(), groups: None }
    }
}

impl Scope {
    /// The column that `name` or `table.name` refers to.
    pub fn find(&self, table: Option<&str>, name: &ast::Name) -> Result<Option<&Column>> {
        let reachable = |column: &&Column| match table {
            Some(_) => column.table.as_deref() == table,
            None => column.reach != Reach::Qualified,
        };
        let mut found = self.columns.iter().filter(|column| column.name == name.text).filter(reachable);
        let Some(first) = found.next() else { return Ok(None) };
        let Some(second) = found.find(|other| other.value != first.value) else { return Ok(Some(first)) };
        let help = if first.table == second.table {
            "two columns have this name: give one of them an alias".to_string()
        } else {
            format!("write `{first}` or `{second}`")
        };
        Err(Error::semantic(format!("the column `{}` is ambiguous", name.text)).at(name.span).with_help(help))
    }

    /// The column that `expr` names, if it is nothing more than a column's name.
    pub fn named_by(&self, expr: &ast::Expr) -> Result<Option<&Column>> {
        match &expr.kind {
            ast::ExprKind::Name(name) => self.find(None, name),
            ast::ExprKind::Field(base, name) => match self.table_named_by(base) {
                Some(table) => self.find(Some(table), name),
                None => Ok(None),
            },
            _ => Ok(None),
        }
    }

    /// The table that `expr` names as `table` or `database.table`.
    pub fn table_named_by<'e>(&self, expr: &'e ast::Expr) -> Option<&'e str> {
        let (database, table) = match &expr.kind {
            ast::ExprKind::Name(table) => (None, table),
            ast::ExprKind::Field(base, table) => match &base.kind {
                ast::ExprKind::Name(database) => (Some(&database.text), table),
                _ => return None,
            },
            _ => return None,
        };
        let is_its = |column: &Column| {
            column.table.as_ref() == Some(&table.text) && database.is_none_or(|_| column.database.as_ref() == database)
        };
        self.columns.iter().any(is_its).then_some(&table.text)
    }

    /// The value of `column` here.
    pub fn read(&self, column: &Column) -> Result<Typed> {
        let Some(groups) = &self.groups else { return Ok(column.value.clone()) };
        groups.key_for(&column.value).ok_or_else(|| {
            Error::semantic(format!("`{}` is not in GROUP BY", column.name))
                .with_help(format!("add it there, or use an aggregate such as max({})", column.name))
        })
    }
}
