//! Finds line ends in a file without reading all of it. A line ends at LF, CR or CRLF.

use std::ops::Range;
use std::sync::OnceLock;

use memchr::{memchr2, memchr2_iter, memrchr2};

use crate::error::{Error, Result};
use crate::formats::input::Input;

/// Keeps every offset within a piece far below 2^32, even after a change of encoding.
pub const LONGEST_LINE: u64 = 256 << 20;

const FIRST_PROBE: u64 = 4 << 10;

pub fn too_long() -> Error {
    Error::limit(format!("a line is longer than the limit of {} MB", LONGEST_LINE >> 20))
}

/// The start of the line after the one that holds the byte at `offset`, or the end of the file.
pub fn next_start(input: &Input, offset: u64) -> Result<u64> {
    let (mut at, mut probe) = (offset, FIRST_PROBE);
    while at < input.size() {
        let bytes = input.read(at..at + probe + 1)?;
        if let Some(found) = memchr2(b'\n', b'\r', &bytes[..bytes.len().min(probe as usize)]) {
            return Ok(at + (found + terminator_length(&bytes[found..])) as u64);
        }
        if at + probe - offset > LONGEST_LINE {
            return Err(too_long());
        }
        (at, probe) = (at + probe, (probe * 2).min(1 << 20));
    }
    Ok(input.size())
}

/// The start of the last line of `text`.
pub fn last_start(input: &Input, text: Range<u64>) -> Result<u64> {
    let tail = input.read(text.end.saturating_sub(2).max(text.start)..text.end)?;
    let terminator = if tail.ends_with(b"\r\n") { 2 } else { u64::from(matches!(tail.last(), Some(b'\n' | b'\r'))) };
    let mut end = text.end - terminator;
    while end > text.start {
        let start = end.saturating_sub(FIRST_PROBE).max(text.start);
        if let Some(found) = memrchr2(b'\n', b'\r', &input.read(start..end)?) {
            return Ok(start + found as u64 + 1);
        }
        end = start;
    }
    Ok(text.start)
}

/// Cuts a text at line starts, about every `piece_size` bytes. Each cut is looked for when it is first needed, so a
/// reader of one part of a file touches no other. A piece is empty where a long line passes through it.
#[derive(Default)]
pub struct Cuts {
    pub text: Range<u64>,
    piece_size: u64,
    found: Vec<OnceLock<u64>>,
}

impl Cuts {
    /// Even an empty text has one piece.
    pub fn new(text: Range<u64>, piece_size: u64) -> Self {
        let pieces = (text.end - text.start).div_ceil(piece_size).max(1);
        let inner = (1..pieces).map(|_| OnceLock::new());
        Self {
            found: [text.start.into()].into_iter().chain(inner).chain([text.end.into()]).collect(),
            text,
            piece_size,
        }
    }

    /// The same text, cut at `places`, which start and end as it does.
    pub fn at(&self, places: Vec<u64>) -> Self {
        Self { text: self.text.clone(), found: places.into_iter().map(OnceLock::from).collect(), ..*self }
    }

    pub fn pieces(&self) -> usize {
        self.found.len() - 1
    }

    pub fn piece(&self, input: &Input, piece: usize) -> Result<Range<u64>> {
        let start = self.start(input, piece)?;
        // A line that passes through the whole piece need not be followed to its end once more.
        if self.found[piece + 1].get().is_none() && start >= self.earliest(piece + 1) {
            _ = self.found[piece + 1].set(start);
        }
        Ok(start..self.start(input, piece + 1)?)
    }

    fn earliest(&self, piece: usize) -> u64 {
        self.text.start + piece as u64 * self.piece_size
    }

    fn start(&self, input: &Input, piece: usize) -> Result<u64> {
        if let Some(found) = self.found[piece].get() {
            return Ok(*found);
        }
        let start = next_start(input, self.earliest(piece) - 1)?.min(self.text.end);
        Ok(*self.found[piece].get_or_init(|| start))
    }
}

/// How many lines lie before the line that starts at `offset`.
pub fn count_before(input: &Input, offset: u64) -> Result<usize> {
    let cuts = Cuts::new(0..offset, 4 << 20);
    (0..cuts.pieces()).map(|piece| Ok(count_ends(&input.read(cuts.piece(input, piece)?)?))).sum()
}

pub fn count_ends(text: &[u8]) -> usize {
    memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n")).count()
}

/// The end of the line that holds the byte at `offset`, and the start of the next.
#[inline]
pub fn end_of_line(text: &[u8], offset: usize) -> (usize, usize) {
    match memchr2(b'\n', b'\r', &text[offset..]) {
        Some(found) => (offset + found, offset + found + terminator_length(&text[offset + found..])),
        None => (text.len(), text.len()),
    }
}

#[inline]
fn terminator_length(from_terminator: &[u8]) -> usize {
    1 + usize::from(from_terminator.starts_with(b"\r\n"))
}

/// A place in some text, and the lines before it.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub offset: usize,
    pub line: u32,
}

impl Position {
    /// The start of the line after this one, which ends at `end`.
    #[inline]
    pub fn after_line_end(self, text: &[u8], end: usize) -> Position {
        Position { offset: text.len().min(end + terminator_length(&text[end..])), line: self.line + 1 }
    }

    /// Moves past a line, and gives where it starts and what it holds.
    #[inline]
    pub fn next_line<'a>(&mut self, text: &'a [u8]) -> Option<(Position, &'a [u8])> {
        let (end, _) = (self.offset < text.len()).then(|| end_of_line(text, self.offset))?;
        let start = std::mem::replace(self, self.after_line_end(text, end));
        Some((start, &text[start.offset..end]))
    }
}

/// The lines of `text`, without their ends.
pub fn each(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut position = Position::default();
    std::iter::from_fn(move || Some(position.next_line(text)?.1))
}
