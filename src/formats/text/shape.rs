//! What the first lines of a file say about all of it, and the check of each record against that.

use itertools::Itertools;
use memchr::memmem;

use super::fault::{Fault, literal};
use super::options::{Delimited, Syntax};
use super::records::{NULL_CELL, Record, Records};
use super::spelling;
use crate::formats::findings::{Finding, Findings};
use crate::types::Field;

/// Separators that are rarely in most lines of a file by chance.
const USUAL_SEPARATORS: [&str; 7] = ["\t", ",", ";", "|", "\x01", "，", "；"];
/// Separators that are only believed when they give as many fields as there are columns.
const RARE_SEPARATORS: [&str; 9] = ["||", "::", " ", ":", "#", "^", "~", "$", "、"];

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Shape {
    /// The column names, as `simplified`.
    names: Vec<Vec<u8>>,
    /// How many cells most records have.
    width: usize,
    /// Whether the records have values beyond the last column.
    has_extras: bool,
    /// False where quotes are plainly part of the values, or the serde deals with them.
    suspects_quotes: bool,
}

impl Shape {
    pub fn new(columns: &[Field]) -> Self {
        let names = columns.iter().map(|column| simplified(column.name.as_bytes())).collect();
        Self { names, width: columns.len(), has_extras: false, suspects_quotes: false }
    }

    /// Learns from the first records after any header. `lines` is their text.
    pub fn learn(
        &mut self,
        sample: &Records,
        lines: &[&[u8]],
        syntax: &Syntax,
        columns: &[Field],
    ) -> Result<(), Fault> {
        let rows: Vec<&Record> = sample.list.iter().filter(|record| !is_empty(sample, record)).collect();
        let counts = rows.iter().counts_by(|record| record.cells as usize);
        let likeliest =
            |(cells, count): &(&usize, &usize)| (**count, std::cmp::Reverse(cells.abs_diff(columns.len())), **cells);
        self.width = counts.iter().max_by_key(likeliest).map_or(columns.len(), |(cells, _)| *cells);
        self.has_extras =
            rows.iter().any(|row| row.cells as usize == self.width && self.first_extra(sample, row).is_some());
        if let Syntax::Delimited(delimited) = syntax {
            let has_bare_quote = |cell: &[u8]| matches!(cell.trim_ascii(), [first, inner @ .., _] if *first != b'"' && inner.contains(&b'"'));
            let is_own =
                |row: &&&Record| row.cells as usize == self.width && sample.cells(row).all(|cell| !is_quoted(cell));
            let quotes_are_plain = rows.iter().filter(is_own).any(|row| sample.cells(row).any(has_bare_quote));
            self.suspects_quotes = delimited.separators[0] != [1] && columns.len() > 1 && !quotes_are_plain;
        }
        let Some(first) = rows.first() else { return Ok(()) };
        self.check_order(sample, first)?;
        let lines: Vec<(u32, &[u8])> =
            rows.iter().filter_map(|row| Some((row.line, *lines.get(row.line as usize)?))).collect();
        let is_regular = counts.len() == 1 && self.width > 1;
        self.check_separator(&lines, is_regular, syntax, columns)
    }

    /// Whether a record repeats the column names, or as many of them as it has cells.
    pub fn is_header(&self, records: &Records, record: &Record) -> bool {
        let named =
            records.cells(record).zip(&self.names).take_while(|(cell, name)| simplified(cell) == **name).count();
        let is_whole = named == self.names.len() || records.cells(record).skip(named).all(is_blank);
        is_whole && named >= self.names.len().min(2) && self.names.iter().any(|name| !name.is_empty())
    }

    /// Drops the records that are not rows, and those from the first faulty one on.
    pub fn sift(&self, records: &mut Records, syntax: &Syntax, findings: &mut Findings) -> Result<(), Fault> {
        let has_quotes = self.suspects_quotes && records.holds(b'"');
        let is_regular = self.width == self.names.len() && !has_quotes;
        let initial = self.names.first().and_then(|name| name.first()).copied().unwrap_or(b'"');
        let mut kept = 0;
        for index in 0..records.list.len() {
            let record = records.list[index];
            let is_plain = is_regular
                && record.cells as usize == self.width
                && records.cell(&record, 0).is_some_and(|cell| self.is_plain_start(cell, initial));
            let is_row = match is_plain {
                true => true,
                false => (self.examine(records, &record, has_quotes, syntax, findings))
                    .inspect_err(|_| records.list.truncate(kept))?,
            };
            records.list[kept] = record;
            kept += usize::from(is_row);
        }
        records.list.truncate(kept);
        Ok(())
    }

    /// A quick test that a record which starts with `cell` is neither empty nor a header.
    #[inline]
    fn is_plain_start(&self, cell: &[u8], initial: u8) -> bool {
        cell.first().is_some_and(|byte| byte.is_ascii_alphanumeric() && byte.to_ascii_lowercase() != initial)
            || !is_blank(cell) && !self.may_start_header(cell)
    }

