//! What runs here and would not run on Hive.

use super::outline::Block;
use super::{Note, Subject};
use crate::error::Span;
use crate::functions::{Binder, Dialect};
use crate::syntax::ast::{Body, Relation};

/// Where, what, who takes it, and what to write for Hive.
type Form = (Span, String, Dialect, &'static str);

pub fn foreign_forms(subject: &Subject) -> Vec<Note> {
    let resolved = subject.meanings.only_spark.iter();
    let resolved = resolved.map(|(span, form)| (*span, form.to_string(), Dialect::Spark, "Repeat the expression."));
    let written = subject.outline.blocks.iter().flat_map(|block| [in_calls(subject, block), in_from(block)].concat());
    let note = |(span, form, dialect, fix): Form| {
        let who = if dialect == Dialect::Spark { "Spark SQL accepts" } else { "only hivelite accepts" };
        Note::new(span, format!("{who} {form}, and Hive does not. {fix}").trim_end())
    };
    resolved.chain(written).map(note).collect()
}

fn in_calls(subject: &Subject, block: &Block) -> Vec<Form> {
    let mut forms = Vec::new();
    for (expr, call) in block.calls() {
        let Some(function) = subject.functions.find(&call.name.text) else { continue };
        let mut add = |form: &str, dialect, fix| forms.push((expr.span, form.to_string(), dialect, fix));
        if function.dialect != Dialect::Hive {
            add(&format!("the function {}", call.name.text), function.dialect, "");
        }
        if call.filter.is_some() {
            add("FILTER on an aggregate", Dialect::Spark, "For Hive, put IF(condition, x, NULL) inside the aggregate.");
        }
        if !call.order_by.is_empty() && !call.within_group {
            add(
                "ORDER BY inside an aggregate",
                Dialect::Hivelite,
                "For Hive, sort in a subquery with DISTRIBUTE BY and SORT BY.",
            );
        }
        let items = &block.select.items;
        if matches!(function.binder, Binder::Table(_))
            && items.len() > 1
            && items.iter().any(|item| item.expr.span == expr.span)
        {
            add("a table-generating function beside other columns", Dialect::Spark, "For Hive, use a LATERAL VIEW.");
        }
    }
    forms
}

fn in_from(block: &Block) -> Vec<Form> {
    let form = |relation: &&Relation| {
        let (span, form, fix) = match relation {
            Relation::Subquery { query, alias: None } if !matches!(query.body, Body::Values(_)) => {
                (query.span, "a subquery without an alias", "For Hive, put a name after its `)`.")
            }
            Relation::Pivot(pivot) => (pivot.span, "PIVOT", "For Hive, write one aggregate of an IF for each value."),
            Relation::LateralView(view) if view.input.is_none() => {
                (view.call.span, "a function as a table", "For Hive, call it in the select list of a subquery.")
            }
            _ => return None,
        };
        Some((span, form.to_string(), Dialect::Spark, fix))
    };
    block.relations.iter().filter_map(form).collect()
}
