//! A stable sort of row numbers that never calls a comparator.
//!
//! Each row becomes one 128-bit item: a 96-bit *word* that orders like the start of its key, then its row number.
//! Items sort as plain integers. Only rows that tie get another word, from further on in a string or from the next
//! column, so later keys and the tails of long strings are mostly never read.

use std::cmp::Ordering;
use std::ops::Range;

use arrow::array::{BinaryViewArray, ByteView};
use arrow::compute::SortOptions;

use super::key::INLINE;
use super::{Block, Groups, Key, Values};
use crate::error::Result;

const WORD: u128 = !(u32::MAX as u128);

/// A word holds so many bytes of a string, then how many there were: one more than this if the string goes on.
const WORD_BYTES: usize = 11;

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

    /// The first word of every row. Rows whose words differ are ordered by them.
    pub fn words(&self, rows: usize) -> Vec<u128> {
        let mut items: Vec<u128> = (0..rows as u128).collect();
        self.fill(&mut items, 0);
        items.iter_mut().for_each(|item| *item &= WORD);
        items
    }

    /// Gives each item its word number `depth`. No value's word is all zeros or all ones, which are left for NULL.
    fn fill(&self, items: &mut [u128], depth: usize) {
        let unsigned = |value: i64| (1 << 64 | u128::from((value ^ i64::MIN) as u64)) << 32;
        match (&self.key.values, depth) {
            (Values::Narrow(values), _) => self.fill_with(items, |row| unsigned(values[row])),
            (Values::Wide(values), 0) => self
                .fill_with(items, |row| ((values[row].clamp(-WIDE_LIMIT, WIDE_LIMIT) + 2 * WIDE_LIMIT) as u128) << 32),
            (Values::Wide(values), 1) => self.fill_with(items, |row| unsigned((values[row] >> 64) as i64)),
            (Values::Wide(values), _) => self.fill_with(items, |row| unsigned(values[row] as i64 ^ i64::MIN)),
            (Values::Bytes(values), _) => self.fill_with(items, |row| string_word(values, row, depth * WORD_BYTES)),
        }
    }

    #[inline]
    fn fill_with(&self, items: &mut [u128], word: impl Fn(usize) -> u128) {
        let flip = if self.options.descending { WORD } else { 0 };
        let null = if self.options.nulls_first { 0 } else { WORD };
        for item in items {
            let row = *item as u32;
            *item = u128::from(row) | if self.key.is_null(row as usize) { null } else { word(row as usize) ^ flip };
        }
    }

    /// Whether rows that tie with `row` on word `depth` may still differ in this column.
    fn goes_on(&self, row: usize, depth: usize) -> bool {
        !self.key.is_null(row)
            && match &self.key.values {
                Values::Narrow(_) => false,
                Values::Wide(values) => depth < 2 && values[row].abs() >= WIDE_LIMIT,
                Values::Bytes(values) => values.views()[row] as u32 as usize > (depth + 1) * WORD_BYTES,
            }
    }
}

#[inline]
fn string_word(strings: &BinaryViewArray, row: usize, skip: usize) -> u128 {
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
    bytes & !(u128::MAX >> (8 * left.min(WORD_BYTES))) | (left.min(WORD_BYTES + 1) as u128 + 1) << 32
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
        if let Some(first) = keys.first() {
            let mut items: Vec<u128> = rows.iter().map(|&row| row.into()).collect();
            first.fill(&mut items, 0);
            let mut ties = Vec::new();
            for group in groups.filter(|group| group.len() > 1) {
                sort_run(keys, Tie { rows: group, key: 0, depth: 0 }, &mut items, &mut breaks, &mut ties);
                while let Some(tie) = ties.pop() {
                    keys[tie.key].fill(&mut items[tie.rows.clone()], tie.depth);
                    sort_run(keys, tie, &mut items, &mut breaks, &mut ties);
                }
            }
            rows.iter_mut().zip(items).for_each(|(row, item)| *row = item as u32);
        }
        Self { rows, breaks }
    }
}

/// Rows that are equal up to word `depth` of column `key`.
struct Tie {
    rows: Range<usize>,
    key: usize,
    depth: usize,
}

/// Sorts `run` by the words that its items hold, and notes the ties that are left.
fn sort_run(keys: &[SortKey], run: Tie, items: &mut [u128], breaks: &mut [Break], ties: &mut Vec<Tie>) {
    let (items, by) = (&mut items[run.rows.clone()], &keys[run.key]);
    items.sort_unstable();
    let mut start = run.rows.start;
    for equal in items.chunk_by(|a, b| (a ^ b) & WORD == 0) {
        breaks[start] = breaks[start].max(if start == run.rows.start { Break::None } else { by.starts });
        let rows = start..start + equal.len();
        start = rows.end;
        if equal.len() == 1 {
            continue;
        } else if by.goes_on(equal[0] as u32 as usize, run.depth) {
            ties.push(Tie { rows, key: run.key, depth: run.depth + 1 });
        } else if run.key + 1 < keys.len() {
            ties.push(Tie { rows, key: run.key + 1, depth: 0 });
        }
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
        check(Arc::new(StringViewArray::from_iter_values(strings.sorted())));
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
