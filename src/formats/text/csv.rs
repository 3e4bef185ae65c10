//! Splits quoted CSV: as people's tools mean it, or as Hive's parser reads it.

use super::fault::{Fault, literal};
use super::lines::{self, Position};
use super::marks::Marks;
use super::options::Csv;
use super::records::{BYTE_ORDER_MARK, NULL_CELL, Records};

/// Splits the records that start before `end`. Quotes may hold line ends. A cell with nothing in it, not even quotes,
/// becomes `NULL_CELL`.
pub fn split(text: &[u8], end: usize, csv: &Csv, position: &mut Position, records: &mut Records) -> Result<(), Fault> {
    let escape = csv.escape_in_quotes();
    let marks = Marks::new(text, position.offset, [csv.separator, csv.quote, escape, b'\r', b'\n']);
    let mut parser = Parser { text, csv, escape, marks, records, rewritten: Vec::new(), inner_lines: 0 };
    while position.offset < end {
        *position = parser.record(*position)?;
    }
    Ok(())
}

struct Parser<'a, 'r> {
    text: &'a [u8],
    csv: &'a Csv,
    escape: u8,
    marks: Marks<'a, 5>,
    records: &'a mut Records<'r>,
    /// The cell so far, once an escape was found in it.
    rewritten: Vec<u8>,
    /// The line ends inside the quotes of the record.
    inner_lines: u32,
}

impl Parser<'_, '_> {
    /// Gives where the next record starts.
    #[inline]
    fn record(&mut self, start: Position) -> Result<Position, Fault> {
        let (text, mut at) = (self.text, start.offset);
        if text[at..].strip_prefix(BYTE_ORDER_MARK).is_some_and(|rest| rest.first() == Some(&self.csv.quote)) {
            at += BYTE_ORDER_MARK.len();
        }
        for column in 0.. {
            let opening = self.skip_spaces(at);
            at = if text.get(opening) == Some(&self.csv.quote) {
                let fault = |fault: Fault| fault.in_cell(column, &text[opening..lines::end_of_line(text, opening).0]);
                let closed = self.quoted(opening + 1).ok_or_else(|| fault(unclosed(start.line)))?;
                let end = self.skip_spaces(closed);
                if !self.ends_cell(end) {
                    return Err(fault(text_after_quote(start.line, text[end])));
                }
                end
            } else {
                self.unquoted(at)
            };
            if text.get(at) != Some(&self.csv.separator) {
                break;
            }
            at += 1;
        }
        self.records.end_record(start);
        let last_line = Position { line: start.line + std::mem::take(&mut self.inner_lines), ..start };
        Ok(last_line.after_line_end(text, at))
    }

    #[inline]
    fn skip_spaces(&self, mut at: usize) -> usize {
        while self.text.get(at) == Some(&b' ') && self.csv.separator != b' ' {
            at += 1;
        }
        at
    }

    #[inline]
    fn ends_cell(&self, at: usize) -> bool {
        self.text.get(at).is_none_or(|&byte| byte == self.csv.separator || matches!(byte, b'\n' | b'\r'))
    }

    /// Takes the value that starts at `start`, and gives the offset after its closing quote.
    #[inline]
    fn quoted(&mut self, mut start: usize) -> Option<usize> {
        let mut at = start;
        loop {
            let mark = self.marks.next_from(at);
            let (byte, next) = (*self.text.get(mark)?, self.text.get(mark + 1).copied());
            at = mark + 1;
            if self.is_escape(byte, next) || byte == self.csv.quote && next == Some(byte) {
                self.rewritten.extend_from_slice(&self.text[start..mark]);
                (start, at) = (mark + 1, mark + 2);
            } else if byte == self.csv.quote {
                self.end_cell(start, mark);
                return Some(at);
            } else {
                self.inner_lines += u32::from(byte == b'\n' || byte == b'\r' && next != Some(b'\n'));
            }
        }
    }

