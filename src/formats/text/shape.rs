//! What the first records of a file say about all of it, and the check of each record against that.

use std::cmp::{Ordering, Reverse};

use itertools::Itertools;

use super::dialect::{self, OPEN_CSV, Sample};
use super::fault::Fault;
use super::header::{self, Names};
use super::options::Syntax;
use super::records::{BYTE_ORDER_MARK, Record, Records};
use super::spelling::is_blank;
use crate::formats::findings::{Finding, Findings};
use crate::formats::shred::Shred;
use crate::types::Field;

pub struct Shape {
    columns: usize,
    /// How many cells most records have.
    width: usize,
    /// Whether the records have values beyond the last column.
    has_extras: bool,
    /// False where quotes are plainly part of the values, or the serde deals with them.
    suspects_quotes: bool,
    /// A file that starts with a header may be several files in one, each with its own.
    header: Option<Header>,
}

pub struct Header {
    pub names: Names,
    /// Simplified.
    pub first_cell: Vec<u8>,
}

impl Shape {
    /// The shape that the table leads one to expect.
    pub fn new(columns: &[Field]) -> Self {
        Self { columns: columns.len(), width: columns.len(), has_extras: false, suspects_quotes: false, header: None }
    }

    /// The shape of `records`, which are the first of a file.
    pub fn of_sample(
        records: &Records,
        header: Option<Header>,
        syntax: &Syntax,
        columns: &[Field],
    ) -> Result<Self, Fault> {
        let mut shape = Self { header: header.filter(|_| columns.len() > 1), ..Self::new(columns) };
        let rows = records.list.iter().filter(|record| !records.cells(record).all(is_blank)).collect_vec();
        let counts = rows.iter().counts_by(|record| record.cells as usize);
        let likeliest =
            counts.iter().max_by_key(|&(&cells, &times)| (times, Reverse(cells.abs_diff(columns.len())), cells));
        shape.width = likeliest.map_or(columns.len(), |(cells, _)| *cells);
        let usual = rows.iter().filter(|row| row.cells as usize == shape.width).collect_vec();
        shape.has_extras = usual.iter().any(|row| shape.first_extra(records, row).is_some());
        if let Syntax::Delimited(delimited) = syntax {
            let mut unquoted = usual.iter().filter(|row| !records.cells(row).any(dialect::opens_quotation));
            let quotes_are_plain = unquoted.any(|row| records.cells(row).any(dialect::has_bare_quote));
            shape.suspects_quotes = delimited.separators[0] != [1] && columns.len() > 1 && !quotes_are_plain;
        }
        let lines = rows.iter().map(|row| (row.line, records.line(row))).collect();
        dialect::check_separator(
            &Sample { lines, width: shape.width, is_regular: counts.len() == 1 },
            syntax,
            columns,
        )?;
        Ok(shape)
    }

    /// Drops the records that are not rows, and those from the first faulty one on.
    pub fn sift(&self, records: &mut Records, syntax: &Syntax, findings: &mut Findings) -> Result<(), Fault> {
        findings.add(Finding::ByteOrderMark, records.strip_byte_order_marks());
        let has_quotes = self.suspects_quotes && records.holds(b'"');
        let (mut kept, mut usual) = (0, 0);
        for index in 0..records.list.len() {
            let record = records.list[index];
            if !has_quotes && self.is_usual(records, &record) {
                usual += 1;
            } else if let Some(finding) = self.reason_to_skip(records, &record) {
                findings.add(finding, 1);
                continue;
            } else {
                self.check(records, &record, has_quotes, syntax).inspect_err(|_| records.list.truncate(kept))?;
                self.note_width(record.cells as usize, 1, findings);
            }
            records.list[kept] = record;
            kept += 1;
        }
        records.list.truncate(kept);
        self.note_width(self.width, usual, findings);
        Ok(())
    }

