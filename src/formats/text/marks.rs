//! Finds every place of a few bytes in a text, 64 bytes at a time. In short fields that beats a search for each.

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
                    Some(chunk) => bits(chunk, self.needles),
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

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn bits<const N: usize>(chunk: &[u8; 64], needles: [u8; N]) -> u64 {
    use std::arch::x86_64::*;
    let mut bits = 0;
    for (lane, bytes) in chunk.as_chunks::<16>().0.iter().enumerate() {
        // SAFETY: every x86-64 has SSE2, and the load is of the 16 bytes of `bytes`.
        let found = unsafe {
            let (bytes, mut found) = (_mm_loadu_si128(bytes.as_ptr().cast()), _mm_setzero_si128());
            for needle in needles {
                found = _mm_or_si128(found, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(needle as i8)));
            }
            _mm_movemask_epi8(found)
        };
        bits |= u64::from(found as u16) << (16 * lane);
    }
    bits
}

/// The comparisons vectorise, and a multiplication gathers the low bits of eight bytes.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn bits<const N: usize>(chunk: &[u8; 64], needles: [u8; N]) -> u64 {
    let found = chunk.map(|byte| needles.iter().fold(0, |found, needle| found | u8::from(byte == *needle)));
    found.as_chunks::<8>().0.iter().enumerate().fold(0, |bits, (lane, bytes)| {
        bits | (u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * lane)
    })
}
