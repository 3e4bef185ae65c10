//! The records of a block of text, and their cells.

use std::ops::Range;

use super::lines::{self, Position};

/// The cell of a value that is absent rather than empty. It is not UTF-8, so no text is taken for it.
pub const NULL_CELL: &[u8] = b"\xff\0";

/// Files that were joined with `cat` each bring their own, at the start of a line.
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy)]
pub struct Record {
    /// Where it starts in the text.
    start: u32,
    /// The lines before it in the text.
    pub line: u32,
    /// The position of its first cell among all the spans.
    first: u32,
    pub cells: u32,
}

pub struct Records<'a> {
    text: &'a [u8],
    /// The cells that are not simply cut out of `text`. Their spans lie past its end.
    rewritten: Vec<u8>,
    spans: Vec<[u32; 2]>,
    /// How many spans belong to records that have ended.
    ended: u32,
    pub list: Vec<Record>,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, rewritten: Vec::new(), spans: Vec::new(), ended: 0, list: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.rewritten.clear();
        self.spans.clear();
        self.list.clear();
        self.ended = 0;
    }

    #[inline]
    pub fn push_cell(&mut self, range: Range<usize>) {
        self.spans.push([range.start as u32, range.end as u32]);
    }

    pub fn push_rewritten(&mut self, cell: &[u8]) {
        let start = self.text.len() + 1 + self.rewritten.len();
        self.rewritten.extend_from_slice(cell);
        self.push_cell(start..start + cell.len());
    }

    /// Makes a record of the cells since the last.
    #[inline]
    pub fn end_record(&mut self, start: Position) {
        let first = std::mem::replace(&mut self.ended, self.spans.len() as u32);
        self.list.push(Record { start: start.offset as u32, line: start.line, first, cells: self.ended - first });
    }

    /// Makes the cell at `index` run on to the end of its record.
    pub fn join_from(&mut self, index: usize) {
        for record in self.list.iter_mut().filter(|record| record.cells as usize > index + 1) {
            self.spans[record.first as usize + index][1] = self.spans[(record.first + record.cells - 1) as usize][1];
            record.cells = index as u32 + 1;
        }
    }

    /// Takes the mark off the first cell of each record that has one, and says how many had.
    pub fn strip_byte_order_marks(&mut self) -> usize {
        let mut stripped = 0;
        for index in 0..self.list.len() {
            let record = self.list[index];
            if self.cell(&record, 0).is_some_and(|cell| cell.starts_with(BYTE_ORDER_MARK)) {
                self.spans[record.first as usize][0] += BYTE_ORDER_MARK.len() as u32;
                stripped += 1;
            }
        }
        stripped
    }

    #[inline]
    pub fn cell(&self, record: &Record, index: usize) -> Option<&[u8]> {
        (index < record.cells as usize).then(|| {
            let [start, end] = self.spans[record.first as usize + index].map(|offset| offset as usize);
            let past = self.text.len() + 1;
            self.text.get(start..end).unwrap_or_else(|| &self.rewritten[start - past..end - past])
        })
    }

    pub fn cells(&self, record: &Record) -> impl Iterator<Item = &[u8]> {
        let record = *record;
        (0..).map_while(move |index| self.cell(&record, index))
    }

    /// The cell of each record in one column. A record that is too short has none.
    #[inline]
    pub fn column(&self, index: usize) -> impl Iterator<Item = Option<&[u8]>> {
        self.list.iter().map(move |record| self.cell(record, index))
    }

    /// The line that a record starts on.
    pub fn line(&self, record: &Record) -> &'a [u8] {
        &self.text[record.start as usize..lines::end_of_line(self.text, record.start as usize).0]
    }

    /// Whether `byte` is in the lines of the records.
    pub fn holds(&self, byte: u8) -> bool {
        let Some((first, last)) = self.list.first().zip(self.list.last()) else { return false };
        memchr::memchr(byte, &self.text[first.start as usize..last.start as usize + self.line(last).len()]).is_some()
    }
}
