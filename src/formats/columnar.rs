//! What reading ORC and Parquet have in common: pairing a file's own columns with the table's.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, new_null_array};
use itertools::Itertools;

use super::conform::{FieldMatch, conform};
use super::data_file::Origin;
use super::input::Input;
use super::reading::{Batch, Batches, Pieces};
use super::signature::Signature;
use super::text::literal;
use crate::error::{Error, Result};
use crate::types::text::Formatter;
use crate::types::{Field, Type, Zone};

pub(super) const BATCH_ROWS: usize = 16_384;

/// The properties that pair a file's columns with the table's by position.
pub(super) const ORC_BY_POSITION: &str = "orc.force.positional.evolution";
pub const PARQUET_BY_POSITION: &str = "parquet.column.index.access";

/// The options of a table of ORC or Parquet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Columnar {
    pub codec: Codec,
    pub field_match: FieldMatch,
    /// Whether a value that its column cannot hold is NULL, as in Hive, and not an error.
    pub exact: bool,
    /// That of the shell's machine, for instants in a file that names none.
    pub local_zone: Zone,
}

/// How files are compressed when they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Codec {
    None,
    Deflate,
    Snappy,
    Zstd,
}

pub(super) fn corrupt(cause: impl std::fmt::Display) -> Error {
    Error::data(format!("the file is cut off or corrupt: {cause}"))
}

/// Refuses a file that does not start with the `magic` of the format called `name`.
pub(super) fn expect_format(input: &Input, magic: &str, name: &str) -> Result<()> {
    if input.read(0..magic.len() as u64)? == magic {
        return Ok(());
    }
    Err(match Signature::of(input)? {
        Some(signature) => signature.mismatch(name),
        None => Error::data(format!("the file is not {name}, which the table is stored as"))
            .with_help("load text into a TEXTFILE table, and copy it from there with INSERT ... SELECT"),
    })
}

/// A file with the columns `stored`, read as a table with the columns `wanted`.
pub(super) fn as_table(
    file: impl Pieces + 'static,
    stored: Vec<Field>,
    wanted: &[Field],
    options: Columnar,
    origin: Origin,
) -> Result<Box<dyn Pieces>> {
    // Only in a file of ours does another name mean a renamed column. Older Hives name them all `_col0`, `_col1`, ...
    let goes_by_names = origin != Origin::Written && !stored.iter().all(|field| field.name.starts_with("_col"));
    let (rule, property) = match options.field_match {
        FieldMatch::NameThenPosition if goes_by_names => (FieldMatch::Name, ORC_BY_POSITION),
        rule => (rule, PARQUET_BY_POSITION),
    };
    let sources = rule.sources(&stored, wanted);
    let is_careful = !options.exact && origin != Origin::Written;
    if is_careful && sources.iter().all(Option::is_none) {
        let names = stored.iter().take(8).map(|field| literal(field.name.as_bytes())).join(", ");
        return Err(Error::data(format!("none of the file's columns ({names}) is in the table"))
            .with_help(format!("name the columns as in the file, or add TBLPROPERTIES ('{property}' = 'true')")));
    }
    let fields =
        if options.field_match == FieldMatch::Position { FieldMatch::NameThenPosition } else { options.field_match };
    let pairing = Arc::new(Pairing { stored, wanted: wanted.to_vec(), sources, fields, is_careful });
    Ok(Box::new(AsTable { file, pairing }))
}

struct AsTable<F> {
    file: F,
    pairing: Arc<Pairing>,
}

struct Pairing {
    stored: Vec<Field>,
    wanted: Vec<Field>,
    /// For each wanted column, the stored one that it reads.
    sources: Vec<Option<usize>>,
    fields: FieldMatch,
    is_careful: bool,
}

impl<F: Pieces> Pieces for AsTable<F> {
    fn count(&self) -> usize {
        self.file.count()
    }

    fn estimated_rows(&self) -> usize {
        self.file.estimated_rows()
    }

    fn decode(&self, piece: usize, columns: &[usize]) -> Result<Batches> {
        let (pairing, columns) = (self.pairing.clone(), columns.to_vec());
        let read = columns.iter().filter_map(|&column| pairing.sources[column]).sorted().dedup().collect_vec();
        Ok(Box::new(self.file.decode(piece, &read)?.map(move |batch| {
            let batch = batch?;
            let array = |&column: &usize| {
                let wanted = &pairing.wanted[column];
                let Some(at) = pairing.sources[column].and_then(|source| read.binary_search(&source).ok()) else {
                    return Ok(new_null_array(&wanted.ty.arrow(), batch.rows));
                };
                (pairing.convert(&batch.columns[at], &pairing.stored[read[at]].ty, &wanted.ty))
                    .map_err(|error| error.within(format_args!("column {}", wanted.name)))
            };
            Ok(Batch::new(batch.rows, columns.iter().map(array).collect::<Result<_>>()?))
        })))
    }
}

impl Pairing {
    fn convert(&self, array: &ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
        let converted = conform(array, from, to, self.fields)?;
        if self.is_careful
            && converted.logical_null_count() > array.logical_null_count()
            && let Some(row) = (0..array.len()).find(|&row| array.is_valid(row) && converted.is_null(row))
        {
            let mut value = String::new();
            Formatter::new(array, from).write(row, &mut value);
            return Err(Error::data(format!("{} is not a value of the type {to}", literal(value.as_bytes())))
                .with_help(format!(
                    "declare the column {from}, as in the file. For NULL, as in Hive, SET hivelite.text.exact=true"
                )));
        }
        Ok(converted)
    }
}
