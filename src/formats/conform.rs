//! Reads values that were stored as one type under a column of another: Hive's schema evolution.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, StructArray, new_null_array};
use arrow::datatypes;

use crate::error::{Error, Result};
use crate::types::{self, Field, Type, arrow_fields};

/// How stored columns, and the fields of stored structs, are paired with those of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldMatch {
    Position,
    /// In any letter case.
    Name,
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
        _ if !from.is_nested() && !to.is_nested() && types::can_cast(from, to) => types::cast(array, from, to),
        _ => Err(Error::data(format!("the stored values are {from}, which cannot be read as {to}"))),
    }
}

fn with_items(list: &ArrayRef, convert: impl FnOnce(&ArrayRef) -> Result<ArrayRef>) -> Result<ArrayRef> {
    let list = list.as_list::<i32>();
    let items = convert(list.values())?;
    let field = Arc::new(datatypes::Field::new_list_field(items.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(field, list.offsets().clone(), items, list.nulls().cloned())?))
}
