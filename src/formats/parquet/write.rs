//! Writes a Parquet file with the types that Hive itself writes.

use std::fs::File;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, FixedSizeBinaryArray, ListArray, MapArray, RecordBatch, StructArray, new_empty_array,
};
use arrow::buffer::{Buffer, OffsetBuffer};
use arrow::datatypes::{self, Date32Type, Decimal128Type, Schema};
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::{Compression, GzipLevel, Type as Physical, ZstdLevel};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::{ColumnChunkMetaData, KeyValue};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::ColumnDescPtr;
use rayon::prelude::*;

use super::{INT96_SIZE, JULIAN_DAY_OF_1970, WRITER_IS_PROLEPTIC, WRITER_ZONE, schema};
use crate::error::{Error, Result};
use crate::formats::columnar::Codec;
use crate::formats::compact::items_of;
use crate::formats::legacy_time::to_julian;
use crate::formats::writer::{FileWriter, GroupEncoder, ParallelWriter, write_failed};
use crate::types::{Field, Type, calendar};

pub fn writer(codec: Codec, columns: &[Field], file: File) -> Result<Box<dyn FileWriter>> {
    let root = schema::of_table(columns)?;
    let empty =
        |field: &Field| Ok(field_of(&field.name, &export(&new_empty_array(&field.ty.arrow()), &field.ty)?, true));
    let exported = Arc::new(Schema::new(columns.iter().map(empty).collect::<Result<Vec<_>>>()?));
    let start = || -> ParquetResult<_> {
        let properties = Arc::new(properties(codec)?);
        let as_crate_sees_it =
            SerializedFileWriter::new(std::io::sink(), schema::for_crate(&root)?, properties.clone())?;
        let factory = ArrowRowGroupWriterFactory::try_new(&as_crate_sees_it, exported)?;
        Ok(ParquetWriter {
            columns: columns.to_vec(),
            factory,
            file: SerializedFileWriter::new(file, root.clone(), properties)?,
        })
    };
    Ok(ParallelWriter::boxed(start().map_err(write_failed)?))
}

fn properties(codec: Codec) -> ParquetResult<WriterProperties> {
    let compression = match codec {
        Codec::None => Compression::UNCOMPRESSED,
        Codec::Deflate => Compression::GZIP(GzipLevel::try_new(2)?),
        Codec::Snappy => Compression::SNAPPY,
        Codec::Zstd => Compression::ZSTD(ZstdLevel::default()),
    };
    let clock = [(WRITER_ZONE, "UTC"), (WRITER_IS_PROLEPTIC, "false")];
    Ok(WriterProperties::builder()
        .set_compression(compression)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_dictionary_page_size_limit(128 << 10)
        .set_key_value_metadata(Some(clock.map(|(key, value)| KeyValue::new(key.into(), value.to_owned())).into()))
        .build())
}

struct ParquetWriter {
    columns: Vec<Field>,
    factory: ArrowRowGroupWriterFactory,
    file: SerializedFileWriter<File>,
}

impl ParquetWriter {
    fn encode_column(
        &self,
        index: usize,
        group: &[RecordBatch],
        mut leaves: Vec<ArrowColumnWriter>,
    ) -> Result<Vec<ArrowColumnChunk>> {
        let Field { name, ty } = &self.columns[index];
        for batch in group {
            let array = export(batch.column(index), ty).map_err(|error| error.within(format_args!("column {name}")))?;
            let values = compute_leaves(&field_of(name, &array, true), &array).map_err(write_failed)?;
            leaves.iter_mut().zip(&values).try_for_each(|(leaf, values)| leaf.write(values)).map_err(write_failed)?;
        }
        leaves.into_iter().map(|leaf| leaf.close().map_err(write_failed)).collect()
    }
}

impl GroupEncoder for ParquetWriter {
    type Encoded = Vec<ArrowColumnChunk>;

    const GROUP_SIZE: usize = 16 << 20;

    fn encode(&self, index: usize, group: &[RecordBatch]) -> Result<Vec<ArrowColumnChunk>> {
        let mut leaves_by_column: Vec<Vec<_>> = self.columns.iter().map(|_| Vec::new()).collect();
        for (leaf, writer) in self.factory.create_column_writers(index).map_err(write_failed)?.into_iter().enumerate() {
            leaves_by_column[self.file.schema_descr().get_column_root_idx(leaf)].push(writer);
        }
        let columns = leaves_by_column.into_par_iter().enumerate();
        let chunks: Vec<_> =
            columns.map(|(index, leaves)| self.encode_column(index, group, leaves)).collect::<Result<_>>()?;
        Ok(chunks.into_iter().flatten().collect())
    }

