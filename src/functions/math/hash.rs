//! Hive's `hash`, whose values users store and take samples by. They are Java's hash codes.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ArrowPrimitiveType, AsArray, Int32Array};
use arrow::datatypes::{
    Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};

use crate::error::Result;
use crate::functions::{Call, Function, Scalar};
use crate::types::{Type, Zone, calendar, decimal};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::scalar("hash(a, ...)", "An int that depends on all the values, the same as Hive's.", hash)
            .example("hash('abc'), hash(1, 2, 3)", "96354\t1026"),
    ]
}

fn hash(call: &Call) -> Result<Scalar> {
    let (types, zone) = (call.types(), call.context.time_zone);
    Ok(Scalar::kernel(types.clone(), Type::Int, move |args, rows| {
        let columns = args.iter().map(|arg| arg.to_array(rows)).collect::<Result<Vec<_>, _>>()?;
        Ok(Arc::new(Int32Array::from(of_rows(columns.iter().zip(&types), rows, zone))))
    }))
}

#[inline]
fn combine(hash: i32, next: i32) -> i32 {
    hash.wrapping_mul(31).wrapping_add(next)
}

fn of_rows<'a>(columns: impl Iterator<Item = (&'a ArrayRef, &'a Type)>, rows: usize, zone: Zone) -> Vec<i32> {
    let mut hashes = vec![0; rows];
    for (column, ty) in columns {
        hashes.iter_mut().zip(of_column(column, ty, zone)).for_each(|(hash, next)| *hash = combine(*hash, next));
    }
    hashes
}

fn of_column(column: &ArrayRef, ty: &Type, zone: Zone) -> Vec<i32> {
    let of_strings = |start| column.as_string_view().bytes_iter().map(|bytes| of_bytes(start, bytes)).collect();
    let mut hashes: Vec<i32> = match ty {
        Type::Void => vec![0; column.len()],
        Type::Boolean => column.as_boolean().values().iter().map(i32::from).collect(),
        Type::TinyInt => each::<Int8Type>(column, i32::from),
        Type::SmallInt => each::<Int16Type>(column, i32::from),
        Type::Int | Type::IntervalYearMonth => each::<Int32Type>(column, |n| n),
        Type::Date => each::<Date32Type>(column, |days| days),
        Type::BigInt => each::<Int64Type>(column, of_long),
        Type::Float => each::<Float32Type>(column, |x| x.to_bits() as i32),
        Type::Double => each::<Float64Type>(column, |x| of_long(x.to_bits() as i64)),
        Type::Decimal(_, scale) => each::<Decimal128Type>(column, |digits| of_decimal(digits, *scale)),
        Type::String => of_strings(0),
        Type::Char(_) | Type::Varchar(_) => of_strings(1),
        Type::Binary => column.as_binary_view().bytes_iter().map(|bytes| of_bytes(1, bytes)).collect(),
        Type::Timestamp => each::<Decimal128Type>(column, |nanos| {
            let (seconds, fraction) = calendar::split_seconds(nanos);
            of_long(zone.to_utc(seconds) << 30 | i64::from(fraction))
        }),
        Type::IntervalDayTime => each::<Decimal128Type>(column, |nanos| {
            let parts =
                [of_long((nanos / calendar::NANOS_PER_SECOND) as i64), (nanos % calendar::NANOS_PER_SECOND) as i32];
            parts.into_iter().fold(17, |hash: i32, part| hash.wrapping_mul(37).wrapping_add(part))
        }),
        Type::Array(element) => of_lists(column, &of_column(column.as_list::<i32>().values(), element, zone), combine),
        Type::Map(key, value) => {
            let entries = column.as_list::<i32>().values().as_struct();
            let (keys, values) = (of_column(entries.column(0), key, zone), of_column(entries.column(1), value, zone));
            of_lists(
                column,
                &Vec::from_iter(keys.iter().zip(values).map(|(key, value)| key ^ value)),
                i32::wrapping_add,
            )
        }
        Type::Struct(fields) => {
            of_rows(column.as_struct().columns().iter().zip(fields.iter().map(|field| &field.ty)), column.len(), zone)
        }
    };
    if let Some(nulls) = column.nulls() {
        hashes.iter_mut().zip(nulls).for_each(|(hash, valid)| *hash *= i32::from(valid));
    }
    hashes
}

fn each<T: ArrowPrimitiveType>(column: &ArrayRef, hash: impl Fn(T::Native) -> i32) -> Vec<i32> {
    column.as_primitive::<T>().values().iter().copied().map(hash).collect()
}

fn of_lists(column: &ArrayRef, elements: &[i32], fold: fn(i32, i32) -> i32) -> Vec<i32> {
    let ends = column.as_list::<i32>().offsets().windows(2);
    ends.map(|ends| elements[ends[0] as usize..ends[1] as usize].iter().copied().fold(0, fold)).collect()
}

fn of_bytes(start: i32, bytes: &[u8]) -> i32 {
    bytes.iter().fold(start, |hash, byte| combine(hash, (*byte as i8).into()))
}

fn of_long(n: i64) -> i32 {
    (n ^ (n >> 32)) as i32
}

/// That of a `BigDecimal` with no zeros at the end of its fraction.
fn of_decimal(digits: i128, scale: u8) -> i32 {
    let (digits, scale) = decimal::trim(digits, scale);
    let magnitude =
        [96, 64, 32, 0].into_iter().fold(0, |hash, shift| combine(hash, (digits.unsigned_abs() >> shift) as i32));
    combine(magnitude.wrapping_mul(digits.signum() as i32), scale.into())
}
