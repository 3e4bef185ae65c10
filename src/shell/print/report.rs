//! A table that is read whole, such as a plan: its cells keep their lines, and wrap to fit the terminal.

use std::io::Write;

use arrow::array::RecordBatch;
use comfy_table::presets::ASCII_FULL_CONDENSED;
use comfy_table::{Cell, CellAlignment, ContentArrangement, LineStyle, Table};

use super::pieces::{self, formatters};
use crate::output::Rows;
use crate::shell::runner::Flow;
use crate::shell::terminal::visible;
use crate::types::Field;
use crate::types::text::Formatter;

pub fn print(rows: &mut Rows, width: Option<usize>, out: &mut dyn Write) -> Flow<usize> {
    let fields = rows.columns().to_vec();
    let mut table = Table::new();
    table.load_style(ASCII_FULL_CONDENSED.header_separator(LineStyle::new('+', '-', '+', '+')));
    table.set_header(fields.iter().map(|field| visible(&field.name, &[])));
    if let Some(width) = width {
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width.try_into().unwrap_or(u16::MAX));
    }
    let render = |batch: &RecordBatch| -> Vec<Vec<Cell>> {
        let formatters = formatters(batch, &fields);
        let cells = |row| formatters.iter().zip(&fields).map(|(values, field)| cell(values, field, row)).collect();
        (0..batch.num_rows()).map(cells).collect()
    };
    let count = pieces::render(rows, &render, &mut |piece| {
        table.add_rows(piece);
        Ok(())
    })?;
    // An empty table ends with the line under its header.
    table.lines().take(if count == 0 { 3 } else { usize::MAX }).try_for_each(|line| writeln!(out, "{line}"))?;
    Ok(count)
}

fn cell(values: &Formatter, field: &Field, row: usize) -> Cell {
    let mut text = String::new();
    values.write(row, &mut text);
    let alignment = if field.ty.is_numeric() { CellAlignment::Right } else { CellAlignment::Left };
    Cell::new(visible(&text.replace('\t', "  "), &['\n'])).set_alignment(alignment)
}
