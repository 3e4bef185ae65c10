//! Writes delimited text, CSV and JSON. A value that would not read back is refused.

mod csv;
mod delimited;
mod encoder;
mod json;

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::Arc;

use arrow::array::RecordBatch;
use encoding_rs::UTF_8;

use self::encoder::{Encoder, Output, push};
use super::charset;
use super::options::{Syntax, TextFormat};
use crate::error::{Error, Result};
use crate::formats::writer::{FileWriter, GroupEncoder, ParallelWriter, write_failed};
use crate::types::Field;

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

    const GROUP_SIZE: usize = 256 << 10;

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
                let enclosing = if options.last_takes_rest && index + 1 == columns.len() { 1..1 } else { 0..1 };
                (between(&options.separators[0]), delimited::encoder(array, &field.ty, options, enclosing)?)
            }
            Syntax::Csv(options) => (between(&[options.separator]), csv::encoder(array, &field.ty, options)),
            Syntax::Json(options) => (
                json::key(index, options.keys.get(&field.name).unwrap_or(&field.name)),
                json::encoder(array, &field.ty),
            ),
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
