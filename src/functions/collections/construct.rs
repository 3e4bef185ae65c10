//! Makes arrays and structs of values.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, StructArray};
use arrow::buffer::NullBuffer;
use arrow::compute::interleave;
use itertools::Itertools;

use super::types::common;
use crate::error::{Error, Result};
use crate::functions::adapters::{Batch, check_batch_elements, check_elements, list_array};
use crate::functions::{Call, Scalar, Typed};
use crate::types::{Field, Type, arrow_fields};

pub fn array(call: &Call) -> Result<Scalar> {
    let element = common(call, call.types())?;
    Ok(Scalar::kernel(vec![element.clone(); call.args.len()], Type::array(element), |args, rows| {
        let batch = Batch::new(args, rows, &[true])?;
        list_array(row_by_row(batch.arrays().iter(), rows)?, &vec![Some(args.len()); rows])
    }))
}

/// The first row of each column, then the second row of each, and so on.
pub fn row_by_row<'a>(columns: impl Iterator<Item = &'a ArrayRef>, rows: usize) -> Result<ArrayRef> {
    let columns: Vec<&dyn Array> = columns.map(AsRef::as_ref).collect();
    if columns.is_empty() {
        return Ok(arrow::array::new_empty_array(&Type::Void.arrow()));
    }
    check_batch_elements(rows * columns.len())?;
    let masks = columns.iter().map(|column| Batch::row_mask(*column)).collect_vec();
    let places = (0..rows).flat_map(|row| masks.iter().map(move |mask| row & mask).enumerate()).collect_vec();
    Ok(interleave(&columns, &places)?)
}

/// The expression `array(elements)`, for another function's binder.
pub fn array_of(call: &Call, elements: &[Typed]) -> Result<Typed> {
    let call = Call { args: elements, ..*call };
    array(&call)?.apply("array", &call)
}

pub fn repeat(call: &Call) -> Result<Scalar> {
    let element = call.ty(0)?.clone();
    Ok(Scalar::kernel(vec![element.clone(), Type::Int], Type::array(element), |args, rows| {
        let batch = Batch::new(args, rows, &[true, false])?;
        let (values, count) = (&batch.arrays()[0], batch.column::<i32>(1)?);
        batch.pick_arrays(values, |row, picked| {
            let count = count.get(row).max(0) as usize;
            check_elements(count).map(|()| picked.resize(count, row & Batch::row_mask(values)))
        })
    }))
}

pub fn numbered_struct(call: &Call) -> Result<Scalar> {
    call.arity(1..)?;
    let names = (1..=call.args.len()).map(|number| format!("col{number}"));
    struct_of(call, names.zip(call.args.iter().cloned()).collect()).map(Scalar::Lowered)
}

pub fn named_struct(call: &Call) -> Result<Scalar> {
    if !call.arity(2..)?.is_multiple_of(2) {
        return Err(Error::semantic("named_struct takes a value after each name"));
    }
    let field = |at: usize| Ok((call.constant_text(at)?.to_lowercase(), call.args[at + 1].clone()));
    struct_of(call, (0..call.args.len()).step_by(2).map(field).collect::<Result<_>>()?).map(Scalar::Lowered)
}

/// The expression for a struct of these names and values.
pub fn struct_of(call: &Call, fields: Vec<(String, Typed)>) -> Result<Typed> {
    let (fields, args): (Vec<_>, Vec<_>) =
        fields.into_iter().map(|(name, value)| (Field::new(name, value.ty.clone()), value)).unzip();
    let call = Call { args: &args, ..*call };
    let scalar = Scalar::kernel(call.types(), Type::Struct(fields.clone()), move |args, rows| {
        struct_array(&fields, args.iter().map(|arg| arg.to_array(rows)).try_collect()?, None)
    });
    scalar.apply("struct", &call)
}

pub fn struct_array(fields: &[Field], columns: Vec<ArrayRef>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    Ok(Arc::new(StructArray::try_new(arrow_fields(fields), columns, nulls)?))
}
