//! `CAST` on columns. A value that does not convert becomes NULL.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, ArrowPrimitiveType, AsArray, BooleanArray, Float64Array, Int64Array, ListArray, PrimitiveArray,
    StringViewArray, StringViewBuilder, StructArray, new_null_array,
};
use arrow::buffer::NullBuffer;
use arrow::compute;
use arrow::datatypes::{
    DataType, Date32Type, Decimal128Type, Field, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};

use super::text::{self, Formatter};
use super::{Type, arrow_fields, calendar, decimal, parse};
use crate::error::{Error, Result};

/// Whether Hive has the cast. Nested types convert part by part, and struct fields by position.
pub fn can_cast(from: &Type, to: &Type) -> bool {
    let has_magnitude = |ty: &Type| ty.is_numeric() || matches!(ty, Type::Boolean | Type::Timestamp);
    match (from, to) {
        (Type::Void, _) => true,
        (Type::Array(from), Type::Array(to)) => can_cast(from, to),
        (Type::Map(key, value), Type::Map(to_key, to_value)) => can_cast(key, to_key) && can_cast(value, to_value),
        (Type::Struct(from), Type::Struct(to)) => {
            from.len() == to.len() && from.iter().zip(to).all(|(from, to)| can_cast(&from.ty, &to.ty))
        }
        _ if from.is_nested() || to.is_nested() || *to == Type::Void => false,
        (Type::Timestamp, Type::Date) => true,
        (Type::Date, _) if has_magnitude(to) => true,
        _ => from == to || from.is_string() || to.is_string() || has_magnitude(from) && has_magnitude(to),
    }
}

pub fn cast(array: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
    match (from, to) {
        _ if from == to => Ok(array.clone()),
        _ if !can_cast(from, to) => Err(Error::semantic(format!("cannot cast {from} to {to}"))),
        (Type::Array(from), Type::Array(to)) => cast_list(array, from, to),
        (Type::Map(key, value), Type::Map(to_key, to_value)) => {
            cast_list(array, &Type::map_entry(key, value), &Type::map_entry(to_key, to_value))
        }
        (Type::Struct(from), Type::Struct(to)) => {
            let columns = array.as_struct().columns().iter().zip(from.iter().zip(to));
            let columns = columns.map(|(column, (from, to))| cast(column, &from.ty, &to.ty)).collect::<Result<_>>()?;
            let nulls = array.nulls().cloned();
            Ok(Arc::new(StructArray::try_new_with_length(arrow_fields(to), columns, nulls, array.len())?))
        }
        (Type::Date, Type::Timestamp) => Ok(decimals(array.as_primitive::<Date32Type>().unary(calendar::midnight), to)),
        (Type::Timestamp, Type::Date) => {
            let timestamps = array.as_primitive::<Decimal128Type>();
            Ok(Arc::new(timestamps.unary::<_, Date32Type>(|nanos| calendar::split_days(nanos).0)))
        }
        _ if *from != Type::Void && to.is_string() => Ok(Arc::new(fit_strings(to_strings(array, from), to))),
        (Type::Void | Type::Date, _) => Ok(new_null_array(&to.arrow(), array.len())),
        _ if from.is_string() => Ok(from_strings(array.as_string_view(), to)),
        (Type::Float | Type::Double, _) => from_floats(array, to),
        (Type::Decimal(_, scale), _) => from_decimals(array.as_primitive(), *scale, to),
        (Type::Timestamp, _) => from_timestamps(array.as_primitive(), to),
        _ => from_integers(compute::cast(array, &DataType::Int64)?.as_primitive(), to),
    }
}

/// As much of `text` as a `varchar` holds, and for a `char` also without its trailing spaces.
#[inline]
pub fn fit_text<'a>(text: &'a str, ty: &Type) -> &'a str {
    let first = |length: u32| match text.len() <= length as usize {
        true => text,
        false => text.char_indices().nth(length as usize).map_or(text, |(end, _)| &text[..end]),
    };
    match *ty {
        Type::Varchar(length) => first(length),
        Type::Char(length) => first(length).trim_end_matches(' '),
        _ => text,
    }
}

