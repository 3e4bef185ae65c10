//! Finds where the rows of a text file start and end, between its title, header and footer.

use std::ops::Range;

use itertools::Itertools;

use super::fault::{Fault, literal};
use super::header::{Names, simplified};
use super::options::Syntax;
use super::pieces::TextFile;
use super::shape::{Header, Shape};
use super::spelling::is_blank;
use super::splitter::Splitter;
use super::strings::Source;
use super::{charset, json, lines};
use crate::error::Result;
use crate::formats::findings::Finding;

/// About as much as `Splitter` takes in one block.
const SAMPLE_SIZE: u64 = 24 << 10;
/// How far down a header is looked for.
const MOST_TITLE_LINES: usize = 30;

/// The bytes that hold rows. A careful reading also learns their shape, and refuses a file that is not the table's.
pub fn find_rows(file: &mut TextFile, start: u64) -> Result<Range<u64>> {
    let mut rows = start..file.input.size();
    let blank_above = skip(file, &mut rows, Edge::Top, file.format.header_lines)?;
    let blank_below = skip(file, &mut rows, Edge::Bottom, file.format.footer_lines)?;
    if !file.careful {
        return Ok(rows);
    }
    check_encoding(file, &rows)?;
    match &file.format.syntax {
        Syntax::Json(options) => check_keys(file, &rows, &json::Decoder::new(options, &file.columns))?,
        Syntax::Regex(_) => {}
        Syntax::Delimited(_) | Syntax::Csv(_) => {
            let header = skip_header(file, &mut rows)?;
            skip_strays(file, &mut rows, Edge::Top, blank_above)?;
            skip_strays(file, &mut rows, Edge::Bottom, blank_below)?;
            file.shape = learn_shape(file, &rows, header)?;
        }
    }
    Ok(rows)
}

#[derive(Clone, Copy)]
enum Edge {
    Top,
    Bottom,
}

/// The line at one edge of `rows`, and the rest.
fn peel(file: &TextFile, rows: &Range<u64>, edge: Edge) -> Result<(Source, Range<u64>)> {
    let (line, rest) = match edge {
        Edge::Top => {
            let cut = lines::next_start(&file.input, rows.start)?.min(rows.end);
            (rows.start..cut, cut..rows.end)
        }
        Edge::Bottom => {
            let cut = lines::last_start(&file.input, rows.clone())?;
            (cut..rows.end, rows.start..cut)
        }
    };
    Ok((file.source(line)?, rest))
}

/// Skips `count` lines, and gives how many of them were blank.
fn skip(file: &TextFile, rows: &mut Range<u64>, edge: Edge, count: usize) -> Result<usize> {
    let mut blank = 0;
    for _ in 0..count {
        if rows.is_empty() {
            break;
        }
        let line;
        (line, *rows) = peel(file, rows, edge)?;
        blank += usize::from(line.text.trim_ascii().is_empty());
    }
    Ok(blank)
}

/// Blank lines may or may not have been meant in the count of header or footer lines. So in their stead up to `count`
/// more lines are skipped, but only such as could not be rows.
fn skip_strays(file: &mut TextFile, rows: &mut Range<u64>, edge: Edge, mut count: usize) -> Result<()> {
    while count > 0 && !rows.is_empty() {
        let (line, rest) = peel(file, rows, edge)?;
        if !line.text.trim_ascii().is_empty() {
            if is_row(file, &line) {
                break;
            }
            count -= 1;
        }
        file.skipped.add(Finding::BlankLine, 1);
        *rows = rest;
    }
    Ok(())
}

/// Whether a line has values of the columns' types, and enough of them not to be a title such as `Exported,today`.
fn is_row(file: &TextFile, line: &Source) -> bool {
    let records = first_block(file, line).records;
    let values = records.list.iter().flat_map(|record| records.cells(record)).filter(|cell| !is_blank(cell)).count();
    let is_typed = file.columns.iter().take(values).any(|column| !column.ty.is_string());
    let is_full = 2 * values > file.columns.len() || is_typed && values > 1;
    is_full && file.decode_text(line, &[], true).is_ok()
}

