//! Character sets by their names in Java.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub enum Charset {
    /// One byte for each character up to this one. The web's names for these mean Windows-1252, and Java's do not.
    UpTo(char, &'static str),
    /// Big-endian after a byte order mark, unless the mark says otherwise.
    MarkedUtf16,
    Other(&'static Encoding),
}

impl Charset {
    pub fn named(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
            "ascii" | "usascii" => Ok(Charset::UpTo('\x7F', "US-ASCII")),
            "iso88591" | "latin1" => Ok(Charset::UpTo('\u{FF}', "ISO-8859-1")),
            "utf16" => Ok(Charset::MarkedUtf16),
            _ => Encoding::for_label_no_replacement(name.as_bytes()).map(Charset::Other).ok_or_else(|| {
                Error::semantic(format!("there is no character set `{name}`"))
                    .with_help("among the names are UTF-8, UTF-16, UTF-16BE, UTF-16LE, US-ASCII, ISO-8859-1 and GBK")
            }),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Charset::UpTo(_, name) => name,
            Charset::MarkedUtf16 => "UTF-16",
            Charset::Other(encoding) => encoding.name(),
        }
    }

    pub fn encode(self, text: &str, out: &mut Vec<u8>) -> Result<()> {
        let lacking = || Error::execution(format!("{} lacks a character of the text to encode", self.name()));
        match self {
            Charset::UpTo(last, _) if text.chars().any(|c| c > last) => return Err(lacking()),
            Charset::UpTo(..) => out.extend(text.chars().map(|c| c as u8)),
            Charset::MarkedUtf16 => {
                out.extend(
                    (!text.is_empty())
                        .then_some(0xFEFF)
                        .into_iter()
                        .chain(text.encode_utf16())
                        .flat_map(u16::to_be_bytes),
                );
            }
            Charset::Other(encoding) if encoding == UTF_16BE => {
                out.extend(text.encode_utf16().flat_map(u16::to_be_bytes))
            }
            Charset::Other(encoding) if encoding == UTF_16LE => {
                out.extend(text.encode_utf16().flat_map(u16::to_le_bytes))
            }
            Charset::Other(encoding) => match encoding.encode(text) {
                (bytes, _, false) => out.extend_from_slice(&bytes),
                _ => return Err(lacking()),
            },
        }
        Ok(())
    }

    pub fn decode(self, bytes: &[u8], out: &mut String) -> Result<()> {
        let text = match (self, bytes) {
            (Charset::UpTo(last, _), _) => {
                bytes.iter().all(|byte| char::from(*byte) <= last).then(|| encoding_rs::mem::decode_latin1(bytes))
            }
            (Charset::MarkedUtf16, [0xFF, 0xFE, rest @ ..]) => {
                UTF_16LE.decode_without_bom_handling_and_without_replacement(rest)
            }
            (Charset::MarkedUtf16, [0xFE, 0xFF, rest @ ..] | rest) => {
                UTF_16BE.decode_without_bom_handling_and_without_replacement(rest)
            }
            (Charset::Other(encoding), _) => encoding.decode_without_bom_handling_and_without_replacement(bytes),
        };
        out.push_str(&text.ok_or_else(|| Error::execution(format!("the bytes to decode are not {}", self.name())))?);
        Ok(())
    }
}
