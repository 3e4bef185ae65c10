//! The physical operator.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array, UInt32Array};
use arrow::buffer::NullBuffer;
use arrow::compute::{is_null, nullif, take};
use arrow::datatypes::Int32Type;
use async_trait::async_trait;
use datafusion::common::ScalarValue;

use crate::columns::Block;
use crate::error::Result;
use crate::execution::operator::Operator;
use crate::execution::run::{BLOCK_ROWS, Blocks, Run, expanding};

#[derive(Debug)]
pub struct Unroll {
    /// So many of the first columns are repeated.
    pub columns: usize,
    /// The column of arrays. An integer `n` in its place stands for `split(space(n), ' ')`, which is never built.
    pub source: usize,
    pub generated: Vec<Generated>,
    pub outer: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Generated {
    Position,
    Element,
    Field(usize),
}

#[async_trait]
impl Operator for Unroll {
    async fn start(self: Arc<Self>, partitions: Vec<Blocks>, _: Run) -> Result<Vec<Blocks>> {
        let unroll = move |block| {
            let arrays = Arrays::new(self.clone(), block);
            let total = arrays.starts[arrays.block.rows];
            Ok((0..total).step_by(BLOCK_ROWS).map(move |start| arrays.unroll(start..total.min(start + BLOCK_ROWS))))
        };
        Ok(partitions.into_iter().map(|blocks| expanding(blocks, unroll.clone())).collect())
    }
}

/// One input block.
struct Arrays {
    operator: Arc<Unroll>,
    block: Block,
    /// Where the output of each input row starts, and then where the last one's ends.
    starts: Vec<usize>,
    /// Unset for the rows that `OUTER` gives a row of NULLs.
    filled: Option<NullBuffer>,
}

impl Arrays {
    fn new(operator: Arc<Unroll>, block: Block) -> Self {
        let source = &block.columns[operator.source];
        let mut starts = vec![0];
        match (source.as_list_opt::<i32>(), source.as_primitive_opt::<Int32Type>()) {
            (Some(lists), _) => starts.extend(lists.offsets().lengths()),
            (_, Some(spaces)) => starts.extend(spaces.values().iter().map(|&n| n.max(0) as usize + 1)),
            _ => starts.resize(block.rows + 1, 0),
        }
        if let Some(nulls) = source.nulls() {
            (!nulls.inner()).set_indices().for_each(|row| starts[row + 1] = 0);
        }
        let pads = operator.outer && starts[1..].contains(&0);
        let filled = pads.then(|| starts[1..].iter().map(|&length| length > 0).collect());
        let mut total = 0;
        for length in &mut starts[1..] {
            total += usize::from(pads).max(*length);
            *length = total;
        }
        Self { operator, block, starts, filled }
    }

    fn unroll(&self, rows: Range<usize>) -> Result<Block> {
        let parents = UInt32Array::from(self.parents(rows.clone()));
        let mut output = self.block.select(0..self.operator.columns).take(&parents)?;
        let parents = parents.values().iter().map(|&parent| parent as usize);
        let real = self
            .filled
            .as_ref()
            .map(|filled| parents.clone().map(|parent| filled.is_valid(parent)).collect::<NullBuffer>());
        let places = parents.zip(rows.clone()).map(|(parent, row)| (parent, row - self.starts[parent]));
        let elements = |values: &ArrayRef, offsets: &[i32]| -> Result<ArrayRef> {
            let span = (offsets[self.block.rows] - offsets[0]) as usize;
            if real.is_none() && span == self.starts[self.block.rows] {
                return Ok(values.slice(offsets[0] as usize + rows.start, rows.len()));
            }
            let indices = places.clone().map(|(parent, position)| offsets[parent] as u32 + position as u32);
            Ok(take(values, &UInt32Array::new(indices.collect(), real.clone()), None)?)
        };
        for generated in &self.operator.generated {
            output.columns.push(match (generated, self.block.columns[self.operator.source].as_list_opt::<i32>()) {
                (Generated::Position, _) => Arc::new(Int32Array::new(
                    places.clone().map(|(_, position)| position as i32).collect(),
                    real.clone(),
                )),
                (Generated::Element, Some(lists)) => elements(lists.values(), lists.value_offsets())?,
                (Generated::Field(index), Some(lists)) => {
                    let structs = lists.values().as_struct();
                    let field = elements(structs.column(*index), lists.value_offsets())?;
                    if structs.null_count() == 0 || field.data_type().is_null() {
                        field
                    } else {
                        nullif(&field, &is_null(&elements(lists.values(), lists.value_offsets())?)?)?
                    }
                }
                (_, None) => {
                    let blank = ScalarValue::Utf8View(Some(String::new())).to_array()?;
                    take(&blank, &UInt32Array::new(vec![0; rows.len()].into(), real.clone()), None)?
                }
            });
        }
        Ok(output)
    }

    /// The input row of each of the output `rows`, by a running sum of marks: array lengths defeat branch prediction.
    fn parents(&self, rows: Range<usize>) -> Vec<u32> {
        let first = self.starts.partition_point(|&start| start <= rows.start) - 1;
        let mut parents = vec![0; rows.len()];
        for start in self.starts[first + 1..].iter().take_while(|&&start| start < rows.end) {
            parents[start - rows.start] += 1;
        }
        let mut parent = first as u32;
        for mark in &mut parents {
            parent += *mark;
            *mark = parent;
        }
        parents
    }
}
