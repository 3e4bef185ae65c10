//! `min` and `max` of strings, which copy nothing until the end. Dates are often kept as strings.

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, StringViewArray};
use arrow::buffer::NullBuffer;
use arrow::compute::interleave;
use datafusion::error::Result as FusionResult;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};

use crate::columns::{compact, passing, prefetch_ahead, size_of};

/// Rows that have lost are dropped once there are so many more of them than twice the groups.
const MOST_LOSERS: usize = 32_768;

pub struct TextExtreme {
    /// All ones for `max`, so that the lesser head always wins.
    flip: u128,
    /// The start of each group's best string, which decides most comparisons.
    heads: Vec<u128>,
    /// The array and the row of each group's best string.
    places: Vec<(usize, usize)>,
    /// The first has only the NULL of the groups that have no value.
    arrays: Vec<StringViewArray>,
    rows: usize,
    bytes: usize,
}

impl TextExtreme {
    pub fn new(greatest: bool) -> Self {
        let (flip, arrays) = (if greatest { u128::MAX } else { 0 }, vec![StringViewArray::new_null(1)]);
        Self { flip, heads: vec![], places: vec![], arrays, rows: 0, bytes: 0 }
    }

    fn keep(&mut self, texts: &StringViewArray) {
        self.rows += texts.len();
        self.bytes += size_of(texts);
        self.arrays.push(texts.clone());
    }

    #[inline]
    fn offer(&mut self, group: usize, text: &[u8], place: (usize, usize)) {
        let (head, best, best_place) = (head(text) ^ self.flip, &mut self.heads[group], &mut self.places[group]);
        let wins = match *best_place {
            _ if head != *best => head < *best,
            (0, _) => true,
            (array, row) => (text > self.arrays[array].value(row).as_bytes()) == (self.flip != 0),
        };
        (*best, *best_place) = std::hint::select_unpredictable(wins, (head, place), (*best, *best_place));
    }

    fn gather(&self, places: &[(usize, usize)]) -> FusionResult<ArrayRef> {
        Ok(interleave(&self.arrays.iter().map(|array| array as &dyn Array).collect::<Vec<_>>(), places)?)
    }

    fn drop_losers(&mut self) -> FusionResult<()> {
        let winners = compact(&self.gather(&self.places)?);
        self.arrays.truncate(1);
        (self.rows, self.bytes) = (0, 0);
        self.keep(winners.as_string_view());
        self.places
            .iter_mut()
            .enumerate()
            .filter(|(_, place)| place.0 > 0)
            .for_each(|(group, place)| *place = (1, group));
        Ok(())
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
        if self.rows > 2 * self.places.len() + MOST_LOSERS || self.arrays.len() > 256 + self.places.len() / 16 {
            self.drop_losers()?;
        }
        self.heads.resize(total, u128::MAX);
        self.places.resize(total, (0, 0));
        let (texts, array) = (values[0].as_string_view(), self.arrays.len());
        self.keep(texts);
        let counted = NullBuffer::union(texts.nulls(), filter.map(passing).as_ref());
        for (row, (text, &group)) in texts.bytes_iter().zip(groups).enumerate() {
            prefetch_ahead(texts, row);
            if counted.as_ref().is_none_or(|counted| counted.is_valid(row)) {
                self.offer(group, text, (array, row));
            }
        }
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], total: usize) -> FusionResult<()> {
        self.update_batch(states, groups, None, total)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> FusionResult<ArrayRef> {
        emit_to.take_needed(&mut self.heads);
        let places = emit_to.take_needed(&mut self.places);
        self.gather(&places)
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
        32 * self.places.capacity() + self.bytes
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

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
            for row in (0..values.len()).step_by(5) {
                let rows = row..values.len().min(row + 5);
                extreme.update_batch(&[values.slice(row, rows.len())], &groups[rows], None, pairs.len()).unwrap();
            }
            let present = pairs.iter().map(|pair| pair.iter().copied().flatten());
            let expected: StringViewArray =
                present.map(|texts| if greatest { texts.max() } else { texts.min() }).collect();
            assert_eq!(extreme.evaluate(EmitTo::All).unwrap().as_string_view(), &expected);
        }
    }
}
