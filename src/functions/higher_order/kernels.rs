//! What the functions that take a lambda do with it.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int32Array, ListArray, StructArray, UInt32Array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{filter as keep, interleave, is_null, nullif, take};
use arrow::datatypes::Field;
use arrow::row::{RowConverter, SortField};
use itertools::Itertools;

use super::lambda::Closure;
use crate::error::{Error, Result};

/// The elements of a batch of arrays or maps, end to end.
struct Elements<'a> {
    lists: &'a ListArray,
    lengths: Vec<usize>,
    values: ArrayRef,
    rows: UInt32Array,
}

impl<'a> Elements<'a> {
    fn of(lists: &'a ArrayRef) -> Result<Self> {
        let lists = lists.as_list();
        Self::padded(lists, (0..lists.len()).map(|row| length(lists, row)).collect())
    }

    /// Each row's elements, filled up with NULLs to its length.
    fn padded(lists: &'a ListArray, lengths: Vec<usize>) -> Result<Self> {
        let places = || lengths.iter().enumerate().flat_map(|(row, length)| (0..*length).map(move |at| (row, at)));
        let index = |(row, at)| (at < length(lists, row)).then(|| lists.value_offsets()[row] as u32 + at as u32);
        let values = take(lists.values(), &places().map(index).collect::<UInt32Array>(), None)?;
        let rows = UInt32Array::from_iter_values(places().map(|(row, _)| row as u32));
        Ok(Self { lists, lengths, values, rows })
    }

    /// The lambda on each element and its position.
    fn mapped(&self, lambda: &Closure) -> Result<ArrayRef> {
        let positions = Int32Array::from_iter_values(self.lengths.iter().flat_map(|length| 0..*length as i32));
        lambda.call(&[self.values.clone(), Arc::new(positions)], &self.rows)
    }

    /// The lambda on each key and value.
    fn mapped_entries(&self, lambda: &Closure) -> Result<ArrayRef> {
        lambda.call(self.values.as_struct().columns(), &self.rows)
    }

    fn replaced(&self, values: ArrayRef) -> Result<ArrayRef> {
        list(self.lengths.iter().copied(), values, self.lists)
    }

    fn filtered(&self, wanted: &BooleanArray) -> Result<ArrayRef> {
        list(self.per_row(wanted).map(|flags| flags.true_count()), keep(&self.values, wanted)?, self.lists)
    }

    fn per_row(&self, flags: &BooleanArray) -> impl Iterator<Item = BooleanArray> {
        let mut end = 0;
        self.lengths.iter().map(move |length| {
            end += length;
            flags.slice(end - length, *length)
        })
    }
}

fn length(lists: &ListArray, row: usize) -> usize {
    if lists.is_valid(row) { lists.value_length(row) as usize } else { 0 }
}

fn list(lengths: impl Iterator<Item = usize>, values: ArrayRef, nulls_of: &ListArray) -> Result<ArrayRef> {
    let field = Arc::new(Field::new_list_field(values.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(field, OffsetBuffer::from_lengths(lengths), values, nulls_of.nulls().cloned())?))
}

pub fn transform(args: &[ArrayRef], lambda: &Closure) -> Result<ArrayRef> {
    let elements = Elements::of(&args[0])?;
    elements.replaced(elements.mapped(lambda)?)
}

pub fn filter(args: &[ArrayRef], lambda: &Closure) -> Result<ArrayRef> {
    let elements = Elements::of(&args[0])?;
    elements.filtered(elements.mapped(lambda)?.as_boolean())
}

pub fn map_filter(args: &[ArrayRef], lambda: &Closure) -> Result<ArrayRef> {
    let entries = Elements::of(&args[0])?;
    entries.filtered(entries.mapped_entries(lambda)?.as_boolean())
}

