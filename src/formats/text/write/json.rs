//! Encodes values as JSON.

use arrow::array::{Array, AsArray};

use super::encoder::{Encoder, from_text, list, or_null, sequence, verbatim};
use crate::formats::writer::write_failed;
use crate::types::text::write_json_string;
use crate::types::{Field, Type};

/// What goes before the value of an object's member.
pub fn key(index: usize, name: &str) -> Vec<u8> {
    let mut text = String::from(if index == 0 { "{" } else { "," });
    write_json_string(name, &mut text);
    (text + ":").into_bytes()
}

fn string<'a>(array: &'a dyn Array, ty: &Type, null: &'a [u8]) -> Encoder<'a> {
    from_text(array, ty, null, |text, out| {
        // Most text has nothing to escape, and this test vectorises.
        if text.bytes().fold(false, |found, byte| found | (byte < b' ') | (byte == b'"') | (byte == b'\\')) {
            return serde_json::to_writer(out, text).map_err(write_failed);
        }
        out.push(b'"');
        out.extend_from_slice(text.as_bytes());
        out.push(b'"');
        Ok(())
    })
}

pub fn encoder<'a>(array: &'a dyn Array, ty: &Type) -> Encoder<'a> {
    let items = || array.as_list::<i32>().values().as_ref();
    let encoder = match ty {
        Type::Array(item) => list(array, encoder(items(), item), b",", [b"[", b"]"]),
        Type::Map(key, value) => {
            let entries = items().as_struct();
            let (keys, values) = (string(entries.column(0), key, b"\"null\""), encoder(entries.column(1), value));
            list(array, sequence(vec![(Vec::new(), keys), (b":".to_vec(), values)], b""), b",", [b"{", b"}"])
        }
        Type::Struct(fields) => {
            let member = |(index, field): (usize, &Field)| {
                (key(index, &field.name), encoder(array.as_struct().column(index), &field.ty))
            };
            sequence(fields.iter().enumerate().map(member).collect(), b"}")
        }
        _ if ty.is_numeric() || *ty == Type::Boolean => return verbatim(array, ty, b"null"),
        _ => return string(array, ty, b"null"),
    };
    or_null(array, b"null", encoder)
}
