//! Loops over the bytes of many short strings, whose lengths would defeat branch prediction.

use std::hint::select_unpredictable;

use arrow::array::make_view;

/// The longest string that a view holds in itself.
pub const INLINE: u32 = 12;

/// A string up to this long is copied with what follows it, which is faster than a copy of its own length.
pub const SHORT: usize = 32;

/// For each length, the bits that a string's own bytes have in its view.
static VIEW_MASKS: [u128; INLINE as usize + 2] = {
    let (mut masks, mut length) = ([(u32::MAX as u128) << 32; INLINE as usize + 2], 0);
    while length <= INLINE as usize {
        masks[length] = ((1 << (8 * length)) - 1) << 32;
        length += 1;
    }
    masks
};

/// The view of the `length` bytes at `offset` in `buffer`, which is number `index` of its array.
#[inline(always)]
pub fn view_of(buffer: &[u8], index: u32, offset: usize, length: usize) -> u128 {
    let Some(bytes) = buffer.get(offset..).and_then(<[u8]>::first_chunk) else {
        return make_view(&buffer[offset..offset + length], index, offset as u32);
    };
    let place = select_unpredictable(length > INLINE as usize, u64::from(index) | (offset as u64) << 32, 0);
    let own = u128::from_le_bytes(*bytes) << 32 & VIEW_MASKS[length.min(INLINE as usize + 1)];
    own | u128::from(place) << 64 | length as u128
}

/// Copies the first `length` bytes of `source`, and may write up to [`SHORT`] bytes after them.
#[inline(always)]
pub fn copy_loosely(target: &mut [u8], source: &[u8], length: usize) {
    match (target.first_chunk_mut::<SHORT>(), source.first_chunk()) {
        (Some(target), Some(source)) if length <= SHORT => *target = *source,
        _ => target[..length].copy_from_slice(&source[..length]),
    }
}

/// A bit for each byte of `chunk` that is one of the `needles`.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn bits_of<const N: usize>(chunk: &[u8; 64], needles: [u8; N]) -> u64 {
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
pub fn bits_of<const N: usize>(chunk: &[u8; 64], needles: [u8; N]) -> u64 {
    let found = chunk.map(|byte| needles.iter().fold(0, |found, needle| found | u8::from(byte == *needle)));
    found.as_chunks::<8>().0.iter().enumerate().fold(0, |bits, (lane, bytes)| {
        bits | (u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * lane)
    })
}

/// The place of every bit that is set. They are written eight at a time, and those too many are overwritten.
pub fn places_of(words: &[u64]) -> Vec<u32> {
    let total: usize = words.iter().map(|bits| bits.count_ones() as usize).sum();
    let (mut places, mut count) = (vec![0; total + 8], 0);
    for (start, &(mut bits)) in (0..).step_by(64).zip(words) {
        let mut at = count;
        count += bits.count_ones() as usize;
        while bits != 0 {
            for place in &mut places[at..][..8] {
                *place = start + bits.trailing_zeros();
                bits &= bits.wrapping_sub(1);
            }
            at += 8;
        }
    }
    places.truncate(total);
    places
}

/// Where `part` first is in `text`. A short text is not worth setting a searcher up for.
#[inline]
pub fn find(text: &[u8], part: &[u8]) -> Option<usize> {
    const MOST_SHORT_BYTES: usize = 512;
    match part.split_last() {
        // The last byte of a character tells the most about it.
        Some((last, before)) if text.len() <= MOST_SHORT_BYTES => {
            let mut starts = memchr::memchr_iter(*last, text.get(before.len()..)?);
            starts.find(|&start| text[start..].iter().zip(before).all(|(a, b)| a == b))
        }
        _ => memchr::memmem::find(text, part),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn views_are_arrows(text in "[a-z]{0,40}", start in 0..20usize, length in 0..20usize) {
            if let Some(part) = text.as_bytes().get(start..start + length) {
                prop_assert_eq!(view_of(text.as_bytes(), 3, start, length), make_view(part, 3, start as u32));
            }
        }

        #[test]
        fn parts_are_found_first_where_they_are(text in "[ab中]{0,12}", part in "[ab中]{0,3}") {
            prop_assert_eq!(find(text.as_bytes(), part.as_bytes()), text.find(&part));
        }
    }
}
