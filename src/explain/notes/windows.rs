//! Pitfalls of window functions.

use datafusion::logical_expr::Expr as Bound;

use super::{Note, Subject};
use crate::execution::window::{Window, WindowCall};
use crate::syntax::ast::{self, Call, Expr, ExprKind};

/// A window in a branch of `CASE` or `IF` also sees the rows that take another branch.
pub fn inside_conditions(subject: &Subject) -> Vec<Note> {
    let mut notes = Vec::new();
    for block in &subject.outline.blocks {
        for (_, call) in block.calls() {
            let Some((conditions, branches)) = branches_of(call) else { continue };
            // A condition on a window is about the window's result, as in a guard against dividing by zero.
            if conditions.iter().any(|condition| !windows_in(condition).is_empty()) {
                continue;
            }
            for (expr, windowed) in branches.into_iter().flat_map(windows_in) {
                let keys: Vec<_> =
                    definitions(windowed, block.select).flat_map(|window| &window.partition_by).collect();
                let is_kept_apart = |condition: &&Expr| {
                    let repeats = |key: &&Expr| subject.spelling(key.span).contains(&subject.spelling(condition.span));
                    let is_no_key = |part: &Expr| {
                        let is_column = matches!(part.kind, ExprKind::Name(_) | ExprKind::Field(..));
                        is_column
                            && subject
                                .value(part)
                                .is_some_and(|value| !keys.iter().any(|key| subject.value(key) == Some(value)))
                    };
                    keys.iter().any(repeats)
                        || fills_gaps_in(subject, condition, windowed)
                        || windowed.args.iter().any(|arg| repeats(&arg))
                        || !condition.any(&is_no_key)
                };
                if let Some(condition) = conditions.iter().find(|condition| !is_kept_apart(condition)) {
                    let (around, condition) =
                        (if call.name.text == "if" { "IF" } else { "CASE" }, subject.quote(condition.span));
                    let text = format!(
                        "the window is computed over all rows first, and the {around} around it only hides some of the \
                         results, so the rows that it hides still count. To leave them out, add `{condition}` to \
                         PARTITION BY, or filter them in a subquery."
                    );
                    notes.push(Note::new(expr.span, text));
                }
            }
        }
    }
    notes
}

/// `IF(x IS NULL, lag(x) OVER ..., x)` is meant to read the rows that take the other branch.
fn fills_gaps_in(subject: &Subject, condition: &Expr, windowed: &Call) -> bool {
    let operand = |call: &Call| call.args.first().map(|arg| subject.spelling(arg.span));
    let null_test = condition.as_call().filter(|test| matches!(test.name.text.as_str(), "isnull" | "isnotnull"));
    null_test.is_some_and(|test| operand(test) == operand(windowed))
}

/// The conditions and the results of a `CASE` or an `IF`.
fn branches_of(call: &Call) -> Option<(Vec<&Expr>, Vec<&Expr>)> {
    let (subject, rest) = match call.name.text.as_str() {
        "if" | "when" => (None, &call.args[..]),
        "case" => call.args.split_first().map(|(first, rest)| (Some(first), rest))?,
        _ => return None,
    };
    let (pairs, otherwise) = rest.as_chunks::<2>();
    let conditions =
        subject.map_or_else(|| pairs.iter().map(|[condition, _]| condition).collect(), |subject| vec![subject]);
    Some((conditions, pairs.iter().map(|[_, result]| result).chain(otherwise).collect()))
}

fn windows_in(expr: &Expr) -> Vec<(&Expr, &Call)> {
    match expr.as_call().filter(|call| call.over.is_some()) {
        Some(call) => vec![(expr, call)],
        None => expr.children().into_iter().flat_map(windows_in).collect(),
    }
}

/// The window of `call`, and the named ones that it builds on.
fn definitions<'a>(call: &'a Call, select: &'a ast::Select) -> impl Iterator<Item = &'a ast::Window> {
    std::iter::successors(call.over.as_ref(), |window| {
        let base = window.base.as_ref()?;
        select.windows.iter().find(|(name, _)| name.text == base.text).map(|(_, window)| window)
    })
}

/// The operator and the call that compute `expr`.
pub fn bound_window<'a>(subject: &Subject<'a>, expr: &Expr) -> Option<(&'a Window, &'a WindowCall)> {
    let column @ Bound::Column(name) = &subject.value(expr)?.expr else { return None };
    let window = Window::of(subject.lineage.producer(column)?)?;
    Some((window, window.calls.iter().find(|call| call.name == name.name)?))
}

/// With `ORDER BY` and no frame, `last_value` is the current row's own value, or its last peer's.
pub fn default_frames(subject: &Subject) -> Vec<Note> {
    let text = "with ORDER BY and no frame, the frame is a RANGE that ends at the current row, so this is the value of \
                the current row or of a row that ties with it. For the last of the whole partition, add ROWS BETWEEN \
                UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING.";
    let mut notes = Vec::new();
    for block in &subject.outline.blocks {
        for (expr, call) in block.calls().filter(|(_, call)| matches!(call.name.text.as_str(), "last_value" | "last")) {
            // Skipping NULLs up to the current row is how gaps are filled.
            let fills_gaps = |bound: &WindowCall| bound.bound.ignore_nulls || call.args.len() > 1;
            let is_suspect = bound_window(subject, expr)
                .is_some_and(|(window, bound)| !window.order_by.is_empty() && !fills_gaps(bound));
            if is_suspect && definitions(call, block.select).all(|window| window.frame.is_none()) {
                notes.push(Note::new(expr.span, text));
            }
        }
    }
    notes
}
