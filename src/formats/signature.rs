//! What kind of file its first bytes announce.

use super::input::Input;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Signature {
    Gzip,
    /// Hadoop's default codec, `.deflate`.
    Zlib,
    Bzip2,
    Zstd,
    Orc,
    Parquet,
    /// A format that hivelite does not read, by name.
    Foreign(&'static str),
}

impl Signature {
    pub fn of(input: &Input) -> Result<Option<Self>> {
        let size = input.size();
        Ok(Some(match input.read(0..16)?.as_ref() {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x78, 0x9c, ..] => Self::Zlib,
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', b'&', ..] => Self::Bzip2,
            [b'B', b'Z', b'h', b'1'..=b'9', 0x17, b'r', b'E', b'8', ..] => Self::Bzip2,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            // Text may start with these letters too, but does not end with them.
            [b'O', b'R', b'C', ..] if size > 4 && input.read(size - 4..size - 1)? == b"ORC"[..] => Self::Orc,
            [b'P', b'A', b'R', b'1', ..] if size > 8 && input.read(size - 4..size)? == b"PAR1"[..] => Self::Parquet,
            [b'S', b'E', b'Q', 6, ..] => Self::Foreign("a SequenceFile"),
            [b'R', b'C', b'F', 1, 0, ..] => Self::Foreign("an RCFile"),
            [b'O', b'b', b'j', 1, 2..=31, ..] => Self::Foreign("an Avro file"),
            [b'P', b'K', 3, 4, ..] => Self::Foreign("a zip archive or an Excel workbook"),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::Foreign("an Excel workbook"),
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Self::Foreign("compressed with xz"),
            [0x89, b'L', b'Z', b'O', ..] => Self::Foreign("compressed with LZO"),
            [0x04, 0x22, 0x4d, 0x18, ..] => Self::Foreign("compressed with LZ4"),
            [0, 0..=4, _, _, 0, 0..=4, _, _, ..] if is_hadoop_block(input)? => {
                Self::Foreign("compressed with Hadoop's Snappy or LZ4 codec")
            }
            _ => return Ok(None),
        }))
    }

    /// The error for this kind of file in a table that is stored as `expected`.
    pub fn mismatch(self, expected: &str) -> Error {
        let (found, help) = match self {
            Self::Gzip | Self::Zlib | Self::Bzip2 | Self::Zstd => ("compressed as a whole", "decompress it first"),
            Self::Orc => ("ORC", "create the table with STORED AS ORC"),
            Self::Parquet => ("Parquet", "create the table with STORED AS PARQUET"),
            Self::Foreign(name) => (name, "hivelite reads text (plain, gzip, bzip2 or zstd), ORC and Parquet"),
        };
        Error::data(format!("the file is {found}, and the table is stored as {expected}")).with_help(help)
    }
}

/// Hadoop frames each block with its lengths before and after compression.
fn is_hadoop_block(input: &Input) -> Result<bool> {
    let length = input.read(4..8)?.iter().fold(0, |length, byte| length << 8 | u64::from(*byte));
    Ok(length > 0 && input.size() == length + 8 || input.read(length + 8..length + 9)? == [0][..] && length > 0xffff)
}
