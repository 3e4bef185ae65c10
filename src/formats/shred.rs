//! Some whole lines of a delimited file, kept a field at a time.
//!
//! Every byte of the lines can be had back, so this is the file's only copy. But a scan of one column touches no other,
//! and a column of strings needs no second form in the cache.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use arrow::buffer::{Buffer, NullBuffer};
use bytes::Bytes;
use itertools::Itertools;

use crate::columns::bytes::{INLINE, SHORT, bits_of, copy_loosely, places_of, view_of};

/// In place of a length that needs more than a byte.
const LONG: u8 = u8::MAX;
/// So many lines are shredded at a time, while they are in the processor's cache.
const LINES_AT_A_TIME: usize = 128;

pub struct Shred {
    pub separator: u8,
    pub lines: usize,
    line_end: &'static [u8],
    /// The cells of each field, one after another, and then a byte for the length of each.
    bytes: Bytes,
    fields: Vec<Field>,
}

struct Field {
    cells: Range<usize>,
    lengths: Range<usize>,
    /// Those that are at least [`LONG`].
    long_lengths: Vec<u32>,
}

impl Shred {
    /// None unless `text` is UTF-8 whose lines all end alike and have equally many fields. `keep` takes the new bytes.
    pub fn new(text: &[u8], separator: u8, keep: impl FnOnce(Vec<u8>) -> Bytes) -> Option<Self> {
        let line_end: &[u8] = if text.ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
        if !text.ends_with(line_end) || !separator.is_ascii() || simdutf8::basic::from_utf8(text).is_err() {
            return None;
        }
        let (chunks, tail) = text.as_chunks();
        let mut last = [0x80; 64];
        last[..tail.len()].copy_from_slice(tail);
        let bits = chunks.iter().chain([&last]).map(|chunk| bits_of(chunk, [separator, b'\r', b'\n'])).collect_vec();
        let (marks, count) = (places_of(&bits), |byte| memchr::memchr_iter(byte, text).count());
        let lines = count(b'\n');
        let marks_a_line = marks.len() / lines;
        let width = (marks_a_line + 1).checked_sub(line_end.len()).filter(|width| *width > 0)?;
        if marks.len() % lines != 0 || count(b'\r') != lines * (line_end.len() - 1) {
            return None;
        }
        // Where the cells of each field start and end, summed over all lines.
        let mut ends = vec![0; marks_a_line];
        for line in marks.chunks_exact(marks_a_line) {
            text[line[width - 1] as usize..].iter().zip(line_end).all(|(a, b)| a == b).then_some(())?;
            ends.iter_mut().zip(line).for_each(|(sum, &mark)| *sum += mark as usize);
        }
        let starts =
            [ends[marks_a_line - 1] + lines - text.len()].into_iter().chain(ends.iter().map(|sum| sum + lines));
        let (mut fields, mut size) = (Vec::new(), 0);
        for (start, end) in starts.zip(&ends[..width]) {
            let cells = size..size + (end - start);
            let lengths = cells.end + SHORT..cells.end + SHORT + lines;
            size = lengths.end;
            fields.push(Field { cells, lengths, long_lengths: Vec::new() });
        }

        let (mut bytes, mut filled) = (vec![0; size], vec![0; width]);
        for first in (0..lines).step_by(LINES_AT_A_TIME) {
            for (index, (field, filled)) in fields.iter_mut().zip(&mut filled).enumerate() {
                let own = &mut bytes[field.cells.start..field.lengths.end];
                let (cells, lengths) = own.split_at_mut(field.cells.len() + SHORT);
                let mut at = *filled;
                for (line, short) in (first..).zip(lengths[first..].iter_mut().take(LINES_AT_A_TIME)) {
                    let mark = line * marks_a_line + index;
                    let start = marks.get(mark.wrapping_sub(1)).map_or(0, |before| *before as usize + 1);
                    let length = marks[mark] as usize - start;
                    copy_loosely(&mut cells[at..], &text[start..], length);
                    at += length;
                    *short = length.min(LONG.into()) as u8;
                    if *short == LONG {
                        field.long_lengths.push(length as u32);
                    }
                }
                *filled = at;
            }
        }
        Some(Self { separator, lines, line_end, bytes: keep(bytes), fields })
    }

