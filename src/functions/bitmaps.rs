//! Roaring bitmaps: sets of unsigned 32-bit numbers, as `binary` values in the portable format that Java reads too.

use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewArray, Int64Array};
use datafusion::common::ScalarValue;
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};

use super::adapters::{Batch, check_elements, list_array, value, write};
use super::aggregates::{Aggregator, Results};
use super::{Call, Dialect, Function, Scalar};
use crate::error::{Error, Result};
use crate::types::Type;

pub fn functions() -> Vec<Function> {
    let functions = [
        Function::scalar("bitmap_and(a, b)", "The numbers that are in both bitmaps.", |call| {
            combine(call, |a, b| a & b)
        })
        .example("bitmap_to_array(bitmap_and(bitmap_from_array(array(1, 2)), bitmap_from_array(array(2, 3))))", "[2]"),
        Function::scalar("bitmap_andnot(a, b)", "The numbers that are in a and not in b.", |call| {
            combine(call, |a, b| a - b)
        })
        .example(
            "bitmap_to_array(bitmap_andnot(bitmap_from_array(array(1, 2)), bitmap_from_array(array(2, 3))))",
            "[1]",
        ),
        Function::scalar("bitmap_contains(bitmap, n)", "Whether the number is in the bitmap.", contains)
            .example("bitmap_contains(bitmap_from_array(array(1, 2)), 2)", "true"),
        Function::scalar("bitmap_count(bitmap)", "How many numbers the bitmap has.", |call| {
            check(call, &[is_bitmap])?;
            Ok(value(|bytes: &[u8]| decode(bytes).map(|bitmap| bitmap.len() as i64)))
        })
        .example("bitmap_count(bitmap_from_array(array(7, 7, 9)))", "2"),
        Function::scalar(
            "bitmap_from_array(numbers)",
            "The bitmap of an array's numbers, without its NULLs.",
            from_array,
        )
        .example("hex(bitmap_from_array(array(1)))", "3A3000000100000000000000100000000100"),
        Function::aggregate(
            "bitmap_intersect(bitmap)",
            "The numbers that are in all the bitmaps, or NULL if there is no bitmap.",
            |call| check(call, &[is_bitmap]).and_then(|()| Combined(Operation::Intersection).bind(call)),
        )
        .example(
            "bitmap_to_array(bitmap_intersect(bitmap_from_array(array(n, 5)))) from values (1), (2) as t(n)",
            "[5]",
        ),
        Function::scalar("bitmap_or(a, b)", "The numbers that are in either bitmap.", |call| {
            combine(call, |a, b| a | b)
        })
        .example(
            "bitmap_to_array(bitmap_or(bitmap_from_array(array(1, 2)), bitmap_from_array(array(2, 3))))",
            "[1,2,3]",
        ),
        Function::scalar("bitmap_to_array(bitmap)", "The bitmap's numbers in order, as bigints.", to_array)
            .example("bitmap_to_array(bitmap_from_array(array(4294967295, 0)))", "[0,4294967295]"),
        Function::aggregate("bitmap_union(bitmap)", "The numbers that are in any of the bitmaps.", |call| {
            check(call, &[is_bitmap]).and_then(|()| Combined(Operation::Union).bind(call))
        })
        .example(
            "bitmap_to_array(bitmap_union(bitmap_from_array(array(n, 5)))) from values (1), (2) as t(n)",
            "[1,2,5]",
        ),
        Function::scalar("bitmap_xor(a, b)", "The numbers that are in just one of the bitmaps.", |call| {
            combine(call, |a, b| a ^ b)
        })
        .example(
            "bitmap_to_array(bitmap_xor(bitmap_from_array(array(1, 2)), bitmap_from_array(array(2, 3))))",
            "[1,3]",
        ),
        Function::aggregate("to_bitmap(n)", "The bitmap of the numbers, which must be from 0 to 4294967295.", |call| {
            check(call, &[is_number]).and_then(|()| ToBitmap.bind(call))
        })
        .example("bitmap_count(to_bitmap(n)) from values (1), (2), (1) as t(n)", "2"),
    ];
    functions.map(|function| function.only_in(Dialect::Hivelite)).into()
}

