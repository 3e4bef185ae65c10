//! Functions that look for a plain text or a value.

use std::ops::Range;

use arrow::array::make_comparator;
use arrow::compute::SortOptions;

use super::chars;
use crate::columns::bytes;
use crate::error::{Error, Result};
use crate::functions::adapters::{Batch, range_of};
use crate::functions::{Call, Scalar};
use crate::types::Type;

#[inline]
pub fn locate(part: &str, text: &str, from: Option<i32>) -> i32 {
    let Some(from @ 1..) = from else { return 0 };
    if part.is_empty() {
        return i32::from(from - 1 <= chars::length(text));
    }
    let rest = &text[chars::offset(text, from as usize - 1)..];
    bytes::find(rest.as_bytes(), part.as_bytes()).map_or(0, |at| from + chars::length(&rest[..at]))
}

pub fn split_part(text: &str, separator: &str, n: i32) -> Result<Range<usize>> {
    let skipped = n.unsigned_abs().checked_sub(1).ok_or_else(|| Error::execution("split_part counts from 1 or -1"))?;
    let part = match n {
        _ if separator.is_empty() => (skipped == 0).then_some(text),
        1.. => text.split(separator).nth(skipped as usize),
        _ => text.rsplit(separator).nth(skipped as usize),
    };
    Ok(part.map_or(0..0, |part| range_of(text, part)))
}

/// As in Hive, occurrences of the separator may overlap, and from the end only its first character is dropped.
pub fn substring_index(text: &str, separator: &str, n: i32) -> Range<usize> {
    let (Some(skipped), Some(first)) = (n.unsigned_abs().checked_sub(1), separator.bytes().next()) else { return 0..0 };
    let mut starts = memchr::memchr_iter(first, text.as_bytes()).filter(|at| text[*at..].starts_with(separator));
    if n > 0 {
        0..starts.nth(skipped as usize).unwrap_or(text.len())
    } else {
        starts.nth_back(skipped as usize).map_or(0, |at| at + chars::offset(separator, 1))..text.len()
    }
}

pub fn field(call: &Call) -> Result<Scalar> {
    call.arity(2..)?;
    let params: Vec<_> = call.types().into_iter().map(|ty| if ty.is_string() { Type::String } else { ty }).collect();
    let alike: Vec<_> = (1..params.len()).filter(|at| params[*at] == params[0] && params[0] != Type::Void).collect();
    Ok(Scalar::kernel(params, Type::Int, move |args, rows| {
        let batch = Batch::new(args, rows, &[true])?;
        let sought = &batch.arrays()[0];
        let candidate = |position: &usize| {
            let array = &batch.arrays()[*position];
            Ok((*position as i32, make_comparator(sought, array, SortOptions::default())?, Batch::row_mask(array)))
        };
        let candidates = alike.iter().map(candidate).collect::<Result<Vec<_>>>()?;
        batch.values(|row| {
            let at = row & Batch::row_mask(sought);
            let found =
                candidates.iter().find(|(_, compare, mask)| sought.is_valid(at) && compare(at, row & mask).is_eq());
            found.map_or(0, |(position, ..)| *position)
        })
    }))
}
