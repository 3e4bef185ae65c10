//! The arguments of one run of a kernel, and the loop over their rows.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanBufferBuilder};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{DataType, Decimal128Type};
use datafusion::logical_expr::ColumnarValue;

use super::{Outcome, Output, Param, Sink, Writer};
use crate::error::{Error, Result};

/// What the adapters are made of, for kernels that take any number of arguments or nested ones.
pub struct Batch {
    /// A constant is an array of one value.
    arrays: Vec<ArrayRef>,
    /// The rows that are NULL because an argument is.
    nulls: Option<NullBuffer>,
    rows: usize,
}

/// One argument's value for each row.
pub struct Column<'a, P: Param> {
    values: P::Values<'a>,
    row_mask: usize,
}

impl<'a, P: Param> Column<'a, P> {
    #[inline]
    pub fn get(&self, row: usize) -> P::Value<'a> {
        P::get(self.values, row & self.row_mask)
    }
}

impl Batch {
    /// A NULL makes its row NULL unless `takes_null` says otherwise, whose last entry holds for further arguments.
    pub fn new(args: &[ColumnarValue], rows: usize, takes_null: &[bool]) -> Result<Self> {
        let mut batch = Batch { arrays: Vec::with_capacity(args.len()), nulls: None, rows };
        for (index, arg) in args.iter().enumerate() {
            let array = match arg {
                ColumnarValue::Array(array) => array.clone(),
                ColumnarValue::Scalar(value) => value.to_array()?,
            };
            if takes_null.get(index).or(takes_null.last()) != Some(&true) && array.logical_null_count() > 0 {
                let nulls = if array.len() == rows { array.logical_nulls() } else { Some(NullBuffer::new_null(rows)) };
                batch.nulls = NullBuffer::union(batch.nulls.as_ref(), nulls.as_ref());
            }
            batch.arrays.push(array);
        }
        Ok(batch)
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn arrays(&self) -> &[ArrayRef] {
        &self.arrays
    }

    pub fn nulls(&self) -> Option<&NullBuffer> {
        self.nulls.as_ref()
    }

    #[inline]
    pub fn is_valid(&self, row: usize) -> bool {
        self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))
    }

    /// What to `&` a row with to find its place in `array`: a constant has every row at 0.
    pub fn row_mask(array: &dyn Array) -> usize {
        if array.len() == 1 { 0 } else { usize::MAX }
    }

    pub fn column<P: Param>(&self, index: usize) -> Result<Column<'_, P>> {
        let array = self.arrays.get(index);
        let column =
            array.and_then(|array| Some(Column { values: P::values(array)?, row_mask: Self::row_mask(array) }));
        column.ok_or_else(|| Error::internal("a kernel got an argument of the wrong type"))
    }

    /// The arguments from `first` on.
    pub fn columns<P: Param>(&self, first: usize) -> Result<Vec<Column<'_, P>>> {
        (first..self.arrays.len()).map(|index| self.column(index)).collect()
    }

    /// Calls `push` for each row that is not NULL. It pushes one value, or none and returns `None` for NULL.
    #[inline]
    pub fn fill<S: Sink>(&self, mut push: impl FnMut(&mut S, usize) -> Result<Option<()>>) -> Result<ArrayRef> {
        let mut sink = S::new(self);
        let mut declined = Vec::new();
        let nulls = self.nulls.as_ref().filter(|nulls| nulls.null_count() > 0);
        for row in 0..self.rows {
            if nulls.is_some_and(|nulls| nulls.is_null(row)) {
                sink.push_null();
            } else if push(&mut sink, row)?.is_none() {
                sink.push_null();
                declined.push(row);
            }
        }
        sink.finish(nulls_with(self.nulls.as_ref(), &declined, self.rows))
    }

    /// The [`Output`] that `value` gives for each row that is not NULL.
    #[inline]
    pub fn values<R: Outcome<Value: Output>>(&self, mut value: impl FnMut(usize) -> R) -> Result<ArrayRef> {
        self.fill(|sink, row| Ok(value(row).into_result()?.map(|value| value.push(sink, row))))
    }

    /// Calls `write` with an empty writer for each row that is not NULL. It returns `None` for NULL.
    #[inline]
    pub fn write<W: Writer, R: Outcome<Value = ()>>(
        &self,
        mut write: impl FnMut(&mut W, usize) -> R,
    ) -> Result<ArrayRef> {
        self.fill(|sink: &mut W::Sink, row| match write(W::start(sink, row), row).into_result()? {
            Some(()) => W::commit(sink).map(Some),
            None => Ok(None),
        })
    }
}

/// `nulls`, of this many `rows`, with some `more` rows NULL.
pub fn nulls_with(nulls: Option<&NullBuffer>, more: &[usize], rows: usize) -> Option<NullBuffer> {
    if more.is_empty() {
        return nulls.cloned();
    }
    let mut valid = BooleanBufferBuilder::new(rows);
    match nulls {
        Some(nulls) => valid.append_buffer(nulls.inner()),
        None => valid.append_n(rows, true),
    }
    more.iter().for_each(|row| valid.set_bit(*row, false));
    Some(NullBuffer::new(valid.into()))
}

/// Gives decimals the precision and scale of `data_type`. No other carrier has anything to change.
pub(super) fn relabel(array: ArrayRef, data_type: &DataType) -> ArrayRef {
    match array.as_primitive_opt::<Decimal128Type>() {
        Some(decimals) if matches!(data_type, DataType::Decimal128(..)) => {
            Arc::new(decimals.clone().with_data_type(data_type.clone()))
        }
        _ => array,
    }
}
