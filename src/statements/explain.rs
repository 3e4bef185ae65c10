//! `EXPLAIN` and `TRACE`.

use itertools::Itertools;

use super::insert::PlannedWrite;
use super::{Scope, create_table, insert, result_file};
use crate::error::{Error, Result};
use crate::explain::{self, Explained};
use crate::output::{Output, Rows};
use crate::syntax::ast::{Body, ExplainMode, Query, Statement, Write};

const ROWS_TRACED: usize = 10;

/// `sql` is the text that the statement's spans refer to. Nothing is written, whatever the mode.
pub fn explain(scope: &Scope, mode: ExplainMode, statement: &Statement, sql: &str) -> Result<Output> {
    let (queries, plans): (Vec<_>, Vec<_>) = queries(scope, statement)?.into_iter().unzip();
    if plans.is_empty() {
        return Err(Error::semantic("EXPLAIN takes a query, an INSERT or a CREATE TABLE AS"));
    }
    let mut notes = Vec::new();
    for query in queries.into_iter().filter(|query| !matches!(query.body, Body::Values(_))) {
        notes.extend(explain::notes(query, sql, scope.environment(), scope.engine)?);
    }
    let results = explain::report(plans, notes.into_iter().unique().collect(), mode, scope.engine)?;
    Ok(Output { notices: Vec::new(), results })
}

pub fn trace(scope: &Scope, rows: Option<usize>, query: &Query) -> Result<Output> {
    // Mistakes are reported here, before anything runs.
    let fetch = result_file::fetcher(scope, &scope.analyzer().query(query)?.logical);
    let mut results = explain::trace(query, rows.unwrap_or(ROWS_TRACED), scope.environment(), scope.engine)?;
    if let Some(mut last) = results.pop() {
        let title = last.title.take().unwrap_or_default();
        results.push(Rows::new(last.columns().to_vec(), last.map(fetch)).titled(title));
    }
    Ok(Output { notices: Vec::new(), results })
}

fn queries<'s>(scope: &Scope, statement: &'s Statement) -> Result<Vec<(&'s Query, Explained)>> {
    let written = |write: PlannedWrite| Explained { plan: write.plan, target: Some(write.target.to_string()) };
    Ok(match statement {
        Statement::Query(query) => vec![(query, Explained { plan: scope.analyzer().query(query)?, target: None })],
        Statement::Write(write) => match &**write {
            Write::Insert(inserts) => inserts
                .iter()
                .map(|each| insert::plan(scope, each).map(|write| (&each.query, written(write))))
                .try_collect()?,
            Write::CreateTable(create) => {
                create.query.iter().zip(create_table::define(scope, create)?.1.map(written)).collect()
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    })
}
