//! Signs that a file has another separator than its table, or quotes that the table knows nothing of.

use memchr::memmem;

use super::fault::{Fault, literal};
use super::options::{Delimited, Syntax};
use crate::types::Field;

/// Separators that are rarely in most lines of a file by chance.
const USUAL_SEPARATORS: [&str; 7] = ["\t", ",", ";", "|", "\x01", "，", "；"];
/// These are only believed when they give as many fields as there are columns.
const DOUBLED_SEPARATORS: [&str; 2] = ["||", "::"];
const RARE_SEPARATORS: [&str; 7] = [" ", ":", "#", "^", "~", "$", "、"];

pub const OPEN_CSV: &str = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'";

/// The first lines of a file, as the table's separator splits them.
pub struct Sample<'a> {
    /// With their numbers.
    pub lines: Vec<(u32, &'a [u8])>,
    /// How many cells most of them have.
    pub width: usize,
    /// Whether all of them have that many.
    pub is_regular: bool,
}

pub fn check_separator(sample: &Sample, syntax: &Syntax, columns: &[Field]) -> Result<(), Fault> {
    let Sample { lines, width, is_regular } = sample;
    let in_most = |test: &dyn Fn(&[u8]) -> bool| 2 * lines.iter().filter(|(_, line)| test(line)).count() > lines.len();
    let gives_columns = |separator: &&str| in_most(&|line| count(line, separator) + 1 == columns.len());
    let is_present = |separator: &&str| in_most(&|line| count(line, separator) > 0);
    let doubled = || DOUBLED_SEPARATORS.into_iter().filter(|separator| !is_own(separator, syntax));
    let found = match syntax {
        Syntax::Delimited(Delimited { unused_separator: Some(whole), .. }) if is_present(&whole.as_str()) => {
            Some(whole.as_str())
        }
        _ if columns.len() < 2 || *width == columns.len() => None,
        _ if *width > 1 && *is_regular => doubled().find(gives_columns),
        _ if *width > 1 => doubled().chain(others(syntax)).find(gives_columns),
        // A nested first column may well be all that the lines have, with separators of its own.
        _ => (others(syntax).chain(doubled()).chain(RARE_SEPARATORS).find(gives_columns))
            .or_else(|| others(syntax).filter(|_| !columns[0].ty.is_nested()).find(is_present)),
    };
    let Some(separator) = found else { return Ok(()) };
    let example = lines.iter().find(|(_, line)| count(line, separator) > 0);
    example.map_or(Ok(()), |(line, text)| Err(other_separator(*line, text, separator, syntax)))
}

/// For a line that the table's separator does not split at all, among others that it does.
pub fn check_unsplit_line(line: u32, text: &[u8], syntax: &Syntax, columns: usize) -> Result<(), Fault> {
    let found = others(syntax).find(|separator| count(text, separator) + 1 == columns);
    found.map_or(Ok(()), |separator| Err(other_separator(line, text, separator, syntax)))
}

fn others(syntax: &Syntax) -> impl Iterator<Item = &'static str> {
    USUAL_SEPARATORS.into_iter().filter(|separator| !is_own(separator, syntax))
}

fn count(line: &[u8], separator: &str) -> usize {
    memmem::find_iter(line, separator).count()
}

fn own_separator(syntax: &Syntax) -> &[u8] {
    match syntax {
        Syntax::Delimited(delimited) => &delimited.separators[0],
        Syntax::Csv(csv) => std::slice::from_ref(&csv.separator),
        Syntax::Json(_) | Syntax::Regex(_) => &[],
    }
}

fn is_own(separator: &str, syntax: &Syntax) -> bool {
    own_separator(syntax) == separator.as_bytes()
}

fn other_separator(line: u32, text: &[u8], separator: &str, syntax: &Syntax) -> Fault {
    let (found, own) = (literal(separator.as_bytes()), literal(own_separator(syntax)));
    let fix = match syntax {
        Syntax::Csv(_) if separator.len() == 1 => format!("set SERDEPROPERTIES ('separatorChar' = {found})"),
        _ if separator.chars().count() == 1 => {
            format!("create the table with ROW FORMAT DELIMITED FIELDS TERMINATED BY {found}")
        }
        _ => format!(
            "use ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.MultiDelimitSerDe' \
             WITH SERDEPROPERTIES ('field.delim' = {found})"
        ),
    };
    let problem = format!("seems to be fields separated by {found}, and the table's separator is {own}");
    Fault::new(line, &problem, &fix).in_cell(0, text)
}

/// Whether a cell has a quote within it and none before it, which no writer of CSV would leave.
pub fn has_bare_quote(cell: &[u8]) -> bool {
    matches!(cell.trim_ascii(), [first, inner @ .., _] if *first != b'"' && inner.contains(&b'"'))
}

/// Whether a cell starts a quotation as CSV writes it, and not one like `"Hi" he said`.
pub fn opens_quotation(cell: &[u8]) -> bool {
    let [b'"', rest @ ..] = cell.trim_ascii() else { return false };
    let is_closed = rest.iter().rev().take_while(|byte| **byte == b'"').count() % 2 == 1;
    let inner = &rest[..rest.len() - usize::from(is_closed)];
    let runs = inner.chunk_by(|before, byte| *byte == b'"' && matches!(before, b'"' | b'\\'));
    runs.filter(|run| run[0] == b'"').all(|run| run.len() % 2 == 0)
}

pub fn quoted_csv(line: u32, syntax: &Syntax) -> Fault {
    let mut fix = format!("the file seems to be quoted CSV: use {OPEN_CSV}");
    if !is_own(",", syntax) {
        fix += &format!(" WITH SERDEPROPERTIES ('separatorChar' = {})", literal(own_separator(syntax)));
    }
    Fault::new(line, "is in quotes, which mean nothing to a plain delimited table", &fix)
}
