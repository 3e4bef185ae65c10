//! Aligned tables of any length. The cells wait in a temporary file until the width of every column is known.

use std::borrow::Cow;
use std::io::{self, Read, Seek, Write};

use arrow::array::RecordBatch;
use itertools::Itertools;
use rayon::prelude::*;
use tempfile::SpooledTempFile;

use super::fit::{self, Column, ELLIPSIS, Limits};
use super::pieces::{self, formatters, write_cell};
use crate::output::Rows;
use crate::shell::interrupt;
use crate::shell::runner::Flow;
use crate::shell::terminal::{visible, width};
use crate::types::{Field, Type};

const BYTES_IN_MEMORY: usize = 16 << 20;
const PIECES_IN_ROUND: usize = 16;
/// In a long table, a value wider than this sticks out, rather than have every other row padded to match it.
const WIDEST_PADDING: usize = 256;
const LONG_TABLE: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Boxed,
    Markdown,
}

impl Style {
    /// The text to show in place of `cell`, if that would break the table.
    fn escaped(self, cell: &str) -> Option<String> {
        if self == Style::Markdown && cell.contains(['|', '\\', '\n']) {
            return Some(visible(&cell.replace('\\', "\\\\").replace('|', "\\|").replace('\n', "<br>"), &[]).into());
        }
        match visible(cell, &[]) {
            Cow::Owned(escaped) => Some(escaped),
            Cow::Borrowed(_) => None,
        }
    }
}

/// The cells of some rows. Each is its length and its width as `u32`s, in `sizes`, and its stretch of `text`.
#[derive(Default)]
struct Cells {
    text: String,
    sizes: Vec<[[u8; 4]; 2]>,
}

impl Cells {
    /// Records the cell that starts at `start` of the text, and gives its width.
    fn close(&mut self, start: usize) -> usize {
        let cell = &self.text[start..];
        let width = width(cell);
        self.sizes.push([cell.len(), width].map(|size| (size as u32).to_ne_bytes()));
        width
    }

    fn iter(&self) -> impl Iterator<Item = (&str, usize)> {
        self.sizes.iter().scan(0, |start, sizes| {
            let [length, width] = sizes.map(|size| u32::from_ne_bytes(size) as usize);
            *start += length;
            Some((&self.text[*start - length..*start], width))
        })
    }
}

struct Spool {
    file: SpooledTempFile,
    /// The bytes of text and the number of cells in each piece.
    pieces: Vec<(usize, usize)>,
}

impl Spool {
    fn write(&mut self, cells: &Cells) -> io::Result<()> {
        self.pieces.push((cells.text.len(), cells.sizes.len()));
        self.file.write_all(cells.text.as_bytes())?;
        self.file.write_all(cells.sizes.as_flattened().as_flattened())
    }

    fn read(mut self) -> io::Result<impl Iterator<Item = io::Result<Cells>>> {
        self.file.rewind()?;
        Ok(self.pieces.into_iter().map(move |(bytes, count)| {
            let (mut text, mut sizes) = (vec![0; bytes], vec![[[0; 4]; 2]; count]);
            self.file.read_exact(&mut text)?;
            self.file.read_exact(sizes.as_flattened_mut().as_flattened_mut())?;
            Ok(Cells { text: simdutf8::basic::from_utf8(&text).map_err(io::Error::other)?.into(), sizes })
        }))
    }
}

