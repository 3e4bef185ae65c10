//! Pitfalls of NULL: in outer joins, and in `NOT IN`.

use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{Expr as Bound, LogicalPlan};

use super::lineage::{can_be_null, padded_sides, rejects_nulls};
use super::{Note, Subject};
use crate::execution::generate::Generate;
use crate::syntax::ast::{Call, Expr, ExprKind};

pub fn filtered_outer_joins(subject: &Subject) -> Vec<Note> {
    let text = "this is never true for a row that the outer join filled with NULLs, so WHERE drops those rows and makes \
                it an inner join. To keep them, move the condition into ON.";
    let conditions =
        subject.outline.blocks.iter().filter_map(|block| block.select.filter.as_ref()).flat_map(Expr::conjuncts);
    let undoes_join = |condition: &&Expr| {
        let Some(bound) = subject.value(condition) else { return false };
        subject.lineage.nodes.iter().any(|node| {
            let LogicalPlan::Filter(filter) = node else { return false };
            let rejects = |side: &LogicalPlan| {
                rejects_nulls(&bound.expr, node.schema(), |column| side.schema().has_column(column))
            };
            let parts = split_conjunction(&filter.predicate);
            split_conjunction(&bound.expr).iter().all(|part| parts.contains(part))
                && padded_below(&filter.input).into_iter().any(rejects)
        })
    };
    conditions.filter(undoes_join).map(|condition| Note::new(condition.span, text)).collect()
}

/// The padded sides of the outer joins in one `FROM`.
fn padded_below(plan: &LogicalPlan) -> Vec<&LogicalPlan> {
    match plan {
        LogicalPlan::Join(join) => padded_sides(join).chain(plan.inputs().into_iter().flat_map(padded_below)).collect(),
        _ if Generate::of(plan).is_some() => padded_below(plan.inputs()[0]),
        _ => Vec::new(),
    }
}

pub fn not_in(subject: &Subject) -> Vec<Note> {
    let note = |(expr, call): (&Expr, &Call)| {
        let test = call.args.first().filter(|_| call.name.text == "not")?;
        let text = match &test.kind {
            ExprKind::Any { operator: "=", query, .. } => {
                let plan = subject.meanings.queries.get(&query.span)?;
                plan.schema().columns().into_iter().any(|column| can_be_null(&Bound::Column(column), plan)).then_some(
                    "if the subquery gives even one NULL, NOT IN is true for no row at all. Add IS NOT NULL to the \
                     subquery's WHERE, or write NOT EXISTS.",
                )?
            }
            ExprKind::Call(list) if list.name.text == "in" => {
                let is_null = |item: &Expr| {
                    subject.value(item).and_then(|value| value.constant()).is_some_and(|value| value.is_null())
                };
                list.args
                    .iter()
                    .skip(1)
                    .any(is_null)
                    .then_some("with a NULL in its list, NOT IN is true for no row at all. Take the NULL out.")?
            }
            _ => return None,
        };
        Some(Note::new(expr.span, text))
    };
    subject.outline.calls().filter_map(note).collect()
}
