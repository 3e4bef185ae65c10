//! Encodes values as delimited text.

use std::ops::Range;

use arrow::array::{Array, AsArray};
use memchr::memmem;

use super::encoder::{Encoder, Output, from_text, list, or_null, sequence, unstorable, verbatim};
use crate::error::{Error, Result};
use crate::formats::text::literal;
use crate::formats::text::options::{DEFAULT_NULL, Delimited, Reader};
use crate::types::Type;

/// `enclosing` are the levels whose separators stand around the value.
pub fn encoder<'a>(
    array: &'a dyn Array,
    ty: &Type,
    options: &'a Delimited,
    enclosing: Range<usize>,
) -> Result<Encoder<'a>> {
    let (null, level) = (options.null.as_bytes(), enclosing.end);
    let separator = |level: usize| {
        let too_deep =
            || Error::limit("the type is nested too deeply for delimited text").with_help("use STORED AS ORC");
        options.separators.get(level).ok_or_else(too_deep)
    };
    let inner =
        |array: &'a dyn Array, ty: &Type, levels: usize| encoder(array, ty, options, enclosing.start..level + levels);
    let items = || array.as_list::<i32>().values().as_ref();
    let is_json = options.reader == Reader::Script { nests_as_json: true };
    let values = match ty {
        Type::Binary if is_json => Box::new(|row, out: &mut Output| {
            out.bytes.extend_from_slice(array.as_binary_view().value(row));
            Ok(())
        }),
        _ if is_json && ty.is_nested() => return Ok(verbatim(array, ty, null)),
        Type::Array(item) => {
            let between = separator(level)?;
            list(array, inner(items(), item, 1)?, between, [b"", b""])
        }
        Type::Map(key, value) => {
            let (entries, between, colon) = (items().as_struct(), separator(level)?, separator(level + 1)?);
            // Only the first colon of an entry counts, so a value such as a URL may have more.
            let value_levels = if value.is_nested() || options.escape.is_some() { 2 } else { 1 };
            let (keys, values) = (inner(entries.column(0), key, 2)?, inner(entries.column(1), value, value_levels)?);
            list(array, sequence(vec![(Vec::new(), keys), (colon.clone(), values)], b""), between, [b"", b""])
        }
        Type::Struct(fields) => {
            let (between, mut parts) = (separator(level)?, Vec::new());
            for (field, values) in fields.iter().zip(array.as_struct().columns()) {
                parts.push((if parts.is_empty() { Vec::new() } else { between.clone() }, inner(values, &field.ty, 1)?));
            }
            sequence(parts, b"")
        }
        _ => {
            let guard = Guard::new(&options.separators[enclosing], options, ty);
            return Ok(from_text(array, ty, null, move |text, out| guard.write(text.as_bytes(), out)));
        }
    };
    Ok(or_null(array, null, values))
}

/// Keeps a value from being taken for separators, line ends or NULL.
struct Guard<'a> {
    separators: &'a [Vec<u8>],
    options: &'a Delimited,
    /// The bytes that call for a closer look.
    is_special: [bool; 256],
    /// Only strings are read with their escapes taken off.
    can_escape: bool,
}

impl<'a> Guard<'a> {
    fn new(separators: &'a [Vec<u8>], options: &'a Delimited, ty: &Type) -> Self {
        let mut is_special = [false; 256];
        let first_bytes = separators.iter().map(|separator| separator[0]);
        first_bytes.chain(*b"\n\r").chain(options.escape).for_each(|byte| is_special[usize::from(byte)] = true);
        Self { separators, options, is_special, can_escape: ty.is_string() || *ty == Type::Binary }
    }

    #[inline]
    fn write(&self, text: &[u8], out: &mut Vec<u8>) -> Result<()> {
        if text.iter().fold(text == DEFAULT_NULL.as_bytes(), |found, byte| found | self.is_special[usize::from(*byte)])
        {
            return self.write_special(text, out);
        }
        out.extend_from_slice(text);
        Ok(())
    }

    fn write_special(&self, text: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let looks_null = text == DEFAULT_NULL.as_bytes() && self.options.null == DEFAULT_NULL;
        let Some(escape) = self.options.escape.filter(|_| self.can_escape) else {
            // A value that ends with the start of a longer separator would move it.
            let clashes =
                |separator: &&Vec<u8>| memmem::find(&[text, separator].concat(), separator) != Some(text.len());
            let is_stored = self.options.reader == Reader::Table;
            let problem = match self.separators.iter().find(clashes) {
                Some(separator) if is_stored => format!("holds the separator {}", literal(separator)),
                _ if is_stored && (text.contains(&b'\n') || text.contains(&b'\r')) => "holds a line end".into(),
                _ if is_stored && looks_null => "would be read as NULL".into(),
                _ => {
                    out.extend_from_slice(text);
                    return Ok(());
                }
            };
            let fix =
                if self.can_escape { "add ESCAPED BY '\\\\' to the row format" } else { "choose another separator" };
            return Err(unstorable(text, &problem, fix));
        };
        out.extend((looks_null && escape != b'\\').then_some(escape));
        for &byte in text {
            match byte {
                b'\n' => out.extend([escape, b'n']),
                b'\r' => out.extend([escape, b'r']),
                _ if self.is_special[usize::from(byte)] => out.extend([escape, byte]),
                _ => out.push(byte),
            }
        }
        Ok(())
    }
}
