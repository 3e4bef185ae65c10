//! Writes delimited text, CSV and JSON. A value that would not read back is refused.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::Arc;

use arrow::array::{Array, AsArray, RecordBatch};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use encoding_rs::UTF_8;
use memchr::memmem;

use super::charset;
use super::fault::literal;
use super::options::{Csv, DEFAULT_NULL, Delimited, Reader, Syntax, TextFormat};
use crate::error::{Error, Result};
use crate::formats::writer::{FileWriter, GroupEncoder, ParallelWriter, write_failed};
use crate::types::text::{Formatter, write_json_string};
use crate::types::{Field, Type};

pub fn writer(format: &Arc<TextFormat>, columns: &[Field], file: File) -> Result<Box<dyn FileWriter>> {
    if let Syntax::Regex(_) = format.syntax {
        return Err(Error::semantic("a table with RegexSerDe can be loaded and read, but not written"));
    }
    if format.encoding.output_encoding() != format.encoding {
        return Err(Error::semantic(format!("text cannot be written as {}", format.encoding.name())));
    }
    let mut writer = TextWriter { format: format.clone(), columns: columns.to_vec(), file };
    writer.write_margin(format.header_lines)?;
    Ok(ParallelWriter::boxed(writer))
}

struct TextWriter {
    format: Arc<TextFormat>,
    columns: Vec<Field>,
    file: File,
}

impl TextWriter {
    /// Blank lines for readers to skip in place of rows. Hive writes none, and loses the rows.
    fn write_margin(&mut self, lines: usize) -> Result<()> {
        let mut margin = io::repeat(b'\n').take(if self.format.exact { 0 } else { lines as u64 });
        io::copy(&mut margin, &mut self.file).map(drop).map_err(write_failed)
    }
}

impl GroupEncoder for TextWriter {
    type Encoded = Vec<u8>;

    const GROUP_SIZE: usize = 4 << 20;

    fn encode(&self, _: usize, group: &[RecordBatch]) -> Result<Vec<u8>> {
        encode(&self.format, &self.columns, group, Self::GROUP_SIZE)
    }

    fn append(&mut self, text: Vec<u8>) -> Result<()> {
        self.file.write_all(&text).map_err(write_failed)
    }

    fn finish(mut self) -> Result<()> {
        self.write_margin(self.format.footer_lines)
    }
}

/// Appends the value in a row. `scratch` is for its text before it is escaped.
type Encoder<'a> = Box<dyn Fn(usize, &mut Output) -> Result<()> + 'a>;

struct Output {
    bytes: Vec<u8>,
    scratch: String,
}

/// The lines of `batches`, for which `capacity` bytes are set aside.
pub fn encode(format: &TextFormat, columns: &[Field], batches: &[RecordBatch], capacity: usize) -> Result<Vec<u8>> {
    let mut out = Output { bytes: Vec::with_capacity(capacity), scratch: String::new() };
    batches.iter().try_for_each(|batch| encode_lines(&format.syntax, columns, batch, &mut out))?;
    if format.encoding == UTF_8 {
        return Ok(out.bytes);
    }
    let text = String::from_utf8_lossy(&out.bytes);
    charset::from_utf8(&text, format.encoding).map(Into::into).map_err(|symbol| {
        Error::data(format!("the character {symbol:?} cannot be written as {}", format.encoding.name()))
            .with_help("use 'serialization.encoding' = 'UTF-8' or 'GB18030'")
    })
}

fn encode_lines(syntax: &Syntax, columns: &[Field], batch: &RecordBatch, out: &mut Output) -> Result<()> {
    let mut encoders: Vec<(Vec<u8>, Encoder)> = Vec::new();
    for (index, (field, array)) in columns.iter().zip(batch.columns()).enumerate() {
        let between = |separator: &[u8]| if index == 0 { Vec::new() } else { separator.to_vec() };
        encoders.push(match syntax {
            Syntax::Delimited(options) => {
                let is_open_ended = options.last_takes_rest && index + 1 == columns.len();
                (between(&options.separators[0]), delimited(array, &field.ty, options, usize::from(is_open_ended)..1)?)
            }
            Syntax::Csv(options) => (between(&[options.separator]), csv(array, &field.ty, options)),
            Syntax::Json(options) => {
                (json_key(index, options.keys.get(&field.name).unwrap_or(&field.name)), json(array, &field.ty))
            }
            Syntax::Regex(_) => return Err(Error::internal("a regex cannot write")),
        });
    }
    let end: &[u8] = if matches!(syntax, Syntax::Json(_)) { b"}\n" } else { b"\n" };
    for row in 0..batch.num_rows() {
        for ((before, encode), field) in encoders.iter().zip(columns) {
            push(&mut out.bytes, before);
            encode(row, out).map_err(|error| error.within(format_args!("column {}", field.name)))?;
        }
        push(&mut out.bytes, end);
    }
    Ok(())
}

#[inline]
fn push(bytes: &mut Vec<u8>, separator: &[u8]) {
    match separator {
        [byte] => bytes.push(*byte),
        _ => bytes.extend_from_slice(separator),
    }
}

/// Writes `null` for NULL, and otherwise hands the value's text to `write`. Binaries are base 64.
fn from_text<'a>(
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

