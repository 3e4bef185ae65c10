//! Reads values that were stored as one type under a column of another: Hive's schema evolution.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow::array::UInt32Array;
use arrow::array::{Array, ArrayRef, AsArray, ListArray, StructArray, new_null_array};
use arrow::buffer::OffsetBuffer;
use arrow::row::{RowConverter, SortField};
use arrow::{compute, datatypes};
use indexmap::IndexMap;

use crate::error::{Error, Result};
use crate::types::{self, Field, Type, arrow_fields};

/// How stored columns, and the fields of stored structs, are paired with those of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldMatch {
    Position,
    /// In any letter case.
    Name,
    /// A field whose name is not there reads the one in its place, unless another field has that by name.
    NameThenPosition,
}

impl FieldMatch {
    /// For each wanted field, the stored one that it reads.
    pub(super) fn sources(self, stored: &[Field], wanted: &[Field]) -> Vec<Option<usize>> {
        match self {
            FieldMatch::Position => (0..wanted.len()).map(|index| (index < stored.len()).then_some(index)).collect(),
            FieldMatch::Name => {
                let named = stored.iter().enumerate().rev().map(|(index, field)| (field.name.to_lowercase(), index));
                let indices: HashMap<_, _> = named.collect();
                wanted.iter().map(|field| indices.get(&field.name.to_lowercase()).copied()).collect()
            }
            FieldMatch::NameThenPosition => {
                let by_name = FieldMatch::Name.sources(stored, wanted);
                let taken: HashSet<_> = by_name.iter().flatten().copied().collect();
                let in_place = |index: usize| (index < stored.len() && !taken.contains(&index)).then_some(index);
                by_name.into_iter().enumerate().map(|(index, source)| source.or(in_place(index))).collect()
            }
        }
    }
}

/// Casts simple values, and gives NULL for the fields that a stored struct lacks.
pub fn conform(array: &ArrayRef, from: &Type, to: &Type, fields: FieldMatch) -> Result<ArrayRef> {
    match (from, to) {
        _ if from == to => Ok(array.clone()),
        (Type::Void, _) => Ok(new_null_array(&to.arrow(), array.len())),
        (Type::Array(from), Type::Array(to)) => with_items(array, |items| conform(items, from, to, fields)),
        (Type::Map(from_key, from_value), Type::Map(key, value)) => with_items(array, |entries| {
            conform(entries, &Type::map_entry(from_key, from_value), &Type::map_entry(key, value), fields)
        }),
        (Type::Struct(stored), Type::Struct(wanted)) => {
            let child = |(field, source): (&Field, Option<usize>)| match source {
                Some(index) => conform(array.as_struct().column(index), &stored[index].ty, &field.ty, fields),
                None => Ok(new_null_array(&field.ty.arrow(), array.len())),
            };
            let children = wanted.iter().zip(fields.sources(stored, wanted)).map(child).collect::<Result<_>>()?;
            let nulls = array.nulls().cloned();
            Ok(Arc::new(StructArray::try_new_with_length(arrow_fields(wanted), children, nulls, array.len())?))
        }
        // Parquet's older writers wrap the items of a list in a struct, and leave a map a list of pairs.
        (Type::Struct(stored), _) if stored.len() == 1 && !to.is_nested() => {
            conform(&array.as_struct().flatten().1[0], &stored[0].ty, to, fields)
        }
        (Type::Array(pair), Type::Map(key, value)) if matches!(&**pair, Type::Struct(parts) if parts.len() >= 2) => {
            let entries =
                with_items(array, |pairs| conform(pairs, pair, &Type::map_entry(key, value), FieldMatch::Position))?;
            with_distinct_keys(entries.as_list())
        }
        // A cast would wrap a value that is too large.
        _ if from.is_integer() && to.is_integer() => Ok(compute::cast(array, &to.arrow())?),
        _ if !from.is_nested() && !to.is_nested() && types::can_cast(from, to) => types::cast(array, from, to),
        _ => Err(Error::data(format!("the stored values are {from}, which cannot be read as {to}"))),
    }
}

/// A repeated key keeps its first place and its last value.
fn with_distinct_keys(maps: &ListArray) -> Result<ArrayRef> {
    let (field, offsets, entries, nulls) = maps.clone().into_parts();
    let keys = &entries.as_struct().columns()[..1];
    let keys = RowConverter::new(vec![SortField::new(keys[0].data_type().clone())])?.convert_columns(keys)?;
    let (mut kept, mut lengths) = (Vec::new(), Vec::new());
    for map in offsets.windows(2) {
        let last: IndexMap<_, _> = (map[0]..map[1]).map(|entry| (keys.row(entry as usize), entry as u32)).collect();
        lengths.push(last.len());
        kept.extend(last.into_values());
    }
    let entries = compute::take(&entries, &UInt32Array::from(kept), None)?;
    Ok(Arc::new(ListArray::try_new(field, OffsetBuffer::from_lengths(lengths), entries, nulls)?))
}

pub(super) fn with_items(list: &ArrayRef, convert: impl FnOnce(&ArrayRef) -> Result<ArrayRef>) -> Result<ArrayRef> {
    let list = list.as_list::<i32>();
    let items = convert(list.values())?;
    let field = Arc::new(datatypes::Field::new_list_field(items.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(field, list.offsets().clone(), items, list.nulls().cloned())?))
}
