//! Splits text into records and their cells, a block at a time so that decoding finds the block in the CPU's cache.

use memchr::memmem::Finder;

use super::fault::Fault;
use super::lines::Position;
use super::options::{Delimited, Syntax};
use super::{csv, lines};
use crate::types::java_regex::{Groups, Regex};

const BLOCK_SIZE: usize = 32 << 10;

/// The cell that stands for NULL in rewritten text.
pub const NULL_CELL: &[u8] = b"\xff\0";

#[derive(Clone, Copy)]
pub struct Record {
    /// Where its first cell starts.
    start: u32,
    /// The position of that cell's end among all the ends.
    first: u32,
    pub cells: u32,
    /// The lines before it in the text.
    pub line: u32,
}

/// The records of one block.
#[derive(Default)]
pub struct Records<'a> {
    source: &'a [u8],
    /// Holds the cells instead of `source` where they are not simply cut out of it.
    rewritten: Option<Vec<u8>>,
    /// The bytes between one cell and the next.
    gap: u32,
    ends: Vec<u32>,
    pub list: Vec<Record>,
}

impl Records<'_> {
    #[inline]
    fn text(&self) -> &[u8] {
        self.rewritten.as_deref().unwrap_or(self.source)
    }

    #[inline]
    fn locate<'t>(text: &'t [u8], ends: &[u32], gap: u32, record: &Record, index: usize) -> Option<&'t [u8]> {
        (index < record.cells as usize).then(|| {
            let at = record.first as usize + index;
            let start = if index == 0 { record.start } else { ends[at - 1] + gap };
            &text[start as usize..ends[at] as usize]
        })
    }

    #[inline]
    pub fn cell(&self, record: &Record, index: usize) -> Option<&[u8]> {
        Self::locate(self.text(), &self.ends, self.gap, record, index)
    }

    pub fn cells(&self, record: &Record) -> impl Iterator<Item = &[u8]> {
        let record = *record;
        (0..).map_while(move |index| self.cell(&record, index))
    }

    /// The cell of each record in one column. A record that is too short has none.
    #[inline]
    pub fn column(&self, index: usize) -> impl Iterator<Item = Option<&[u8]>> {
        let (text, ends, gap) = (self.text(), self.ends.as_slice(), self.gap);
        self.list.iter().map(move |record| Self::locate(text, ends, gap, record, index))
    }

    /// All the cells of a record that has some, with what separates them.
    pub fn whole(&self, record: &Record) -> &[u8] {
        &self.text()[record.start as usize..self.ends[(record.first + record.cells - 1) as usize] as usize]
    }

    /// Makes the cell at `index` run on to the end of its record.
    pub fn join_from(&mut self, index: usize) {
        for record in self.list.iter_mut().filter(|record| record.cells as usize > index + 1) {
            self.ends[record.first as usize + index] = self.ends[(record.first + record.cells - 1) as usize];
            record.cells = index as u32 + 1;
        }
    }

    pub fn holds(&self, byte: u8) -> bool {
        let (start, end) = (self.list.first().map_or(0, |first| first.start), self.ends.last().copied().unwrap_or(0));
        memchr::memchr(byte, &self.text()[start.min(end) as usize..end as usize]).is_some()
    }

    /// The text of a line that has no cells.
    pub fn line_at(&self, record: &Record) -> &[u8] {
        &self.source[record.start as usize..lines::end_of_line(self.source, record.start as usize).0]
    }

    /// Starts a record whose cells are written with `pending_cell` and `end_cell`.
    pub fn begin_rewritten(&mut self, line: u32) {
        let start = self.pending_cell().len() as u32;
        self.list.push(Record { start, first: self.ends.len() as u32, cells: 0, line });
    }

    /// The text that the next cell is appended to.
    #[inline]
    pub fn pending_cell(&mut self) -> &mut Vec<u8> {
        self.rewritten.get_or_insert_default()
    }

    #[inline]
    pub fn end_cell(&mut self) {
        let end = self.pending_cell().len() as u32;
        self.ends.push(end);
        self.list.last_mut().into_iter().for_each(|record| record.cells += 1);
    }

    #[inline]
    fn end_record(&mut self, start: usize, first: usize, line: u32) {
        let cells = (self.ends.len() - first) as u32;
        self.list.push(Record { start: start as u32, first: first as u32, cells, line });
    }
}

pub struct Splitter<'a> {
    syntax: &'a Syntax,
    /// Whether CSV is split with all the quirks of Hive's parser.
    is_quirky: bool,
    regex: Option<(Regex, Groups)>,
    position: Position,
    pub records: Records<'a>,
}

impl<'a> Splitter<'a> {
    pub fn new(text: &'a [u8], syntax: &'a Syntax, is_quirky: bool) -> Self {
        let regex = match syntax {
            Syntax::Regex(pattern) => Some((pattern.regex.clone(), Groups::default())),
            _ => None,
        };
        let records = Records { source: text, ..Default::default() };
        Self { syntax, is_quirky, regex, position: Default::default(), records }
    }

    pub fn is_done(&self) -> bool {
        self.position.offset >= self.records.source.len()
    }

