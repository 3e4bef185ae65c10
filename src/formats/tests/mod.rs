//! Tests of reading and writing whole files, and what they share.

mod columnar;
mod memory;
mod round_trip;
mod saved_by_people;
mod text_serdes;

use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::Schema;
use itertools::Itertools;
use tempfile::NamedTempFile;

use super::*;
use crate::error::Result;
use crate::types::text::Formatter;
use crate::types::{Field, Type, arrow_fields};

const CSV: &str = "OpenCSVSerde";
const DELIMITED: &str = "LazySimpleSerDe";
const COMMA: (&str, &str) = ("field.delim", ",");

/// A table's definition.
#[derive(Clone, Debug)]
struct Table {
    storage: Storage,
    columns: Vec<Field>,
    exact: bool,
}

/// What a file gave: its rows with `|` between their values, and its notices without its name.
#[derive(Debug, PartialEq)]
struct Loaded {
    rows: Vec<String>,
    notices: Vec<String>,
}

impl Table {
    fn new(serde: &str, properties: &[(&str, &str)], columns: &[(&str, Type)]) -> Self {
        let serde_properties = properties.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        Self {
            storage: Storage { stored_as: StoredAs::TextFile, serde: serde.into(), serde_properties },
            columns: columns.iter().map(|(name, ty)| Field::new(*name, ty.clone())).collect(),
            exact: false,
        }
    }

    fn exact(&self) -> Self {
        Self { exact: true, ..self.clone() }
    }

    fn format(&self) -> Format {
        Format::new(&self.storage, [], self.exact).unwrap()
    }

    fn layout(&self) -> Arc<Layout> {
        Layout::new(self.format(), self.columns.clone())
    }

    fn copy(&self, source: &NamedTempFile, cache: &ColumnCache) -> Result<DataFile> {
        DataFile::private_copy(source.path(), &self.format(), cache)
    }

    fn batch(&self, arrays: Vec<ArrayRef>) -> RecordBatch {
        RecordBatch::try_new(Arc::new(Schema::new(arrow_fields(&self.columns))), arrays).unwrap()
    }

    fn show(&self, arrays: &[ArrayRef]) -> Vec<String> {
        let formatters =
            arrays.iter().zip(&self.columns).map(|(array, field)| Formatter::new(array, &field.ty)).collect_vec();
        let cell = |formatter: &Formatter, row| {
            let mut text = String::new();
            formatter.write(row, &mut text);
            text
        };
        (0..arrays[0].len()).map(|row| formatters.iter().map(|formatter| cell(formatter, row)).join("|")).collect()
    }

    fn batches(&self, file: &Arc<DataFile>, cache: &Arc<ColumnCache>) -> Result<Vec<Batch>> {
        let columns = (0..self.columns.len()).collect_vec();
        cache.read(file, &self.layout(), 0..file.size(), &columns, cache.begin_scan())?.collect()
    }

    fn scan(&self, file: &Arc<DataFile>, cache: &Arc<ColumnCache>) -> Result<Vec<String>> {
        Ok(self.batches(file, cache)?.iter().flat_map(|batch| self.show(&batch.columns)).collect())
    }

    fn scan_path(&self, path: &Path, origin: Origin) -> Result<Vec<String>> {
        self.scan(&Arc::new(DataFile::on_disk(path, origin)?.named("f")), &roomy_cache())
    }

    /// Loads `bytes`, and asserts that an external table over them gives the same rows or the same error.
    fn load(&self, bytes: impl AsRef<[u8]>) -> Result<Loaded> {
        let (source, cache) = (file_of(bytes), roomy_cache());
        let file = Arc::new(self.copy(&source, &cache)?.named("f"));
        let loaded = cache.check(std::slice::from_ref(&file), &self.layout(), &|| false).and_then(|notices| {
            let notices = notices.iter().map(|line| line.strip_prefix("f: ").unwrap().to_owned()).collect();
            Ok(Loaded { rows: self.scan(&file, &cache)?, notices })
        });
        let external = self.scan_path(source.path(), Origin::User);
        assert_eq!(
            loaded.as_ref().map(|loaded| &loaded.rows).map_err(|error| error.message()),
            external.as_ref().map_err(|error| error.message())
        );
        loaded
    }

    fn rows(&self, bytes: impl AsRef<[u8]>) -> Vec<String> {
        self.load(bytes).unwrap().rows
    }

    /// Asserts that `bytes` are refused with a message and help that hold all of `parts`.
    #[track_caller]
    fn refuses(&self, bytes: impl AsRef<[u8]>, parts: &[&str]) {
        let error = self.load(bytes).unwrap_err();
        let text = format!("{error}\n{}", error.help().unwrap_or_default());
        assert!(text.starts_with("f: ") && parts.iter().all(|part| text.contains(part)), "{text}");
    }

    fn write(&self, batches: &[RecordBatch]) -> Result<NamedTempFile> {
        let file = NamedTempFile::new().unwrap();
        let mut writer = self.layout().format.writer(&self.columns, file.reopen().unwrap())?;
        batches.iter().try_for_each(|batch| writer.write(batch))?;
        writer.finish().map(|()| file)
    }

    /// The rows that `text` is in a table of these columns with `,`, `;` and `:` for separators.
    fn parse(&self, text: &str) -> RecordBatch {
        let mut table = Table::new(DELIMITED, &[COMMA, ("collection.delim", ";"), ("mapkey.delim", ":")], &[]).exact();
        table.columns = self.columns.clone();
        let source = file_of(text);
        let file = Arc::new(DataFile::on_disk(source.path(), Origin::User).unwrap());
        let batches = table
            .batches(&file, &roomy_cache())
            .unwrap()
            .into_iter()
            .map(|batch| self.batch(batch.columns))
            .collect_vec();
        arrow::compute::concat_batches(batches[0].schema_ref(), &batches).unwrap()
    }
}

fn roomy_cache() -> Arc<ColumnCache> {
    Arc::new(ColumnCache::new(1 << 30))
}

fn file_of(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

fn struct_of(fields: &[(&str, Type)]) -> Type {
    Type::Struct(fields.iter().map(|(name, ty)| Field::new(*name, ty.clone())).collect())
}
