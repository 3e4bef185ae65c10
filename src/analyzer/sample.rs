//! `TABLESAMPLE`.

use super::expr::{Expressions, Place};
use super::scope::{Reach, Relation};
use super::{Analyzer, build};
use crate::error::{Error, Result, Span};
use crate::syntax::ast::{self, ExprKind, Literal, Sample};
use crate::types::Type;

impl Analyzer<'_> {
    /// As in Hive, a sample by size or share is the start of the table, and no random choice.
    pub(super) fn sample(
        &mut self,
        mut table: Relation,
        sample: &Sample,
        buckets: &[String],
        at: Span,
    ) -> Result<Relation> {
        let call = |function: &str, args: Vec<ast::Expr>| ast::Expr::call(function, args, at);
        let number = |value: &dyn ToString| ast::Expr::literal(Literal::Number(value.to_string()), at);
        let column = |name: &String| ast::Expr::name(ast::Name::new(name, at));
        let over = |function: &str, args: Vec<ast::Expr>, frame: Option<ast::Frame>| {
            let over = Some(ast::Window { frame, ..ast::Window::default() });
            ast::Expr::new(
                ExprKind::Call(Box::new(ast::Call { over, ..ast::Call::new(ast::Name::new(function, at), args) })),
                at,
            )
        };
        let condition = match sample {
            Sample::Rows(count) => return Ok(Relation { plan: build::limit(table.plan, 0, *count), ..table }),
            Sample::Bucket { on, span, .. } if on.is_empty() && buckets.is_empty() => {
                let error = Error::semantic("the table has no buckets").at(*span);
                return Err(error.with_help("say what to divide it by: ON some_column, or ON rand()"));
            }
            Sample::Bucket { number: bucket, of, on, .. } => {
                let keys = if on.is_empty() { buckets.iter().map(column).collect() } else { on.clone() };
                let hash = call("&", vec![call("hash", keys), number(&i32::MAX)]);
                call("=", vec![call("%", vec![hash, number(of)]), number(&(bucket - 1))])
            }
            Sample::Percent(percent) => {
                let before = call("-", vec![over("row_number", Vec::new(), None), number(&1)]);
                let share = call("*", vec![over("count", Vec::new(), None), number(&format!("{percent}D"))]);
                call("<", vec![call("*", vec![before, number(&"100L")]), share])
            }
            Sample::Bytes(size) => {
                let printable = table.columns.iter().filter(|c| c.reach == Reach::Any && !c.value.ty.is_nested());
                let text =
                    printable.map(|c| ast::Expr::new(ExprKind::Cast(Box::new(column(&c.name)), Type::String), at));
                let line = call(
                    "concat_ws",
                    [ast::Expr::string(",", at)].into_iter().chain(text).chain([ast::Expr::string("", at)]).collect(),
                );
                let (start, end) = (ast::Bound::Preceding(None), ast::Bound::Preceding(Some(number(&1))));
                let before = over(
                    "sum",
                    vec![call("octet_length", vec![line])],
                    Some(ast::Frame { rows: true, start, end, span: at }),
                );
                call("<", vec![call("nvl", vec![before, number(&0)]), number(size)])
            }
        };
        let mut expressions = self.expressions(table.scope(), Place::Qualify);
        let condition = expressions.condition(&condition)?;
        let Expressions { windows, subqueries, aggregates, .. } = expressions;
        if !aggregates.is_empty() {
            return Err(Error::semantic("an aggregate cannot be used in TABLESAMPLE").at(at));
        }
        let plan = self.attach_subqueries(table.plan, subqueries)?;
        table.plan = build::filter(self.add_windows(plan, windows, &table.columns, Vec::new())?, vec![condition])?;
        Ok(table)
    }
}
