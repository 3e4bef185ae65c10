//! Orders the elements of each array.

use std::cmp::Ordering;

use arrow::array::{Array, ArrayRef, AsArray, DynComparator, make_comparator};
use arrow::compute::SortOptions;
use arrow::datatypes::{DataType, Int32Type, Int64Type};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::ColumnarValue;
use itertools::Itertools;

use super::reshape::has_value;
use super::types::{element_type, field_position};
use crate::error::{Error, Result};
use crate::functions::adapters::{Batch, Lists};
use crate::functions::{Call, Scalar};
use crate::types::Type;

const ASCENDING: SortOptions = SortOptions { descending: false, nulls_first: true };
const DESCENDING: SortOptions = SortOptions { descending: true, nulls_first: false };

pub fn sort_array(call: &Call) -> Result<Scalar> {
    let options = match (call.arity(1..=2)?, call.constant(1, &Type::Boolean)) {
        (1, _) | (_, Some(ScalarValue::Boolean(Some(true)))) => ASCENDING,
        (_, Some(ScalarValue::Boolean(Some(false)))) => DESCENDING,
        _ => return Err(Error::semantic("argument 2 of sort_array must be true or false")),
    };
    sorting(call, None, options)
}

pub fn nulls_last(call: &Call) -> Result<Scalar> {
    call.arity(1..=1)?;
    sorting(call, None, SortOptions { nulls_first: false, ..ASCENDING })
}

pub fn sort_array_by(call: &Call) -> Result<Scalar> {
    let Type::Struct(fields) = element_type(call, 0)? else { return Err(call.mismatch()) };
    let mut names: Vec<_> = (1..call.arity(2..)?).map(|index| call.constant_text(index)).try_collect()?;
    let has_order = names.len() > 1;
    let order = names.pop_if(|last| has_order && ["asc", "desc"].contains(&last.to_lowercase().as_str()));
    let keys = names.iter().map(|name| field_position(&fields, name)).try_collect()?;
    sorting(
        call,
        Some(keys),
        if order.is_some_and(|order| order.eq_ignore_ascii_case("desc")) { DESCENDING } else { ASCENDING },
    )
}

/// Sorts by the fields at `keys`, or else by the whole element.
fn sorting(call: &Call, keys: Option<Vec<usize>>, options: SortOptions) -> Result<Scalar> {
    let element = element_type(call, 0)?;
    let (array, of_maps) = (Type::array(element.clone()), matches!(element, Type::Map(..)));
    let params = [vec![array.clone()], call.types().split_off(1)].concat();
    Ok(Scalar::kernel(params, array, move |args, rows| {
        sorted(&args[0], rows, options, &|lists| match &keys {
            Some(keys) => keys.iter().map(|key| lists.field(*key)).collect(),
            // Maps compare by their entries in the order of their keys.
            None if of_maps => {
                let maps = ColumnarValue::Array(lists.elements.clone());
                Ok(vec![sorted(&maps, lists.elements.len(), ASCENDING, &|entries| Ok(vec![entries.field(0)?]))?])
            }
            None => Ok(vec![lists.elements.clone()]),
        })
    }))
}

fn sorted(
    arrays: &ColumnarValue,
    rows: usize,
    options: SortOptions,
    keys: &dyn Fn(&Lists) -> Result<Vec<ArrayRef>>,
) -> Result<ArrayRef> {
    let batch = Batch::new(std::slice::from_ref(arrays), rows, &[])?;
    let lists = batch.lists(0)?;
    let keys = keys(&lists)?;
    let comparators: Vec<DynComparator> = keys.iter().map(|key| make_comparator(key, key, options)).try_collect()?;
    let compare =
        |a, b| comparators.iter().map(|compare| compare(a, b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal);
    let (prefixes, flip) = (prefixes(&keys[0]), if options.descending { u64::MAX } else { 0 });
    let mut packed = Vec::new();
    batch.pick_arrays(&lists.elements, |row, picked| {
        let Some(prefixes) = &prefixes else {
            picked.extend(lists.range(row));
            return picked.sort_by(|a, b| compare(*a, *b));
        };
        packed.clear();
        packed.extend(lists.range(row).map(|at| u128::from(prefixes[at] ^ flip) << 64 | at as u128));
        packed.sort_unstable();
        picked.extend(packed.iter().map(|pair| *pair as usize));
        for ties in picked.chunk_by_mut(|a, b| prefixes[*a] == prefixes[*b]).filter(|ties| ties.len() > 1) {
            ties.sort_by(|a, b| compare(*a, *b));
        }
    })
}

/// For the commonest keys, numbers that are in the keys' order wherever they differ, and far cheaper to sort.
fn prefixes(keys: &dyn Array) -> Option<Vec<u64>> {
    let unsigned = |value: i64| value as u64 ^ (1 << 63);
    let first_bytes = |(at, view): (usize, &u128)| match keys.as_string_view().value(at).as_bytes().first_chunk() {
        Some(bytes) => u64::from_be_bytes(*bytes),
        None => ((view >> 32) as u64).swap_bytes(),
    };
    Some(match keys.data_type() {
        _ if keys.null_count() > 0 => return None,
        DataType::Int32 => {
            keys.as_primitive::<Int32Type>().values().iter().map(|value| unsigned((*value).into())).collect()
        }
        DataType::Int64 => keys.as_primitive::<Int64Type>().values().iter().copied().map(unsigned).collect(),
        DataType::Utf8View => keys.as_string_view().views().iter().enumerate().map(first_bytes).collect(),
        _ => return None,
    })
}

pub fn extreme(call: &Call, greatest: bool) -> Result<Scalar> {
    let element = element_type(call, 0)?;
    Ok(Scalar::kernel(vec![Type::array(element.clone())], element, move |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let lists = batch.lists(0)?;
        let compare = make_comparator(&lists.elements, &lists.elements, if greatest { DESCENDING } else { ASCENDING })?;
        let values = |row| lists.range(row).filter(|at| has_value(&lists.elements, *at));
        batch.pick(&lists.elements, |row| Ok(values(row).min_by(|a, b| compare(*a, *b))))
    }))
}