/// Nothing is converted: a text that is no number would become NULL, and a count would silently be too low.
fn check(call: &Call, params: &[fn(&Type) -> bool]) -> Result<()> {
    call.arity(params.len()..=params.len())?;
    let fits = call.args.iter().zip(params).all(|(arg, takes)| arg.ty == Type::Void || takes(&arg.ty));
    fits.then_some(()).ok_or_else(|| call.mismatch())
}

fn is_bitmap(ty: &Type) -> bool {
    *ty == Type::Binary
}

fn is_number(ty: &Type) -> bool {
    ty.is_integer() || *ty == Type::Void
}

fn member(number: i64) -> Result<u32> {
    let refusal = |_| Error::execution(format!("a bitmap holds numbers from 0 to {}, and not {number}", u32::MAX));
    u32::try_from(number).map_err(refusal)
}

fn decode(mut bytes: &[u8]) -> Result<RoaringBitmap> {
    let length = bytes.len();
    let bitmap = RoaringBitmap::deserialize_from(&mut bytes).ok().filter(|_| bytes.is_empty());
    bitmap.ok_or_else(|| Error::execution(format!("a value of {length} bytes is not a Roaring bitmap")))
}

/// The same numbers always give the same bytes, however the bitmap came about.
fn encode(bitmap: &mut RoaringBitmap, out: &mut Vec<u8>) -> Result<()> {
    bitmap.remove_run_compression();
    bitmap.optimize();
    bitmap.serialize_into(out).map_err(|cause| Error::internal(format!("cannot write a bitmap: {cause}")))
}

fn combine(call: &Call, operation: fn(RoaringBitmap, RoaringBitmap) -> RoaringBitmap) -> Result<Scalar> {
    check(call, &[is_bitmap, is_bitmap])?;
    Ok(write(move |out: &mut Vec<u8>, a: &[u8], b: &[u8]| encode(&mut operation(decode(a)?, decode(b)?), out)))
}

fn contains(call: &Call) -> Result<Scalar> {
    check(call, &[is_bitmap, is_number])?;
    // A bitmap that is constant or comes through a join is the very same bytes in row after row.
    let (mut place, mut bitmap) = ((0, 0), RoaringBitmap::new());
    Ok(value(move |bytes: &[u8], number: i64| -> Result<bool> {
        if place != (bytes.as_ptr().addr(), bytes.len()) {
            (place, bitmap) = ((bytes.as_ptr().addr(), bytes.len()), decode(bytes)?);
        }
        Ok(bitmap.contains(member(number)?))
    }))
}

fn from_array(call: &Call) -> Result<Scalar> {
    // `array()` is an array of strings.
    if call.args.len() != 1
        || !matches!(call.args[0].constant(), Some(ScalarValue::List(list)) if list.values().is_empty())
    {
        check(call, &[|ty| matches!(ty, Type::Array(element) if is_number(element))])?;
    }
    Ok(Scalar::kernel(vec![Type::array(Type::BigInt)], Type::Binary, |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let lists = batch.lists(0)?;
        let numbers = Int64Array::from(lists.elements.to_data());
        batch.write(|out: &mut Vec<u8>, row| {
            let range = lists.range(row);
            let members = numbers.slice(range.start, range.len()).iter().flatten().map(member).collect::<Result<_>>();
            encode(&mut members?, out)
        })
    }))
}

