//! Opens an ORC file. Each stripe is a piece.

use std::collections::HashMap;
use std::ops::Range;

use bytes::Bytes;
use orc_rust::proto::{self, CalendarKind, CompressionKind, stream::Kind};
use prost::Message;

use super::compression::Stream;
use super::{MAGIC, decode, schema};
use crate::error::{Error, Result};
use crate::formats::columnar::{BATCH_ROWS, Columnar, as_table, corrupt, expect_format};
use crate::formats::data_file::Origin;
use crate::formats::input::Input;
use crate::formats::legacy_time::WriterClock;
use crate::formats::reading::{Batch, Batches, Pieces};
use crate::types::{Field, Zone};

/// The columns in which a transactional table wraps its rows.
const ACID_COLUMNS: [&str; 6] = ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"];

pub fn open(input: Input, origin: Origin, options: Columnar, wanted: &[Field]) -> Result<Box<dyn Pieces>> {
    expect_format(&input, MAGIC, "ORC")?;
    let file = OrcFile::open(input, options.local_zone)?;
    let stored = file.columns.clone();
    if stored.iter().map(|field| &field.name).eq(ACID_COLUMNS) && wanted.len() != ACID_COLUMNS.len() {
        return Err(Error::data("the file belongs to a transactional (ACID) table, which is not supported")
            .with_help("in Hive, copy the rows into an external table first"));
    }
    as_table(file, stored, wanted, options, origin)
}

struct OrcFile {
    input: Input,
    compression: CompressionKind,
    footer: proto::Footer,
    columns: Vec<Field>,
    local_zone: Zone,
}

/// The `length` bytes at `start`, if the file has them.
fn stretch(start: u64, length: u64, input: &Input) -> Result<Range<u64>> {
    let end = start.checked_add(length).filter(|end| *end <= input.size());
    Ok(start..end.ok_or_else(|| corrupt("it points past its own end"))?)
}

impl OrcFile {
    fn open(input: Input, local_zone: Zone) -> Result<Self> {
        let before = |end: u64, length: u64| {
            Ok::<_, Error>(end.checked_sub(length).ok_or_else(|| corrupt("it has no footer"))?..end)
        };
        let last = input.size() - 1;
        let postscript = before(last, input.read(last..last + 1)?[0].into())?;
        let script =
            proto::PostScript::decode(input.read(postscript.clone())?).map_err(|_| corrupt("it has no footer"))?;
        let compression = CompressionKind::try_from(script.compression.unwrap_or(0))
            .map_err(|_| Error::data("the file's compression is none of ZLIB, SNAPPY, LZO, LZ4 and ZSTD"))?;
        let footer = Stream::new(input.read(before(postscript.start, script.footer_length())?)?, compression);
        let footer = proto::Footer::decode(footer.take_all()?).map_err(corrupt)?;
        let columns = schema::columns(&footer.types)?;
        let rows: u128 = footer.stripes.iter().map(|stripe| u128::from(stripe.number_of_rows())).sum();
        if rows != footer.number_of_rows().into() {
            return Err(corrupt("its counts of rows disagree"));
        }
        if footer.encryption.is_some() {
            return Err(Error::data("the file has encrypted columns, which are not supported"));
        }
        Ok(Self { input, compression, footer, columns, local_zone })
    }

    fn stripe(&self, information: &proto::StripeInformation) -> Result<Stripe<'_>> {
        let streams = information.index_length().saturating_add(information.data_length());
        let footer = stretch(information.offset().saturating_add(streams), information.footer_length(), &self.input)?;
        let footer = Stream::new(self.input.read(footer)?, self.compression).take_all()?;
        let footer = proto::StripeFooter::decode(footer).map_err(corrupt)?;
        let (mut start, mut streams) = (information.offset(), HashMap::new());
        for stream in &footer.streams {
            let range = stretch(start, stream.length(), &self.input)?;
            start = range.end;
            streams.insert((stream.column(), stream.kind.unwrap_or(0)), range);
        }
        Ok(Stripe { file: self, footer, streams })
    }
}

impl Pieces for OrcFile {
    fn count(&self) -> usize {
        self.footer.stripes.len()
    }

    fn estimated_rows(&self) -> usize {
        self.footer.number_of_rows() as usize
    }

    fn decode(&self, piece: usize, columns: &[usize]) -> Result<Batches> {
        let information = &self.footer.stripes[piece];
        let (stripe, rows) = (self.stripe(information)?, information.number_of_rows() as usize);
        let decoder =
            |&index: &usize| decode::decoder(&stripe, self.footer.types[0].subtypes[index], &self.columns[index].ty);
        let mut decoders: Vec<_> = columns.iter().map(decoder).collect::<Result<_>>()?;
        Ok(Box::new((0..rows).step_by(BATCH_ROWS).map(move |start| {
            let rows = BATCH_ROWS.min(rows - start);
            Ok(Batch::new(rows, decoders.iter_mut().map(|decode| decode(rows)).collect::<Result<_>>()?))
        })))
    }
}

pub struct Stripe<'a> {
    file: &'a OrcFile,
    footer: proto::StripeFooter,
    /// By column and kind.
    streams: HashMap<(u32, i32), Range<u64>>,
}

impl Stripe<'_> {
    pub fn type_of(&self, column: u32) -> &proto::Type {
        &self.file.footer.types[column as usize]
    }

    pub fn encoding(&self, column: u32) -> Result<&proto::ColumnEncoding> {
        self.footer.columns.get(column as usize).ok_or_else(|| corrupt("a stripe lacks a column"))
    }

    pub fn has(&self, column: u32, kind: Kind) -> bool {
        self.streams.contains_key(&(column, kind.into()))
    }

    /// A stream that would be empty may be left out.
    pub fn stream(&self, column: u32, kind: Kind) -> Result<Stream> {
        let range = self.streams.get(&(column, kind.into())).cloned();
        Ok(Stream::new(range.map_or(Ok(Bytes::new()), |range| self.file.input.read(range))?, self.file.compression))
    }

    /// Only the Java writer has used the Julian calendar, and it did so unless it says otherwise.
    pub fn is_julian(&self) -> bool {
        self.file.footer.writer() == 0 && self.file.footer.calendar() != CalendarKind::ProlepticGregorian
    }

    pub fn local_zone(&self) -> Zone {
        self.file.local_zone
    }

    pub fn clock(&self) -> Result<WriterClock> {
        let zone = match self.footer.writer_timezone() {
            "" => Some(self.local_zone()),
            "UTC" | "GMT" => None,
            name => Some(Zone::named(name)?),
        };
        Ok(WriterClock::new(zone, self.is_julian()))
    }
}
