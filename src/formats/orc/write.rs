//! Writes an ORC file: its stripes, and then the footer that lists them.

use std::fs::File;
use std::io::{BufWriter, Write};

use arrow::array::RecordBatch;
use arrow::compute::concat;
use orc_rust::proto::{self, CalendarKind, column_encoding};
use prost::Message;
use rayon::prelude::*;

use super::compression::{CHUNK_SIZE, compress, kind_of};
use super::encode::{Column, encode};
use super::{MAGIC, schema};
use crate::error::Result;
use crate::formats::columnar::Codec;
use crate::formats::writer::{FileWriter, GroupEncoder, ParallelWriter, write_failed};
use crate::types::{Field, Type};

/// Tells readers that the faults of older writers need no working around.
const WRITER_VERSION: u32 = 6;

pub fn writer(codec: Codec, columns: &[Field], file: File) -> Result<Box<dyn FileWriter>> {
    let mut footer = proto::Footer {
        header_length: Some(MAGIC.len() as u64),
        row_index_stride: Some(0),
        calendar: Some(CalendarKind::ProlepticGregorian.into()),
        software_version: Some(concat!("hivelite ", env!("CARGO_PKG_VERSION")).into()),
        ..Default::default()
    };
    schema::flatten(&Type::Struct(columns.to_vec()), &mut footer.types)?;
    footer.statistics = vec![Default::default(); footer.types.len()];
    let mut writer = OrcWriter { codec, columns: columns.to_vec(), file: BufWriter::new(file), written: 0, footer };
    writer.write(MAGIC.as_bytes())?;
    Ok(ParallelWriter::boxed(writer))
}

struct OrcWriter {
    codec: Codec,
    columns: Vec<Field>,
    file: BufWriter<File>,
    written: u64,
    footer: proto::Footer,
}

impl OrcWriter {
    /// Gives how many bytes it wrote.
    fn write(&mut self, bytes: &[u8]) -> Result<u64> {
        self.file.write_all(bytes).map_err(write_failed)?;
        self.written += bytes.len() as u64;
        Ok(bytes.len() as u64)
    }

    fn encode_column(&self, index: usize, group: &[RecordBatch]) -> Result<Vec<Column>> {
        let Field { name, ty } = &self.columns[index];
        let array = concat(&group.iter().map(|batch| batch.column(index).as_ref()).collect::<Vec<_>>())?;
        let mut columns = Vec::new();
        encode(&array, ty, &mut columns).map_err(|error| error.within(format_args!("column {name}")))?;
        for (_, bytes) in columns.iter_mut().flat_map(|column| &mut column.streams) {
            *bytes = compress(std::mem::take(bytes), self.codec)?;
        }
        Ok(columns)
    }
}

impl GroupEncoder for OrcWriter {
    /// The columns of a stripe, the first of which stands for its rows.
    type Encoded = Vec<Column>;

    const GROUP_SIZE: usize = 16 << 20;

    fn encode(&self, _: usize, group: &[RecordBatch]) -> Result<Vec<Column>> {
        let values = group.iter().map(RecordBatch::num_rows).sum();
        let rows = Column {
            encoding: column_encoding::Kind::Direct,
            dictionary_size: None,
            streams: Vec::new(),
            values,
            has_null: false,
        };
        let columns: Vec<_> = (0..self.columns.len())
            .into_par_iter()
            .map(|index| self.encode_column(index, group))
            .collect::<Result<_>>()?;
        Ok([rows].into_iter().chain(columns.into_iter().flatten()).collect())
    }

    fn append(&mut self, columns: Vec<Column>) -> Result<()> {
        let offset = self.written;
        let mut footer = proto::StripeFooter { writer_timezone: Some("UTC".into()), ..Default::default() };
        for (number, column) in columns.iter().enumerate() {
            for (kind, bytes) in &column.streams {
                let length = Some(self.write(bytes)?);
                footer.streams.push(proto::Stream { kind: Some((*kind).into()), column: Some(number as u32), length });
            }
            let (kind, dictionary_size) = (Some(column.encoding.into()), column.dictionary_size);
            footer.columns.push(proto::ColumnEncoding { kind, dictionary_size, bloom_encoding: None });
            let statistics = &mut self.footer.statistics[number];
            statistics.number_of_values = Some(statistics.number_of_values() + column.values as u64);
            statistics.has_null = Some(statistics.has_null() || column.has_null);
        }
        let data_length = Some(self.written - offset);
        let footer_length = Some(self.write(&compress(footer.encode_to_vec(), self.codec)?)?);
        self.footer.stripes.push(proto::StripeInformation {
            offset: Some(offset),
            index_length: Some(0),
            data_length,
            footer_length,
            number_of_rows: Some(columns[0].values as u64),
            ..Default::default()
        });
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        self.footer.content_length = Some(self.written);
        self.footer.number_of_rows = Some(self.footer.statistics[0].number_of_values());
        let postscript = proto::PostScript {
            footer_length: Some(self.write(&compress(self.footer.encode_to_vec(), self.codec)?)?),
            compression: Some(kind_of(self.codec).into()),
            compression_block_size: Some(CHUNK_SIZE as u64),
            version: vec![0, 12],
            metadata_length: Some(0),
            writer_version: Some(WRITER_VERSION),
            stripe_statistics_length: None,
            magic: Some(MAGIC.into()),
        };
        let length = self.write(&postscript.encode_to_vec())?;
        self.write(&[length as u8])?;
        self.file.flush().map_err(write_failed)
    }
}
