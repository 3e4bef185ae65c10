//! The pitfalls that a query really has. Each check stays silent where the query already guards against its pitfall.

mod dialect;
mod lateral;
mod lineage;
mod nulls;
mod order;
mod outline;
mod strings;
mod windows;

use itertools::Itertools;

use self::lineage::Lineage;
use self::outline::Outline;
use crate::analyzer::{Analyzer, Environment, Meanings};
use crate::error::{Result, Span};
use crate::execution::Engine;
use crate::functions::{Registry, Typed};
use crate::syntax::ast;

/// A longer piece of the query is cut to this many characters when a note quotes it.
const MOST_QUOTED: usize = 48;

struct Note {
    span: Span,
    text: String,
}

/// A query, as it is written and as it was understood.
struct Subject<'a> {
    sql: &'a str,
    outline: Outline<'a>,
    meanings: &'a Meanings,
    lineage: Lineage<'a>,
    functions: &'a Registry,
    engine: &'a Engine,
}

/// A line for each pitfall of `query`, whose spans refer to `sql`.
pub fn notes(query: &ast::Query, sql: &str, env: Environment, engine: &Engine) -> Result<Vec<String>> {
    let (plan, meanings) = Analyzer::new(env).query_with_meanings(query)?;
    let subject = Subject {
        sql,
        outline: Outline::of(query, &meanings),
        meanings: &meanings,
        lineage: Lineage::of(&plan.logical),
        functions: env.functions,
        engine,
    };
    let checks: [fn(&Subject) -> Vec<Note>; 11] = [
        windows::inside_conditions,
        windows::default_frames,
        order::unordered_lists,
        lateral::dropped_rows,
        lateral::multiplied_rows,
        nulls::filtered_outer_joins,
        nulls::not_in,
        strings::compared_through_double,
        strings::numbers_ordered_as_text,
        strings::week_years,
        dialect::foreign_forms,
    ];
    let notes = checks.iter().flat_map(|check| check(&subject)).sorted_by_key(|note| note.span.start);
    Ok(notes.map(|note| format!("Note: {}: {}", subject.place(note.span), note.text)).unique().collect())
}

impl Note {
    fn new(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }
}

impl Subject<'_> {
    fn value(&self, expr: &ast::Expr) -> Option<&Typed> {
        self.meanings.exprs.get(&expr.span)
    }

    /// The query's own text at `span`, on one line.
    fn quote(&self, span: Span) -> String {
        let text = self.sql.get(span.range()).unwrap_or_default().split_whitespace().join(" ");
        match text.char_indices().nth(MOST_QUOTED) {
            Some((end, _)) => format!("{}...", &text[..end]),
            None => text,
        }
    }

    fn place(&self, span: Span) -> String {
        let before = self.sql.get(..span.start).unwrap_or_default();
        format!("line {}, at `{}`", before.matches('\n').count() + 1, self.quote(span))
    }

    /// The text at `span`, in a form that ignores case and spacing.
    fn spelling(&self, span: Span) -> String {
        let text = self.sql.get(span.range()).unwrap_or_default();
        text.chars().filter(|c| !c.is_whitespace() && !"()".contains(*c)).flat_map(char::to_lowercase).collect()
    }
}
