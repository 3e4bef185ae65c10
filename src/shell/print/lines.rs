//! The formats in which a row's text does not depend on the other rows.

use std::io::Write;

use arrow::array::RecordBatch;
use itertools::Itertools;

use super::pieces::{self, formatters, write_cell};
use crate::output::Rows;
use crate::shell::runner::Flow;
use crate::shell::terminal::{harmless, visible, width};

const LINE_BREAKS: u64 = 1 << b'\n' | 1 << b'\r';

#[derive(Clone, Copy)]
pub struct Separated {
    separator: char,
    /// A value that holds one of these bytes, a bit for each, goes in double quotes.
    quoted_for: u64,
}

impl Separated {
    pub const HIVE: Self = Self { separator: '\t', quoted_for: 0 };
    pub const CSV: Self = Self { separator: ',', quoted_for: 1 << b',' | 1 << b'"' | LINE_BREAKS };
    /// Quotes alone are left as they are, so that arrays and JSON read as they do in Beeline.
    pub const TSV: Self = Self { separator: '\t', quoted_for: 1 << b'\t' | LINE_BREAKS };

    pub fn print(
        self,
        rows: &mut Rows,
        header: Option<Vec<String>>,
        on_terminal: bool,
        out: &mut dyn Write,
    ) -> Flow<usize> {
        let columns = rows.columns().to_vec();
        let line = |names: Vec<String>| {
            names.into_iter().map(|name| self.quoted(&name).unwrap_or(name)).join(&self.separator.to_string()) + "\n"
        };
        // Held back, so that a query that fails at once prints nothing.
        let mut header = header.map(line);
        let mut write = |text: String| -> Flow {
            for text in header.take().into_iter().chain([text]) {
                out.write_all(if on_terminal { harmless(&text) } else { text.as_str().into() }.as_bytes())?;
            }
            Ok(())
        };
        let render = |batch: &RecordBatch| {
            let formatters = formatters(batch, &columns);
            let mut text = String::new();
            for row in 0..batch.num_rows() {
                for values in &formatters {
                    write_cell(values, row, &mut text, |cell| self.quoted(cell));
                    text.push(self.separator);
                }
                text.pop();
                text.push('\n');
            }
            text
        };
        let count = pieces::render(rows, &render, &mut write)?;
        write(String::new())?;
        Ok(count)
    }

    fn quoted(self, cell: &str) -> Option<String> {
        let is_special = |byte: u8| byte < 64 && self.quoted_for & 1 << byte != 0;
        (self.quoted_for != 0 && cell.bytes().any(is_special)).then(|| format!("\"{}\"", cell.replace('"', "\"\"")))
    }
}

/// A line for each value, and an empty line after each row.
pub fn print_vertical(rows: &mut Rows, out: &mut dyn Write) -> Flow<usize> {
    let columns = rows.columns().to_vec();
    let names: Vec<_> = columns.iter().map(|column| visible(&column.name, &[])).collect();
    let widest = names.iter().map(|name| width(name)).max().unwrap_or_default();
    let labels: Vec<_> = names.iter().map(|name| format!("{name}{}", " ".repeat(widest + 2 - width(name)))).collect();
    let render = |batch: &RecordBatch| {
        let formatters = formatters(batch, &columns);
        let (mut text, mut cell) = (String::new(), String::new());
        for row in 0..batch.num_rows() {
            for (label, values) in labels.iter().zip(&formatters) {
                cell.clear();
                values.write(row, &mut cell);
                text.extend([label, &*visible(&cell, &[]), "\n"]);
            }
            text.push('\n');
        }
        text
    };
    pieces::render(rows, &render, &mut |text| Ok(out.write_all(text.as_bytes())?))
}
