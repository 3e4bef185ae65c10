//! `to_json`, in Spark's forms.

use arrow::array::{Array, ArrayRef, AsArray, ListArray};
use arrow::datatypes::Decimal128Type;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::error::Result;
use crate::functions::adapters::Batch;
use crate::functions::dates::Pattern;
use crate::functions::{Call, Scalar};
use crate::types::text::{Formatter, write_json_string};
use crate::types::{Type, Zone};

type Writer<'a> = Box<dyn Fn(usize, &mut String) + 'a>;

struct Style {
    timestamps: Pattern,
    zone: Zone,
}

pub fn to_json(call: &Call) -> Result<Scalar> {
    let ty = Some(call.ty(0)?.clone()).filter(Type::is_nested).ok_or_else(|| call.mismatch())?;
    let style =
        Style { timestamps: Pattern::new("'\"'yyyy-MM-dd'T'HH:mm:ss.SSSXXX'\"'")?, zone: call.context.time_zone };
    Ok(Scalar::kernel(vec![ty.clone()], Type::String, move |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let values = &batch.arrays()[0];
        let write = style.writer(values, &ty);
        batch.write(|out: &mut String, row| write(row & Batch::row_mask(values), out))
    }))
}

impl Style {
    fn writer<'a>(&'a self, array: &'a ArrayRef, ty: &'a Type) -> Writer<'a> {
        let write: Writer = match ty {
            Type::Array(element) => {
                list(array.as_list(), ['[', ']'], self.writer(array.as_list::<i32>().values(), element))
            }
            Type::Map(key, value) => {
                let entries = array.as_list::<i32>().values().as_struct();
                let (key, value) = (quoted(entries.column(0), key), self.writer(entries.column(1), value));
                let entry = move |row, out: &mut String| {
                    key(row, out);
                    out.push(':');
                    value(row, out);
                };
                list(array.as_list(), ['{', '}'], Box::new(entry))
            }
            Type::Struct(fields) => {
                let columns = fields.iter().zip(array.as_struct().columns());
                let members: Vec<_> =
                    columns.map(|(field, column)| (field, column, self.writer(column, &field.ty))).collect();
                Box::new(move |row, out| {
                    let present =
                        members.iter().filter(|(field, column, _)| field.ty != Type::Void && column.is_valid(row));
                    enclose(['{', '}'], present, out, |(field, _, value), out| {
                        write_json_string(&field.name, out);
                        out.push(':');
                        value(row, out);
                    });
                })
            }
            Type::Timestamp => Box::new(|row, out| {
                self.timestamps.write_local(array.as_primitive::<Decimal128Type>().value(row), self.zone, out);
            }),
            Type::Binary => {
                Box::new(|row, out| write_json_string(&STANDARD.encode(array.as_binary_view().value(row)), out))
            }
            _ if ty.is_numeric() || *ty == Type::Boolean => number(array, ty),
            _ => quoted(array, ty),
        };
        Box::new(
            move |row, out| {
                if *ty == Type::Void || array.is_null(row) { out.push_str("null") } else { write(row, out) }
            },
        )
    }
}

fn list<'a>(lists: &'a ListArray, brackets: [char; 2], element: Writer<'a>) -> Writer<'a> {
    let start = |row: usize| lists.value_offsets()[row] as usize;
    Box::new(move |row, out| enclose(brackets, start(row)..start(row + 1), out, &element))
}

fn enclose<T>(
    [open, close]: [char; 2],
    items: impl Iterator<Item = T>,
    out: &mut String,
    write: impl Fn(T, &mut String),
) {
    out.push(open);
    for (index, item) in items.enumerate() {
        out.extend((index > 0).then_some(','));
        write(item, out);
    }
    out.push(close);
}

/// JSON has no NaN or Infinity, so those become strings.
fn number<'a>(array: &'a ArrayRef, ty: &Type) -> Writer<'a> {
    let formatter = Formatter::new(array, ty);
    Box::new(move |row, out| {
        let start = out.len();
        formatter.write(row, out);
        if out.ends_with(['N', 'y']) {
            out.insert(start, '"');
            out.push('"');
        }
    })
}

fn quoted<'a>(array: &'a ArrayRef, ty: &Type) -> Writer<'a> {
    if ty.is_string() && array.null_count() == 0 {
        return Box::new(|row, out| write_json_string(array.as_string_view().value(row), out));
    }
    let formatter = Formatter::new(array, ty);
    Box::new(move |row, out| {
        let mut text = String::new();
        formatter.write(row, &mut text);
        write_json_string(&text, out);
    })
}