    /// Takes the value that starts at `start`, and gives its end. Only an escape that was declared counts here.
    #[inline]
    fn unquoted(&mut self, mut start: usize) -> usize {
        let mut mark = self.marks.next_from(start);
        if mark == start && self.ends_cell(mark) {
            self.records.push_rewritten(NULL_CELL);
            return mark;
        }
        while !self.ends_cell(mark) {
            let is_escape =
                self.csv.escape.is_some() && self.is_escape(self.text[mark], self.text.get(mark + 1).copied());
            if is_escape {
                self.rewritten.extend_from_slice(&self.text[start..mark]);
                start = mark + 1;
            }
            mark = self.marks.next_from(mark + 1 + usize::from(is_escape));
        }
        self.end_cell(start, mark);
        mark
    }

    #[inline]
    fn is_escape(&self, byte: u8, next: Option<u8>) -> bool {
        byte == self.escape && byte != self.csv.quote && (next == Some(byte) || next == Some(self.csv.quote))
    }

    #[inline]
    fn end_cell(&mut self, start: usize, end: usize) {
        if self.rewritten.is_empty() {
            return self.records.push_cell(start..end);
        }
        self.rewritten.extend_from_slice(&self.text[start..end]);
        self.records.push_rewritten(&self.rewritten);
        self.rewritten.clear();
    }
}

const QUOTES_IN_VALUES: &str = "a quote inside a value must be doubled; if a backslash in this file is only a \
                                backslash, set SERDEPROPERTIES ('escapeChar' = '\"')";

fn unclosed(line: u32) -> Fault {
    Fault { is_unclosed: true, ..Fault::new(line, "opens a quote that is never closed", QUOTES_IN_VALUES) }
}

fn text_after_quote(line: u32, next: u8) -> Fault {
    if b",;\t|\x01".contains(&next) {
        let fix = format!("set SERDEPROPERTIES ('separatorChar' = {})", literal(&[next]));
        return Fault::new(line, "seems to be fields with another separator than the table's", &fix);
    }
    Fault::new(line, "goes on after its closing quote", QUOTES_IN_VALUES)
}

/// Splits each line on its own, as OpenCSV 2.3 does: an escape that escapes nothing is dropped, a quote in the middle
/// of a cell both stays and opens a quotation, and a cell whose quote is never closed is missing.
pub fn split_as_hive(text: &[u8], csv: &Csv, position: &mut Position, records: &mut Records) {
    let escape = csv.escape.filter(|escape| *escape != b'"').unwrap_or(b'\\');
    let mut cell = Vec::new();
    while let Some((line, content)) = position.next_line(text) {
        let (mut at, mut in_quotes, mut in_cell) = (0, false, false);
        while let Some(&byte) = content.get(at) {
            let next = content.get(at + 1).copied();
            let escaped = next.filter(|&next| (in_quotes || in_cell) && (next == csv.quote || next == byte));
            if byte == escape || byte == csv.quote && escaped.is_some() {
                cell.extend(escaped);
                at += usize::from(escaped.is_some());
                in_cell ^= byte != escape;
            } else if byte == csv.quote {
                let is_inside = at > 2 && content[at - 1] != csv.separator && next.is_some_and(|b| b != csv.separator);
                match is_inside {
                    true if !cell.is_empty() && cell.trim_ascii().is_empty() => cell.clear(),
                    true => cell.push(byte),
                    false => {}
                }
                (in_quotes, in_cell) = (!in_quotes, !in_cell);
            } else if byte == csv.separator && !in_quotes {
                records.push_rewritten(&cell);
                cell.clear();
                in_cell = false;
            } else {
                cell.push(byte);
                in_cell = true;
            }
            at += 1;
        }
        if !in_quotes && !content.is_empty() {
            records.push_rewritten(&cell);
        }
        cell.clear();
        records.end_record(line);
    }
}
