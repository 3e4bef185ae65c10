//! Pitfalls of numbers and dates that are kept in strings.

use arrow::array::AsArray;
use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Expr as Bound, LogicalPlan, LogicalPlanBuilder};
use itertools::Itertools;

use super::outline::Block;
use super::{Note, Subject};
use crate::functions::Typed;
use crate::syntax::ast::{Call, Expr, ExprKind, Literal};
use crate::types::{Type, parse};

const ORDERINGS: [&str; 5] = ["<", "<=", ">", ">=", "between"];
const EQUALITIES: [&str; 4] = ["=", "!=", "<=>", "in"];
const TAKE_PATTERNS: [&str; 6] =
    ["date_format", "from_unixtime", "unix_timestamp", "to_unix_timestamp", "to_date", "to_timestamp"];

/// A double holds every integer below this.
const EXACT_IN_DOUBLE: f64 = (1u64 << 53) as f64;
/// How many rows are read to see whether a string column holds numbers.
const ROWS_SAMPLED: usize = 1000;

pub fn compared_through_double(subject: &Subject) -> Vec<Note> {
    let text = "a string and a bigint are compared as doubles, which hold about 16 digits, so long ids that differ can \
                count as equal. CAST one side to the other's type.";
    let is_suspect = |(_, call): &(&Expr, &Call)| {
        let values = || call.args.iter().filter_map(|arg| subject.value(arg));
        let is_small = |value: &Typed| {
            let number = value.clone().cast(&Type::Double).ok().and_then(|number| number.constant().cloned());
            matches!(number, Some(ScalarValue::Float64(number)) if number.is_none_or(|number| number.abs() < EXACT_IN_DOUBLE))
        };
        ORDERINGS.iter().chain(&EQUALITIES).contains(&call.name.text.as_str())
            && values().any(|value| value.ty.is_string() && !is_small(value))
            && values().any(|value| value.ty == Type::BigInt && !is_small(value))
    };
    let is_suspect_subquery = |expr: &&Expr| {
        let ExprKind::Any { value, query, .. } = &expr.kind else { return false };
        let Some((value, plan)) = subject.value(value).zip(subject.meanings.queries.get(&query.span)) else {
            return false;
        };
        let other = match &value.ty {
            Type::BigInt => DataType::Utf8View,
            ty if ty.is_string() => DataType::Int64,
            _ => return false,
        };
        value.constant().is_none() && matches!(&plan.schema().fields()[..], [only] if *only.data_type() == other)
    };
    let calls = subject.outline.calls().filter(is_suspect).map(|(expr, _)| expr);
    let exprs = subject.outline.blocks.iter().flat_map(|block| block.exprs.iter().copied());
    calls.chain(exprs.filter(is_suspect_subquery)).map(|expr| Note::new(expr.span, text)).collect()
}

pub fn numbers_ordered_as_text(subject: &Subject) -> Vec<Note> {
    let mut notes = Vec::new();
    for block in &subject.outline.blocks {
        for (expr, value, others) in ordered_values(subject, block) {
            if value.ty.is_string() && value.constant().is_none() && holds_numbers(subject, value, others) {
                let name = subject.quote(expr.span);
                let text = format!(
                    "these numbers are kept in strings, which are ordered as text: '10' comes before '9'. Write \
                     CAST({name} AS double), or give the column a numeric type."
                );
                notes.push(Note::new(expr.span, text));
            }
        }
    }
    notes
}

/// What `block` puts in order, each with the constants that it is compared with.
fn ordered_values<'a>(subject: &'a Subject, block: &Block<'a>) -> Vec<(&'a Expr, &'a Typed, Vec<&'a str>)> {
    let in_windows = block
        .calls()
        .flat_map(|(_, call)| call.order_by.iter().chain(call.over.iter().flat_map(|over| &over.order_by)));
    let named = block.select.windows.iter().flat_map(|(_, window)| &window.order_by);
    let keys = block.query.arrangement.sort_by.iter().chain(in_windows).chain(named);
    let mut ordered = keys.map(|key| (&key.expr, Vec::new())).collect_vec();
    for (_, call) in block.calls() {
        let name = call.name.text.as_str();
        let all_strings = call.args.iter().all(|arg| subject.value(arg).is_some_and(|value| value.ty.is_string()));
        if all_strings && (ORDERINGS.contains(&name) || ["min", "max", "greatest", "least"].contains(&name)) {
            ordered.extend(call.args.iter().map(|arg| (arg, call.args.iter().filter_map(string_literal).collect())));
        }
    }
    ordered.into_iter().filter_map(|(expr, others)| Some((expr, subject.value(expr)?, others))).collect()
}

fn string_literal(expr: &Expr) -> Option<&str> {
    if let ExprKind::Literal(Literal::String(text)) = &expr.kind { Some(text) } else { None }
}

/// Judged by the first rows of the column's table and, if it has none, by whether the query calculates with it.
/// Numbers of one width, such as `20240131`, are in the same order as their text.
fn holds_numbers(subject: &Subject, value: &Typed, compared_with: Vec<&str>) -> bool {
    let Some((source, column)) = subject.lineage.origin(&value.expr) else { return false };
    let mut texts = sample(subject, source, Bound::Column(column.clone())).unwrap_or_default();
    if texts.is_empty() {
        let is_it = |arg: &Expr| {
            subject.value(arg).and_then(|arg| subject.lineage.origin(&arg.expr)).is_some_and(|(_, c)| c == column)
        };
        let calculates = |call: &Call| ["sum", "avg", "+", "-", "*", "/"].contains(&call.name.text.as_str());
        return subject.outline.calls().any(|(_, call)| calculates(call) && call.args.iter().any(is_it));
    }
    texts.extend(compared_with.into_iter().map(String::from));
    let numbers: Option<Vec<f64>> = texts.iter().sorted().map(|text| parse::double(text.as_bytes())).collect();
    let widths = texts.iter().map(|text| text.find('.').unwrap_or(text.len()));
    numbers.is_some_and(|numbers| !numbers.is_sorted() || !widths.clone().all_equal())
}

/// Only a source that reads no other rows is sampled, so that `EXPLAIN` runs no part of the query.
fn sample(subject: &Subject, source: &LogicalPlan, column: Bound) -> Option<Vec<String>> {
    if !source.inputs().is_empty() {
        return None;
    }
    let plan = LogicalPlanBuilder::from(source.clone())
        .project([column])
        .ok()?
        .limit(0, Some(ROWS_SAMPLED))
        .ok()?
        .build()
        .ok()?;
    let mut texts = Vec::new();
    for batch in subject.engine.run_here(plan).ok()? {
        let batch = batch.ok()?;
        texts.extend(
            batch.column(0).as_string_view_opt()?.iter().flatten().filter(|text| !text.is_empty()).map(String::from),
        );
    }
    Some(texts)
}

pub fn week_years(subject: &Subject) -> Vec<Note> {
    let text = "`YYYY` is the year that the week belongs to, so the last days of December can get the next year. For the \
                calendar year write `yyyy`.";
    let is_suspect = |pattern: &&Expr| {
        let letters: String = string_literal(pattern).unwrap_or_default().split('\'').step_by(2).collect();
        letters.contains('Y') && !letters.contains('w')
    };
    let calls = subject.outline.calls().filter(|(_, call)| TAKE_PATTERNS.contains(&call.name.text.as_str()));
    calls
        .filter_map(|(_, call)| call.args.get(1))
        .filter(is_suspect)
        .map(|pattern| Note::new(pattern.span, text))
        .collect()
}
