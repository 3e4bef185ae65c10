//! Makes arrays of the elements of other arrays, by their positions alone.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{ColumnarValue, Expr};
use itertools::Itertools;

use super::access::from_either_end;
use super::construct::struct_array;
use super::types::{common, common_element, element_type};
use crate::error::{Error, Result};
use crate::functions::adapters::{Batch, Lengths, Lists, NO_ELEMENT, check_bytes, check_elements, list_array};
use crate::functions::{Call, KernelFunction, Scalar, Typed};
use crate::types::{Field, Type};

/// The elements of all of a batch's arguments in one array.
pub struct Pool<'a> {
    pub elements: ArrayRef,
    /// Each argument, and where its elements start.
    arguments: Vec<(Lists<'a>, usize)>,
}

impl<'a> Pool<'a> {
    pub fn new(batch: &'a Batch) -> Result<Self> {
        let all: Vec<_> = (0..batch.arrays().len()).map(|index| batch.lists(index)).try_collect()?;
        let elements = arrow::compute::concat(&all.iter().map(|lists| lists.elements.as_ref()).collect_vec())?;
        let with_start = |next: &mut usize, lists: Lists<'a>| {
            let start = std::mem::replace(next, *next + lists.elements.len());
            Some((lists, start))
        };
        Ok(Self { elements, arguments: all.into_iter().scan(0, with_start).collect() })
    }

    pub fn range(&self, argument: usize, row: usize) -> Range<usize> {
        let (lists, start) = &self.arguments[argument];
        let range = lists.range(row);
        start + range.start..start + range.end
    }

    pub fn all(&self, row: usize) -> impl Iterator<Item = usize> {
        (0..self.arguments.len()).flat_map(move |argument| self.range(argument, row))
    }
}

pub fn concat(call: &Call) -> Result<Scalar> {
    let array = Type::array(common_element(call)?);
    Ok(Scalar::kernel(vec![array.clone(); call.args.len()], array, concatenated))
}

pub fn concatenated(args: &[ColumnarValue], rows: usize) -> Result<ArrayRef> {
    let batch = Batch::new(args, rows, &[])?;
    let pool = Pool::new(&batch)?;
    batch.pick_arrays(&pool.elements, |row, picked| picked.extend(pool.all(row)))
}

/// A function from one array to an array of the same type.
fn rearranging(call: &Call, pick: fn(&Lists, usize, &mut Vec<usize>)) -> Result<Scalar> {
    let array = Type::array(element_type(call, 0)?);
    Ok(Scalar::kernel(vec![array.clone()], array, move |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let lists = batch.lists(0)?;
        batch.pick_arrays(&lists.elements, |row, picked| pick(&lists, row, picked))
    }))
}

pub fn reverse(call: &Call) -> Result<Scalar> {
    rearranging(call, |lists, row, picked| picked.extend(lists.range(row).rev()))
}

pub fn compact(call: &Call) -> Result<Scalar> {
    rearranging(call, |lists, row, picked| picked.extend(lists.range(row).filter(|at| has_value(&lists.elements, *at))))
}

/// Unlike `is_valid`, also right for the elements of `array(null)`.
pub fn has_value(elements: &dyn Array, at: usize) -> bool {
    !elements.data_type().is_null() && elements.is_valid(at)
}

/// `first` is the position of the first element: 0 in Hive's function, 1 in Spark's.
pub fn slice(call: &Call, first: i64) -> Result<Scalar> {
    let array = Type::array(element_type(call, 0)?);
    Ok(Scalar::kernel(vec![array.clone(), Type::Int, Type::Int], array, move |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let (lists, start, length) = (batch.lists(0)?, batch.column::<i32>(1)?, batch.column::<i32>(2)?);
        batch.pick_arrays(&lists.elements, |row, picked| {
            let (range, start) = (lists.range(row), i64::from(start.get(row)));
            let skipped = if first == 0 { usize::try_from(start).ok() } else { from_either_end(start, range.len())? };
            let length = usize::try_from(length.get(row))
                .map_err(|_| Error::execution("a slice's length cannot be negative"))?;
            picked.extend(range.skip(skipped.unwrap_or(NO_ELEMENT)).take(length));
            Ok(())
        })
    }))
}

pub fn flatten(call: &Call) -> Result<Scalar> {
    let inner = match element_type(call, 0)? {
        Type::Void => Type::array(Type::Void),
        inner @ Type::Array(_) => inner,
        _ => return Err(call.mismatch()),
    };
    Ok(Scalar::kernel(vec![Type::array(inner.clone())], inner, |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let outer = batch.lists(0)?;
        let inner = Lists::new(&outer.elements)?;
        batch.pick_arrays(&inner.elements, |row, picked| {
            let whole = outer.range(row).all(|at| !inner.is_null(at));
            whole.then(|| picked.extend(outer.range(row).flat_map(|at| inner.range(at))))
        })
    }))
}

