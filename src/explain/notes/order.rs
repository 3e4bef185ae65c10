//! `collect_list` over rows whose order a cluster would not keep.

use datafusion::logical_expr::LogicalPlan;

use super::outline::{Block, group_keys};
use super::windows::bound_window;
use super::{Note, Subject};
use crate::analyzer::label;
use crate::execution::generate::Generate;
use crate::syntax::ast::Expr;

const SORTS: [&str; 3] = ["sort_array", "sort_array_by", "array_sort"];
/// Their result is the same for any order of their first argument.
const SUMMARIES: [&str; 5] = ["size", "cardinality", "array_contains", "array_max", "array_min"];

pub fn unordered_lists(subject: &Subject) -> Vec<Note> {
    let mut notes = Vec::new();
    for block in &subject.outline.blocks {
        for (expr, call) in
            block.calls().filter(|(_, call)| call.name.text == "collect_list" && call.order_by.is_empty())
        {
            let fix = match bound_window(subject, expr) {
                _ if order_is_ignored(subject, expr) => continue,
                Some((window, _)) if window.order_by.is_empty() => {
                    "Give the window an ORDER BY and a frame.".to_string()
                }
                Some(_) => continue,
                None if call.over.is_some() || has_kept_order(subject, block, expr) => continue,
                None => {
                    match group_keys(block.select).map(|key| subject.quote(key.span)).collect::<Vec<_>>().join(", ") {
                        keys if keys.is_empty() => "End the subquery below it with ORDER BY, or use sort_array.".into(),
                        keys => format!(
                            "End a subquery below it with DISTRIBUTE BY {keys} SORT BY {keys}, ..., or use sort_array."
                        ),
                    }
                }
            };
            let text = "nothing gives these rows an order that a cluster would keep (a row_number() in a subquery does \
                        not), so on Hive the list may come out in any order.";
            notes.push(Note::new(expr.span, format!("{text} {fix}")));
        }
    }
    notes
}

/// `list` goes straight into a summary, or is sorted, be it in an outer query.
fn order_is_ignored(subject: &Subject, list: &Expr) -> bool {
    let origin = |expr: &Expr| Some(subject.lineage.origin(&subject.value(expr)?.expr)?.1);
    subject.outline.calls().any(|(_, call)| {
        let (name, Some(arg)) = (call.name.text.as_str(), call.args.first()) else { return false };
        match SORTS.contains(&name) {
            true => arg.span == list.span || origin(list).is_some_and(|list| origin(arg) == Some(list)),
            false => arg.span == list.span && SUMMARIES.contains(&name),
        }
    })
}

/// A sort right below the aggregate, that is over all rows or sends each group to one reducer.
fn has_kept_order(subject: &Subject, block: &Block, list: &Expr) -> bool {
    let Some(aggregate) = subject.value(list).and_then(|value| subject.lineage.producer(&value.expr)) else {
        return true;
    };
    let below = std::iter::successors(aggregate.inputs().first().copied(), |node| {
        let keeps_order = matches!(node, LogicalPlan::Projection(_) | LogicalPlan::Filter(_) | LogicalPlan::Limit(_));
        (keeps_order || Generate::of(node).is_some()).then(|| node.inputs()[0])
    });
    let path: Vec<_> = below.collect();
    if !matches!(path.last(), Some(LogicalPlan::Sort(_))) {
        return false;
    }
    let made_by =
        |block: &&Block| subject.meanings.queries.get(&block.query.span).is_some_and(|plan| path.contains(&plan));
    let sorted = subject
        .outline
        .blocks
        .iter()
        .filter(made_by)
        .map(|block| &block.query.arrangement)
        .find(|a| !a.sort_by.is_empty());
    let source = |key: &Expr| match subject.value(key).and_then(|value| subject.lineage.origin(&value.expr)) {
        Some((_, column)) => label(&column.name).to_string(),
        None => subject.spelling(key.span),
    };
    sorted.is_none_or(|sorted| {
        let is_group_key = |key: &Expr| group_keys(block.select).any(|group_key| source(group_key) == source(key));
        sorted.total || (!sorted.distribute_by.is_empty() && sorted.distribute_by.iter().all(is_group_key))
    })
}
