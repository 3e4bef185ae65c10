//! Counts and finds characters in UTF-8, quickly when the text is ASCII.

use std::ops::Range;

#[inline]
pub fn length(text: &str) -> i32 {
    const LOW_BITS: u64 = u64::from_le_bytes([1; 8]);
    // The bytes that go on with a character are those that start with the bits 10.
    let continuing = |word: u64| (((word >> 7 & !(word >> 6) & LOW_BITS).wrapping_mul(LOW_BITS)) >> 56) as usize;
    let (words, tail) = text.as_bytes().as_chunks();
    let in_tail = match text.as_bytes().last_chunk() {
        Some(last) => continuing(u64::from_le_bytes(*last) >> 8 >> (56 - 8 * tail.len())),
        None => tail.iter().filter(|byte| **byte >> 6 == 0b10).count(),
    };
    (text.len() - in_tail - words.iter().map(|word| continuing(u64::from_le_bytes(*word))).sum::<usize>()) as i32
}

/// The byte at which the text's first `count` characters end, or its length if it has fewer.
#[inline]
pub fn offset(text: &str, count: usize) -> usize {
    if count >= text.len() || text.as_bytes()[..count].is_ascii() {
        return count.min(text.len());
    }
    let mut rest = text.chars();
    rest.nth(count - 1);
    text.len() - rest.as_str().len()
}

/// The byte at which the text's last `count` characters start, if it has as many.
#[inline]
pub fn offset_from_end(text: &str, count: usize) -> Option<usize> {
    let start = text.len().checked_sub(count)?;
    if text.as_bytes()[start..].is_ascii() {
        Some(start)
    } else {
        text.char_indices().nth_back(count - 1).map(|(at, _)| at)
    }
}

#[inline]
pub fn substring(text: &str, start: i32, length: i32) -> Range<usize> {
    let from = match start {
        0 | 1 => 0,
        2.. => offset(text, start as usize - 1),
        _ => offset_from_end(text, start.unsigned_abs() as usize).unwrap_or(text.len()),
    };
    from..from + offset(&text[from..], length.max(0) as usize)
}

pub fn sub_bytes(out: &mut Vec<u8>, bytes: &[u8], start: i32, length: i32) {
    let distance = start.unsigned_abs() as usize;
    let from = if start < 0 { bytes.len().checked_sub(distance) } else { Some(distance.saturating_sub(1)) };
    out.extend(from.and_then(|from| bytes.get(from..)).unwrap_or_default().iter().take(length.max(0) as usize));
}

/// Tells whether a character is in `set`, which is nearly always one space.
#[inline]
pub fn among(set: &str) -> impl Fn(char) -> bool {
    move |c| if let [only] = set.as_bytes() { c == char::from(*only) } else { set.contains(c) }
}
