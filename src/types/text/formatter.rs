//! The text of the values of a column.

use std::iter::repeat_n;

use arrow::array::{Array, ArrowPrimitiveType, AsArray};
use arrow::datatypes::{
    Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};

use super::scalars::*;
use crate::types::Type;

type Writer<'a> = Box<dyn Fn(usize, &mut String) + Send + Sync + 'a>;

/// Looks at a column's type once, and then writes any of its rows.
pub struct Formatter<'a>(Writer<'a>);

impl<'a> Formatter<'a> {
    /// Writes what `hive -S` prints: `NULL`, `1.0E7`, `["a",null]`.
    pub fn new(array: &'a dyn Array, ty: &Type) -> Self {
        Self::or_null(array, "NULL", plain(array, ty))
    }

    /// Writes values as they are inside a nested value, which is nearly JSON: map keys need not be strings.
    pub fn nested(array: &'a dyn Array, ty: &Type) -> Self {
        let writer: Writer = match ty {
            Type::Decimal(_, scale) => {
                let scale = *scale;
                primitive::<Decimal128Type>(array, move |value, out| write_trimmed_decimal(value, scale, out))
            }
            Type::String | Type::Varchar(_) => {
                let strings = array.as_string_view();
                Box::new(|row, out| write_json_string(strings.value(row), out))
            }
            Type::Char(_) | Type::Date | Type::Timestamp => {
                let unquoted = plain(array, ty);
                Box::new(move |row, out| {
                    let mut text = String::new();
                    unquoted(row, &mut text);
                    write_json_string(&text, out);
                })
            }
            _ => plain(array, ty),
        };
        Self::or_null(array, "null", writer)
    }

    fn or_null(array: &dyn Array, null: &'static str, writer: Writer<'a>) -> Self {
        match array.logical_nulls() {
            None => Self(writer),
            Some(nulls) => {
                Self(Box::new(move |row, out| if nulls.is_null(row) { out.push_str(null) } else { writer(row, out) }))
            }
        }
    }

    pub fn write(&self, row: usize, out: &mut String) {
        (self.0)(row, out);
    }
}

fn primitive<'a, T: ArrowPrimitiveType>(
    array: &'a dyn Array,
    write: impl Fn(T::Native, &mut String) + Send + Sync + 'a,
) -> Writer<'a> {
    let values = array.as_primitive::<T>().values();
    Box::new(move |row, out| write(values[row], out))
}

/// The writer of rows that are not NULL.
fn plain<'a>(array: &'a dyn Array, ty: &Type) -> Writer<'a> {
    match *ty {
        Type::Void => Box::new(|_, _| {}),
        Type::Boolean => {
            let booleans = array.as_boolean();
            Box::new(|row, out| out.push_str(if booleans.value(row) { "true" } else { "false" }))
        }
        Type::TinyInt => primitive::<Int8Type>(array, |value, out| write_integer(value.into(), out)),
        Type::SmallInt => primitive::<Int16Type>(array, |value, out| write_integer(value.into(), out)),
        Type::Int => primitive::<Int32Type>(array, |value, out| write_integer(value.into(), out)),
        Type::BigInt => primitive::<Int64Type>(array, write_integer),
        Type::Float => primitive::<Float32Type>(array, write_float),
        Type::Double => primitive::<Float64Type>(array, write_double),
        Type::Decimal(_, scale) => {
            primitive::<Decimal128Type>(array, move |value, out| write_decimal(value, scale, out))
        }
        Type::String | Type::Varchar(_) => {
            let strings = array.as_string_view();
            Box::new(|row, out| out.push_str(strings.value(row)))
        }
        Type::Char(length) => {
            let strings = array.as_string_view();
            Box::new(move |row, out| {
                let text = strings.value(row);
                out.push_str(text);
                out.extend(repeat_n(' ', (length as usize).saturating_sub(text.chars().count())));
            })
        }
        Type::Binary => {
            let binaries = array.as_binary_view();
            Box::new(|row, out| out.push_str(&String::from_utf8_lossy(binaries.value(row))))
        }
        Type::Date => primitive::<Date32Type>(array, write_date),
        Type::Timestamp => primitive::<Decimal128Type>(array, write_timestamp),
        Type::IntervalYearMonth => primitive::<Int32Type>(array, write_interval_year_month),
        Type::IntervalDayTime => primitive::<Decimal128Type>(array, write_interval_day_time),
        Type::Array(ref element) => {
            list(array, ['[', ']'], Formatter::nested(array.as_list::<i32>().values(), element).0)
        }
        Type::Map(ref key, ref value) => {
            let entries = array.as_list::<i32>().values().as_struct();
            let (keys, values) =
                (Formatter::nested(entries.column(0), key), Formatter::nested(entries.column(1), value));
            let entry = move |index, out: &mut String| {
                keys.write(index, out);
                out.push(':');
                values.write(index, out);
            };
            list(array, ['{', '}'], Box::new(entry))
        }
        Type::Struct(ref fields) => {
            let columns = fields.iter().zip(array.as_struct().columns());
            let fields: Vec<_> =
                columns.map(|(field, column)| (field.name.clone(), Formatter::nested(column, &field.ty))).collect();
            Box::new(move |row, out| {
                write_enclosed(['{', '}'], &fields, out, |(name, values), out| {
                    write_json_string(name, out);
                    out.push(':');
                    values.write(row, out);
                });
            })
        }
    }
}

fn list<'a>(array: &'a dyn Array, brackets: [char; 2], element: Writer<'a>) -> Writer<'a> {
    let offsets = array.as_list::<i32>().offsets();
    Box::new(move |row, out| write_enclosed(brackets, offsets[row] as usize..offsets[row + 1] as usize, out, &element))
}

fn write_enclosed<T>(
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut String,
    write: impl Fn(T, &mut String),
) {
    out.push(open);
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            out.push(',');
        }
        write(item, out);
    }
    out.push(close);
}
