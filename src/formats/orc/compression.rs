//! ORC's streams: chunks that are compressed one by one, each after a header of three bytes.

use std::io::{Read, Write};

use bytes::{Buf, Bytes};
use orc_rust::proto::CompressionKind;

use crate::error::Result;
use crate::formats::columnar::{Codec, corrupt};
use crate::formats::writer::write_failed;

pub const CHUNK_SIZE: usize = 256 << 10;
/// What a header can count.
const LARGEST_CHUNK: usize = 1 << 23;

pub fn kind_of(codec: Codec) -> CompressionKind {
    match codec {
        Codec::None => CompressionKind::None,
        Codec::Deflate => CompressionKind::Zlib,
        Codec::Snappy => CompressionKind::Snappy,
        Codec::Zstd => CompressionKind::Zstd,
    }
}

pub fn compress(bytes: Vec<u8>, codec: Codec) -> Result<Vec<u8>> {
    let mut stream = Vec::new();
    for chunk in bytes.chunks(CHUNK_SIZE) {
        let packed = match codec {
            Codec::None => return Ok(bytes),
            Codec::Deflate => {
                let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::new(2));
                encoder.write_all(chunk).and_then(|()| encoder.finish()).map_err(write_failed)?
            }
            Codec::Snappy => snap::raw::Encoder::new().compress_vec(chunk).map_err(write_failed)?,
            Codec::Zstd => zstd::bulk::compress(chunk, 1).map_err(write_failed)?,
        };
        let is_original = packed.len() >= chunk.len();
        let kept = if is_original { chunk } else { &packed };
        stream.extend_from_slice(&(kept.len() << 1 | usize::from(is_original)).to_le_bytes()[..3]);
        stream.extend_from_slice(kept);
    }
    Ok(stream)
}

/// Reads a stream, with about one chunk of it in memory.
pub struct Stream {
    kind: CompressionKind,
    packed: Bytes,
    ready: Bytes,
}

impl Stream {
    pub fn new(bytes: Bytes, kind: CompressionKind) -> Self {
        match kind {
            CompressionKind::None => Self { kind, packed: Bytes::new(), ready: bytes },
            _ => Self { kind, packed: bytes, ready: Bytes::new() },
        }
    }

    /// Lets `read` take what it needs from the next `most` bytes or more. It gives `None` if they are too few.
    #[inline]
    pub fn with_next<T>(&mut self, most: usize, read: impl FnOnce(&mut &[u8]) -> Option<T>) -> Result<T> {
        self.fill(most)?;
        let mut rest = &self.ready[..];
        let value = read(&mut rest).ok_or_else(|| corrupt("a stream of a column is malformed"))?;
        self.ready.advance(self.ready.len() - rest.len());
        Ok(value)
    }

    pub fn take(&mut self, length: usize) -> Result<Bytes> {
        self.fill(length)?;
        if self.ready.len() < length {
            return Err(corrupt("a stream of a column ends early"));
        }
        Ok(self.ready.split_to(length))
    }

    pub fn take_all(mut self) -> Result<Bytes> {
        self.fill(usize::MAX)?;
        Ok(self.ready)
    }

    #[inline]
    fn fill(&mut self, wanted: usize) -> Result<()> {
        if self.ready.len() < wanted && !self.packed.is_empty() {
            let mut bytes = self.ready.to_vec();
            while bytes.len() < wanted && !self.packed.is_empty() {
                self.unpack_chunk(&mut bytes)?;
            }
            self.ready = bytes.into();
        }
        Ok(())
    }

    fn unpack_chunk(&mut self, into: &mut Vec<u8>) -> Result<()> {
        let header = self.packed.try_get_uint_le(3).map_err(corrupt)? as usize;
        if header >> 1 > self.packed.len() {
            return Err(corrupt("a compressed chunk ends early"));
        }
        let (chunk, start) = (self.packed.split_to(header >> 1), into.len());
        let mut read_all = |reader: &mut dyn Read| reader.take(LARGEST_CHUNK as u64).read_to_end(into).map_err(corrupt);
        match if header & 1 == 1 { CompressionKind::None } else { self.kind } {
            CompressionKind::None => into.extend_from_slice(&chunk),
            CompressionKind::Zlib => _ = read_all(&mut flate2::bufread::DeflateDecoder::new(&chunk[..]))?,
            CompressionKind::Zstd => _ = read_all(&mut zstd::Decoder::with_buffer(&chunk[..]).map_err(corrupt)?)?,
            CompressionKind::Snappy => {
                into.resize(start + snap::raw::decompress_len(&chunk).map_err(corrupt)?.min(LARGEST_CHUNK), 0);
                snap::raw::Decoder::new().decompress(&chunk, &mut into[start..]).map_err(corrupt)?;
            }
            CompressionKind::Lz4 => {
                into.extend(
                    lz4_flex::block::decompress(&chunk, LARGEST_CHUNK.min(255 * chunk.len())).map_err(corrupt)?,
                );
            }
            CompressionKind::Lzo => into.extend(lzokay_native::decompress_all(&chunk, None).map_err(corrupt)?),
        }
        Ok(())
    }
}