fn sample(file: &TextFile, rows: &Range<u64>) -> Result<Range<u64>> {
    Ok(rows.start..lines::next_start(&file.input, rows.start + SAMPLE_SIZE)?.min(rows.end))
}

/// A fault is left for the piece to report, since a sample may end anywhere.
fn first_block<'a>(file: &'a TextFile, source: &'a Source) -> Splitter<'a> {
    let mut splitter = file.splitter(source);
    _ = splitter.next_block();
    splitter
}

/// Skips a line that repeats the column names, and the title above it. Nothing is skipped if a row comes first.
fn skip_header(file: &mut TextFile, rows: &mut Range<u64>) -> Result<Option<Header>> {
    let (names, mut rest, mut skipped) = (Names::new(&file.columns), rows.clone(), file.skipped.clone());
    for _ in 0..=MOST_TITLE_LINES {
        let (start, line);
        (start, (line, rest)) = (rest.start, peel(file, &rest, Edge::Top)?);
        let records = first_block(file, &line).records;
        match records.list.first() {
            Some(record) if names.is_header(&records, record).map_err(|fault| file.error(fault, start))? => {
                let first_cell = simplified(records.cell(record, 0).unwrap_or_default());
                skipped.add(Finding::Header, 1);
                (*rows, file.skipped) = (rest, skipped);
                return Ok(Some(Header { names, first_cell }));
            }
            _ if rest.is_empty() || is_row(file, &line) => break,
            Some(record) if records.cells(record).all(is_blank) => skipped.add(Finding::BlankLine, 1),
            _ => skipped.add(Finding::TitleLine, 1),
        }
    }
    Ok(None)
}

fn learn_shape(file: &TextFile, rows: &Range<u64>, header: Option<Header>) -> Result<Shape> {
    let source = file.source(sample(file, rows)?)?;
    Shape::of_sample(&first_block(file, &source).records, header, &file.format.syntax, &file.columns)
        .map_err(|fault| file.error(fault, rows.start))
}

/// UTF-8 mostly decodes as GBK or Latin-1 without a fault, into nonsense.
fn check_encoding(file: &TextFile, rows: &Range<u64>) -> Result<()> {
    if file.encoding == encoding_rs::UTF_8 {
        return Ok(());
    }
    let end = lines::next_start(&file.input, rows.start + (1 << 20))?.min(rows.end);
    let bytes = file.input.read(rows.start..end)?;
    let Some(offset) = charset::utf8_in_disguise(&bytes, file.encoding) else { return Ok(()) };
    let line = lines::count_ends(&bytes[..offset]);
    let problem = format!("is UTF-8 text, and the table's encoding is {}", file.encoding.name());
    let fault = Fault::new(line as u32, &problem, "set TBLPROPERTIES ('serialization.encoding' = 'UTF-8')");
    Err(file.error(fault.showing(lines::each(&bytes).nth(line).unwrap_or_default()), rows.start))
}

/// Objects that have none of the table's columns would be a table of NULLs.
fn check_keys(file: &TextFile, rows: &Range<u64>, decoder: &json::Decoder) -> Result<()> {
    let source = file.source(sample(file, rows)?)?;
    let objects = (0..).zip(lines::each(&source.text)).filter(|(_, text)| !text.trim_ascii().is_empty());
    let foreign: Option<Vec<_>> = objects.map(|(line, text)| Some((line, decoder.foreign_keys(text)?))).collect();
    let Some((line, keys)) = foreign.as_ref().and_then(|objects| objects.first()) else { return Ok(()) };
    let problem = format!(
        "none of the keys {} names a column",
        keys.iter().take(8).map(|key| literal(key.as_bytes())).join(", ")
    );
    let fix = "name the columns after the keys, or set SERDEPROPERTIES ('mapping.COLUMN' = 'KEY')";
    Err(file.error(Fault::new(*line, &problem, fix), rows.start))
}
