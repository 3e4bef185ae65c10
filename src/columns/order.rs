//! A stable sort of row numbers that never calls a comparator.
//!
//! Each row becomes one 128-bit item: a 96-bit *word* that orders like the start of its key, then its row number.
//! Items sort as plain integers. Only rows that tie get another word, from further on in a string or from the next
//! column, so later keys and the tails of long strings are mostly never read.

use std::cmp::Ordering;
use std::ops::Range;

use arrow::array::{BinaryViewArray, ByteView};
use arrow::compute::SortOptions;

use super::bytes::INLINE;
use super::{Block, Groups, Key, Values, prefetch_ahead};
use crate::error::Result;

const WORD: u128 = !(u32::MAX as u128);

/// A word holds so many bytes of a string, then how many there were: one more than this if the string goes on.
const WORD_BYTES: usize = 11;

const WORTH_SKIPPING: usize = 3;

/// A word holds a decimal whole if it is smaller than this.
const WIDE_LIMIT: i128 = 1 << 93;

/// How a row differs from the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Break {
    None,
    Peers,
    Partition,
}

/// A column of a block to sort by.
#[derive(Clone, Copy, Debug)]
pub struct SortColumn {
    pub index: usize,
    pub options: SortOptions,
    /// What a difference in this column starts.
    pub starts: Break,
}

impl SortColumn {
    pub fn partition(index: usize) -> Self {
        Self { index, options: SortOptions::default(), starts: Break::Partition }
    }
}

pub struct SortKey {
    pub key: Key,
    pub options: SortOptions,
    pub starts: Break,
}

impl SortKey {
    pub fn all(block: &Block, columns: &[SortColumn]) -> Result<Vec<SortKey>> {
        let key = |by: &SortColumn| {
            Ok(Self { key: Key::new(&block.columns[by.index])?, options: by.options, starts: by.starts })
        };
        columns.iter().map(key).collect()
    }

    /// The order of two rows, and what their first difference starts.
    #[inline]
    pub fn compare(left: &[SortKey], left_row: usize, right: &[SortKey], right_row: usize) -> (Ordering, Break) {
        for (left, right) in left.iter().zip(right) {
            let reverse_if = |order: Ordering, reverse: bool| if reverse { order.reverse() } else { order };
            let order = match (left.key.is_null(left_row), right.key.is_null(right_row)) {
                (false, false) => {
                    reverse_if(left.key.compare(left_row, &right.key, right_row), left.options.descending)
                }
                (left_null, right_null) => reverse_if(left_null.cmp(&right_null), left.options.nulls_first),
            };
            if order.is_ne() {
                return (order, left.starts);
            }
        }
        (Ordering::Equal, Break::None)
    }

    /// The word of every row after `skip` bytes. Rows whose words differ are ordered by them.
    pub fn words(&self, rows: usize, skip: usize) -> Vec<u128> {
        if let (Values::Bytes(strings), None) = (&self.key.values, &self.key.nulls) {
            let word = |row| {
                prefetch_ahead(strings, row);
                string_word(strings, row, skip) ^ self.flip()
            };
            return (0..rows).map(word).collect();
        }
        let mut items: Vec<u128> = (0..rows as u128).collect();
        self.fill(&mut items, skip);
        items.iter_mut().for_each(|item| *item &= WORD);
        items
    }

    fn flip(&self) -> u128 {
        if self.options.descending { WORD } else { 0 }
    }

    /// Gives the items in `runs` their first word, and returns the bytes that it skips because all strings share them.
    fn fill_first(&self, items: &mut [u128], runs: &[Range<usize>]) -> usize {
        let is_most = 4 * runs.iter().map(Range::len).sum::<usize>() > items.len();
        let (Values::Bytes(strings), true) = (&self.key.values, is_most) else {
            runs.iter().for_each(|run| self.fill(&mut items[run.clone()], 0));
            return 0;
        };
        // Strings are read in the order in which they lie in memory, and only their words are gathered.
        let lengths = strings.lengths().enumerate().filter(|(row, _)| !self.key.is_null(*row));
        let (shortest, longest) = lengths.fold((u32::MAX, 0), |(least, most), (_, n)| (least.min(n), most.max(n)));
        let mut skip = 0;
        let words = loop {
            let words = self.words(items.len(), skip);
            let present = words.iter().filter(|&&word| word != 0 && word != WORD);
            let (all, any) = present.fold((WORD, 0), |(all, any), word| (all & word, any | word));
            let shared = ((all ^ any).leading_zeros() as usize / 8).min(WORD_BYTES).min(shortest as usize - skip);
            if shared < WORTH_SKIPPING || longest as usize <= skip + WORD_BYTES {
                break words;
            }
            skip += shared;
        };
        for run in runs {
            items[run.clone()].iter_mut().for_each(|item| *item = words[*item as u32 as usize] | *item & !WORD);
        }
        skip
    }