fn cast_list(array: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
    let (_, offsets, elements, nulls) = array.as_list::<i32>().clone().into_parts();
    let field = Arc::new(Field::new_list_field(to.arrow(), true));
    Ok(Arc::new(ListArray::try_new(field, offsets, cast(&elements, from, to)?, nulls)?))
}

fn decimals(values: PrimitiveArray<Decimal128Type>, ty: &Type) -> ArrayRef {
    Arc::new(values.with_data_type(ty.arrow()))
}

fn fit_strings(strings: StringViewArray, to: &Type) -> StringViewArray {
    if *to == Type::String { strings } else { strings.iter().map(|text| Some(fit_text(text?, to))).collect() }
}

fn to_strings(array: &ArrayRef, from: &Type) -> StringViewArray {
    match *from {
        _ if from.is_string() => array.as_string_view().clone(),
        Type::Boolean => array.as_boolean().iter().map(|value| Some(if value? { "TRUE" } else { "FALSE" })).collect(),
        Type::Decimal(_, scale) => {
            let values = array.as_primitive::<Decimal128Type>();
            written(array, &|row, out| text::write_trimmed_decimal(values.value(row), scale, out))
        }
        _ => {
            let formatter = Formatter::new(array, from);
            written(array, &|row, out| formatter.write(row, out))
        }
    }
}

fn written(array: &ArrayRef, write: &dyn Fn(usize, &mut String)) -> StringViewArray {
    let (mut strings, mut text) = (StringViewBuilder::with_capacity(array.len()), String::new());
    for row in 0..array.len() {
        text.clear();
        strings.append_option(array.is_valid(row).then(|| {
            write(row, &mut text);
            &text
        }));
    }
    strings.finish()
}

fn from_strings(strings: &StringViewArray, to: &Type) -> ArrayRef {
    fn integer<T: TryFrom<i64>>(text: &[u8]) -> Option<T> {
        parse::integer(text.trim_ascii())?.try_into().ok()
    }
    match *to {
        Type::Boolean => Arc::new(BooleanArray::from_unary(strings, |text| {
            !["", "0", "false", "no", "off"].iter().any(|falsehood| text.eq_ignore_ascii_case(falsehood))
        })),
        Type::TinyInt => parsed::<Int8Type>(strings, to, integer),
        Type::SmallInt => parsed::<Int16Type>(strings, to, integer),
        Type::Int => parsed::<Int32Type>(strings, to, integer),
        Type::BigInt => parsed::<Int64Type>(strings, to, integer),
        Type::Float => parsed::<Float32Type>(strings, to, parse::float),
        Type::Double => parsed::<Float64Type>(strings, to, parse::double),
        Type::Decimal(precision, scale) => {
            parsed::<Decimal128Type>(strings, to, |text| parse::decimal(text, precision, scale))
        }
        Type::Date => parsed::<Date32Type>(strings, to, parse::date),
        Type::Timestamp => parsed::<Decimal128Type>(strings, to, parse::timestamp),
        Type::IntervalYearMonth => parsed::<Int32Type>(strings, to, parse::interval_year_month),
        Type::IntervalDayTime => parsed::<Decimal128Type>(strings, to, parse::interval_day_time),
        _ => Arc::new(strings.clone().to_binary_view()),
    }
}

fn parsed<T: ArrowPrimitiveType>(
    strings: &StringViewArray,
    to: &Type,
    parse: impl Fn(&[u8]) -> Option<T::Native>,
) -> ArrayRef {
    let mut values = vec![T::Native::default(); strings.len()];
    let parses = arrow::buffer::BooleanBuffer::collect_bool(strings.len(), |row| {
        strings.is_valid(row) && parse(strings.value(row).as_bytes()).map(|value| values[row] = value).is_some()
    });
    let nulls = Some(NullBuffer::new(parses)).filter(|nulls| nulls.null_count() > 0);
    Arc::new(PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(to.arrow()))
}

