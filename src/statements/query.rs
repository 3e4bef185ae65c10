//! `SELECT`, for the user and for statements that ask something of a table.

use arrow::array::{AsArray, RecordBatch};

use super::{Scope, result_file};
use crate::catalog::Lease;
use crate::error::Result;
use crate::execution::Batches;
use crate::output::Rows;
use crate::panics::guarded;
use crate::syntax::ast::Query;
use crate::types::{self, Type};

pub fn run(scope: &Scope, query: &Query, mut lease: Lease) -> Result<Rows> {
    let plan = scope.analyzer().query(query)?;
    let fetch = result_file::fetcher(scope, &plan.logical);
    let batches = scope.engine.run(plan.logical)?;
    lease.planned();
    let mut rows = Rows::new(plan.columns, Running(Some((batches, lease))).map(fetch));
    rows.hive_header = Some(plan.hive_header);
    Ok(rows)
}

/// A query's rows, which are computed after its statement has returned. It lets go of the warehouse when they end.
struct Running(Option<(Batches, Lease)>);

impl Iterator for Running {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut running = self.0.take()?;
        let next = guarded(|| {
            let batch = running.0.next().transpose()?;
            self.0 = batch.is_some().then_some(running);
            Ok(batch)
        });
        next.transpose()
    }
}

impl Drop for Running {
    /// Operators nest as deeply as the query does.
    fn drop(&mut self) {
        if let Some(running) = self.0.take() {
            _ = guarded(|| {
                drop(running);
                Ok(())
            });
        }
    }
}

/// All the rows of `query`, with each value cast to a string.
pub fn texts(scope: &Scope, query: &Query) -> Result<Vec<Vec<Option<String>>>> {
    let plan = scope.analyzer().query(query)?;
    let mut rows = Vec::new();
    for batch in scope.engine.run(plan.logical)? {
        let batch = batch?;
        let columns = batch.columns().iter().zip(&plan.columns);
        let columns = columns.map(|(array, column)| types::cast(array, &column.ty, &Type::String));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let mut cells: Vec<_> = columns.iter().map(|column| column.as_string_view().iter()).collect();
        for _ in 0..batch.num_rows() {
            rows.push(cells.iter_mut().map(|column| column.next().flatten().map(String::from)).collect());
        }
    }
    Ok(rows)
}
