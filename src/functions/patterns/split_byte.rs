//! `split` at one ASCII character, a whole batch at a time.
//!
//! Row by row, the lengths of texts and parts make every branch a guess. So the texts are first laid end to end, each
//! followed by the separator, and all separators are found as bits. Then every part is the same few instructions.

use std::hint::select_unpredictable;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ByteView, ListArray, StringViewArray, make_view};
use arrow::buffer::{Buffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field};

use crate::columns::prefetch_ahead;
use crate::error::{Error, Result};
use crate::functions::Scalar;
use crate::functions::adapters::{check_batch_elements, check_elements};
use crate::types::Type;

/// The longest text that a view holds in itself.
const INLINE: usize = 12;

/// A text up to this long is copied with its surroundings, which is faster than a copy of its own length.
const SHORT: usize = 32;

pub fn split_at_byte(separator: u8) -> Scalar {
    Scalar::kernel(vec![Type::String; 2], Type::array(Type::String), move |args, rows| {
        split(args[0].to_array(rows)?.as_string_view(), separator)
    })
}

fn split(texts: &StringViewArray, separator: u8) -> Result<ArrayRef> {
    let (joined, ends) = join(texts, separator)?;
    let marks: Vec<u64> = joined.as_chunks().0.iter().map(|chunk| marks(chunk, separator)).collect();
    let mut total = 0;
    let count = |bits: &u64| {
        total += bits.count_ones() as usize;
        total - bits.count_ones() as usize
    };
    let before: Vec<usize> = marks.iter().map(count).collect();
    check_batch_elements(total)?;
    let parts_before =
        |end: usize| before[end / 64] + (marks[end / 64] & !(u64::MAX << (end % 64))).count_ones() as usize;
    let offsets = OffsetBuffer::new(ends.into_iter().map(|end| parts_before(end as usize) as i32).collect());
    if check_elements(total).is_err() {
        offsets.lengths().try_for_each(check_elements)?;
    }
    let field = Arc::new(Field::new_list_field(DataType::Utf8View, true));
    let parts = parts(joined, &positions(&marks, &before, total));
    Ok(Arc::new(ListArray::try_new(field, offsets, Arc::new(parts), texts.nulls().cloned())?))
}

/// The texts, each with a separator after it, padded to whole chunks and then some. And 0, then where each one ends.
fn join(texts: &StringViewArray, separator: u8) -> Result<(Vec<u8>, Vec<u32>)> {
    let length = texts.lengths().map(|length| length as usize + 1).sum::<usize>();
    if length > i32::MAX as usize {
        return Err(Error::limit("one column of a batch of rows may hold at most 2 GB"));
    }
    let sources: Vec<&[u8]> =
        [texts.views().inner()].into_iter().chain(texts.data_buffers()).map(Buffer::as_slice).collect();
    let (mut joined, mut ends, mut end) = (vec![0; (length + 64).next_multiple_of(64)], vec![0; texts.len() + 1], 0);
    for (row, (&view, row_end)) in texts.views().iter().zip(&mut ends[1..]).enumerate() {
        prefetch_ahead(texts, row);
        let (view, size) = (ByteView::from(view), view as u32 as usize);
        let buffer = select_unpredictable(size <= INLINE, 0, view.buffer_index as usize + 1);
        let text = &sources[buffer][select_unpredictable(size <= INLINE, 16 * row + 4, view.offset as usize)..];
        match text.first_chunk::<SHORT>() {
            Some(chunk) if size <= SHORT => joined[end..][..SHORT].copy_from_slice(chunk),
            _ => joined[end..][..size].copy_from_slice(&text[..size]),
        }
        joined[end + size] = separator;
        end += size + 1;
        *row_end = end as u32;
    }
    joined[end..].fill(!separator);
    Ok((joined, ends))
}

/// A bit for each byte that is `separator`.
#[inline]
fn marks(chunk: &[u8; 64], separator: u8) -> u64 {
    let equal = chunk.map(|byte| u8::from(byte == separator));
    let gather = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    equal.as_chunks().0.iter().rev().fold(0, |marks, bytes| marks << 8 | gather(bytes))
}

/// Where the marks are. They are written eight at a time, and those too many are overwritten.
fn positions(marks: &[u64], before: &[usize], total: usize) -> Vec<u32> {
    let mut positions = vec![0; total + 8];
    for (start, (&(mut bits), &(mut at))) in (0..).step_by(64).zip(marks.iter().zip(before)) {
        while bits != 0 {
            for position in &mut positions[at..][..8] {
                *position = start + bits.trailing_zeros();
                bits &= bits.wrapping_sub(1);
            }
            at += 8;
        }
    }
    positions.truncate(total);
    positions
}

fn parts(joined: Vec<u8>, ends: &[u32]) -> StringViewArray {
    let masks: [u128; INLINE + 1] = std::array::from_fn(|size| !(u128::MAX << (8 * size)) << 32);
    let (mut next, mut any_long) = (0, false);
    let view = |&end: &u32| {
        let start = std::mem::replace(&mut next, end as usize + 1);
        let (text, size) = (&joined[start..], end as usize - start);
        match text.first_chunk().zip(masks.get(size)) {
            Some((chunk, mask)) => u128::from_le_bytes(*chunk) << 32 & mask | size as u128,
            None => {
                any_long = true;
                make_view(&text[..size], 0, start as u32)
            }
        }
    };
    let views = ends.iter().map(view).collect();
    let buffers = Vec::from_iter(any_long.then(|| Buffer::from_vec(joined)));
    // SAFETY: each view has, or points at, the bytes of a valid string between two ASCII characters.
    unsafe { StringViewArray::new_unchecked(views, buffers, None) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn agrees_with_the_standard_library(texts in prop::collection::vec(prop::option::of("([a省\\x00]{0,15},{0,9}){0,4}"), 1..12)) {
            let lists = split(&StringViewArray::from(texts.clone()).slice(1, texts.len() - 1), b',').unwrap();
            lists.to_data().validate_full().unwrap();
            for (text, parts) in texts[1..].iter().zip(lists.as_list::<i32>().iter()) {
                let expected = text.as_ref().map(|text| StringViewArray::from_iter_values(text.split(',')));
                prop_assert_eq!(parts.as_ref().map(|parts| parts.as_string_view()), expected.as_ref());
            }
        }
    }
}