/// Narrowing wraps, as in Java. An integer counts milliseconds when it becomes a timestamp.
fn from_integers(integers: &Int64Array, to: &Type) -> Result<ArrayRef> {
    Ok(match *to {
        Type::TinyInt => Arc::new(integers.unary::<_, Int8Type>(|value| value as i8)),
        Type::SmallInt => Arc::new(integers.unary::<_, Int16Type>(|value| value as i16)),
        Type::Int => Arc::new(integers.unary::<_, Int32Type>(|value| value as i32)),
        Type::Decimal(precision, scale) => {
            decimals(integers.unary_opt(|value| decimal::rescale(value.into(), 0, precision, scale)), to)
        }
        Type::Timestamp => {
            decimals(integers.unary_opt(|millis| calendar::checked_timestamp(i128::from(millis) * 1_000_000)), to)
        }
        _ => compute::cast(integers, &to.arrow())?,
    })
}

/// A number too large for an integer becomes the largest `int` or `bigint`, as in Java.
fn from_floats(array: &ArrayRef, to: &Type) -> Result<ArrayRef> {
    let doubles = compute::cast(array, &DataType::Float64)?;
    let doubles: &Float64Array = doubles.as_primitive();
    match *to {
        Type::BigInt => Ok(Arc::new(doubles.unary::<_, Int64Type>(|value| value as i64))),
        _ if to.is_integer() => from_integers(&doubles.unary(|value| i64::from(value as i32)), to),
        Type::Decimal(precision, scale) => Ok(match array.as_primitive_opt::<Float32Type>() {
            Some(floats) => decimals(floats.unary_opt(|value| decimal::from_float(value, precision, scale)), to),
            None => decimals(doubles.unary_opt(|value| decimal::from_float(value, precision, scale)), to),
        }),
        Type::Timestamp => {
            from_decimals(&doubles.unary_opt(|value| decimal::from_float(value, Type::MAX_PRECISION, 24)), 24, to)
        }
        _ => Ok(compute::cast(doubles, &to.arrow())?),
    }
}

/// Unlike other numbers, a decimal that is too large for an integer type becomes NULL.
fn from_decimals(values: &PrimitiveArray<Decimal128Type>, scale: u8, to: &Type) -> Result<ArrayRef> {
    let one = decimal::pow10(scale);
    Ok(match *to {
        Type::Boolean => Arc::new(BooleanArray::from_unary(values, |value| value != 0)),
        Type::Decimal(precision, to_scale) => {
            decimals(values.unary_opt(|value| decimal::rescale(value, scale, precision, to_scale)), to)
        }
        Type::Timestamp => {
            let nanos = |value: i128| match scale.checked_sub(9) {
                Some(excess) => Some(value / decimal::pow10(excess)),
                None => value.checked_mul(decimal::pow10(9 - scale)),
            };
            decimals(values.unary_opt(|value| calendar::checked_timestamp(nanos(value)?)), to)
        }
        _ if to.is_integer() => {
            compute::cast(&values.unary_opt::<_, Int64Type>(|value| (value / one).try_into().ok()), &to.arrow())?
        }
        _ => compute::cast(&values.unary::<_, Float64Type>(|value| decimal::to_double(value, scale)), &to.arrow())?,
    })
}

/// A timestamp's number is its seconds since 1970.
fn from_timestamps(timestamps: &PrimitiveArray<Decimal128Type>, to: &Type) -> Result<ArrayRef> {
    if to.is_integer() {
        from_integers(&timestamps.unary(|nanos| calendar::split_seconds(nanos).0), to)
    } else {
        from_decimals(timestamps, 9, to)
    }
}
