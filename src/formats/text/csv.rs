//! Splits quoted CSV: as people's tools mean it, or as Hive's parser reads it.

use memchr::memchr2;

use super::fault::{Fault, literal};
use super::lines::{self, Position};
use super::options::Csv;
use super::records::{NULL_CELL, Records};

/// Splits the records that start before `end`. Quotes may hold line ends. A cell with nothing in it, not even quotes,
/// becomes `NULL_CELL`.
pub fn split(text: &[u8], end: usize, csv: &Csv, position: &mut Position, records: &mut Records) -> Result<(), Fault> {
    while position.offset < end {
        records.begin_rewritten(position.line);
        split_record(text, csv, position, records).inspect_err(|_| _ = records.list.pop())?;
    }
    Ok(())
}

fn split_record(text: &[u8], csv: &Csv, position: &mut Position, records: &mut Records) -> Result<(), Fault> {
    let Position { offset: start, line } = *position;
    let skip_spaces = |at: usize| at + text[at..].iter().take_while(|&&b| b == b' ' && b != csv.separator).count();
    let ends_cell = |byte: &u8| *byte == csv.separator || matches!(byte, b'\n' | b'\r');
    let (mut at, mut has_quotes) = (start, false);
    for column in 0.. {
        let opening = skip_spaces(at);
        if text.get(opening) == Some(&csv.quote) {
            has_quotes = true;
            let fault = |fault: Fault| fault.in_cell(column, &text[opening..lines::end_of_line(text, opening).0]);
            let closed = unquote(text, opening + 1, csv, records.pending_cell());
            at = skip_spaces(closed.ok_or_else(|| fault(unclosed(line)))?);
            if let Some(&next) = text.get(at).filter(|next| !ends_cell(next)) {
                return Err(fault(text_after_quote(line, next)));
            }
        } else {
            let length = text[at..].iter().position(ends_cell).unwrap_or(text.len() - at);
            copy_unquoted(&text[at..at + length], csv, records.pending_cell());
            at += length;
        }
        records.end_cell();
        if text.get(at) != Some(&csv.separator) {
            break;
        }
        at += 1;
    }
    let inner_lines = if has_quotes { lines::count_ends(&text[start..at]) as u32 } else { 0 };
    *position = Position { offset: at + lines::terminator_length(&text[at..]), line: line + inner_lines + 1 };
    Ok(())
}

/// Copies the value that starts at `at`, and gives the offset after its closing quote.
#[inline]
fn unquote(text: &[u8], mut at: usize, csv: &Csv, into: &mut Vec<u8>) -> Option<usize> {
    let escape = csv.escape_in_quotes();
    loop {
        let found = at + memchr2(csv.quote, escape, &text[at..])?;
        into.extend_from_slice(&text[at..found]);
        let (kept, length) = match (text[found], text.get(found + 1).copied()) {
            (byte, Some(next)) if next == csv.quote || next == escape && byte == escape => (next, 2),
            (byte, _) if byte == csv.quote => return Some(found + 1),
            (lone_escape, _) => (lone_escape, 1),
        };
        into.push(kept);
        at = found + length;
    }
}

#[inline]
fn copy_unquoted(cell: &[u8], csv: &Csv, into: &mut Vec<u8>) {
    let Some(escape) = csv.escape.filter(|escape| *escape != csv.quote && cell.contains(escape)) else {
        return into.extend_from_slice(if cell.is_empty() { NULL_CELL } else { cell });
    };
    let mut bytes = cell.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        into.push(bytes.next_if(|&next| byte == escape && (next == escape || next == csv.quote)).unwrap_or(byte));
    }
}

const QUOTES_IN_VALUES: &str = "a quote inside a value must be doubled; if a backslash in this file is only a backslash, \
                                set SERDEPROPERTIES ('escapeChar' = '\"')";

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
    while let Some((_, content, line)) = position.next_line(text) {
        records.begin_rewritten(line);
        let mut cell = Vec::new();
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
                records.pending_cell().append(&mut cell);
                records.end_cell();
                in_cell = false;
            } else {
                cell.push(byte);
                in_cell = true;
            }
            at += 1;
        }
        if !in_quotes && !content.is_empty() {
            records.pending_cell().append(&mut cell);
            records.end_cell();
        }
    }
}