    fn may_start_header(&self, cell: &[u8]) -> bool {
        let cell = cell.strip_prefix(BYTE_ORDER_MARK).unwrap_or(cell);
        self.names.len() > 1 && significant(cell).eq(self.names[0].iter().copied())
    }

    /// Whether a record is a row.
    fn examine(
        &self,
        records: &Records,
        record: &Record,
        has_quotes: bool,
        syntax: &Syntax,
        findings: &mut Findings,
    ) -> Result<bool, Fault> {
        let (cells, columns) = (record.cells as usize, self.names.len());
        let skipped = if columns > 1 && is_empty(records, record) {
            Some(if cells > 1 { Finding::EmptyRow } else { Finding::BlankLine })
        } else {
            let is_header = records.cell(record, 0).is_some_and(|cell| self.may_start_header(cell))
                && self.is_header(records, record);
            is_header.then_some(Finding::Header)
        };
        if let Some(finding) = skipped {
            findings.add(finding, 1);
            return Ok(false);
        }
        if has_quotes && let Some(column) = (0..cells).find(|&column| opens_quotation(records, record, column)) {
            let value = records.cell(record, column).unwrap_or_default();
            return Err(quoted_csv(record.line, syntax).in_cell(column, value));
        }
        let extra = self.first_extra(records, record);
        if self.has_extras && cells != self.width || !self.has_extras && extra.is_some() {
            return Err(self.uneven(records, record, extra, syntax));
        }
        if cells == 1 && self.width > 1 {
            let line = records.rest(record, 0);
            let gives_columns = |separator: &&str| count(line, separator) + 1 == columns;
            if let Some(separator) = USUAL_SEPARATORS.into_iter().filter(|s| !is_own(s, syntax)).find(gives_columns) {
                return Err(other_separator(record.line, line, separator, syntax));
            }
        }
        match cells.cmp(&columns) {
            std::cmp::Ordering::Less => findings.add(Finding::ShortLine, 1),
            std::cmp::Ordering::Equal => {}
            _ => findings.add(if self.has_extras { Finding::LongLine } else { Finding::TrailingSeparator }, 1),
        }
        Ok(true)
    }

    fn first_extra(&self, records: &Records, record: &Record) -> Option<usize> {
        (self.names.len()..record.cells as usize).find(|&index| !records.cell(record, index).is_some_and(is_blank))
    }

    fn uneven(&self, records: &Records, record: &Record, extra: Option<usize>, syntax: &Syntax) -> Fault {
        let (cells, columns) = (record.cells as usize, self.names.len());
        let fix = match syntax {
            _ if cells < self.width => {
                "the other lines have values that the table has no columns for: declare them, or see \
                                        whether a value there holds the separator"
            }
            Syntax::Csv(_) => "a value probably holds the separator: put it in quotes",
            _ => {
                "a value probably holds the separator: escape it and add ESCAPED BY '\\\\', or quote it and use \
                  ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'"
            }
        };
        let counts = match self.width {
            width if width == columns || !self.has_extras => format!("{cells} fields, and the table {columns} columns"),
            width => format!("{cells} fields, the other lines {width}, and the table {columns} columns"),
        };
        match extra.filter(|_| cells > self.width).map(|extra| extra.max(self.width)) {
            Some(column) => Fault::new(record.line, &format!("is a field too many: the line has {counts}"), fix)
                .in_cell(column, records.cell(record, column).unwrap_or_default()),
            None => Fault::new(record.line, &format!("has {counts}"), fix).showing(records.rest(record, 0)),
        }
    }

    /// A header with the columns in another order means that every value would land in the wrong column.
    fn check_order(&self, records: &Records, record: &Record) -> Result<(), Fault> {
        let cells: Vec<_> = records.cells(record).map(simplified).collect();
        let known: hashbrown::HashSet<_> = cells.iter().collect();
        let misplaced = cells.iter().zip(&self.names).position(|(cell, name)| cell != name);
        match misplaced.filter(|_| self.names.len() > 1 && self.names.iter().all(|name| known.contains(name))) {
            Some(column) => {
                let fix = "fields are matched to columns by position: declare the columns in the header's order";
                let fault = Fault::new(record.line, "is in a header that has the columns in another order", fix);
                Err(fault.in_cell(column, records.cell(record, column).unwrap_or_default()))
            }
            None => Ok(()),
        }
    }

