//! Table-generating functions, in a lateral view or a select list.

use datafusion::logical_expr::LogicalPlan;

use super::expr::{Expressions, Place, refuse_aggregate_clauses};
use super::scope::{Column, Relation};
use super::{Analyzer, Called, build};
use crate::error::{Error, Result};
use crate::execution::generate::Generate;
use crate::functions::Generator;
use crate::syntax::ast;

/// A bound call, and the columns that it will append.
pub struct PendingGenerator {
    generator: Generator,
    pub columns: Vec<Column>,
}

impl PendingGenerator {
    pub fn apply(self, input: LogicalPlan) -> Result<LogicalPlan> {
        let names = self.columns.iter().map(|column| build::name_of(&column.value)).collect();
        Ok(Generate::new(input, self.generator, names)?.into_plan())
    }
}

impl Analyzer<'_> {
    pub(super) fn lateral_view(&mut self, view: &ast::LateralView) -> Result<Relation> {
        let mut input = self.read_or_one_row(view.input.as_ref())?;
        let names = view.alias.as_ref().map_or(&[][..], |alias| &alias.columns);
        let mut expressions = self.expressions(input.scope(), Place::Row("a lateral view"));
        let generator = expressions.generator(&view.call, view.outer, names)?;
        let subqueries = expressions.subqueries;
        let table = view.alias.as_ref().map(|alias| alias.name.text.clone());
        input.columns.extend(generator.columns.iter().map(|column| Column { table: table.clone(), ..column.clone() }));
        input.plan = generator.apply(self.attach_subqueries(input.plan, subqueries)?)?;
        self.observed(if view.outer { "LATERAL VIEW OUTER" } else { "LATERAL VIEW" }, input)
    }
}

impl Expressions<'_, '_> {
    /// Without `names`, the columns have the function's own.
    pub fn generator(&mut self, expr: &ast::Expr, outer: bool, names: &[ast::Name]) -> Result<PendingGenerator> {
        let refusal = || Error::semantic("expected a table-generating function such as explode").at(expr.span);
        let call = expr.as_call().filter(|call| call.over.is_none()).ok_or_else(refusal)?;
        let (function, env) = (self.analyzer.callee(call), self.analyzer.env);
        let args = self.arguments(&call.args)?;
        let bound = refuse_aggregate_clauses(call).and_then(|()| env.functions.table(function, &args, env.context));
        let mut generator = bound.map_err(|error| error.at(expr.span))?;
        generator.outer |= outer;
        if let (Some(first), Some(last)) = (names.first(), names.last())
            && names.len() != generator.columns.len()
        {
            let (made, named) = (generator.columns.len(), names.len());
            let error = Error::semantic(format!("{function} makes {made} column(s) here, and {named} are named"));
            return Err(error.at(first.span.to(last.span)));
        }
        let columns = generator.columns.iter().enumerate().map(|(index, field)| {
            let name = names.get(index).map_or(&field.name, |name| &name.text);
            Column::new(name, self.analyzer.new_column(name, field.ty.clone()))
        });
        let columns: Vec<_> = columns.collect();
        let made = columns.iter().map(|column| (build::name_of(&column.value), Called::new(function, &[], 0)));
        self.analyzer.legend.functions.extend(made);
        if let (Some(meanings), Some(last)) = (self.analyzer.meanings(), columns.last()) {
            meanings.exprs.insert(call.name.span, last.value.clone());
        }
        Ok(PendingGenerator { columns, generator })
    }
}
