//! The rows that a stateful table function gives when its input ends.

use std::fmt;
use std::sync::Arc;

use arrow::array::{AsArray, new_null_array};
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};

use crate::columns::Block;
use crate::error::Result;
use crate::execution::operator::Operator;
use crate::execution::run::{Blocks, Run};
use crate::functions::Stateful;

/// Passes its one partition on, and then repeats the last row with the closing rows as its array, as Hive does.
pub struct Closing {
    pub function: Arc<dyn Stateful>,
    /// The column of arrays.
    pub source: usize,
    pub schema: SchemaRef,
}

#[async_trait]
impl Operator for Closing {
    fn name(&self) -> &'static str {
        "Close"
    }

    async fn start(self: Arc<Self>, partitions: Vec<Blocks>, _: Run) -> Result<Vec<Blocks>> {
        let nulls =
            Block::new(self.schema.fields().iter().map(|field| new_null_array(field.data_type(), 1)).collect(), 1);
        let blocks = stream::try_unfold(Some((stream::iter(partitions).flatten(), nulls, self)), |state| async {
            let Some((mut input, mut last_row, operator)) = state else { return Ok(None) };
            if let Some(block) = input.try_next().await? {
                last_row = block.slice(block.rows - 1..block.rows);
                return Ok(Some((block, Some((input, last_row, operator)))));
            }
            let rows = operator.function.last_rows()?;
            let has_rows = rows.as_list::<i32>().value_length(0) > 0;
            last_row.columns[operator.source] = rows;
            Ok(has_rows.then_some((last_row, None)))
        });
        Ok(vec![blocks.boxed()])
    }
}

impl fmt::Debug for Closing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Closing {{ source: {} }}", self.source)
    }
}