    fn check_separator(
        &self,
        lines: &[(u32, &[u8])],
        is_regular: bool,
        syntax: &Syntax,
        columns: &[Field],
    ) -> Result<(), Fault> {
        let in_most =
            |test: &dyn Fn(&[u8]) -> bool| 2 * lines.iter().filter(|(_, line)| test(line)).count() > lines.len();
        let gives_columns = |separator: &&str| in_most(&|line| count(line, separator) + 1 == columns.len());
        let is_present = |separator: &&str| in_most(&|line| count(line, separator) > 0);
        let nested = columns.first().is_some_and(|column| column.ty.is_nested());
        let usual = || USUAL_SEPARATORS.into_iter().filter(|separator| !is_own(separator, syntax));
        let found = match syntax {
            Syntax::Delimited(Delimited { unused_separator: Some(whole), .. }) if is_present(&whole.as_str()) => {
                Some(whole.as_str())
            }
            _ if columns.len() < 2 || self.width == columns.len() => None,
            _ if self.width > 1 => RARE_SEPARATORS[..2]
                .iter()
                .copied()
                .chain(usual().filter(|_| !is_regular))
                .filter(|s| !is_own(s, syntax))
                .find(gives_columns),
            _ => (usual().chain(RARE_SEPARATORS).find(gives_columns))
                .or_else(|| usual().filter(|_| !nested).find(is_present)),
        };
        let shown =
            found.and_then(|separator| Some((separator, lines.iter().find(|(_, line)| count(line, separator) > 0)?)));
        shown.map_or(Ok(()), |(separator, (line, text))| Err(other_separator(*line, text, separator, syntax)))
    }
}

/// A name without its letter case, punctuation, or the `table.` that Hive prints before it.
fn simplified(name: &[u8]) -> Vec<u8> {
    significant(name.strip_prefix(BYTE_ORDER_MARK).unwrap_or(name)).collect()
}

fn significant(name: &[u8]) -> impl Iterator<Item = u8> {
    let name = name.rsplit(|byte| *byte == b'.').next().unwrap_or(name);
    name.iter().filter(|byte| !matches!(byte, b' ' | b'_' | b'-' | b'"')).map(u8::to_ascii_lowercase)
}

pub fn is_blank(cell: &[u8]) -> bool {
    !cell.first().is_some_and(u8::is_ascii_graphic) && (cell == NULL_CELL || spelling::trim(cell).is_empty())
}

pub fn is_empty(records: &Records, record: &Record) -> bool {
    records.cells(record).all(is_blank)
}

fn is_quoted(cell: &[u8]) -> bool {
    cell.trim_ascii_start().starts_with(b"\"")
}

/// Whether a cell starts a quotation as CSV writes it, and not one like `"Hi" he said`.
fn opens_quotation(records: &Records, record: &Record, column: usize) -> bool {
    let Some([b'"', inner @ ..]) = records.cell(record, column).map(<[u8]>::trim_ascii) else { return false };
    let inner = inner
        .strip_suffix(b"\"")
        .filter(|_| inner.iter().rev().take_while(|b| **b == b'"').count() % 2 == 1)
        .unwrap_or(inner);
    let runs = inner.chunk_by(|a, b| *b == b'"' && matches!(a, b'"' | b'\\'));
    runs.filter(|run| run[0] == b'"').all(|run| run.len() % 2 == 0)
}

fn count(line: &[u8], separator: &str) -> usize {
    memmem::find_iter(line, separator).count()
}

fn is_own(separator: &str, syntax: &Syntax) -> bool {
    match syntax {
        Syntax::Delimited(delimited) => delimited.separators[0] == separator.as_bytes(),
        Syntax::Csv(csv) => [csv.separator] == separator.as_bytes(),
        Syntax::Json(_) | Syntax::Regex(_) => true,
    }
}

fn other_separator(line: u32, text: &[u8], separator: &str, syntax: &Syntax) -> Fault {
    let found = literal(separator.as_bytes());
    let (own, fix) = match syntax {
        Syntax::Csv(csv) => (vec![csv.separator], format!("set SERDEPROPERTIES ('separatorChar' = {found})")),
        Syntax::Delimited(delimited) if separator.chars().count() == 1 => (
            delimited.separators[0].clone(),
            format!("create the table with ROW FORMAT DELIMITED FIELDS TERMINATED BY {found}"),
        ),
        Syntax::Delimited(delimited) => {
            let serde = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.MultiDelimitSerDe'";
            (delimited.separators[0].clone(), format!("use {serde} WITH SERDEPROPERTIES ('field.delim' = {found})"))
        }
        Syntax::Json(_) | Syntax::Regex(_) => Default::default(),
    };
    let problem = format!("seems to be fields separated by {found}, and the table's separator is {}", literal(&own));
    Fault::new(line, &problem, &fix).in_cell(0, text)
}

fn quoted_csv(line: u32, syntax: &Syntax) -> Fault {
    let mut fix =
        "the file seems to be quoted CSV: use ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'".to_owned();
    if let Syntax::Delimited(Delimited { separators, .. }) = syntax
        && separators[0] != b","
    {
        fix += &format!(" WITH SERDEPROPERTIES ('separatorChar' = {})", literal(&separators[0]));
    }
    Fault::new(line, "is in quotes, which mean nothing to a plain delimited table", &fix)
}
