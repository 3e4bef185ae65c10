//! Opens a Parquet file. Each row group is a piece.

use std::sync::Arc;

use arrow::datatypes::Schema;
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Type as Physical;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::{FileMetaData, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::SchemaDescriptor;

use super::import::{Importer, with_views};
use super::{WRITER_IS_PROLEPTIC, WRITER_ZONE, schema};
use crate::error::Result;
use crate::formats::columnar::{BATCH_ROWS, Columnar, as_table, corrupt, expect_format};
use crate::formats::data_file::Origin;
use crate::formats::input::{Input, InputReader};
use crate::formats::legacy_time::WriterClock;
use crate::formats::reading::{Batch, Batches, Pieces};
use crate::panics;
use crate::types::{Field, Zone};

pub fn open(input: Input, origin: Origin, options: Columnar, wanted: &[Field]) -> Result<Box<dyn Pieces>> {
    expect_format(&input, "PAR1", "Parquet")?;
    let original = guarded(|| ParquetMetaDataReader::new().parse_and_finish(&input))?;
    let importer = importer(original.file_metadata(), options)?;
    let metadata = guarded(|| {
        let schema =
            SchemaDescriptor::new(schema::for_crate(&original.file_metadata().schema_descr().root_schema_ptr())?);
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true).with_parquet_schema(Arc::new(schema));
        let plain = ArrowReaderMetadata::load(&input, options.clone())?;
        let fields: Vec<_> = plain.schema().fields().iter().map(with_views).collect();
        let viewed = Schema::new_with_metadata(fields, plain.schema().metadata().clone());
        ArrowReaderMetadata::try_new(plain.metadata().clone(), options.with_schema(Arc::new(viewed)))
    })?;
    let rows: i128 = original.row_groups().iter().map(|group| i128::from(group.num_rows().unsigned_abs())).sum();
    if rows != original.file_metadata().num_rows().into() {
        return Err(corrupt("its counts of rows disagree"));
    }
    let columns: Vec<_> = metadata.schema().fields().iter().map(|field| importer.field(field)).collect();
    as_table(ParquetFile { input, metadata, importer, columns: columns.clone() }, columns, wanted, options, origin)
}

/// The crate panics on some corrupt files.
fn guarded<T, E: std::fmt::Display>(read: impl FnOnce() -> Result<T, E>) -> Result<T> {
    panics::expected(read).ok_or_else(|| corrupt("it cannot be decoded"))?.map_err(corrupt)
}

fn importer(metadata: &FileMetaData, Columnar { exact, local_zone, .. }: Columnar) -> Result<Importer> {
    let entry = |key: &str| metadata.key_value_metadata()?.iter().find(|entry| entry.key == key);
    let value = |key: &str| entry(key)?.value.as_deref();
    let is_julian = match (value(WRITER_IS_PROLEPTIC), value("org.apache.spark.version")) {
        (Some(is_proleptic), _) => is_proleptic != "true",
        (_, Some(version)) => version.starts_with("2.") || entry("org.apache.spark.legacyDateTime").is_some(),
        _ => metadata.schema().name() == schema::HIVE_ROOT,
    };
    // The Java writer stores `INT96` in UTC, and the others as it is shown.
    let zone = || match value(WRITER_ZONE) {
        Some("UTC") => Ok(None),
        Some(name) => Zone::named(name).map(Some),
        None => Ok(metadata.created_by().is_some_and(|writer| writer.starts_with("parquet-mr")).then_some(local_zone)),
    };
    let has_int96 = metadata.schema_descr().columns().iter().any(|column| column.physical_type() == Physical::INT96);
    let knows_early_offsets = entry(WRITER_ZONE).is_some() && value("writer.zone.conversion.legacy") != Some("true");
    let int96_clock =
        if has_int96 { Some(WriterClock { zone: zone()?, is_julian, knows_early_offsets }) } else { None };
    Ok(Importer { int96_clock, is_julian, exact, local_zone })
}

struct ParquetFile {
    input: Input,
    metadata: ArrowReaderMetadata,
    importer: Importer,
    columns: Vec<Field>,
}

impl Pieces for ParquetFile {
    fn count(&self) -> usize {
        self.metadata.metadata().num_row_groups()
    }

    fn estimated_rows(&self) -> usize {
        self.metadata.metadata().file_metadata().num_rows() as usize
    }

    fn decode(&self, piece: usize, columns: &[usize]) -> Result<Batches> {
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(self.input.clone(), self.metadata.clone())
            .with_row_groups(vec![piece])
            .with_projection(ProjectionMask::roots(self.metadata.parquet_schema(), columns.iter().copied()))
            .with_batch_size(BATCH_ROWS);
        let mut reader = guarded(|| builder.build())?;
        let types: Vec<_> = columns.iter().map(|&column| self.columns[column].ty.clone()).collect();
        let (importer, rows) = (self.importer, self.metadata.metadata().row_group(piece).num_rows() as usize);
        Ok(Box::new((0..rows).step_by(BATCH_ROWS).map(move |start| {
            let rows = BATCH_ROWS.min(rows - start);
            let batch = guarded(|| reader.next().transpose())?
                .filter(|batch| (batch.num_rows(), batch.num_columns()) == (rows, types.len()));
            let batch = batch.ok_or_else(|| corrupt("a row group lacks some of its rows"))?;
            let arrays = batch.columns().iter().zip(&types).map(|(array, ty)| importer.import(array, ty));
            Ok(Batch::new(rows, arrays.collect::<Result<_>>()?))
        })))
    }
}

impl Length for Input {
    fn len(&self) -> u64 {
        self.size()
    }
}

impl ChunkReader for Input {
    type T = InputReader;

    fn get_read(&self, start: u64) -> ParquetResult<InputReader> {
        Ok(self.reader(start))
    }

    fn get_bytes(&self, start: u64, length: usize) -> ParquetResult<Bytes> {
        match self.read(start..start.saturating_add(length as u64)) {
            Ok(bytes) if bytes.len() == length => Ok(bytes),
            Ok(_) => Err(ParquetError::EOF("it points past its own end".into())),
            Err(error) => Err(ParquetError::External(error.into())),
        }
    }
}