fn or_null<'a>(array: &dyn Array, null: &'a [u8], encoder: Encoder<'a>) -> Encoder<'a> {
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
fn list<'a>(array: &'a dyn Array, item: Encoder<'a>, between: &'a [u8], brackets: [&'a [u8]; 2]) -> Encoder<'a> {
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
fn sequence<'a>(parts: Vec<(Vec<u8>, Encoder<'a>)>, end: &'static [u8]) -> Encoder<'a> {
    Box::new(move |row, out| {
        for (before, encode) in &parts {
            push(&mut out.bytes, before);
            encode(row, out)?;
        }
        out.bytes.extend_from_slice(end);
        Ok(())
    })
}

/// `enclosing` are the levels whose separators stand around the value.
fn delimited<'a>(
    array: &'a dyn Array,
    ty: &Type,
    options: &'a Delimited,
    enclosing: std::ops::Range<usize>,
) -> Result<Encoder<'a>> {
    let level = enclosing.end;
    let separator = || {
        options.separators.get(level).ok_or_else(|| {
            Error::limit("the type is nested too deeply for delimited text").with_help("use STORED AS ORC")
        })
    };
    let inner = |array: &'a dyn Array, ty: &Type| delimited(array, ty, options, enclosing.start..level + 1);
    let items = || array.as_list::<i32>().values().as_ref();
    let is_json = options.reader == Reader::Script { nests_as_json: true };
    let encoder = match ty {
        Type::Binary if is_json => Box::new(|row, out: &mut Output| {
            out.bytes.extend_from_slice(array.as_binary_view().value(row));
            Ok(())
        }),
        _ if is_json && ty.is_nested() => {
            from_text(array, ty, b"", |text, out| out.write_all(text.as_bytes()).map_err(write_failed))
        }
        Type::Array(item) => list(array, inner(items(), item)?, separator()?, [b""; 2].map(|b| &b[..])),
        Type::Map(key, value) => {
            let (entries, colon) =
                (items().as_struct(), options.separators.get(level + 1).cloned().unwrap_or_default());
            let keys = delimited(entries.column(0), key, options, enclosing.start..level + 2)?;
            let values = match value.is_nested() || options.escape.is_some() {
                true => delimited(entries.column(1), value, options, enclosing.start..level + 2)?,
                // Only the first colon of an entry counts, so a value such as a URL may have more.
                false => inner(entries.column(1), value)?,
            };
            list(
                array,
                sequence(vec![(Vec::new(), keys), (colon, values)], b""),
                separator()?,
                [b""; 2].map(|b| &b[..]),
            )
        }
        Type::Struct(fields) => {
            let part = |(index, field): (usize, &Field)| {
                Ok((
                    if index == 0 { Vec::new() } else { separator()?.clone() },
                    inner(array.as_struct().column(index), &field.ty)?,
                ))
            };
            sequence(fields.iter().enumerate().map(part).collect::<Result<_>>()?, b"")
        }
        _ => {
            let separators = options
                .separators
                .get(enclosing)
                .ok_or_else(|| separator().err().unwrap_or_else(|| Error::internal("no separators")))?;
            let guard = Guard::new(separators, options, ty);
            return Ok(from_text(array, ty, options.null.as_bytes(), move |text, out| {
                guard.write(text.as_bytes(), out)
            }));
        }
    };
    Ok(or_null(array, options.null.as_bytes(), encoder))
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

fn unstorable(text: &[u8], problem: &str, fix: &str) -> Error {
    Error::data(format!("the value {} {problem}, and cannot be stored as it is", literal(text)))
        .with_help(format!("{fix}, or use STORED AS ORC"))
}

/// Every value is in quotes, and NULL is nothing at all.
fn csv<'a>(array: &'a dyn Array, ty: &Type, options: &'a Csv) -> Encoder<'a> {
    let (quote, escape) = (options.quote, options.escape_in_quotes());
    from_text(array, ty, b"", move |text, out| {
        let is_special = |byte: &u8| *byte == quote || *byte == escape;
        out.push(quote);
        if !text.bytes().fold(false, |found, byte| found | is_special(&byte) | (byte == b'\n') | (byte == b'\r')) {
            out.extend_from_slice(text.as_bytes());
        } else if text.contains(['\n', '\r']) {
            let problem = "holds a line end, at which Hive ends a CSV row";
            return Err(unstorable(text.as_bytes(), problem, "use ROW FORMAT DELIMITED with ESCAPED BY '\\\\'"));
        } else {
            out.extend(text.bytes().flat_map(|byte| std::iter::repeat_n(byte, 1 + usize::from(is_special(&byte)))));
        }
        out.push(quote);
        Ok(())
    })
}

/// What goes before the value of an object's member.
fn json_key(index: usize, key: &str) -> Vec<u8> {
    let mut text = String::from(if index == 0 { "{" } else { "," });
    write_json_string(key, &mut text);
    (text + ":").into_bytes()
}

fn json_string<'a>(array: &'a dyn Array, ty: &Type, null: &'a [u8]) -> Encoder<'a> {
    from_text(array, ty, null, |text, out| serde_json::to_writer(out, text).map_err(write_failed))
}

fn json<'a>(array: &'a dyn Array, ty: &Type) -> Encoder<'a> {
    let items = || array.as_list::<i32>().values().as_ref();
    let encoder = match ty {
        Type::Array(item) => list(array, json(items(), item), b",", [b"[", b"]"]),
        Type::Map(key, value) => {
            let entries = items().as_struct();
            let (keys, values) = (json_string(entries.column(0), key, b"\"null\""), json(entries.column(1), value));
            list(array, sequence(vec![(Vec::new(), keys), (b":".to_vec(), values)], b""), b",", [b"{", b"}"])
        }
        Type::Struct(fields) => {
            let member = |(index, field): (usize, &Field)| {
                (json_key(index, &field.name), json(array.as_struct().column(index), &field.ty))
            };
            sequence(fields.iter().enumerate().map(member).collect(), b"}")
        }
        _ if ty.is_numeric() || *ty == Type::Boolean => {
            return from_text(array, ty, b"null", |text, out| out.write_all(text.as_bytes()).map_err(write_failed));
        }
        _ => return json_string(array, ty, b"null"),
    };
    or_null(array, b"null", encoder)
}