    /// Gives each item the word after `skip` bytes. No value's word is all zeros or all ones, which are left for NULL.
    fn fill(&self, items: &mut [u128], skip: usize) {
        let unsigned = |value: i64| (1 << 64 | u128::from((value ^ i64::MIN) as u64)) << 32;
        match (&self.key.values, skip / WORD_BYTES) {
            (Values::Narrow(values), _) => self.fill_with(items, |row| unsigned(values[row])),
            (Values::Wide(values), 0) => self
                .fill_with(items, |row| ((values[row].clamp(-WIDE_LIMIT, WIDE_LIMIT) + 2 * WIDE_LIMIT) as u128) << 32),
            (Values::Wide(values), 1) => self.fill_with(items, |row| unsigned((values[row] >> 64) as i64)),
            (Values::Wide(values), _) => self.fill_with(items, |row| unsigned(values[row] as i64 ^ i64::MIN)),
            (Values::Bytes(values), _) => self.fill_with(items, |row| string_word(values, row, skip)),
        }
    }

    #[inline]
    fn fill_with(&self, items: &mut [u128], word: impl Fn(usize) -> u128) {
        let flip = self.flip();
        let null = if self.options.nulls_first { 0 } else { WORD };
        for item in items {
            let row = *item as u32;
            *item = u128::from(row) | if self.key.is_null(row as usize) { null } else { word(row as usize) ^ flip };
        }
    }

    /// Whether rows that tie with `row` on the word after `skip` bytes may still differ in this column.
    fn goes_on(&self, row: usize, skip: usize) -> bool {
        !self.key.is_null(row)
            && match &self.key.values {
                Values::Narrow(_) => false,
                Values::Wide(values) => skip < 2 * WORD_BYTES && values[row].abs() >= WIDE_LIMIT,
                Values::Bytes(values) => values.views()[row] as u32 as usize > skip + WORD_BYTES,
            }
    }
}

#[inline(always)]
fn string_word(strings: &BinaryViewArray, row: usize, skip: usize) -> u128 {
    static MASKS: [u128; WORD_BYTES + 1] = {
        let (mut masks, mut bytes) = ([0; WORD_BYTES + 1], 0);
        while bytes <= WORD_BYTES {
            masks[bytes] = !(u128::MAX >> (8 * bytes));
            bytes += 1;
        }
        masks
    };
    let view = strings.views()[row];
    let left = view as u32 as usize - skip;
    let bytes = if view as u32 <= INLINE {
        (view >> 32).swap_bytes() << (8 * skip)
    } else {
        let view = ByteView::from(view);
        let rest = &strings.data_buffers()[view.buffer_index as usize][view.offset as usize + skip..];
        u128::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        }))
    };
    bytes & MASKS[left.min(WORD_BYTES)] | (left.min(WORD_BYTES + 1) as u128 + 1) << 32
}

/// Row numbers in sorted order, and how each differs from the one before it.
pub struct Order {
    pub rows: Vec<u32>,
    pub breaks: Vec<Break>,
}

impl Order {
    pub fn new(keys: &[SortKey], rows: usize) -> Self {
        Self::within(keys, Groups { starts: vec![0, rows as u32], rows: (0..rows as u32).collect() })
    }

    /// Sorts inside each group, which becomes a partition.
    pub fn within(keys: &[SortKey], Groups { starts, mut rows }: Groups) -> Self {
        let mut breaks = vec![Break::None; rows.len()];
        let groups =
            starts.windows(2).map(|group| group[0] as usize..group[1] as usize).filter(|group| !group.is_empty());
        groups.clone().for_each(|group| breaks[group.start] = Break::Partition);
        if keys.is_empty() {
            return Self { rows, breaks };
        }
        let mut items: Vec<u128> = rows.iter().map(|&row| row.into()).collect();
        let mut ties: Vec<_> = groups.filter(|group| group.len() > 1).collect();
        for by in keys {
            let mut runs = std::mem::take(&mut ties);
            let mut skip = by.fill_first(&mut items, &runs);
            while !runs.is_empty() {
                for run in std::mem::take(&mut runs) {
                    sort_run(&mut items, run, by.starts, &mut breaks, |tie, row| {
                        if by.goes_on(row, skip) { runs.push(tie) } else { ties.push(tie) }
                    });
                }
                skip += WORD_BYTES;
                runs.iter().for_each(|run| by.fill(&mut items[run.clone()], skip));
            }
        }
        rows.iter_mut().zip(items).for_each(|(row, item)| *row = item as u32);
        Self { rows, breaks }
    }
}