    /// Whether [`sift`](Self::sift) would keep every line of `shred` as it is.
    pub fn has_only_rows(&self, shred: &Shred, holds: impl Fn(u8) -> bool, findings: &mut Findings) -> bool {
        let starts_row = |cell: &[u8]| !cell.starts_with(BYTE_ORDER_MARK) && !self.may_be_header(cell);
        let is_filled = |field| shred.cells(field).all(|cell| !is_blank(cell));
        self.note_width(self.width, shred.lines, findings);
        shred.width() == self.width
            && (self.has_extras || (self.columns..self.width).all(|extra| shred.field(extra).is_empty()))
            && !(self.suspects_quotes && holds(b'"'))
            && shred.cells(0).all(starts_row)
            && (self.columns == 1 || (0..self.width).any(is_filled))
    }

    /// A quick test that a record is a row like most others.
    #[inline]
    fn is_usual(&self, records: &Records, record: &Record) -> bool {
        let is_empty = |index: usize| records.cell(record, index).is_some_and(<[u8]>::is_empty);
        record.cells as usize == self.width
            && (self.has_extras || (self.columns..self.width).all(is_empty))
            && records.cell(record, 0).is_some_and(|cell| !is_blank(cell) && !self.may_be_header(cell))
    }

    fn note_width(&self, cells: usize, rows: usize, findings: &mut Findings) {
        match cells.cmp(&self.columns) {
            Ordering::Less => findings.add(Finding::ShortLine, rows),
            Ordering::Equal => {}
            Ordering::Greater if self.has_extras => findings.add(Finding::LongLine, rows),
            Ordering::Greater => findings.add(Finding::TrailingSeparator, rows),
        }
    }

    #[inline]
    fn may_be_header(&self, first_cell: &[u8]) -> bool {
        self.header.as_ref().is_some_and(|header| header::significant(first_cell).eq(header.first_cell.iter().copied()))
    }

    fn reason_to_skip(&self, records: &Records, record: &Record) -> Option<Finding> {
        if self.columns > 1 && records.cells(record).all(is_blank) {
            return Some(if record.cells > 1 { Finding::EmptyRow } else { Finding::BlankLine });
        }
        let first_cell = records.cell(record, 0)?;
        let header = self.header.as_ref().filter(|_| self.may_be_header(first_cell))?;
        header.names.is_header(records, record).unwrap_or(false).then_some(Finding::Header)
    }

    fn check(&self, records: &Records, record: &Record, has_quotes: bool, syntax: &Syntax) -> Result<(), Fault> {
        let cells = record.cells as usize;
        if has_quotes
            && let Some((column, cell)) = records.cells(record).find_position(|cell| dialect::opens_quotation(cell))
        {
            return Err(dialect::quoted_csv(record.line, syntax).in_cell(column, cell));
        }
        let extra = self.first_extra(records, record);
        let is_uneven = if self.has_extras { cells != self.width } else { extra.is_some() };
        if is_uneven {
            return Err(self.uneven(records, record, extra, syntax));
        }
        if cells == 1 && self.width > 1 {
            dialect::check_unsplit_line(record.line, records.line(record), syntax, self.columns)?;
        }
        Ok(())
    }

    fn first_extra(&self, records: &Records, record: &Record) -> Option<usize> {
        (self.columns..record.cells as usize).find(|&index| !records.cell(record, index).is_some_and(is_blank))
    }

    fn uneven(&self, records: &Records, record: &Record, extra: Option<usize>, syntax: &Syntax) -> Fault {
        let Self { columns, width, .. } = *self;
        let cells = record.cells as usize;
        let others = if self.has_extras { format!(", the other lines {width}") } else { String::new() };
        let counts = format!("the line has {cells} fields{others}, and the table {columns} columns");
        let Some(extra) = extra.filter(|_| cells > width || !self.has_extras) else {
            let fix = "declare a column for every field, unless a value in the other lines holds the separator";
            return Fault::new(record.line, &counts, fix);
        };
        let fix = match syntax {
            Syntax::Csv(_) => "a value probably holds the separator: put it in quotes".into(),
            _ => format!(
                "a value probably holds the separator: escape it and add ESCAPED BY '\\\\', or quote it and use \
                 {OPEN_CSV}"
            ),
        };
        let column = if self.has_extras { width } else { extra };
        Fault::new(record.line, &format!("is a field too many: {counts}"), &fix)
            .in_cell(column, records.cell(record, column).unwrap_or_default())
    }
}
