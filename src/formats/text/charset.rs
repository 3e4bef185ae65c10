//! From a table's encoding to UTF-8, and back.

use std::borrow::Cow;

use bytes::Bytes;
use encoding_rs::{DecoderResult, Encoding, UTF_8};

/// Stands for bytes that mean nothing in the table's encoding. It is not UTF-8 either, so the cell that holds it is
/// found out like any other.
pub const MALFORMED: u8 = 0xff;

pub fn to_utf8(bytes: Bytes, encoding: &'static Encoding) -> Bytes {
    if encoding == UTF_8 || encoding.is_ascii_compatible() && bytes.is_ascii() {
        return bytes;
    }
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let mut text = vec![0; 3 * bytes.len() + 16];
    let (mut read, mut written) = (0, 0);
    loop {
        let (outcome, more_read, more_written) =
            decoder.decode_to_utf8_without_replacement(&bytes[read..], &mut text[written..], true);
        (read, written) = (read + more_read, written + more_written);
        let DecoderResult::Malformed(..) = outcome else { break };
        text[written] = MALFORMED;
        written += 1;
    }
    text.truncate(written);
    text.into()
}

/// Where the first character of `bytes` lies that shows them to be UTF-8, although they would decode as `encoding`.
pub fn utf8_in_disguise(bytes: &[u8], encoding: &'static Encoding) -> Option<usize> {
    if encoding == UTF_8 {
        return None;
    }
    let text = simdutf8::basic::from_utf8(bytes).ok()?;
    // Two bytes of Chinese or Japanese are often valid UTF-8 by chance.
    let least = if encoding.is_single_byte() { 2 } else { 3 };
    text.char_indices().find(|(_, symbol)| symbol.len_utf8() >= least).map(|(offset, _)| offset)
}

/// The likeliest encoding of text that is not UTF-8.
pub fn guess(bytes: &[u8]) -> &'static str {
    let lone_letter = |run: &[u8]| !run[0].is_ascii() && run.len() % 2 == 1;
    let is_gbk = encoding_rs::GBK.decode_without_bom_handling_and_without_replacement(bytes).is_some();
    if is_gbk && !bytes.chunk_by(|a, b| a.is_ascii() == b.is_ascii()).any(lone_letter) { "GBK" } else { "windows-1252" }
}

/// Gives the first character that `encoding` lacks, if there is one.
pub fn from_utf8<'a>(text: &'a str, encoding: &'static Encoding) -> Result<Cow<'a, [u8]>, char> {
    match encoding.encode(text) {
        (bytes, _, false) => Ok(bytes),
        _ => Err(text.chars().find(|symbol| encoding.encode(symbol.encode_utf8(&mut [0; 4])).2).unwrap_or_default()),
    }
}
