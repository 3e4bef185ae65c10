//! Turns a compressed or UTF-16 file into bytes that can be cut at any line end.

use std::io::{self, BufReader, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::charset::MALFORMED;
use super::fault::refusal;
use crate::error::{Error, Result};
use crate::formats::cache::ColumnCache;
use crate::formats::held::HeldBytes;
use crate::formats::input::Input;
use crate::formats::signature::Signature;

const BUFFER_SIZE: usize = 256 << 10;

pub struct Unpacked {
    pub input: Input,
    pub encoding: &'static Encoding,
    /// Where the text starts, after any byte-order mark.
    pub start: u64,
    pub had_mark: bool,
}

/// A careful reading believes a byte-order mark over the table's `encoding`.
pub fn unpack(input: Input, encoding: &'static Encoding, careful: bool, cache: &ColumnCache) -> Result<Unpacked> {
    let input = decompress(input, cache)?;
    if careful && let Some(signature) = Signature::of(&input)? {
        return Err(signature.mismatch("text"));
    }
    let head = input.read(0..256)?;
    let is_wide = |encoding| encoding == UTF_16LE || encoding == UTF_16BE;
    let mark = Encoding::for_bom(&head).filter(|(marked, _)| careful || *marked == UTF_8 || is_wide(encoding));
    let encoding = mark.filter(|(marked, _)| careful || is_wide(marked)).map_or(encoding, |(marked, _)| marked);
    let start = mark.map_or(0, |(_, length)| length as u64);
    if is_wide(encoding) {
        return Ok(Unpacked { had_mark: mark.is_some(), ..narrow(&input, start, encoding, cache)? });
    }
    if careful && let Some(name) = unmarked_utf16(&head) {
        let problem = format!("line 1: the bytes are not {} text, but look like {name}", encoding.name());
        return Err(refusal(problem, &format!("add TBLPROPERTIES ('serialization.encoding' = '{name}')")));
    }
    Ok(Unpacked { input, encoding, start, had_mark: mark.is_some() })
}

/// A file of ours is neither compressed nor marked, whatever its first value looks like.
pub fn unpack_written(input: Input, encoding: &'static Encoding) -> Unpacked {
    Unpacked { input, encoding, start: 0, had_mark: false }
}

fn decompress(input: Input, cache: &ColumnCache) -> Result<Input> {
    let source = || BufReader::with_capacity(BUFFER_SIZE, input.reader(0));
    let plain = match Signature::of(&input)? {
        Some(Signature::Gzip) => HeldBytes::collect(flate2::bufread::MultiGzDecoder::new(source()), cache),
        Some(Signature::Zlib) => HeldBytes::collect(flate2::bufread::ZlibDecoder::new(source()), cache),
        Some(Signature::Bzip2) => HeldBytes::collect(bzip2::bufread::MultiBzDecoder::new(source()), cache),
        Some(Signature::Zstd) => {
            HeldBytes::collect(zstd::Decoder::with_buffer(source()).map_err(|e| Error::internal(e.to_string()))?, cache)
        }
        _ => return Ok(input),
    };
    Ok(Input::Held(plain?))
}

/// Latin letters in UTF-16 have a zero for every other byte.
fn unmarked_utf16(head: &[u8]) -> Option<&'static str> {
    let zeros = |first: usize| head.iter().skip(first).step_by(2).filter(|byte| **byte == 0).count();
    match (zeros(0), zeros(1)) {
        (0, odd) if odd > 1 && odd * 5 > head.len() => Some("UTF-16LE"),
        (even, 0) if even > 1 && even * 5 > head.len() => Some("UTF-16BE"),
        _ => None,
    }
}

fn narrow(input: &Input, start: u64, encoding: &'static Encoding, cache: &ColumnCache) -> Result<Unpacked> {
    let decoder = encoding.new_decoder_without_bom_handling();
    let reader = Narrowed { input, next: start, decoder: Some(decoder), ready: Default::default() };
    Ok(unpack_written(Input::Held(HeldBytes::collect(reader, cache)?), UTF_8))
}

/// UTF-16 as UTF-8, in which what was malformed is malformed still.
struct Narrowed<'a> {
    input: &'a Input,
    next: u64,
    /// Gone at the end of the file.
    decoder: Option<Decoder>,
    ready: io::Cursor<Vec<u8>>,
}

impl Read for Narrowed<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.ready.read(into)?;
            let (0, Some(decoder)) = (length, &mut self.decoder) else { return Ok(length) };
            let wide = self.input.read(self.next..self.next + 4096).map_err(io::Error::other)?;
            let mut text = vec![0; 2 * wide.len() + 16];
            let (outcome, read, written) =
                decoder.decode_to_utf8_without_replacement(&wide, &mut text, wide.is_empty());
            text.truncate(written);
            text.extend(matches!(outcome, DecoderResult::Malformed(..)).then_some(MALFORMED));
            self.next += read as u64;
            self.ready = io::Cursor::new(text);
            self.decoder.take_if(|_| wide.is_empty());
        }
    }
}
