//! `split` at one character, a whole batch at a time.
//!
//! Row by row, the lengths of texts and parts make every branch a guess. So the texts are first laid end to end, each
//! followed by the separator, and all separators are found as bits. Then every part is the same few instructions.

use std::hint::select_unpredictable;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ByteView, ListArray, StringViewArray};
use arrow::buffer::{Buffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field};

use crate::columns::bytes::{INLINE, bits_of, copy_loosely, places_of, view_of};
use crate::columns::prefetch_ahead;
use crate::error::{Error, Result};
use crate::functions::Scalar;
use crate::functions::adapters::{check_batch_elements, check_elements};
use crate::types::Type;

pub fn split_at_character(separator: char) -> Scalar {
    Scalar::kernel(vec![Type::String; 2], Type::array(Type::String), move |args, rows| {
        split(args[0].to_array(rows)?.as_string_view(), separator)
    })
}

fn split(texts: &StringViewArray, separator: char) -> Result<ArrayRef> {
    let mut encoded = [0; 4];
    let width = separator.encode_utf8(&mut encoded).len();
    let (joined, ends) = join(texts, encoded, width)?;
    let mut marks = vec![u64::MAX; (ends[texts.len()] as usize + 1).div_ceil(64)];
    for (skipped, byte) in encoded[..width].iter().enumerate() {
        marks
            .iter_mut()
            .zip(joined[skipped..].as_chunks().0)
            .for_each(|(bits, chunk)| *bits &= bits_of(chunk, [*byte]));
    }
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
    let parts = parts(joined, &places_of(&marks), width);
    Ok(Arc::new(ListArray::try_new(field, offsets, Arc::new(parts), texts.nulls().cloned())?))
}

/// The texts, each with a separator after it, padded to whole chunks and then some. And 0, then where each one ends.
fn join(texts: &StringViewArray, separator: [u8; 4], width: usize) -> Result<(Vec<u8>, Vec<u32>)> {
    let length = texts.lengths().map(|length| length as usize + width).sum::<usize>();
    if length > i32::MAX as usize {
        return Err(Error::limit("one column of a batch of rows may hold at most 2 GB"));
    }
    let sources: Vec<&[u8]> =
        [texts.views().inner()].into_iter().chain(texts.data_buffers().iter()).map(Buffer::as_slice).collect();
    let (mut joined, mut ends, mut end) = (vec![0; length + 128], vec![0; texts.len() + 1], 0);
    for (row, (&view, row_end)) in texts.views().iter().zip(&mut ends[1..]).enumerate() {
        prefetch_ahead(texts, row);
        let (view, size) = (ByteView::from(view), view as u32 as usize);
        let buffer = select_unpredictable(size <= INLINE as usize, 0, view.buffer_index as usize + 1);
        let text =
            &sources[buffer][select_unpredictable(size <= INLINE as usize, 16 * row + 4, view.offset as usize)..];
        copy_loosely(&mut joined[end..], text, size);
        joined[end + size..][..4].copy_from_slice(&separator);
        end += size + width;
        *row_end = end as u32;
    }
    joined[end..].fill(!separator[0]);
    Ok((joined, ends))
}

fn parts(joined: Vec<u8>, ends: &[u32], width: usize) -> StringViewArray {
    let (mut next, mut longest) = (0, 0);
    let view = |&end: &u32| {
        let start = std::mem::replace(&mut next, end as usize + width);
        longest = longest.max(end - start as u32);
        view_of(&joined, 0, start, end as usize - start)
    };
    let views = ends.iter().map(view).collect();
    let buffers = (longest > INLINE).then(|| Buffer::from_vec(joined)).into_iter().collect();
    // SAFETY: each view has, or points at, the bytes of a valid string between two characters.
    unsafe { StringViewArray::new_unchecked(views, buffers, None) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn agrees_with_the_standard_library(texts in prop::collection::vec(prop::option::of("([a省\\x00]{0,15},{0,9}){0,4}"), 1..12)) {
            let lists = split(&StringViewArray::from(texts.clone()).slice(1, texts.len() - 1), ',').unwrap();
            lists.to_data().validate_full().unwrap();
            for (text, parts) in texts[1..].iter().zip(lists.as_list::<i32>().iter()) {
                let expected = text.as_ref().map(|text| StringViewArray::from_iter_values(text.split(',')));
                prop_assert_eq!(parts.as_ref().map(|parts| parts.as_string_view()), expected.as_ref());
            }
        }
    }
}
