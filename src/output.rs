//! What a statement gives back.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringViewArray};
use arrow::datatypes::Schema;

use crate::error::Result;
use crate::types::{Field, Type, arrow_fields};

#[derive(Default)]
pub struct Output {
    /// Remarks on what the statement did, for standard error.
    pub notices: Vec<String>,
    /// None for DDL, one for a query, several for `TRACE`.
    pub results: Vec<Rows>,
}

impl From<Rows> for Output {
    fn from(rows: Rows) -> Self {
        Self { notices: Vec::new(), results: vec![rows] }
    }
}

/// What rows are for, which decides how they are best shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A query's answer, which may be cut to fit a terminal.
    Data,
    /// Text to be read whole, such as a plan: it is wrapped, and never cut.
    Report,
    /// Lines that are printed as they are in every output format, such as `SET`'s.
    Lines,
}

/// One result. Its batches are computed as they are asked for, so any of them may be an error.
pub struct Rows {
    columns: Vec<Field>,
    batches: Box<dyn Iterator<Item = Result<RecordBatch>>>,
    pub purpose: Purpose,
    /// The names in Hive's own header line, if they differ: there a column from `*` has its table in front.
    pub hive_header: Option<Vec<String>>,
    pub title: Option<String>,
    /// Lines that follow the rows.
    pub notes: Vec<String>,
}

impl Rows {
    pub fn new(columns: Vec<Field>, batches: impl IntoIterator<Item = Result<RecordBatch>> + 'static) -> Self {
        Self {
            columns,
            batches: Box::new(batches.into_iter()),
            purpose: Purpose::Data,
            hive_header: None,
            title: None,
            notes: Vec::new(),
        }
    }

    /// A report whose columns are all strings. The cells that a row lacks at its end are NULL.
    pub fn of_text(names: &[&str], rows: Vec<Vec<String>>) -> Self {
        Self::of_pages(names, [Ok(rows)], Purpose::Report)
    }

    /// Lines of text, which come in pages so that they need not all be in memory.
    pub fn of_lines(pages: impl IntoIterator<Item = Result<Vec<String>>> + 'static) -> Self {
        let pages = pages.into_iter().map(|page| Ok(page?.into_iter().map(|line| vec![line]).collect()));
        Self::of_pages(&["line"], pages, Purpose::Lines)
    }

    fn of_pages(
        names: &[&str],
        pages: impl IntoIterator<Item = Result<Vec<Vec<String>>>> + 'static,
        purpose: Purpose,
    ) -> Self {
        let columns: Vec<_> = names.iter().map(|name| Field::new(*name, Type::String)).collect();
        let schema = Arc::new(Schema::new(arrow_fields(&columns)));
        let batches = pages.into_iter().map(move |rows| {
            let rows = rows?;
            let column = |at| Arc::new(rows.iter().map(|row| row.get(at)).collect::<StringViewArray>()) as ArrayRef;
            Ok(RecordBatch::try_new(schema.clone(), (0..schema.fields().len()).map(column).collect())?)
        });
        Self { purpose, ..Self::new(columns, batches) }
    }

    pub fn titled(self, title: impl Into<String>) -> Self {
        Self { title: Some(title.into()), ..self }
    }

    pub fn with_notes(self, notes: Vec<String>) -> Self {
        Self { notes, ..self }
    }

    pub fn columns(&self) -> &[Field] {
        &self.columns
    }
}

impl Iterator for Rows {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.batches.next()
    }
}
