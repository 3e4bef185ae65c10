//! `EXPLAIN` and `TRACE`.

use super::{Scope, create_table, insert, query};
use crate::analyzer::Plan;
use crate::catalog::Lease;
use crate::error::{Error, Result};
use crate::output::{Output, Rows};
use crate::syntax::ast::{ExplainMode, Query, Statement, Write};

pub fn explain(scope: &Scope, _mode: ExplainMode, statement: &Statement) -> Result<Output> {
    let report = |(plan, target): (Plan, Option<String>)| {
        let plan = scope.engine.optimize(plan.logical)?.display_indent().to_string();
        let lines = target.into_iter().chain(plan.lines().map(String::from));
        Ok(Rows::of_text(&["plan"], lines.map(|line| vec![line]).collect()))
    };
    let results = plans(scope, statement)?.into_iter().map(report).collect::<Result<_>>()?;
    Ok(Output { notices: Vec::new(), results })
}

pub fn trace(scope: &Scope, _rows: Option<usize>, query: &Query) -> Result<Output> {
    query::run(scope, query, Lease::default()).map(Output::from)
}

/// The queries that `statement` runs, each with what becomes of its rows if they are not shown.
fn plans(scope: &Scope, statement: &Statement) -> Result<Vec<(Plan, Option<String>)>> {
    let writes = match statement {
        Statement::Query(query) => return Ok(vec![(scope.analyzer().query(query)?, None)]),
        Statement::Write(write) => match &**write {
            Write::Insert(inserts) => inserts.iter().map(|each| insert::plan(scope, each)).collect::<Result<_>>()?,
            Write::CreateTable(create) => create_table::define(scope, create)?.1.into_iter().collect(),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    };
    if writes.is_empty() {
        return Err(Error::semantic("this statement runs no query to explain"));
    }
    Ok(writes.into_iter().map(|write| (write.plan, Some(write.target.to_string()))).collect())
}