    pub fn width(&self) -> usize {
        self.fields.len()
    }

    /// The cells of one field, with nothing between them.
    pub fn field(&self, index: usize) -> &[u8] {
        &self.bytes[self.fields[index].cells.clone()]
    }

    #[inline]
    pub fn cells(&self, index: usize) -> impl Iterator<Item = &[u8]> {
        let cells = self.field(index);
        self.places(index).map(|(start, length)| &cells[start..start + length])
    }

    #[inline]
    fn places(&self, index: usize) -> impl Iterator<Item = (usize, usize)> {
        let field = &self.fields[index];
        let (mut next, mut long_lengths) = (0, field.long_lengths.iter());
        self.bytes[field.lengths.clone()].iter().map(move |&short| {
            let length =
                if short == LONG { long_lengths.next().map_or(0, |long| *long as usize) } else { short.into() };
            next += length;
            (next - length, length)
        })
    }

    /// The cells of one field as they are, and NULL for those that are `null`.
    pub fn strings(&self, index: usize, null: &[u8]) -> ArrayRef {
        let field = &self.fields[index];
        let padded = &self.bytes[field.cells.start..field.lengths.start];
        let views: Vec<_> = self.places(index).map(|(start, length)| view_of(padded, 0, start, length)).collect();
        let lengths = &self.bytes[field.lengths.clone()];
        let may_be_null = lengths.contains(&(null.len().min(LONG.into()) as u8))
            && null.first().is_none_or(|first| memchr::memchr(*first, padded).is_some());
        let nulls = may_be_null.then(|| self.cells(index).map(|cell| cell != null).collect::<NullBuffer>());
        let any_is_long = lengths.iter().fold(0, |longest, length| longest.max(*length)) > INLINE as u8;
        let buffers = Arc::from_iter(any_is_long.then(|| Buffer::from(self.bytes.slice_ref(padded))));
        // SAFETY: each view was made from the bytes that it names, which were cut out of UTF-8 at ASCII characters.
        Arc::new(unsafe { StringViewArray::new_unchecked(views.into(), buffers, nulls.filter(|n| n.null_count() > 0)) })
    }

    /// The lines as they were.
    pub fn text(&self) -> Vec<u8> {
        let mut text = Vec::with_capacity(self.bytes.len() + self.lines);
        let mut fields = (0..self.width()).map(|index| self.cells(index)).collect_vec();
        for _ in 0..self.lines {
            for cell in fields.iter_mut().filter_map(Iterator::next) {
                text.extend_from_slice(cell);
                text.push(self.separator);
            }
            text.pop();
            text.extend_from_slice(self.line_end);
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn regular_lines_are_shredded_and_come_back(
            lines in prop::collection::vec(prop::array::uniform3("[a中]{0,3}|b{0,300}"), 1..200),
            end in "\r?\n",
        ) {
            let text = lines.iter().map(|cells| cells.join(",") + &end).join("");
            let shred = Shred::new(text.as_bytes(), b',', Bytes::from).unwrap();
            prop_assert_eq!(shred.text(), text.as_bytes());
            let expected: StringViewArray = lines.iter().map(|cells| Some(&cells[2]).filter(|cell| *cell != "a")).collect();
            prop_assert_eq!(&*shred.strings(2, b"a"), &expected as &dyn arrow::array::Array);
        }

        #[test]
        fn no_text_is_shredded_into_another(text in "[a,\r\n]{0,12}") {
            if let Some(shred) = Shred::new(text.as_bytes(), b',', Bytes::from) {
                prop_assert_eq!(shred.text(), text.as_bytes());
                prop_assert!((0..shred.width()).all(|field| shred.field(field).iter().all(|byte| *byte == b'a')));
            }
        }
    }
}
