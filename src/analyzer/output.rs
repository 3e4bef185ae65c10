//! The select list, and the names that Hive gives its columns.

use datafusion::logical_expr::Expr;

use super::expr::Expressions;
use super::lateral::PendingGenerator;
use super::names::OutputName;
use super::scope::Column;
use super::{build, label};
use crate::error::{Error, Result};
use crate::functions::Binder;
use crate::syntax::ast::{self, ExprKind};
use crate::types::java_regex::Regex;

impl Expressions<'_, '_> {
    /// Fills `outputs`. One of the items may be a table-generating function, which is returned.
    pub fn select_list(&mut self, items: &[ast::SelectItem]) -> Result<Option<PendingGenerator>> {
        let (mut generator, mut bare_windows) = (None, Vec::new());
        for item in items {
            let is_generator = |call: &&ast::Call| matches!(self.analyzer.binder_of(call), Some(Binder::Table(_)));
            let columns = if item.expr.as_call().filter(is_generator).is_some() {
                if generator.is_some() {
                    let error = Error::semantic("a select list can have only one table-generating function");
                    return Err(error.at(item.expr.span).with_help("use a LATERAL VIEW for each"));
                }
                generator.insert(self.generator(&item.expr, false, &item.aliases)?).columns.clone()
            } else if let Some(columns) = self.several_columns(&item.expr)? {
                if let Some(alias) = item.aliases.first() {
                    return Err(Error::semantic("several columns cannot have one alias").at(alias.span));
                }
                columns
            } else {
                if item.aliases.is_empty() && item.expr.as_call().is_some_and(|call| call.over.is_some()) {
                    bare_windows.push(self.outputs.len());
                }
                vec![self.item(item)?]
            };
            columns.into_iter().for_each(|column| self.add_output(column));
        }
        // Hive keeps a name such as `sum_window_0` only for the calls over the last of the windows.
        for position in bare_windows {
            let output = &mut self.outputs[position];
            if !self.windows.last_is_read_by(&output.value.expr) {
                output.column.name = format!("_c{position}");
            }
        }
        Ok(generator)
    }

    /// `*`, or a regular expression in backticks where the setting allows them.
    fn several_columns(&mut self, expr: &ast::Expr) -> Result<Option<Vec<Column>>> {
        let (table, pattern) = match &expr.kind {
            ExprKind::Star(of) => return self.star(of.as_deref(), expr.span).map(Some),
            ExprKind::Name(name) => (None, name),
            ExprKind::Field(table, name) if self.scope.table_named_by(table).is_some() => (Some(table.as_ref()), name),
            _ => return Ok(None),
        };
        let is_plain = pattern.text.chars().all(|c| c.is_alphanumeric() || c == '_');
        if is_plain || self.analyzer.env.settings.get("hive.support.quoted.identifiers") != Some("none") {
            return Ok(None);
        }
        let regex = Regex::whole(&pattern.text).map_err(|error| error.at(pattern.span))?;
        let mut columns = Vec::new();
        for column in self.star(table, expr.span)? {
            if regex.is_match(&column.name)? {
                columns.push(column);
            }
        }
        let refusal = || Error::semantic("no column matches this regular expression").at(pattern.span);
        (!columns.is_empty()).then_some(Some(columns)).ok_or_else(refusal)
    }

    fn item(&mut self, item: &ast::SelectItem) -> Result<Column> {
        let value = self.bind(&item.expr)?;
        let name = match (&item.aliases[..], &item.expr.kind) {
            ([alias], _) => alias.text.clone(),
            ([_, second, ..], _) => {
                return Err(Error::semantic("only a table-generating function takes several aliases").at(second.span));
            }
            (_, ExprKind::Field(base, name)) if let Some(table) = self.scope.table_named_by(base) => {
                return Ok(Column { table: Some(table.into()), ..Column::new(&name.text, value) });
            }
            (_, ExprKind::Name(name) | ExprKind::Field(_, name)) => name.text.clone(),
            (_, ExprKind::Call(call)) if call.over.is_some() => label(&build::name_of(&value)).to_string(),
            _ => format!("_c{}", self.outputs.len()),
        };
        Ok(Column::new(name, value))
    }

    /// `column.value` is any expression here. A column that is only passed on keeps its name in the plan.
    fn add_output(&mut self, mut column: Column) {
        let value = column.value.clone();
        let keeps_name = |name: &str| label(name).rsplit('.').next() == Some(&column.name);
        let is_passed_on = matches!(&value.expr, Expr::Column(input) if keeps_name(&input.name))
            && !self.outputs.iter().any(|output| output.column.value == value);
        if !is_passed_on {
            column.value = self.analyzer.new_column(&column.name, value.ty.clone());
        }
        self.outputs.push(OutputName { column, value });
    }
}
