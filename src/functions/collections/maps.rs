//! Makes maps and takes them apart. A map keeps its entries in the order in which their keys first came.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, StructArray};
use arrow::datatypes::Field;
use datafusion::logical_expr::ColumnarValue;
use itertools::Itertools;

use super::construct::row_by_row;
use super::reshape::{concatenated, zipped};
use super::sets::Identities;
use super::types::{common, element_type, entry_types};
use crate::error::{Error, Result};
use crate::functions::adapters::{Batch, Lists, list_array};
use crate::functions::{Call, Scalar, Typed};
use crate::types::Type;

/// Cuts `keys` and `values` into maps of these lengths. The last of equal keys gives the value.
pub fn map_array(keys: ArrayRef, values: ArrayRef, lengths: &[Option<usize>]) -> Result<ArrayRef> {
    with_distinct_keys(list_array(entries_of(keys, values)?, lengths)?)
}

fn entries_of(keys: ArrayRef, values: ArrayRef) -> Result<ArrayRef> {
    let field = |name, array: &ArrayRef| Field::new(name, array.data_type().clone(), true);
    let fields = vec![field("key", &keys), field("value", &values)];
    Ok(Arc::new(StructArray::try_new(fields.into(), vec![keys, values], None)?))
}

fn with_distinct_keys(maps: ArrayRef) -> Result<ArrayRef> {
    let batch = Batch::new(&[ColumnarValue::Array(maps.clone())], maps.len(), &[])?;
    let lists = batch.lists(0)?;
    let keys = Identities::new(lists.field(0)?)?;
    // For each key, the last row that had it and its place there.
    let mut seen = vec![(usize::MAX, 0); keys.count];
    batch.pick_arrays(&lists.elements, |row, picked| {
        for at in lists.range(row) {
            match &mut seen[keys.of(at)] {
                (last_row, place) if *last_row == row => picked[*place] = at,
                unseen => {
                    *unseen = (row, picked.len());
                    picked.push(at);
                }
            }
        }
    })
}

pub fn map(call: &Call) -> Result<Scalar> {
    if !call.args.len().is_multiple_of(2) {
        return Err(Error::semantic("map takes a value after each key"));
    }
    let pairs = call.args.len() / 2;
    let side = |first| common(call, call.types().into_iter().skip(first).step_by(2));
    let (key, value) = (side(0)?, side(1)?);
    let keys: Option<Vec<_>> = (0..pairs).map(|pair| call.constant(2 * pair, &key)).collect();
    let keys_differ = pairs < 2 || keys.is_some_and(|keys| keys.iter().all_unique());
    let params = std::iter::repeat_n([key.clone(), value.clone()], pairs).flatten().collect();
    Ok(Scalar::kernel(params, Type::map(key, value), move |args, rows| {
        let batch = Batch::new(args, rows, &[true])?;
        let side = |first| row_by_row(batch.arrays().iter().skip(first).step_by(2), rows);
        let maps = list_array(entries_of(side(0)?, side(1)?)?, &vec![Some(pairs); rows])?;
        if keys_differ { Ok(maps) } else { with_distinct_keys(maps) }
    }))
}

pub fn concat(call: &Call) -> Result<Scalar> {
    let count = call.arity(1..)?;
    let [key, value] = match common(call, call.types())? {
        Type::Map(key, value) => [*key, *value],
        _ => entry_types(call, 0)?,
    };
    let map = Type::map(key, value);
    Ok(Scalar::kernel(vec![map.clone(); count], map, |args, rows| with_distinct_keys(concatenated(args, rows)?)))
}

pub fn entries(call: &Call) -> Result<Scalar> {
    call.arity(1..=1)?;
    let [key, value] = entry_types(call, 0)?;
    let returns = Type::array(Type::map_entry(&key, &value));
    Ok(Scalar::Lowered(Typed::new(call.args[0].clone().cast(&Type::map(key, value))?.expr, returns)))
}

pub fn from_entries(call: &Call) -> Result<Scalar> {
    let Type::Struct(fields) = element_type(call, 0)? else { return Err(call.mismatch()) };
    let [key, value] = &fields[..] else { return Err(call.mismatch()) };
    let entries = Type::array(Type::map_entry(&key.ty, &value.ty));
    Ok(Scalar::kernel(vec![entries], Type::map(key.ty.clone(), value.ty.clone()), |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let lists = batch.lists(0)?;
        with_distinct_keys(batch.pick_arrays(&lists.elements, |row, picked| {
            lists.range(row).all(|at| lists.elements.is_valid(at)).then(|| picked.extend(lists.range(row)))
        })?)
    }))
}

pub fn from_arrays(call: &Call) -> Result<Scalar> {
    let (key, value) = (element_type(call, 0)?, element_type(call, 1)?);
    let params = vec![Type::array(key.clone()), Type::array(value.clone())];
    Ok(Scalar::kernel(params, Type::map(key, value), |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let (keys, values) = (batch.lists(0)?, batch.lists(1)?);
        if (0..rows).any(|row| batch.is_valid(row) && keys.range(row).len() != values.range(row).len()) {
            return Err(Error::execution("map_from_arrays takes as many values as keys"));
        }
        let (sides, lengths) = zipped(&batch)?;
        map_array(sides[0].clone(), sides[1].clone(), &lengths)
    }))
}

/// The keys at 0, the values at 1.
pub fn side(call: &Call, side: usize) -> Result<Scalar> {
    let types = entry_types(call, 0)?;
    let [key, value] = types.clone();
    Ok(Scalar::kernel(vec![Type::map(key, value)], Type::array(types[side].clone()), move |args, rows| {
        let maps = args[0].to_array(rows)?;
        let lists = Lists::new(&maps)?;
        if maps.null_count() == 0 {
            return lists.with_elements(lists.field(side)?);
        }
        Batch::new(args, rows, &[true])?.pick_arrays(&lists.field(side)?, |row, picked| picked.extend(lists.range(row)))
    }))
}
