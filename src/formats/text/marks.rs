//! Finds every place of a few bytes in a text, 64 bytes at a time. In short fields that beats a search for each.

use crate::columns::bytes::bits_of;

/// The offsets of the `needles`, in order.
pub struct Marks<'a, const N: usize> {
    text: &'a [u8],
    needles: [u8; N],
    /// Where the chunk starts that `left` is of.
    base: usize,
    /// A bit for each mark in it that is still to come.
    left: u64,
}

impl<'a, const N: usize> Marks<'a, N> {
    pub fn new(text: &'a [u8], start: usize, needles: [u8; N]) -> Self {
        Self { text, needles, base: start, left: bits_of_tail(&text[start..text.len().min(start + 64)], needles) }
    }

    /// The next mark at or after `offset`, or else the end of the text.
    #[inline(always)]
    pub fn next_from(&mut self, offset: usize) -> usize {
        loop {
            while self.left == 0 {
                self.base += 64;
                let Some(rest) = self.text.get(self.base..) else { return self.text.len() };
                self.left = match rest.first_chunk() {
                    Some(chunk) => bits_of(chunk, self.needles),
                    None => bits_of_tail(rest, self.needles),
                };
            }
            let mark = self.base + self.left.trailing_zeros() as usize;
            self.left &= self.left - 1;
            if mark >= offset {
                return mark;
            }
        }
    }
}

#[inline(never)]
fn bits_of_tail<const N: usize>(tail: &[u8], needles: [u8; N]) -> u64 {
    tail.iter().rev().fold(0, |bits, byte| bits << 1 | u64::from(needles.contains(byte)))
}
