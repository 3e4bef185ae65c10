//! Plans a lateral view.

use std::sync::Arc;

use datafusion::logical_expr::{Expr, UserDefinedLogicalNodeCore};

use super::inputs::Inputs;
use super::{Planned, Planner, Wanted, nullable, operate, reading, select, wanted_in};
use crate::error::Result;
use crate::execution::generate::{Closing, Generate, Generated, Unroll};
use crate::execution::operator::OperatorExec;
use crate::functions::KernelFunction;

impl Planner<'_> {
    pub(super) fn generate(&mut self, generate: &Generate, wanted: &Wanted) -> Result<Planned> {
        let generator = &generate.generator;
        let input = self.plan(&generate.input, &reading(wanted, [&generator.rows.expr]))?;
        let (mut inputs, passed) = Inputs::passing(&input, wanted)?;
        let first = generate.input.schema().fields().len();
        let mut added = wanted_in(generate.schema(), wanted);
        added.retain(|&index| index >= first);
        let generated = |index: &usize| match (index - first).checked_sub(generator.position.into()) {
            None => Generated::Position,
            Some(field) if generator.spread => Generated::Field(field),
            Some(_) => Generated::Element,
        };
        let operator = Unroll {
            columns: passed.fields().len(),
            source: inputs.column(spaces_split(&generator.rows.expr).unwrap_or(&generator.rows.expr)),
            generated: added.iter().map(generated).collect(),
            outer: generator.outer,
        };
        let schema = Arc::new(passed.join(&*select(generate.schema(), added)?)?);
        let mut arrays = self.project(&input, &inputs.exprs)?;
        if let Some(function) = generator.closing() {
            let closing = Closing { function, source: operator.source, schema: nullable(&arrays.schema()) };
            arrays = OperatorExec::plan(Arc::new(closing), vec![arrays.clone()], nullable(&arrays.schema()), 1);
        }
        let exec = operate(operator, vec![arrays], &schema, input.partitions());
        Ok(Planned { exec, schema, ..input })
    }
}

/// The `n` of `split(space(n), ' ')`, which is how Hive users count, and which `split` has recognised.
fn spaces_split(expr: &Expr) -> Option<&Expr> {
    let (function, [count]) = KernelFunction::of(expr)? else { return None };
    (function.name == "split_spaces").then_some(count)
}