fn to_array(call: &Call) -> Result<Scalar> {
    check(call, &[is_bitmap])?;
    Ok(Scalar::kernel(vec![Type::Binary], Type::array(Type::BigInt), |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let bitmaps = batch.column::<&[u8]>(0)?;
        let (numbers, lengths) = batch.arrays_of(|row, numbers: &mut Vec<i64>| {
            let bitmap = decode(bitmaps.get(row))?;
            check_elements(bitmap.len() as usize).map(|()| numbers.extend(bitmap.iter().map(i64::from)))
        })?;
        list_array(Arc::new(Int64Array::from(numbers)), &lengths)
    }))
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    /// None until the first row.
    bitmap: Option<RoaringBitmap>,
    /// Why the first row that was refused was.
    refusal: Option<String>,
    /// Measuring a bitmap walks all of it, so that is done only once as many bytes again may have been added.
    measured_bytes: usize,
    added_bytes: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Union,
    Intersection,
}

impl State {
    fn combine(&mut self, operation: Operation, other: RoaringBitmap) {
        let bytes = other.serialized_size();
        match (&mut self.bitmap, operation) {
            (None, _) => self.bitmap = Some(other),
            (Some(bitmap), Operation::Union) => *bitmap |= other,
            (Some(bitmap), Operation::Intersection) => *bitmap &= other,
        }
        self.grown_by(bytes);
    }

    fn merge(&mut self, operation: Operation, later: State) {
        self.refusal = self.refusal.take().or(later.refusal);
        later.bitmap.into_iter().for_each(|bitmap| self.combine(operation, bitmap));
    }

    fn refuse(&mut self, error: Error) {
        self.refusal.get_or_insert_with(|| error.to_string());
    }

    fn grown_by(&mut self, bytes: usize) {
        self.added_bytes += bytes;
        if self.added_bytes > self.measured_bytes {
            (self.measured_bytes, self.added_bytes) = (self.bitmap.as_ref().map_or(0, |all| all.serialized_size()), 0);
        }
    }

    fn heap_size(&self) -> usize {
        self.measured_bytes + self.added_bytes
    }

    fn finish(&mut self, operation: Operation) -> Option<Finished> {
        if let Some(refusal) = &self.refusal {
            return Some(Finished(Err(Error::execution(refusal))));
        }
        let mut bitmap = self.bitmap.clone().or_else(|| (operation == Operation::Union).then(RoaringBitmap::new))?;
        let mut bytes = Vec::new();
        Some(Finished(encode(&mut bitmap, &mut bytes).map(|()| bytes)))
    }
}

struct Finished(Result<Vec<u8>>);

impl Results for Finished {
    fn ty() -> Type {
        Type::Binary
    }

    fn collect(values: Vec<Option<Self>>, _: &Type) -> Result<ArrayRef> {
        let values = values.into_iter().map(|value| value.map(|Finished(bytes)| bytes).transpose());
        Ok(Arc::new(BinaryViewArray::from_iter(values.collect::<Result<Vec<_>>>()?)))
    }
}

struct ToBitmap;

impl Aggregator for ToBitmap {
    type Input = (i64,);
    type State = State;
    type Output = Finished;

    fn update(&self, state: &mut State, (number,): (i64,)) {
        match member(number) {
            Ok(member) if state.bitmap.get_or_insert_default().insert(member) => state.grown_by(size_of::<u32>()),
            Ok(_) => {}
            Err(error) => state.refuse(error),
        }
    }

    fn merge(&self, state: &mut State, later: State) {
        state.merge(Operation::Union, later);
    }

    fn finish(&self, state: &mut State) -> Option<Finished> {
        state.finish(Operation::Union)
    }

    fn heap_size(state: &State) -> usize {
        state.heap_size()
    }
}

struct Combined(Operation);

impl Aggregator for Combined {
    type Input = (&'static [u8],);
    type State = State;
    type Output = Finished;

    fn update(&self, state: &mut State, (bytes,): (&[u8],)) {
        match decode(bytes) {
            Ok(bitmap) => state.combine(self.0, bitmap),
            Err(error) => state.refuse(error),
        }
    }

    fn merge(&self, state: &mut State, later: State) {
        state.merge(self.0, later);
    }

    fn finish(&self, state: &mut State) -> Option<Finished> {
        state.finish(self.0)
    }

    fn heap_size(state: &State) -> usize {
        state.heap_size()
    }
}