    /// Replaces `records` with those of the next block. After a fault they are the ones before it.
    pub fn next_block(&mut self) -> Result<(), Fault> {
        let text = self.records.source;
        self.records.list.clear();
        self.records.ends.clear();
        self.records.rewritten.iter_mut().for_each(Vec::clear);
        let (_, end) = lines::end_of_line(text, (self.position.offset + BLOCK_SIZE).min(text.len()));
        match self.syntax {
            Syntax::Delimited(Delimited { separators, escape, .. }) => match (separators[0].as_slice(), escape) {
                (&[separator], None) => self.split_at_byte(end, separator),
                (&[separator], &Some(escape)) if memchr::memchr(escape, &text[self.position.offset..end]).is_none() => {
                    self.split_at_byte(end, separator);
                }
                (separator, escape) => self.split_at_text(end, separator, *escape),
            },
            Syntax::Json(_) => self.split_at_byte(end, b'\n'),
            Syntax::Regex(_) => return self.split_by_regex(end),
            Syntax::Csv(options) if self.is_quirky => {
                csv::split_as_hive(&text[..end], options, &mut self.position, &mut self.records);
            }
            Syntax::Csv(options) => return csv::split(text, end, options, &mut self.position, &mut self.records),
        }
        Ok(())
    }

    fn split_at_byte(&mut self, end: usize, separator: u8) {
        let (text, records) = (&self.records.source[..end], &mut self.records);
        records.gap = 1;
        let Position { offset: mut start, mut line } = self.position;
        let mut first = 0;
        for base in (start..end).step_by(64) {
            let mut marks = match text[base..].first_chunk() {
                Some(chunk) => marks(chunk, separator),
                None => marks_of_tail(&text[base..], separator),
            };
            while marks != 0 {
                let at = base + marks.trailing_zeros() as usize;
                marks &= marks - 1;
                if at < start {
                    // The LF of a CRLF.
                    continue;
                }
                records.ends.push(at as u32);
                if matches!(text[at], b'\n' | b'\r') {
                    records.end_record(start, first, line);
                    (start, first, line) = (at + lines::terminator_length(&text[at..]), records.ends.len(), line + 1);
                }
            }
        }
        if start < end {
            records.ends.push(end as u32);
            records.end_record(start, first, line);
        }
        self.position = Position { offset: end, line };
    }

    fn split_at_text(&mut self, end: usize, separator: &[u8], escape: Option<u8>) {
        let (text, finder) = (self.records.source, Finder::new(separator));
        self.records.gap = separator.len() as u32;
        while let Some((start, content, line)) = self.position.next_line(&text[..end]) {
            let first = self.records.ends.len();
            let found = finder.find_iter(content).filter(|&at| !is_escaped(&content[..at], escape));
            self.records.ends.extend(found.chain([content.len()]).map(|at| (start + at) as u32));
            self.records.end_record(start, first, line);
        }
    }

    /// A line that does not match has no cells.
    fn split_by_regex(&mut self, end: usize) -> Result<(), Fault> {
        let (text, records) = (self.records.source, &mut self.records);
        let Some((regex, groups)) = &mut self.regex else { return Ok(()) };
        while let Some((start, content, line)) = self.position.next_line(&text[..end]) {
            let content = String::from_utf8_lossy(content);
            let found = regex.capture_at(&content, 0, groups).map_err(|error| Fault::new(line, error.message(), ""))?;
            if found.is_none() {
                records.end_record(start, records.ends.len(), line);
                continue;
            }
            records.begin_rewritten(line);
            for group in 1..=regex.group_count() {
                let cell = groups.get(group).map_or(NULL_CELL, |range| &content.as_bytes()[range]);
                records.pending_cell().extend_from_slice(cell);
                records.end_cell();
            }
        }
        Ok(())
    }
}

/// Whether `before` ends with an escape that is not itself escaped.
#[inline]
pub fn is_escaped(before: &[u8], escape: Option<u8>) -> bool {
    escape.is_some_and(|escape| before.iter().rev().take_while(|byte| **byte == escape).count() % 2 == 1)
}

/// A bit for each byte that is `separator`, CR or LF.
#[cfg(target_arch = "x86_64")]
#[inline]
fn marks(chunk: &[u8; 64], separator: u8) -> u64 {
    use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8, _mm_or_si128, _mm_set1_epi8};
    chunk.as_chunks::<16>().0.iter().enumerate().fold(0, |marks, (lane, bytes)| {
        // SAFETY: every x86-64 has SSE2, and the load is of the 16 bytes of `bytes`.
        let found = unsafe {
            let bytes = _mm_loadu_si128(bytes.as_ptr().cast());
            let equal = |byte: u8| _mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte as i8));
            _mm_movemask_epi8(_mm_or_si128(equal(separator), _mm_or_si128(equal(b'\r'), equal(b'\n'))))
        };
        marks | u64::from(found as u16) << (16 * lane)
    })
}

/// The comparisons vectorise, and a multiplication gathers the low bits of eight bytes.
#[cfg(not(target_arch = "x86_64"))]
#[inline]
fn marks(chunk: &[u8; 64], separator: u8) -> u64 {
    let found = chunk.map(|byte| u8::from((byte == separator) | (byte == b'\r') | (byte == b'\n')));
    found.as_chunks::<8>().0.iter().enumerate().fold(0, |marks, (lane, bytes)| {
        marks | (u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * lane)
    })
}

fn marks_of_tail(tail: &[u8], separator: u8) -> u64 {
    let mut chunk = [0; 64];
    chunk[..tail.len()].copy_from_slice(tail);
    marks(&chunk, separator) & ((1 << tail.len()) - 1)
}
