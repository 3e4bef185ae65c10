//! Decodes the text of one piece into columns.

use std::borrow::Cow;

use super::columns::{Column, Context};
use super::fault::Fault;
use super::options::{Json, Syntax};
use super::pieces::TextFile;
use super::records::Records;
use super::strings::Source;
use super::{json, lines};
use crate::error::Result;
use crate::formats::findings::{Finding, Findings};
use crate::formats::reading::Batch;
use crate::types::{Field, Type};

impl TextFile {
    pub(super) fn context(&self, text: &[u8]) -> Context<'_> {
        let mut context = Context {
            null: None,
            has_null_strings: self.is_written || !matches!(self.format.syntax, Syntax::Csv(_)),
            escape: None,
            separators: &[],
            careful: self.careful,
            short_booleans: false,
            is_utf8: simdutf8::basic::from_utf8(text).is_ok(),
            findings: Findings::default(),
        };
        if let Syntax::Delimited(delimited) = &self.format.syntax {
            context.null = Some(delimited.null.as_bytes());
            context.escape = delimited.escape.filter(|escape| memchr::memchr(*escape, text).is_some());
            context.separators = &delimited.separators[1..];
            context.short_booleans = delimited.short_booleans;
            // A separator that is not text itself may cut a character in two.
            context.is_utf8 &= delimited.separators.iter().all(|separator| str::from_utf8(separator).is_ok());
        }
        context
    }

    /// Decodes `wanted` from `source`. With `checks_all`, the other cells must suit their columns too.
    pub(super) fn decode_text(
        &self,
        source: &Source,
        wanted: &[usize],
        checks_all: bool,
    ) -> Result<Result<Batch>, Fault> {
        let mut context = self.context(&source.text);
        let capacity = (source.text.len() as u64 / self.line_size).min(1 << 17) as usize * 33 / 32 + 1;
        let mut is_built: Vec<bool> =
            (self.columns.iter()).map(|field| checks_all && (field.ty != Type::String || !context.is_utf8)).collect();
        wanted.iter().for_each(|&column| is_built[column] = true);
        let new_column = |(field, is_built): (&Field, bool)| is_built.then(|| Column::new(&field.ty, capacity, source));
        let mut columns: Vec<_> = self.columns.iter().zip(is_built).map(new_column).collect();

        let rows = match &self.format.syntax {
            Syntax::Json(options) => self.decode_json(source, options, &mut columns, &mut context)?,
            _ => self.decode_records(source, &mut columns, &mut context)?,
        };
        let arrays =
            wanted.iter().filter_map(|&column| columns[column].take()).map(Column::finish).collect::<Result<_>>();
        let borrowed = source.is_shared.then_some(source.text.as_ptr() as usize);
        Ok(arrays.map(|columns| Batch { findings: context.findings, borrowed, ..Batch::new(rows, columns) }))
    }

    fn decode_json(
        &self,
        source: &Source,
        options: &Json,
        columns: &mut [Option<Column>],
        context: &mut Context,
    ) -> Result<usize, Fault> {
        let mut decoder = json::Decoder::new(options, &self.columns);
        let mut rows = 0;
        for (line, text) in (0..).zip(lines::each(&source.text)) {
            if self.careful && text.trim_ascii().is_empty() {
                context.findings.add(Finding::BlankLine, 1);
                continue;
            }
            let text = match context.is_utf8 {
                true => text.into(),
                false if self.careful && str::from_utf8(text).is_err() => {
                    return Err(Fault::of_encoding(line, text, self.encoding));
                }
                false => Cow::Owned(String::from_utf8_lossy(text).into_owned().into_bytes()),
            };
            decoder.push(&text, line, columns, context)?;
            rows += 1;
        }
        Ok(rows)
    }

    fn decode_records(
        &self,
        source: &Source,
        columns: &mut [Option<Column>],
        context: &mut Context,
    ) -> Result<usize, Fault> {
        let mut splitter = self.splitter(source);
        let mut rows = 0;
        while !splitter.is_done() {
            let split = splitter.next_block();
            let records = &mut splitter.records;
            let sifted = if self.careful { self.sift(source, records, context) } else { Ok(()) };
            let flaws = columns.iter_mut().enumerate().filter_map(|(index, column)| {
                let (row, flaw) = column.as_mut()?.extend(records, index, context).err()?;
                Some(Fault::of_flaw(&flaw, records.list[row].line, index, self.encoding))
            });
            flaws.min_by_key(|fault| fault.line).map_or(Ok(()), Err).and(sifted).and(split)?;
            rows += records.list.len();
        }
        Ok(rows)
    }

    fn sift(&self, source: &Source, records: &mut Records, context: &mut Context) -> Result<(), Fault> {
        let Syntax::Regex(_) = self.format.syntax else {
            return self.shape.sift(records, &self.format.syntax, &mut context.findings);
        };
        if !context.is_utf8 {
            let malformed = (0..).zip(lines::each(&source.text)).find(|(_, text)| str::from_utf8(text).is_err());
            malformed.map_or(Ok(()), |(line, text)| Err(Fault::of_encoding(line, text, self.encoding)))?;
        }
        for unmatched in records.list.iter().filter(|record| record.cells == 0) {
            let text = records.line(unmatched);
            if !text.trim_ascii().is_empty() {
                let fix = "the pattern must match the whole of every line: widen 'input.regex'";
                return Err(Fault::new(unmatched.line, "does not match the table's pattern", fix).showing(text));
            }
            context.findings.add(Finding::BlankLine, 1);
        }
        records.list.retain(|record| record.cells > 0);
        Ok(())
    }
}
