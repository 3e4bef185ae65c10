//! Reads arrays and maps, and builds results by picking elements, so that one kernel serves every element type.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, ListArray, UInt32Array, new_null_array};
use arrow::buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow::compute::{nullif, take};
use arrow::datatypes::Field;

use super::{Batch, Outcome, check_elements};
use crate::error::{Error, Result};

/// Stands for NULL among the positions of picked elements.
pub const NO_ELEMENT: usize = u32::MAX as usize;

/// The number of elements in each row's array, or `None` for NULL.
pub type Lengths = Vec<Option<usize>>;

type WriteArray<'a, T> = dyn FnMut(usize, &mut Vec<T>) -> Result<Option<()>> + 'a;

/// An argument that is an array or a map.
pub struct Lists<'a> {
    list: &'a ListArray,
    row_mask: usize,
    first: usize,
    /// The elements of all its rows, one row after another.
    pub elements: ArrayRef,
}

impl<'a> Lists<'a> {
    pub fn new(array: &'a dyn Array) -> Result<Self> {
        let list: &ListArray = array.as_list_opt().ok_or_else(|| Error::internal("a kernel expected an array"))?;
        let (first, last) = (list.value_offsets()[0] as usize, list.value_offsets()[list.len()] as usize);
        Ok(Self { list, row_mask: Batch::row_mask(array), first, elements: list.values().slice(first, last - first) })
    }

    /// Where this row's elements are in `elements`: nowhere, if it is NULL.
    #[inline]
    pub fn range(&self, row: usize) -> Range<usize> {
        let at = |row: usize| self.list.value_offsets()[row] as usize - self.first;
        if self.is_null(row) { 0..0 } else { at(row & self.row_mask)..at((row & self.row_mask) + 1) }
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.list.is_null(row & self.row_mask)
    }

    /// Field `index` of each element: the keys of a map at 0, its values at 1.
    pub fn field(&self, index: usize) -> Result<ArrayRef> {
        struct_field(&self.elements, index)
    }

    /// The same arrays with other elements, one for each of these.
    pub fn with_elements(&self, elements: ArrayRef) -> Result<ArrayRef> {
        let offsets = OffsetBuffer::from_lengths(self.list.offsets().lengths());
        Ok(Arc::new(ListArray::try_new(element_field(&elements), offsets, elements, self.list.nulls().cloned())?))
    }
}

/// Field `index` of each struct, which is NULL where the struct is.
pub fn struct_field(structs: &dyn Array, index: usize) -> Result<ArrayRef> {
    let column = structs.as_struct_opt().ok_or_else(|| Error::internal("a kernel expected structs"))?.column(index);
    match structs.nulls() {
        Some(nulls) if !column.data_type().is_null() => Ok(nullif(column, &BooleanArray::new(!nulls.inner(), None))?),
        _ => Ok(column.clone()),
    }
}

fn element_field(elements: &dyn Array) -> Arc<Field> {
    Arc::new(Field::new_list_field(elements.data_type().clone(), true))
}

impl Batch {
    pub fn lists(&self, index: usize) -> Result<Lists<'_>> {
        Lists::new(&self.arrays()[index])
    }

    /// For each row that is not NULL, the element at the position that `pick` returns.
    #[inline]
    pub fn pick(&self, elements: &dyn Array, mut pick: impl FnMut(usize) -> Result<Option<usize>>) -> Result<ArrayRef> {
        let mut positions = vec![NO_ELEMENT; self.rows()];
        for (row, position) in positions.iter_mut().enumerate().filter(|(row, _)| self.is_valid(*row)) {
            *position = pick(row)?.unwrap_or(NO_ELEMENT);
        }
        Self::elements_at(elements, &positions)
    }

    /// For each row that is not NULL, an array of the elements whose positions `pick` writes.
    pub fn pick_arrays<R: Outcome<Value = ()>>(
        &self,
        elements: &dyn Array,
        pick: impl FnMut(usize, &mut Vec<usize>) -> R,
    ) -> Result<ArrayRef> {
        let (positions, lengths) = self.arrays_of(pick)?;
        list_array(Self::elements_at(elements, &positions)?, &lengths)
    }

    /// What `write` pushes for all rows, and each row's share of it, for [`list_array`].
    pub fn arrays_of<T, R: Outcome<Value = ()>>(
        &self,
        mut write: impl FnMut(usize, &mut Vec<T>) -> R,
    ) -> Result<(Vec<T>, Lengths)> {
        self.collect_arrays(&mut |row, elements| write(row, elements).into_result())
    }

    fn collect_arrays<T>(&self, write: &mut WriteArray<T>) -> Result<(Vec<T>, Lengths)> {
        let (mut all, mut of_row, mut lengths) = (Vec::new(), Vec::new(), Vec::with_capacity(self.rows()));
        for row in 0..self.rows() {
            of_row.clear();
            let length = if self.is_valid(row) { write(row, &mut of_row)?.map(|()| of_row.len()) } else { None };
            if let Some(length) = length {
                check_elements(length)?;
                check_batch_elements(all.len() + length)?;
                all.append(&mut of_row);
            }
            lengths.push(length);
        }
        Ok((all, lengths))
    }

    pub fn elements_at(elements: &dyn Array, positions: &[usize]) -> Result<ArrayRef> {
        if elements.is_empty() {
            return Ok(new_null_array(elements.data_type(), positions.len()));
        }
        let present = NullBuffer::new(BooleanBuffer::collect_bool(positions.len(), |at| positions[at] != NO_ELEMENT));
        let indices = positions.iter().map(|position| if *position == NO_ELEMENT { 0 } else { *position as u32 });
        let indices = UInt32Array::new(indices.collect(), Some(present).filter(|present| present.null_count() > 0));
        Ok(take(elements, &indices, None)?)
    }
}

/// Cuts `elements` into arrays of these lengths, where `None` is a NULL array.
pub fn list_array(elements: ArrayRef, lengths: &[Option<usize>]) -> Result<ArrayRef> {
    check_batch_elements(elements.len())?;
    let offsets = OffsetBuffer::from_lengths(lengths.iter().map(|length| length.unwrap_or(0)));
    let nulls = lengths.contains(&None).then(|| lengths.iter().map(Option::is_some).collect());
    Ok(Arc::new(ListArray::try_new(element_field(&elements), offsets, elements, nulls)?))
}

/// Refuses more elements in one batch of rows than 2 GB of string views hold.
#[inline]
pub fn check_batch_elements(count: usize) -> Result<()> {
    const MOST: usize = 2 * super::MAX_ELEMENTS;
    let refusal = || Error::limit(format!("the arrays of one batch of rows may hold at most {MOST} elements"));
    (count <= MOST).then_some(()).ok_or_else(refusal)
}