pub fn extend(call: &Call, at_end: bool) -> Result<Scalar> {
    call.arity(2..=2)?;
    let position = Typed::literal(if at_end { -1 } else { 1 }, Type::Int);
    let call = Call { args: &[call.args[0].clone(), position, call.args[1].clone()], ..*call };
    insert(&call)?.apply("array_insert", &call).map(Scalar::Lowered)
}

pub fn insert(call: &Call) -> Result<Scalar> {
    let element = common(call, [element_type(call, 0)?, call.ty(2)?.clone()])?;
    let array = Type::array(element.clone());
    Ok(Scalar::kernel(vec![array.clone(), Type::Int, element], array, |args, rows| {
        let batch = Batch::new(args, rows, &[false, false, true])?;
        let (lists, position, values) = (batch.lists(0)?, batch.column::<i32>(1)?, &batch.arrays()[2]);
        batch.pick_arrays(&arrow::compute::concat(&[&lists.elements, values])?, |row, picked| {
            let (range, position) = (lists.range(row), position.get(row));
            let length = range.len().max(position.unsigned_abs().saturating_sub(1) as usize);
            check_elements(length)?;
            picked.extend(range.clone());
            picked.resize(length, NO_ELEMENT);
            if position < 0 {
                picked.rotate_left(range.len());
            }
            let place = from_either_end(position.into(), length + 1)?;
            Ok(place.map(|place| picked.insert(place, lists.elements.len() + (row & Batch::row_mask(values)))))
        })
    }))
}

pub fn zip(call: &Call) -> Result<Scalar> {
    let field = |at: usize| {
        let name = match &call.args[at].expr {
            Expr::Column(column) => column.name.rsplit(['.', '#']).nth(1).unwrap_or(&column.name).to_owned(),
            _ => at.to_string(),
        };
        element_type(call, at).map(|ty| Field::new(name, ty))
    };
    let fields: Vec<_> = (0..call.arity(1..)?).map(field).try_collect()?;
    zip_into(call.args, fields).map(Scalar::Lowered)
}

/// The names of `fields` come from the statement's text, so this kernel is made from its type alone.
pub fn zip_into(arrays: &[Typed], fields: Vec<Field>) -> Result<Typed> {
    let converted = arrays.iter().zip(&fields).map(|(array, field)| array.clone().cast(&Type::array(field.ty.clone())));
    let (arrays, returns) = (converted.try_collect()?, Type::array(Type::Struct(fields.clone())));
    let kernel = move |args: &[ColumnarValue], rows| {
        let (columns, lengths) = zipped(&Batch::new(args, rows, &[])?)?;
        list_array(struct_array(&fields, columns, None)?, &lengths)
    };
    Ok(KernelFunction::new("arrays_zip", arrays, returns, Arc::new(kernel)).call())
}

/// The elements of each argument, filled up with NULLs in each row to the longest, and those lengths.
pub fn zipped(batch: &Batch) -> Result<(Vec<ArrayRef>, Lengths)> {
    let all: Vec<_> = (0..batch.arrays().len()).map(|index| batch.lists(index)).try_collect()?;
    let longest = |row| all.iter().map(|lists| lists.range(row).len()).max().filter(|_| batch.is_valid(row));
    let lengths = (0..batch.rows()).map(longest).collect_vec();
    let column = |lists: &Lists| {
        let (positions, _) = batch.arrays_of(|row, picked| {
            picked.extend(lists.range(row));
            lengths[row].map(|length| picked.resize(length, NO_ELEMENT))
        })?;
        Batch::elements_at(&lists.elements, &positions)
    };
    Ok((all.iter().map(column).try_collect()?, lengths))
}

pub fn join(call: &Call) -> Result<Scalar> {
    let scalar =
        Scalar::kernel(vec![Type::array(Type::String), Type::String, Type::String], Type::String, |args, rows| {
            let batch = Batch::new(args, rows, &[false, false, true])?;
            let (lists, separator, for_null) =
                (batch.lists(0)?, batch.column::<&str>(1)?, batch.column::<Option<&str>>(2)?);
            let strings = lists.elements.as_string_view();
            batch.write(|out: &mut String, row| {
                let texts = lists
                    .range(row)
                    .filter_map(|at| if strings.is_valid(at) { Some(strings.value(at)) } else { for_null.get(row) });
                for text in Itertools::intersperse(texts, separator.get(row)) {
                    check_bytes(out.len() + text.len())?;
                    out.push_str(text);
                }
                Ok(())
            })
        });
    scalar.optional(call, ScalarValue::Null)
}
