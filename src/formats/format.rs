//! What a table's storage clauses and properties mean for reading and writing.

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cache::ColumnCache;
use super::columnar::{Codec, Columnar, ORC_BY_POSITION, PARQUET_BY_POSITION};
use super::conform::FieldMatch;
use super::data_file::Origin;
use super::input::Input;
use super::reading::{NoPieces, Pieces};
use super::storage::{SerdeKind, Storage, StoredAs};
use super::text::{self, TextFormat};
use super::writer::FileWriter;
use super::{orc, parquet};
use crate::error::{Error, Result};
use crate::types::{Field, Zone};

/// A file format with all its options. Cheap to clone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Declaration", try_from = "Declaration")]
pub struct Format(pub(super) Kind, pub(super) Arc<Declaration>);

/// What a format is made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Declaration {
    storage: Storage,
    table_properties: BTreeMap<String, String>,
    exact: bool,
    local_zone: Zone,
}

impl PartialEq for Format {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl From<Format> for Declaration {
    fn from(format: Format) -> Self {
        Arc::unwrap_or_clone(format.1)
    }
}

impl TryFrom<Declaration> for Format {
    type Error = Error;

    fn try_from(declaration: Declaration) -> Result<Self> {
        Ok(Self(declaration.kind()?, Arc::new(declaration)))
    }
}

impl Declaration {
    fn kind(&self) -> Result<Kind> {
        let Self { ref storage, exact, local_zone, .. } = *self;
        let all = storage.serde_properties.iter().chain(&self.table_properties);
        let properties = Properties(all.map(|(key, value)| (key.as_str(), value.as_str())).collect());
        let serde = storage.serde_kind()?;
        let columnar = |codec_key: &str, by_position_key: &str, usual_match: FieldMatch| -> Result<Columnar> {
            let field_match = if properties.is_true(by_position_key) { FieldMatch::Position } else { usual_match };
            Ok(Columnar { codec: properties.codec(codec_key)?, field_match, exact, local_zone })
        };
        Ok(match (storage.stored_as, serde) {
            (StoredAs::Orc, _) | (_, SerdeKind::Orc) => {
                Kind::Orc(columnar("orc.compress", ORC_BY_POSITION, FieldMatch::NameThenPosition)?)
            }
            (StoredAs::Parquet, _) | (_, SerdeKind::Parquet) => {
                Kind::Parquet(columnar("parquet.compression", PARQUET_BY_POSITION, FieldMatch::Name)?)
            }
            (StoredAs::TextFile, _) => Kind::Text(Arc::new(TextFormat::new(serde, &properties, exact)?)),
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Text(Arc<TextFormat>),
    Orc(Columnar),
    Parquet(Columnar),
}

/// Everything that decides which rows a file's bytes are.
#[derive(Debug, PartialEq)]
pub struct Layout {
    pub format: Format,
    pub columns: Vec<Field>,
}

/// A table's serde properties and, over them, its table properties.
pub(super) struct Properties<'a>(BTreeMap<&'a str, &'a str>);

impl Format {
    /// `exact` asks for Hive's reading of text, with nothing skipped and nothing refused.
    pub fn new<'a>(
        storage: &'a Storage,
        table_properties: impl IntoIterator<Item = (&'a String, &'a String)>,
        exact: bool,
    ) -> Result<Self> {
        let table_properties = table_properties.into_iter().map(|(key, value)| (key.clone(), value.clone())).collect();
        Declaration { storage: storage.clone(), table_properties, exact, local_zone: Zone::local() }.try_into()
    }

    pub fn name(&self) -> &'static str {
        match &self.0 {
            Kind::Text(text) => text.name(),
            Kind::Orc(_) => "ORC",
            Kind::Parquet(_) => "Parquet",
        }
    }

    /// Whether files carry their own schema, so that Hive reads them under the table's columns and not under those
    /// that their partition was made with.
    pub fn describes_itself(&self) -> bool {
        !matches!(self.0, Kind::Text(_))
    }

    /// The one byte between the fields of plain delimited text.
    pub(super) fn separator(&self) -> Option<u8> {
        if let Kind::Text(text) = &self.0 { text.separator() } else { None }
    }

    /// How the columns of a file find those of the table.
    pub(super) fn field_match(&self) -> FieldMatch {
        match &self.0 {
            Kind::Text(text) => text.field_match(),
            Kind::Orc(options) | Kind::Parquet(options) => options.field_match,
        }
    }

    /// Starts to write rows of `columns` to `file`.
    pub fn writer(&self, columns: &[Field], file: File) -> Result<Box<dyn FileWriter>> {
        match &self.0 {
            Kind::Text(format) => text::writer(format, columns, file),
            Kind::Orc(options) => orc::writer(options.codec, columns, file),
            Kind::Parquet(options) => parquet::writer(options.codec, columns, file),
        }
    }
}

impl Layout {
    pub fn new(format: Format, columns: Vec<Field>) -> Arc<Self> {
        Arc::new(Self { format, columns })
    }

    pub(super) fn open(&self, input: Input, origin: Origin, cache: &ColumnCache) -> Result<Box<dyn Pieces>> {
        match &self.format.0 {
            _ if input.size() == 0 => Ok(Box::new(NoPieces)),
            Kind::Text(format) => text::open(input, origin, format, &self.columns, cache),
            Kind::Orc(options) => orc::open(input, origin, *options, &self.columns),
            Kind::Parquet(options) => parquet::open(input, origin, *options, &self.columns),
        }
    }
}

impl<'a> Properties<'a> {
    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.0.get(key).copied()
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.trim().eq_ignore_ascii_case("true"))
    }

    pub fn count(&self, key: &str) -> Result<usize> {
        let Some(value) = self.get(key) else { return Ok(0) };
        value.trim().parse().map_err(|_| Error::semantic(format!("'{key}' must be a count, and is '{value}'")))
    }

    /// The properties whose keys start with `prefix`, without it.
    pub fn under(&self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().filter_map(move |(key, value)| Some((key.strip_prefix(prefix)?, *value)))
    }

    /// Every file says how it is compressed, so the codecs that are only read are written as Snappy.
    fn codec(&self, key: &str) -> Result<Codec> {
        match self.get(key).map(|name| name.trim().to_lowercase()).as_deref() {
            Some("none" | "uncompressed") => Ok(Codec::None),
            Some("zlib" | "gzip") => Ok(Codec::Deflate),
            None | Some("snappy" | "lzo" | "lz4" | "lz4_raw" | "brotli") => Ok(Codec::Snappy),
            Some("zstd") => Ok(Codec::Zstd),
            Some(other) => Err(Error::semantic(format!("'{key}' names the unknown compression '{other}'"))
                .with_help("use NONE, SNAPPY, ZLIB (GZIP) or ZSTD")),
        }
    }
}
