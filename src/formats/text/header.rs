//! Recognises a line that repeats the column names.

use hashbrown::HashMap;

use super::fault::Fault;
use super::records::{Record, Records};
use crate::types::Field;

/// The position of each column by its `simplified` name.
pub struct Names(HashMap<Vec<u8>, usize>);

impl Names {
    pub fn new(columns: &[Field]) -> Self {
        Self(columns.iter().enumerate().map(|(index, column)| (simplified(column.name.as_bytes()), index)).collect())
    }

    /// Whether most cells of a record name columns. It is a fault if one of them is not in its column's place, since
    /// every value below it would land in the wrong column.
    pub fn is_header(&self, records: &Records, record: &Record) -> Result<bool, Fault> {
        let cells = records.cells(record).map(simplified).enumerate().filter(|(_, name)| !name.is_empty());
        let places: Vec<_> = cells.map(|(place, name)| (place, self.0.get(&name).copied())).collect();
        let named = places.iter().filter(|(_, column)| column.is_some()).count();
        if named < self.0.len().min(2) || 2 * named <= places.len().min(self.0.len()) {
            return Ok(false);
        }
        let Some(&(place, _)) = places.iter().find(|(place, column)| column.is_some_and(|own| own != *place)) else {
            return Ok(true);
        };
        let problem = "is in a header that has other columns than the table, or has them in another order";
        let fix = "fields are matched to columns by position: declare the columns as the header has them";
        Err(Fault::new(record.line, problem, fix).in_cell(place, records.cell(record, place).unwrap_or_default()))
    }
}

/// A name without its letter case, its punctuation, or the `table.` that Hive prints before it.
pub fn simplified(name: &[u8]) -> Vec<u8> {
    significant(name).collect()
}

pub fn significant(name: &[u8]) -> impl Iterator<Item = u8> {
    let name = name.strip_prefix("\u{feff}".as_bytes()).unwrap_or(name);
    let name = name.rsplit(|byte| *byte == b'.').next().unwrap_or(name);
    let is_kept = |byte: &&u8| !matches!(byte, b' ' | b'_' | b'-' | b'"' | b'#' | b'\0' | 0xff);
    name.iter().filter(is_kept).map(u8::to_ascii_lowercase)
}
