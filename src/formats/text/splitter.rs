//! Splits text into records, a block at a time so that decoding finds the block in the CPU's cache.

use std::ops::Range;

use super::fault::Fault;
use super::lines::Position;
use super::marks::Marks;
use super::options::{Delimited, Syntax};
use super::records::{NULL_CELL, Records};
use super::{csv, lines};
use crate::types::java_regex::{Groups, Regex};

const BLOCK_SIZE: usize = 32 << 10;

pub struct Splitter<'a> {
    text: &'a [u8],
    syntax: &'a Syntax,
    /// The columns of the table.
    columns: usize,
    /// Whether CSV is split with all the quirks of Hive's parser.
    is_quirky: bool,
    /// A clone of the table's, which has its own scratch space.
    regex: Option<Regex>,
    position: Position,
    pub records: Records<'a>,
}

impl<'a> Splitter<'a> {
    pub fn new(text: &'a [u8], syntax: &'a Syntax, columns: usize, is_quirky: bool) -> Self {
        Self {
            text,
            syntax,
            columns,
            is_quirky,
            regex: None,
            position: Position::default(),
            records: Records::new(text),
        }
    }

    pub fn is_done(&self) -> bool {
        self.position.offset >= self.text.len()
    }

    /// Replaces `records` with those of the next block. After a fault they are the ones before it.
    pub fn next_block(&mut self) -> Result<(), Fault> {
        self.records.clear();
        let (_, end) = lines::end_of_line(self.text, (self.position.offset + BLOCK_SIZE).min(self.text.len()));
        let block = &self.text[..end];
        match self.syntax {
            Syntax::Delimited(delimited) => self.split_delimited(block, delimited),
            Syntax::Json(_) => self.split_at_byte(block, b'\n'),
            Syntax::Regex(pattern) => return self.split_by_regex(block, &pattern.regex),
            Syntax::Csv(csv) if self.is_quirky => csv::split_as_hive(block, csv, &mut self.position, &mut self.records),
            Syntax::Csv(csv) => return csv::split(self.text, end, csv, &mut self.position, &mut self.records),
        }
        Ok(())
    }

    fn split_delimited(&mut self, block: &[u8], delimited: &Delimited) {
        let escape =
            delimited.escape.filter(|escape| memchr::memchr(*escape, &block[self.position.offset..]).is_some());
        match (delimited.separators[0].as_slice(), escape) {
            (&[separator], None) => self.split_at_byte(block, separator),
            (separator, escape) => self.split_at_text(block, separator, escape),
        }
        if delimited.last_takes_rest {
            self.records.join_from(self.columns.saturating_sub(1));
        }
    }

    fn split_at_byte(&mut self, block: &[u8], separator: u8) {
        let mut marks = Marks::new(block, self.position.offset, [separator, b'\r', b'\n']);
        while self.position.offset < block.len() {
            let mut start = self.position.offset;
            let end = loop {
                let end = marks.next_from(start);
                self.records.push_cell(start..end);
                if matches!(block.get(end), Some(b'\n' | b'\r') | None) {
                    break end;
                }
                start = end + 1;
            };
            self.records.end_record(self.position);
            self.position = self.position.after_line_end(block, end);
        }
    }

    fn split_at_text(&mut self, block: &[u8], separator: &[u8], escape: Option<u8>) {
        while let Some((line, content)) = self.position.next_line(block) {
            for part in parts(content, separator, escape) {
                self.records.push_cell(line.offset + part.start..line.offset + part.end);
            }
            self.records.end_record(line);
        }
    }

    /// A line that does not match has no cells.
    fn split_by_regex(&mut self, block: &[u8], regex: &Regex) -> Result<(), Fault> {
        let (regex, mut groups) = (self.regex.get_or_insert_with(|| regex.clone()), Groups::default());
        while let Some((line, content)) = self.position.next_line(block) {
            let text = String::from_utf8_lossy(content);
            let found =
                regex.capture_at(&text, 0, &mut groups).map_err(|error| Fault::new(line.line, error.message(), ""))?;
            for group in (1..=regex.group_count()).filter(|_| found.is_some()) {
                match groups.get(group) {
                    Some(range) if text.as_ptr() == content.as_ptr() => {
                        self.records.push_cell(line.offset + range.start..line.offset + range.end);
                    }
                    range => self.records.push_rewritten(range.map_or(NULL_CELL, |range| &text.as_bytes()[range])),
                }
            }
            self.records.end_record(line);
        }
        Ok(())
    }
}

/// Where the parts of `text` lie between separators that are not escaped.
#[inline]
pub fn parts<'a>(text: &'a [u8], separator: &'a [u8], escape: Option<u8>) -> impl Iterator<Item = Range<usize>> {
    let mut candidates = memchr::memchr_iter(separator[0], text);
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = text.get(start..)?;
        let is_separator = |&at: &usize| {
            at >= start
                && (separator.len() == 1 || text[at..].starts_with(separator))
                && rest[..at - start].iter().rev().take_while(|byte| Some(**byte) == escape).count() % 2 == 0
        };
        let end = candidates.find(is_separator).unwrap_or(text.len());
        Some(std::mem::replace(&mut start, end + separator.len())..end)
    })
}
