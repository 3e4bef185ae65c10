//! What a result loses in Hive on its way to the screen, for `hivelite.text.exact`.
//!
//! A query that needs a job writes its rows to a text file, and Hive prints what it reads back. In that file an array
//! of one NULL looks like NULL, and an array of one empty string like an empty array.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, ListArray, RecordBatch, StructArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::filter;
use arrow::datatypes::DataType;
use datafusion::logical_expr::LogicalPlan;

use super::Scope;
use crate::error::Result;
use crate::execution::generate::Generate;

/// What to do with each batch of the result of `plan` before it is shown.
pub fn fetcher(scope: &Scope, plan: &LogicalPlan) -> fn(Result<RecordBatch>) -> Result<RecordBatch> {
    let is_lossy = scope.settings.is_true("hivelite.text.exact") && is_written(plan);
    if is_lossy { |batch| read_back(batch?) } else { |batch| batch }
}

/// Hive runs scans, filters, lateral views and limits itself, with no job.
fn is_written(plan: &LogicalPlan) -> bool {
    let is_fetched = |node: &&LogicalPlan| {
        matches!(node, LogicalPlan::Projection(_) | LogicalPlan::Filter(_) | LogicalPlan::Limit(_))
            || Generate::of(node).is_some()
    };
    let mut path = std::iter::successors(Some(plan), |node| node.inputs().first().copied());
    path.find(|node| !is_fetched(node)).is_some_and(|node| !node.inputs().is_empty())
}

fn read_back(batch: RecordBatch) -> Result<RecordBatch> {
    let columns = batch.columns().iter().map(through_text).collect::<Result<_>>()?;
    Ok(RecordBatch::try_new(batch.schema(), columns)?)
}

fn through_text(array: &ArrayRef) -> Result<ArrayRef> {
    match array.data_type() {
        DataType::List(field) => {
            let lists = array.as_list::<i32>();
            let elements = through_text(lists.values())?;
            let missing = elements.logical_nulls();
            let (mut kept, mut lengths, mut present) = (vec![false; elements.len()], Vec::new(), Vec::new());
            for (row, ends) in lists.value_offsets().windows(2).enumerate() {
                let range = ends[0] as usize..ends[1] as usize;
                let is_null = range.len() == 1 && missing.as_ref().is_some_and(|missing| missing.is_null(range.start));
                let vanishes = is_null || (range.len() == 1 && has_no_text(&elements, range.start));
                lengths.push(if vanishes { 0 } else { range.len() });
                present.push(lists.is_valid(row) && !is_null);
                kept[range].fill(!vanishes);
            }
            let (offsets, elements) =
                (OffsetBuffer::from_lengths(lengths), filter(&elements, &BooleanArray::from(kept))?);
            Ok(Arc::new(ListArray::try_new(field.clone(), offsets, elements, Some(present.into()))?))
        }
        DataType::Struct(fields) if !fields.is_empty() => {
            let parts: Vec<_> = array.as_struct().columns().iter().map(through_text).collect::<Result<_>>()?;
            let of_only_field = parts[0].logical_nulls().filter(|_| parts.len() == 1);
            let nulls = NullBuffer::union(array.nulls(), of_only_field.as_ref());
            Ok(Arc::new(StructArray::try_new(fields.clone(), parts, nulls)?))
        }
        _ => Ok(array.clone()),
    }
}

fn has_no_text(array: &ArrayRef, row: usize) -> bool {
    match array.data_type() {
        DataType::Utf8View => array.as_string_view().value(row).is_empty(),
        DataType::List(_) => array.as_list::<i32>().value_length(row) == 0,
        DataType::Struct(fields) => fields.len() == 1 && has_no_text(array.as_struct().column(0), row),
        _ => false,
    }
}
