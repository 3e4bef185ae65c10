//! `SELECT`, for the user and for statements that ask something of a table.

use arrow::array::AsArray;

use super::{Scope, result_file};
use crate::catalog::Lease;
use crate::error::Result;
use crate::output::Rows;
use crate::syntax::ast::Query;
use crate::types::{self, Type};

pub fn run(scope: &Scope, query: &Query, mut lease: Lease) -> Result<Rows> {
    let plan = scope.analyzer().query(query)?;
    let through_file = scope.settings.is_true("hivelite.text.exact") && result_file::is_written(&plan.logical);
    let batches = scope.engine.run(plan.logical)?;
    let batches = batches.map(move |batch| if through_file { result_file::read_back(batch?) } else { batch });
    lease.planned();
    let release = std::iter::once(lease).filter_map(|_lease| None);
    let mut rows = Rows::new(plan.columns, batches.chain(release));
    rows.hive_header = Some(plan.hive_header);
    Ok(rows)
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