/// Sorts `run` by the words that its items hold. Reports each tie that is left, with one of its rows.
#[inline]
fn sort_run(
    items: &mut [u128],
    run: Range<usize>,
    starts: Break,
    breaks: &mut [Break],
    mut tie: impl FnMut(Range<usize>, usize),
) {
    let items = &mut items[run.clone()];
    items.sort_unstable();
    let mut start = run.start;
    for equal in items.chunk_by(|a, b| (a ^ b) & WORD == 0) {
        if start > run.start {
            breaks[start] = starts;
        }
        if equal.len() > 1 {
            tie(start..start + equal.len(), equal[0] as u32 as usize);
        }
        start += equal.len();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::{ArrayRef, Decimal128Array, Float64Array, ListArray, StringViewArray};
    use arrow::datatypes::Int32Type;
    use itertools::Itertools;

    use super::*;

    /// `ascending` has distinct values in order, and no NULL.
    fn check(ascending: ArrayRef) {
        let count = ascending.len() as u32;
        let shuffled = (0..count).rev().chain(0..count).map(Some).chain([None]).collect_vec();
        let block = Block::new(vec![ascending], 0).take(&shuffled.clone().into()).unwrap();
        for (descending, nulls_first) in [false, true].into_iter().cartesian_product([false, true]) {
            let by = SortColumn { index: 0, options: SortOptions { descending, nulls_first }, starts: Break::Peers };
            let keys = SortKey::all(&block, &[by]).unwrap();
            let place = |&row: &u32| shuffled[row as usize].map(|n| if descending { count - n } else { n });
            let expected =
                (0..block.rows as u32).sorted_by_key(|row| (place(row).is_some() == nulls_first, place(row)));
            let order = Order::new(&keys, block.rows);
            assert_eq!(order.rows, expected.collect_vec());
            for (pair, starts) in order.rows.windows(2).zip(&order.breaks[1..]) {
                let differ = place(&pair[0]) != place(&pair[1]);
                let expected = if differ { (Ordering::Less, Break::Peers) } else { (Ordering::Equal, Break::None) };
                assert_eq!(SortKey::compare(&keys, pair[0] as usize, &keys, pair[1] as usize), expected);
                assert_eq!(*starts, expected.1);
            }
        }
    }

    #[test]
    fn strings_of_every_length_sort_by_their_bytes() {
        let endings = ["", "\0", "\0\0", "a", "中"];
        let strings = (0..36).cartesian_product(endings).map(|(length, ending)| "x".repeat(length) + ending);
        for prefix in ["", "2024-0", "https://example.com/一个很长的路径/"] {
            check(Arc::new(StringViewArray::from_iter_values(
                strings.clone().map(|text| format!("{prefix}{text}")).sorted(),
            )));
        }
    }

    #[test]
    fn decimals_sort_beyond_one_word() {
        let sizes = [1, WIDE_LIMIT - 1, WIDE_LIMIT, WIDE_LIMIT + 1, WIDE_LIMIT + (1 << 63), 10i128.pow(38) - 1];
        check(Arc::new(Decimal128Array::from_iter_values(sizes.iter().flat_map(|n| [*n, -n]).sorted())));
    }

    #[test]
    fn nan_is_the_greatest_and_zeros_are_equal() {
        check(Arc::new(Float64Array::from(vec![f64::NEG_INFINITY, -2.5, -0.0, 1e-300, f64::INFINITY, -f64::NAN])));
        assert_eq!(Key::encode_real(-0.0), Key::encode_real(0.0));
    }

    #[test]
    fn arrays_sort_element_by_element() {
        let arrays = [vec![], vec![None], vec![Some(-1)], vec![Some(-1), Some(0)], vec![Some(2)]];
        check(Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(arrays.map(Some))));
    }
}
