//! The parts from which the encoder of a column is put together.

use arrow::array::{Array, AsArray};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::error::{Error, Result};
use crate::formats::text::literal;
use crate::types::Type;
use crate::types::text::Formatter;

/// Appends the value in a row.
pub type Encoder<'a> = Box<dyn Fn(usize, &mut Output) -> Result<()> + 'a>;

pub struct Output {
    pub bytes: Vec<u8>,
    /// For a value's text before it is escaped.
    pub scratch: String,
}

#[inline]
pub fn push(bytes: &mut Vec<u8>, separator: &[u8]) {
    match separator {
        [byte] => bytes.push(*byte),
        _ => bytes.extend_from_slice(separator),
    }
}

/// Writes `null` for NULL, and otherwise hands the value's text to `write`. Binaries are base 64.
pub fn from_text<'a>(
    array: &'a dyn Array,
    ty: &Type,
    null: &'a [u8],
    write: impl Fn(&str, &mut Vec<u8>) -> Result<()> + 'a,
) -> Encoder<'a> {
    let encoder: Encoder = match ty {
        Type::String | Type::Varchar(_) => {
            let strings = array.as_string_view();
            Box::new(move |row, out| write(strings.value(row), &mut out.bytes))
        }
        Type::Binary => {
            let binaries = array.as_binary_view();
            Box::new(move |row, out| write(&BASE64_STANDARD.encode(binaries.value(row)), &mut out.bytes))
        }
        _ => {
            let formatter = Formatter::new(array, ty);
            Box::new(move |row, out| {
                out.scratch.clear();
                formatter.write(row, &mut out.scratch);
                write(&out.scratch, &mut out.bytes)
            })
        }
    };
    or_null(array, null, encoder)
}

pub fn or_null<'a>(array: &dyn Array, null: &'a [u8], encoder: Encoder<'a>) -> Encoder<'a> {
    let Some(nulls) = array.logical_nulls().filter(|nulls| nulls.null_count() > 0) else { return encoder };
    Box::new(move |row, out| {
        if nulls.is_valid(row) {
            return encoder(row, out);
        }
        out.bytes.extend_from_slice(null);
        Ok(())
    })
}

/// The items of each list, with `between` between them and inside `brackets`.
pub fn list<'a>(array: &'a dyn Array, item: Encoder<'a>, between: &'a [u8], brackets: [&'a [u8]; 2]) -> Encoder<'a> {
    let offsets = array.as_list::<i32>().offsets();
    Box::new(move |row, out| {
        out.bytes.extend_from_slice(brackets[0]);
        for index in offsets[row]..offsets[row + 1] {
            if index > offsets[row] {
                push(&mut out.bytes, between);
            }
            item(index as usize, out)?;
        }
        out.bytes.extend_from_slice(brackets[1]);
        Ok(())
    })
}

/// Each part after the text that goes before it, and then `end`.
pub fn sequence<'a>(parts: Vec<(Vec<u8>, Encoder<'a>)>, end: &'static [u8]) -> Encoder<'a> {
    Box::new(move |row, out| {
        for (before, encode) in &parts {
            push(&mut out.bytes, before);
            encode(row, out)?;
        }
        out.bytes.extend_from_slice(end);
        Ok(())
    })
}

/// Writes the text of each value as it is.
pub fn verbatim<'a>(array: &'a dyn Array, ty: &Type, null: &'a [u8]) -> Encoder<'a> {
    from_text(array, ty, null, |text, out| {
        out.extend_from_slice(text.as_bytes());
        Ok(())
    })
}

pub fn unstorable(text: &[u8], problem: &str, fix: &str) -> Error {
    Error::data(format!("the value {} {problem}, and cannot be stored as it is", literal(text)))
        .with_help(format!("{fix}, or use STORED AS ORC"))
}