pub fn print(rows: &mut Rows, style: Style, limits: Limits, out: &mut dyn Write) -> Flow<usize> {
    let fields = rows.columns().to_vec();
    let mut widths = vec![0; fields.len()];
    let mut spool = Spool { file: SpooledTempFile::new(BYTES_IN_MEMORY), pieces: Vec::new() };
    let mut count = 0;
    let mut first_rows = rows.map_ok(|batch| {
        let wanted = limits.rows.unwrap_or(usize::MAX).saturating_sub(count);
        count += batch.num_rows();
        batch.slice(0, wanted.min(batch.num_rows()))
    });
    let shown = pieces::render(&mut first_rows, &|batch| measure(batch, &fields, style), &mut |(cells, widest)| {
        widths.iter_mut().zip(widest).for_each(|(width, found)| *width = found.max(*width));
        Ok(spool.write(&cells)?)
    })?;

    let mut header = Cells::default();
    let mut columns = Vec::new();
    for (field, values) in fields.iter().zip(widths) {
        let start = header.text.len();
        header.text += style.escaped(&field.name).as_ref().unwrap_or(&field.name);
        let values = if shown > LONG_TABLE { values.min(WIDEST_PADDING) } else { values };
        let may_be_cut = field.ty.is_string() || field.ty.is_nested() || field.ty == Type::Binary;
        columns.push(Column { width: values.max(header.close(start)), values, may_be_cut });
    }
    let widths = fit::widths(&columns, limits.width);
    let layout = Layout { fields: &fields, widths: &widths, cuts: limits.width.is_some() };

    let rule = layout.rule(style);
    let border = if style == Style::Boxed { &*rule } else { "" };
    write!(out, "{border}{}{rule}", layout.lines(&header, false))?;
    for round in &spool.read()?.chunks(PIECES_IN_ROUND) {
        interrupt::check()?;
        let texts: Vec<_> = match &round.collect::<io::Result<Vec<_>>>()?[..] {
            [only] => vec![layout.lines(only, true)],
            several => several.par_iter().map(|cells| layout.lines(cells, true)).collect(),
        };
        texts.iter().try_for_each(|text| out.write_all(text.as_bytes()))?;
    }
    write!(out, "{}{}", if shown > 0 { border } else { "" }, fit::what_is_cut(&columns, &widths, shown, count))?;
    Ok(count)
}

/// The cells of `batch`, and the widest in each column.
fn measure(batch: &RecordBatch, fields: &[Field], style: Style) -> (Cells, Vec<usize>) {
    let formatters = formatters(batch, fields);
    let (mut cells, mut widths) = (Cells::default(), vec![0; fields.len()]);
    for row in 0..batch.num_rows() {
        for ((values, widest), field) in formatters.iter().zip(&mut widths).zip(fields) {
            let start = cells.text.len();
            write_cell(
                values,
                row,
                &mut cells.text,
                |cell| if field.ty.is_numeric() { None } else { style.escaped(cell) },
            );
            *widest = cells.close(start).max(*widest);
        }
    }
    (cells, widths)
}

struct Layout<'a> {
    fields: &'a [Field],
    /// Of the columns that are shown, which are the first ones.
    widths: &'a [usize],
    cuts: bool,
}

impl Layout<'_> {
    fn hides_columns(&self) -> bool {
        self.widths.len() < self.fields.len()
    }

    fn rule(&self, style: Style) -> String {
        let widths = self.widths.iter().copied().chain(self.hides_columns().then_some(ELLIPSIS.len()));
        let corner = if style == Style::Boxed { '+' } else { '|' };
        let stretch = |(width, field): (usize, &Field)| {
            let end = if style == Style::Markdown && field.ty.is_numeric() { ':' } else { '-' };
            format!("{}{end}{corner}", "-".repeat(width + 1))
        };
        format!("{corner}{}\n", widths.zip(self.fields).map(stretch).format(""))
    }

    fn lines(&self, cells: &Cells, aligns_numbers: bool) -> String {
        let mut text = String::with_capacity(2 * cells.text.len());
        for ((cell, width), at) in cells.iter().zip((0..self.fields.len()).cycle()) {
            if let Some(&room) = self.widths.get(at) {
                let (cell, width) = if self.cuts && width > room { fit::cut(cell, room) } else { (cell.into(), width) };
                let padding = room.saturating_sub(width);
                let before = if aligns_numbers && self.fields[at].ty.is_numeric() { padding } else { 0 };
                text.push('|');
                push_spaces(before + 1, &mut text);
                text.push_str(&cell);
                push_spaces(padding - before + 1, &mut text);
            }
            if at + 1 == self.fields.len() {
                text.extend(self.hides_columns().then_some(["| ", ELLIPSIS, " "]).into_iter().flatten());
                text.push_str("|\n");
            }
        }
        text
    }
}

fn push_spaces(count: usize, text: &mut String) {
    const SPACES: &str = "                                ";
    (0..count / SPACES.len()).for_each(|_| text.push_str(SPACES));
    text.push_str(&SPACES[..count % SPACES.len()]);
}