    fn append(&mut self, chunks: Vec<ArrowColumnChunk>) -> Result<()> {
        let leaves = self.file.schema_descr().columns().to_vec();
        let append = || {
            let mut group = self.file.next_row_group()?;
            for (mut chunk, leaf) in chunks.into_iter().zip(leaves) {
                if leaf.physical_type() == Physical::INT96 {
                    chunk.close_mut().metadata = relabel(&chunk.close().metadata, leaf)?;
                }
                chunk.append_to_row_group(&mut group)?;
            }
            group.close()
        };
        append().map(drop).map_err(write_failed)
    }

    fn finish(self) -> Result<()> {
        self.file.close().map(drop).map_err(write_failed)
    }
}

/// The same chunk as one of `leaf`, without its statistics, whose order would be wrong.
fn relabel(chunk: &ColumnChunkMetaData, leaf: ColumnDescPtr) -> ParquetResult<ColumnChunkMetaData> {
    ColumnChunkMetaData::builder(leaf)
        .set_compression(chunk.compression())
        .set_encodings_mask(*chunk.encodings_mask())
        .set_num_values(chunk.num_values())
        .set_total_compressed_size(chunk.compressed_size())
        .set_total_uncompressed_size(chunk.uncompressed_size())
        .set_data_page_offset(chunk.data_page_offset())
        .set_dictionary_page_offset(chunk.dictionary_page_offset())
        .build()
}

fn field_of(name: &str, array: &dyn Array, is_nullable: bool) -> datatypes::Field {
    datatypes::Field::new(name, array.data_type().clone(), is_nullable)
}

/// Hive 2 and 3 read every Parquet file on the Julian calendar before 1582.
fn hive_day(days: i32) -> Result<i32> {
    to_julian(days).ok_or_else(|| {
        Error::data("Hive's Parquet has no days from 1582-10-05 to 1582-10-14").with_help("use STORED AS ORC")
    })
}

/// The values in the Arrow types that the crate writes as Hive's.
fn export(array: &ArrayRef, ty: &Type) -> Result<ArrayRef> {
    let nulls = array.nulls().cloned();
    let offsets = || OffsetBuffer::from_lengths(array.as_list::<i32>().offsets().lengths());
    Ok(match ty {
        Type::Date => Arc::new(array.as_primitive::<Date32Type>().try_unary::<_, Date32Type, _>(hive_day)?),
        Type::Timestamp => {
            let mut bytes = Vec::with_capacity(array.len() * INT96_SIZE as usize);
            for value in array.as_primitive::<Decimal128Type>() {
                let (days, nanos) = calendar::split_days(value.unwrap_or(0));
                bytes.extend_from_slice(&nanos.to_le_bytes());
                bytes.extend_from_slice(&hive_day(days)?.wrapping_add(JULIAN_DAY_OF_1970).to_le_bytes());
            }
            Arc::new(FixedSizeBinaryArray::try_new(INT96_SIZE, Buffer::from_vec(bytes), nulls)?)
        }
        Type::Array(item) => {
            let items = export(&items_of(array.as_list()), item)?;
            Arc::new(ListArray::try_new(Arc::new(field_of("element", &items, true)), offsets(), items, nulls)?)
        }
        Type::Map(key, value) => {
            let entries = items_of(array.as_list());
            let (keys, values) =
                (export(entries.as_struct().column(0), key)?, export(entries.as_struct().column(1), value)?);
            if keys.null_count() > 0 {
                return Err(Error::data("Parquet cannot hold a map with a NULL key").with_help("use STORED AS ORC"));
            }
            let fields = vec![field_of("key", &keys, false), field_of("value", &values, true)];
            let entries = StructArray::try_new(fields.into(), vec![keys, values], None)?;
            Arc::new(MapArray::try_new(
                Arc::new(field_of("key_value", &entries, false)),
                offsets(),
                entries,
                nulls,
                false,
            )?)
        }
        Type::Struct(fields) => {
            let children = array.as_struct().columns().iter().zip(fields);
            let children: Vec<_> = children.map(|(child, field)| export(child, &field.ty)).collect::<Result<_>>()?;
            let fields =
                fields.iter().zip(&children).map(|(field, child)| field_of(&field.name, child, true)).collect();
            Arc::new(StructArray::try_new(fields, children, nulls)?)
        }
        _ => array.clone(),
    })
}
