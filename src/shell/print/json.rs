//! A result as one JSON array, with an object on each line.

use std::collections::HashSet;
use std::io::Write;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};

use super::pieces;
use crate::output::Rows;
use crate::shell::runner::Flow;
use crate::shell::terminal::harmless;
use crate::types::text::{Formatter, write_json_string};
use crate::types::{Field, Type};

type Writer<'a> = Box<dyn Fn(usize, &mut String) + 'a>;

pub fn print(rows: &mut Rows, on_terminal: bool, out: &mut dyn Write) -> Flow<usize> {
    let columns = with_distinct_names(rows.columns());
    let render = |batch: &RecordBatch| {
        let write = object(batch.columns(), &columns);
        let mut text = String::new();
        for row in 0..batch.num_rows() {
            text.push_str(",\n");
            write(row, &mut text);
        }
        if on_terminal { harmless(&text).into() } else { text }
    };
    let mut opener = Some("[");
    let count = pieces::render(rows, &render, &mut |text: String| {
        Ok(write!(out, "{}{}", opener.take().unwrap_or(","), &text[1..])?)
    })?;
    writeln!(out, "{}]", opener.unwrap_or("\n"))?;
    Ok(count)
}

/// A reader keeps only one value for each key, so the second `k` becomes `k_1`.
fn with_distinct_names(columns: &[Field]) -> Vec<Field> {
    let given: HashSet<_> = columns.iter().map(|column| &column.name).collect();
    let mut used = HashSet::new();
    let mut distinct = columns.to_vec();
    for column in &mut distinct {
        let others = (1..).map(|number| format!("{}_{number}", column.name)).filter(|name| !given.contains(name));
        let name = [column.name.clone()].into_iter().chain(others).find(|name| used.insert(name.clone()));
        column.name = name.unwrap_or_default();
    }
    distinct
}

fn object<'a>(arrays: &'a [ArrayRef], fields: &[Field]) -> Writer<'a> {
    let member = |(array, field): (&'a ArrayRef, &Field)| {
        let mut key = String::new();
        write_json_string(&field.name, &mut key);
        (key + ":", value(array, &field.ty))
    };
    let members: Vec<_> = arrays.iter().zip(fields).map(member).collect();
    Box::new(move |row, out| {
        enclose(['{', '}'], 0..members.len(), out, &|at, out| {
            out.push_str(&members[at].0);
            members[at].1(row, out);
        });
    })
}

fn value<'a>(array: &'a dyn Array, ty: &Type) -> Writer<'a> {
    let writer: Writer = match ty {
        Type::Struct(fields) => object(array.as_struct().columns(), fields),
        Type::Array(element) => list(array, ['[', ']'], value(array.as_list::<i32>().values(), element)),
        Type::Map(key, item) => {
            let entries = array.as_list::<i32>().values().as_struct();
            let (key, item) = (string(entries.column(0), key), value(entries.column(1), item));
            let entry = move |at, out: &mut String| {
                key(at, out);
                out.push(':');
                item(at, out);
            };
            list(array, ['{', '}'], Box::new(entry))
        }
        Type::Float | Type::Double => {
            let numbers = Formatter::new(array, ty);
            // JSON has no number for NaN or Infinity.
            let quoted = |text: &str| text.ends_with(char::is_alphabetic).then(|| format!("\"{text}\""));
            Box::new(move |row, out| pieces::write_cell(&numbers, row, out, quoted))
        }
        Type::Binary => string(array, ty),
        _ => {
            let values = Formatter::nested(array, ty);
            Box::new(move |row, out| values.write(row, out))
        }
    };
    match array.logical_nulls() {
        Some(nulls) => {
            Box::new(move |row, out| if nulls.is_null(row) { out.push_str("null") } else { writer(row, out) })
        }
        None => writer,
    }
}

fn string<'a>(array: &'a dyn Array, ty: &Type) -> Writer<'a> {
    let values = Formatter::new(array, ty);
    Box::new(move |row, out| {
        let mut text = String::new();
        values.write(row, &mut text);
        write_json_string(&text, out);
    })
}

fn list<'a>(array: &'a dyn Array, brackets: [char; 2], element: Writer<'a>) -> Writer<'a> {
    let offsets = array.as_list::<i32>().offsets();
    Box::new(move |row, out| enclose(brackets, offsets[row] as usize..offsets[row + 1] as usize, out, &element))
}

fn enclose(
    [open, close]: [char; 2],
    items: std::ops::Range<usize>,
    out: &mut String,
    write: &dyn Fn(usize, &mut String),
) {
    out.push(open);
    for at in items.clone() {
        out.extend((at > items.start).then_some(','));
        write(at, out);
    }
    out.push(close);
}
