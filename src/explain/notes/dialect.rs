//! What runs here and would not run on Hive.

use itertools::Itertools;

use super::outline::Block;
use super::{Note, Subject};
use crate::error::Span;
use crate::functions::{Binder, Dialect};
use crate::syntax::ast::{Body, Call, Expr, Relation};
use crate::syntax::tokens::{Kind, tokens};
use crate::types::Type;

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
    resolved.chain(written).chain(in_spelling(subject.sql)).map(note).collect()
}

fn in_spelling(sql: &str) -> Vec<Form> {
    let tokens = tokens(sql, 0).filter(|token| token.kind != Kind::Comment).collect_vec();
    let bare_name = tokens.iter().find(|token| token.kind == Kind::Word && !token.text.is_ascii()).map(|name| {
        let form = "a name with letters beyond ASCII outside backticks";
        (name.span, form.to_string(), Dialect::Hivelite, "For Hive, put every such name in backticks.")
    });
    let bare_overwrites = tokens.array_windows().filter_map(|[insert, overwrite, next]| {
        let is_bare = insert.is("insert")
            && overwrite.is("overwrite")
            && !["table", "local", "directory"].iter().any(|word| next.is(word));
        is_bare.then(|| (insert.span.to(next.span), "INSERT OVERWRITE without TABLE".to_string(), Dialect::Spark, ""))
    });
    bare_overwrites.chain(bare_name).collect()
}

/// An argument of a type that is converted here, and that Hive refuses.
fn in_arguments(subject: &Subject, call: &Call) -> Vec<Form> {
    let name = call.name.text.as_str();
    let form = |(position, arg): (usize, &Expr)| {
        let value = subject.value(arg)?;
        let ty = &value.ty;
        let is_small_integer = matches!(ty, Type::TinyInt | Type::SmallInt | Type::Int);
        let is_text = |ty: &Type| ty.is_string() || *ty == Type::Void;
        let (dialect, fix) = match (name, position) {
            _ if *ty == Type::Void => return None,
            ("concat_ws", _) if !is_text(if let Type::Array(element) = ty { element } else { ty }) => {
                (Dialect::Spark, "For Hive, CAST the values to string.")
            }
            ("from_unixtime", 0) if !is_small_integer && *ty != Type::BigInt => {
                (Dialect::Spark, "For Hive, CAST it to bigint.")
            }
            ("date_add" | "date_sub", 1) if !is_small_integer => {
                let is_literal = ty.is_string() && value.constant().is_some();
                (if is_literal { Dialect::Spark } else { Dialect::Hivelite }, "For Hive, CAST it to int.")
            }
            _ => return None,
        };
        Some((arg.span, format!("{ty} as this argument of {name}"), dialect, fix))
    };
    call.args.iter().enumerate().filter_map(form).collect()
}

fn in_calls(subject: &Subject, block: &Block) -> Vec<Form> {
    let mut forms = Vec::new();
    for (expr, call) in block.calls() {
        let Some(function) = subject.functions.find(&call.name.text) else { continue };
        forms.extend(in_arguments(subject, call));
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
