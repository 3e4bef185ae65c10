//! `min` and `max` of strings, with no allocation for each group. Dates are often kept as strings.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, StringViewArray, make_view};
use arrow::buffer::{Buffer, NullBuffer};
use datafusion::error::Result as FusionResult;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};

use crate::columns::passing;
use crate::error::Error;

pub struct TextExtreme {
    /// All ones for `max`, so that the lesser head always wins.
    flip: u128,
    best: Vec<Best>,
    bytes: Vec<u8>,
}

/// A place in `bytes`. It has no room until its group has a value.
#[derive(Clone, Copy)]
struct Best {
    /// Decides most comparisons without a look at `bytes`.
    head: u128,
    start: u32,
    length: u32,
    room: u32,
}

impl TextExtreme {
    pub fn new(greatest: bool) -> Self {
        Self { flip: if greatest { u128::MAX } else { 0 }, best: vec![], bytes: vec![] }
    }

    #[inline]
    fn offer(&mut self, group: usize, text: &[u8]) {
        let (best, head) = (&mut self.best[group], head(text) ^ self.flip);
        let kept = || &self.bytes[best.start as usize..][..best.length as usize];
        if head > best.head || (head == best.head && best.room > 0 && (text < kept()) == (self.flip != 0)) {
            return;
        }
        (best.head, best.length) = (head, text.len() as u32);
        if text.len() < best.room as usize {
            self.bytes[best.start as usize..][..text.len()].copy_from_slice(text);
        } else {
            // Room doubles, so the places that a group leaves behind add up to less than its last.
            (best.start, best.room) = (self.bytes.len() as u32, (best.length + 1).max(2 * best.room));
            self.bytes.extend_from_slice(text);
            self.bytes.resize(self.bytes.len() + (best.room - best.length) as usize, 0);
        }
    }
}

/// The first 16 bytes, padded with zeros, as a number that orders as they do.
#[inline]
fn head(text: &[u8]) -> u128 {
    let word = |bytes: &[u8; 8]| u128::from(u64::from_be_bytes(*bytes));
    match (text.first_chunk(), text.first_chunk().zip(text.last_chunk())) {
        (Some(whole), _) => u128::from_be_bytes(*whole),
        (_, Some((first, last))) => word(first) << 64 | word(last) << (8 * (16 - text.len())),
        _ => {
            u128::from(text.iter().zip((0..8).rev()).fold(0, |head, (&byte, at)| head | u64::from(byte) << (8 * at)))
                << 64
        }
    }
}

impl GroupsAccumulator for TextExtreme {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        total: usize,
    ) -> FusionResult<()> {
        self.best.resize(total, Best { head: u128::MAX, start: 0, length: 0, room: 0 });
        let texts = values[0].as_string_view();
        let counted = NullBuffer::union(texts.nulls(), filter.map(passing).as_ref());
        for (row, (text, &group)) in texts.bytes_iter().zip(groups).enumerate() {
            if counted.as_ref().is_none_or(|counted| counted.is_valid(row)) {
                self.offer(group, text);
            }
        }
        if self.bytes.len() > i32::MAX as usize {
            return Err(Error::limit("min or max holds more than 2 GB of text for one bucket of groups").into());
        }
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], total: usize) -> FusionResult<()> {
        self.update_batch(states, groups, None, total)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> FusionResult<ArrayRef> {
        let best = emit_to.take_needed(&mut self.best);
        let bytes = if self.best.is_empty() { std::mem::take(&mut self.bytes) } else { self.bytes.clone() };
        let view = |best: &Best| make_view(&bytes[best.start as usize..][..best.length as usize], 0, best.start);
        let views = best.iter().map(view).collect();
        let nulls = best.iter().any(|best| best.room == 0).then(|| best.iter().map(|best| best.room > 0).collect());
        // SAFETY: each view was made from the bytes that it names, which are a copy of a whole string.
        Ok(Arc::new(unsafe { StringViewArray::new_unchecked(views, vec![Buffer::from_vec(bytes)], nulls) }))
    }

    fn state(&mut self, emit_to: EmitTo) -> FusionResult<Vec<ArrayRef>> {
        Ok(vec![self.evaluate(emit_to)?])
    }

    fn convert_to_state(&self, values: &[ArrayRef], filter: Option<&BooleanArray>) -> FusionResult<Vec<ArrayRef>> {
        let (mut singles, rows) = (Self::new(self.flip != 0), values[0].len());
        singles.update_batch(values, &Vec::from_iter(0..rows), filter, rows)?;
        singles.state(EmitTo::All)
    }

    fn size(&self) -> usize {
        self.best.capacity() * size_of::<Best>() + self.bytes.capacity()
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn finds_the_extremes_of_every_pair() {
        let texts = (0..20).cartesian_product(["", "\0", "中"]).map(|(n, end)| Some("x".repeat(n) + end));
        let texts = texts.chain([None]).collect_vec();
        let pairs = texts.iter().cartesian_product(&texts).map(|(a, b)| [a.as_deref(), b.as_deref()]).collect_vec();
        let values: ArrayRef = Arc::new(StringViewArray::from(pairs.concat()));
        let groups = (0..values.len()).map(|row| row / 2).collect_vec();
        for greatest in [false, true] {
            let mut extreme = TextExtreme::new(greatest);
            extreme.update_batch(std::slice::from_ref(&values), &groups, None, pairs.len()).unwrap();
            let present = pairs.iter().map(|pair| pair.iter().copied().flatten());
            let expected: StringViewArray =
                present.map(|texts| if greatest { texts.max() } else { texts.min() }).collect();
            assert_eq!(extreme.evaluate(EmitTo::All).unwrap().as_string_view(), &expected);
        }
    }
}
