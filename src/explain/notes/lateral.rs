//! Pitfalls of lateral views.

use datafusion::logical_expr::{Expr as Bound, LogicalPlan};

use super::lineage::{can_be_null, rejects_nulls};
use super::outline::Block;
use super::{Note, Subject};
use crate::execution::generate::Generate;
use crate::functions::KernelFunction;
use crate::syntax::ast::{Call, Expr, LateralView, Relation};

/// The functions that give as many rows as their argument has elements, which may be none.
const UNROLLING: [&str; 3] = ["explode", "posexplode", "inline"];

struct Unrolled<'a> {
    view: &'a LateralView,
    operator: &'a Generate,
}

/// The lateral views of `block` that unroll an array or a map, from first to last.
fn unrolled<'a>(subject: &Subject<'a>, block: &Block<'a>) -> Vec<Unrolled<'a>> {
    let unrolled = |relation: &&'a Relation| {
        let Relation::LateralView(view) = relation else { return None };
        let call = view.call.as_call().filter(|call| UNROLLING.iter().any(|name| call.name.text.starts_with(name)))?;
        let operator = Generate::of(subject.lineage.producer(&subject.meanings.exprs.get(&call.name.span)?.expr)?)?;
        view.input.is_some().then_some(Unrolled { view, operator })
    };
    block.relations.iter().filter_map(unrolled).collect()
}

pub fn dropped_rows(subject: &Subject) -> Vec<Note> {
    let text = "a row whose array or map is empty or NULL gives no row here, and is lost. To keep it, with NULL in the \
                new columns, write LATERAL VIEW OUTER.";
    let views = subject.outline.blocks.iter().flat_map(|block| unrolled(subject, block));
    let may_drop = |unrolled: &Unrolled| {
        let rows = &unrolled.operator.generator.rows.expr;
        let has_rows = match KernelFunction::of(rows).map(|(function, args)| (function.name.as_str(), args)) {
            Some(("array" | "map", elements)) => !elements.is_empty(),
            Some(("split", args)) => args
                .iter()
                .all(|arg| !can_be_null(arg, &unrolled.operator.input) || is_filtered(subject, unrolled.operator, arg)),
            _ => rows.as_literal().is_some() || is_guarded(subject, unrolled.view),
        };
        !unrolled.operator.generator.outer && !has_rows
    };
    views.filter(may_drop).map(|unrolled| Note::new(unrolled.view.call.span, text)).collect()
}

/// A `WHERE` above `view` drops the rows in which `column` is NULL anyway.
fn is_filtered(subject: &Subject, view: &Generate, column: &Bound) -> bool {
    subject.lineage.nodes.iter().any(|node| {
        let LogicalPlan::Filter(filter) = node else { return false };
        view.generator.columns.iter().all(|made| node.schema().has_column_with_unqualified_name(&made.name))
            && rejects_nulls(&filter.predicate, node.schema(), |read| column.try_as_col() == Some(read))
    })
}

/// The query asks for the array's size itself, so its author has thought of empty ones.
fn is_guarded(subject: &Subject, view: &LateralView) -> bool {
    let argument =
        |expr: &Expr| expr.as_call().and_then(|call| call.args.first()).map(|arg| subject.spelling(arg.span));
    let is_size = |expr: &Expr| {
        expr.as_call().is_some_and(|call| call.name.text == "size") && argument(expr) == argument(&view.call)
    };
    subject.outline.blocks.iter().filter_map(|block| block.select.filter.as_ref()).any(|filter| filter.any(&is_size))
}

pub fn multiplied_rows(subject: &Subject) -> Vec<Note> {
    let mut notes = Vec::new();
    for block in &subject.outline.blocks {
        let views = unrolled(subject, block);
        for [earlier, later] in views.array_windows() {
            let reads = |expr: &Bound, view: &Unrolled| {
                expr.column_refs()
                    .iter()
                    .any(|read| view.operator.generator.columns.iter().any(|made| made.name == read.name))
            };
            let pairs_them = |(expr, call): (&Expr, &Call)| {
                call.name.text == "="
                    && subject.value(expr).is_some_and(|test| reads(&test.expr, earlier) && reads(&test.expr, later))
            };
            let rows = &later.operator.generator.rows.expr;
            let is_nested = views.iter().any(|view| reads(rows, view));
            let same_rows = earlier
                .operator
                .generator
                .columns
                .iter()
                .all(|c| later.operator.input.schema().has_column_with_unqualified_name(&c.name));
            if same_rows && !is_nested && !block.calls().any(pairs_them) {
                let text = format!(
                    "two lateral views multiply: each of these rows is paired with every row of `{}`. To pair the \
                     elements by position, use posexplode in both, and say in WHERE that the positions are equal.",
                    subject.quote(earlier.view.call.span)
                );
                notes.push(Note::new(later.view.call.span, text));
            }
        }
    }
    notes
}
