//! What the logical nodes that add columns to their input have in common.

use std::sync::Arc;

use arrow::datatypes::Metadata;
use datafusion::common::{DFSchema, DFSchemaRef};
use datafusion::logical_expr::LogicalPlan;

use crate::error::Result;
use crate::types::{Field, arrow_fields};

/// The columns of `input`, then `added`.
pub fn schema(input: &LogicalPlan, added: &[Field]) -> Result<DFSchemaRef> {
    let added = DFSchema::from_unqualified_fields(arrow_fields(added), Metadata::new())?;
    Ok(Arc::new(input.schema().join(&added)?))
}

/// Those of the `wanted` output columns that come from `input`.
pub fn passed_through(input: &LogicalPlan, wanted: &[usize]) -> Option<Vec<Vec<usize>>> {
    let width = input.schema().fields().len();
    Some(vec![wanted.iter().copied().filter(|&index| index < width).collect()])
}