/// `decisive` if the lambda gives that for any element, otherwise NULL if it gives NULL for any.
pub fn quantify(args: &[ArrayRef], lambda: &Closure, decisive: bool) -> Result<ArrayRef> {
    let elements = Elements::of(&args[0])?;
    let flags = elements.mapped(lambda)?;
    let answer = |(row, flags): (usize, BooleanArray)| {
        let found = flags.iter().any(|flag| flag == Some(decisive));
        (elements.lists.is_valid(row) && (found || flags.null_count() == 0)).then_some(found == decisive)
    };
    Ok(Arc::new(elements.per_row(flags.as_boolean()).enumerate().map(answer).collect::<BooleanArray>()))
}

/// Replaces the keys (0) or the values (1) of each map.
pub fn transform_entries(args: &[ArrayRef], lambda: &Closure, part: usize) -> Result<ArrayRef> {
    let entries = Elements::of(&args[0])?;
    let mut parts = entries.values.as_struct().columns().to_vec();
    parts[part] = entries.mapped_entries(lambda)?;
    if part == 0 {
        refuse_bad_keys(&parts[0], &entries.rows)?;
    }
    let fields =
        ["key", "value"].iter().zip(&parts).map(|(name, part)| Field::new(*name, part.data_type().clone(), true));
    entries.replaced(Arc::new(StructArray::try_new(fields.collect(), parts, None)?))
}

fn refuse_bad_keys(keys: &ArrayRef, rows: &UInt32Array) -> Result<()> {
    let encoded = RowConverter::new(vec![SortField::new(keys.data_type().clone())])?
        .convert_columns(std::slice::from_ref(keys))?;
    if keys.logical_null_count() > 0 || !rows.values().iter().zip(&encoded).all_unique() {
        return Err(Error::execution("transform_keys made a key that is NULL, or the same key twice in one map"));
    }
    Ok(())
}

pub fn zip_with(args: &[ArrayRef], lambda: &Closure) -> Result<ArrayRef> {
    let (left, right) = (args[0].as_list(), args[1].as_list());
    let lengths: Vec<_> = (0..left.len()).map(|row| length(left, row).max(length(right, row))).collect();
    let (left, right) = (Elements::padded(left, lengths.clone())?, Elements::padded(right, lengths)?);
    let zipped = left.replaced(lambda.call(&[left.values.clone(), right.values], &left.rows)?)?;
    Ok(nullif(&zipped, &is_null(right.lists)?)?)
}

/// Folds all rows in step: the lambda runs once for each position, on the rows that are that long.
pub fn fold(args: &[ArrayRef], lambda: &Closure) -> Result<ArrayRef> {
    let lists = args[0].as_list();
    let mut states = vec![args[1].clone()];
    let mut latest: Vec<(usize, usize)> = (0..lists.len()).map(|row| (0, row)).collect();
    let mut active: Vec<usize> = (0..lists.len()).collect();
    for position in 0.. {
        active.retain(|row| position < length(lists, *row));
        if active.is_empty() {
            break;
        }
        let indexes =
            |index: &dyn Fn(usize) -> usize| UInt32Array::from_iter_values(active.iter().map(|row| index(*row) as u32));
        let state = take(&states[position], &indexes(&|row| latest[row].1), None)?;
        let element = take(lists.values(), &indexes(&|row| lists.value_offsets()[row] as usize + position), None)?;
        states.push(lambda.call(&[state, element], &indexes(&|row| row))?);
        active.iter().enumerate().for_each(|(at, row)| latest[*row] = (position + 1, at));
    }
    let folded = interleave(&states.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &latest)?;
    Ok(nullif(&folded, &is_null(lists)?)?)
}

/// The lambda on each row's value.
pub fn finish(args: &[ArrayRef], lambda: &Closure) -> Result<ArrayRef> {
    let finished = lambda.call(&args[..1], &UInt32Array::from_iter_values(0..args[0].len() as u32))?;
    Ok(nullif(&finished, &is_null(&args[1])?)?)
}
