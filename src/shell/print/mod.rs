//! Rows as text, in each output format.

mod fit;
mod json;
mod lines;
mod pieces;
mod report;
mod table;

use std::io::Write;

use self::fit::Limits;
use self::lines::Separated;
use self::table::Style;
use super::runner::Flow;
use super::terminal::harmless;
use crate::output::{Purpose, Rows};
use crate::settings::{OutputFormat, Settings};

pub struct Printer {
    format: OutputFormat,
    has_header: bool,
    qualifies_names: bool,
    on_terminal: bool,
    limits: Limits,
}

impl Printer {
    pub fn new(settings: &Settings, on_terminal: bool) -> Self {
        const HEADER: &str = "hive.cli.print.header";
        let format = OutputFormat::of(settings);
        let has_header = if settings.is_set(HEADER) { settings.is_true(HEADER) } else { format != OutputFormat::Hive };
        let limits = if on_terminal { Limits::of_terminal(settings) } else { Limits::NONE };
        let qualifies_names =
            format == OutputFormat::Hive && settings.is_true("hive.resultset.use.unique.column.names");
        Self { format, has_header, qualifies_names, on_terminal, limits }
    }

    /// Prints the result at `position` among those of its statement, and gives its number of rows.
    ///
    /// In the formats that programs read, its title and notes go to `remarks` instead.
    pub fn print(
        &self,
        mut rows: Rows,
        position: usize,
        out: &mut dyn Write,
        remarks: &mut Vec<String>,
    ) -> Flow<usize> {
        let is_for_programs = matches!(self.format, OutputFormat::Csv2 | OutputFormat::Tsv2 | OutputFormat::Json);
        let mut tell = |lines: Vec<String>, out: &mut dyn Write| {
            if is_for_programs {
                remarks.extend(lines);
                return Ok(());
            }
            lines.iter().try_for_each(|line| writeln!(out, "{}", fit::wrapped(&harmless(line), self.limits.width)))
        };
        if position > 0 && !is_for_programs {
            writeln!(out)?;
        }
        tell(rows.title.take().into_iter().collect(), out)?;
        let count = self.print_rows(&mut rows, out)?;
        tell(rows.notes, out)?;
        Ok(count)
    }

    fn print_rows(&self, rows: &mut Rows, out: &mut dyn Write) -> Flow<usize> {
        let header = self.has_header.then(|| {
            let qualified = rows.hive_header.take().filter(|_| self.qualifies_names);
            qualified.unwrap_or_else(|| rows.columns().iter().map(|column| column.name.clone()).collect())
        });
        let mut separated = |style: Separated, rows, header| style.print(rows, header, self.on_terminal, out);
        match self.format {
            _ if rows.purpose == Purpose::Lines => separated(Separated::HIVE, rows, None),
            OutputFormat::Hive => separated(Separated::HIVE, rows, header),
            OutputFormat::Csv2 => separated(Separated::CSV, rows, header),
            OutputFormat::Tsv2 => separated(Separated::TSV, rows, header),
            OutputFormat::Vertical => lines::print_vertical(rows, out),
            OutputFormat::Json => json::print(rows, self.on_terminal, out),
            OutputFormat::Markdown => table::print(rows, Style::Markdown, Limits::NONE, out),
            OutputFormat::Table if rows.purpose == Purpose::Report => report::print(rows, self.limits.width, out),
            OutputFormat::Table => table::print(rows, Style::Boxed, self.limits, out),
        }
    }
}
