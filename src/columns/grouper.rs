//! Numbers the distinct keys of rows, in order of first appearance.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::dense::Dense;
use super::key::mix;
use super::{Block, Key, Values};
use crate::error::Result;

/// What [`Grouper::find`] gives for a key that it has not seen.
pub const NO_GROUP: usize = EMPTY as usize;

const EMPTY: u32 = u32::MAX;

/// Rows whose cells are made at a time, so that they stay in the first-level cache.
const STRIDE: usize = 512;

/// So many keys stay in the processor's nearest caches.
const FEW_GROUPS: usize = 2048;

/// A hash table whose keys are one 128-bit cell for each column, so that a probe never follows a pointer.
pub struct Grouper {
    width: usize,
    groups: usize,
    /// The key of every group, one after another.
    keys: Vec<u128>,
    /// Group numbers, by open addressing.
    slots: Vec<u32>,
    long_strings: Interner,
    dense: Dense,
}

impl Grouper {
    /// For keys of `width` columns. `expected` groups fit before the table first grows.
    pub fn new(width: usize, expected: usize) -> Self {
        let slots = vec![EMPTY; (expected * 3).max(64).next_power_of_two()];
        let keys = Vec::with_capacity(expected * width);
        Self { width, groups: 0, keys, slots, long_strings: Interner::default(), dense: Dense::default() }
    }

    /// The groups of all of `keys`, and the group of each row.
    pub fn of(keys: &Block, expected: usize) -> Result<(Self, Vec<usize>)> {
        let (mut grouper, mut ids) = (Self::new(keys.columns.len(), expected), Vec::new());
        grouper.assign(&Key::all(&keys.columns)?, keys.rows, &mut ids);
        Ok((grouper, ids))
    }

    pub fn groups(&self) -> usize {
        self.groups
    }

    pub fn size(&self) -> usize {
        16 * self.keys.capacity() + 4 * self.slots.len() + self.long_strings.size() + self.dense.size()
    }

    /// Replaces `ids` with the group of each row. Returns the rows that started a new group.
    pub fn assign(&mut self, keys: &[Key], rows: usize, ids: &mut Vec<usize>) -> Vec<u32> {
        ids.resize(rows, 0);
        if self.width == 0 {
            ids.fill(0);
            let is_new = self.groups == 0 && rows > 0;
            self.groups += usize::from(is_new);
            return if is_new { vec![0] } else { vec![] };
        }
        let (mut new_rows, mut scratch) = (Vec::new(), Vec::new());
        for (first, ids) in (0..).step_by(STRIDE).zip(ids.chunks_mut(STRIDE)) {
            let numbers = plain_numbers(keys).map(|numbers| &numbers[first..first + ids.len()]);
            if numbers.is_some_and(|numbers| self.dense.all_known(numbers, ids)) {
                continue;
            }
            let cells = cells(&mut scratch, keys, first, ids.len(), |bytes| self.long_strings.intern(bytes));
            self.make_room(ids.len());
            // Constant widths let the compiler unroll hashing and comparing.
            match self.width {
                1 if (1..FEW_GROUPS).contains(&self.groups) && all_known(&self.slots, &self.keys, cells, ids) => {}
                1 => self.insert(cells, 1, first, ids, &mut new_rows),
                2 => self.insert(cells, 2, first, ids, &mut new_rows),
                3 => self.insert(cells, 3, first, ids, &mut new_rows),
                width => self.insert(cells, width, first, ids, &mut new_rows),
            }
            if let Some(numbers) = numbers {
                self.dense.learn(numbers, ids);
            }
        }
        new_rows
    }

    /// The group of each row, or [`NO_GROUP`].
    pub fn find(&self, keys: &[Key], rows: usize) -> Vec<usize> {
        if self.width == 0 {
            return vec![if self.groups == 0 { NO_GROUP } else { 0 }; rows];
        }
        let (mut ids, mut scratch) = (vec![0; rows], Vec::new());
        for (first, ids) in (0..).step_by(STRIDE).zip(ids.chunks_mut(STRIDE)) {
            let cells = cells(&mut scratch, keys, first, ids.len(), |bytes| self.long_strings.find(bytes));
            match self.width {
                1 => self.look_up(cells, 1, ids),
                2 => self.look_up(cells, 2, ids),
                width => self.look_up(cells, width, ids),
            }
        }
        ids
    }

    /// Gives each row the group in its first slot, and sets a bit for each row that is not in that group. These
    /// loops have no branch that depends on the table, so the processor overlaps their cache misses.
    #[inline(always)]
    fn guess(&self, cells: &[u128], width: usize, ids: &mut [usize]) -> [u64; STRIDE / 64] {
        let (slots, keys, shift) = (&self.slots[..], &self.keys[..], shift(&self.slots));
        for (id, key) in ids.iter_mut().zip(cells.chunks_exact(width)) {
            *id = slots[(hash(&key[..width]) >> shift) as usize] as usize;
        }
        let last = self.groups.saturating_sub(1);
        let miss = |bits: u64, (&id, key): (&usize, &[u128])| {
            // An empty slot is checked against any group at all, which cannot have this key.
            let known = keys.get(id.min(last) * width..(id.min(last) + 1) * width);
            bits << 1 | u64::from(!known.is_some_and(|known| equal(known, &key[..width])))
        };
        let mut misses = [0; STRIDE / 64];
        for (bits, (ids, cells)) in misses.iter_mut().zip(ids.chunks(64).zip(cells.chunks(64 * width))) {
            *bits = ids.iter().zip(cells.chunks_exact(width)).fold(0, miss).reverse_bits() >> (64 - ids.len());
        }
        misses
    }

    #[inline(always)]
    fn look_up(&self, cells: &[u128], width: usize, ids: &mut [usize]) {
        for row in set_bits(self.guess(cells, width, ids)) {
            if ids[row] != NO_GROUP {
                ids[row] = probe(&self.slots, &self.keys, &cells[row * width..][..width]).1 as usize;
            }
        }
    }

    #[inline(always)]
    fn insert(&mut self, cells: &[u128], width: usize, first: usize, ids: &mut [usize], new_rows: &mut Vec<u32>) {
        for row in set_bits(self.guess(cells, width, ids)) {
            let key = &cells[row * width..][..width];
            let (slot, mut group) = probe(&self.slots, &self.keys, key);
            if group == EMPTY {
                group = self.groups as u32;
                self.slots[slot] = group;
                self.groups += 1;
                self.keys.extend_from_slice(key);
                new_rows.push((first + row) as u32);
            }
            ids[row] = group as usize;
        }
    }

    /// Small tables stay sparse, since a collision costs a mispredicted branch. Large ones save cache instead.
    fn make_room(&mut self, more: usize) {
        let sparseness = if self.slots.len() < 1 << 15 { 24 } else { 3 };
        if self.groups * sparseness + more * 2 <= self.slots.len() {
            return;
        }
        let growth = if self.slots.len() < 1 << 20 { 4 } else { 2 };
        self.slots = vec![EMPTY; (self.slots.len() * growth).max((self.groups + more) * 2).next_power_of_two()];
        for (group, key) in self.keys.chunks_exact(self.width).enumerate() {
            let (slot, _) = probe(&self.slots, &self.keys, key);
            self.slots[slot] = group as u32;
        }
    }
}

fn plain_numbers(keys: &[Key]) -> Option<&[i64]> {
    if let [Key { values: Values::Narrow(numbers), nulls: None }] = keys { Some(numbers) } else { None }
}

/// Gives each row its group, unless one has none yet. On a small, sparse table one plain loop is the fastest.
#[inline(never)]
fn all_known(slots: &[u32], keys: &[u128], cells: &[u128], ids: &mut [usize]) -> bool {
    cells.iter().zip(ids).all(|(cell, id)| {
        *id = probe(slots, keys, std::array::from_ref(cell)).1 as usize;
        *id != NO_GROUP
    })
}

#[inline(always)]
fn set_bits(words: [u64; STRIDE / 64]) -> impl Iterator<Item = usize> {
    let mut rest = words.into_iter().enumerate();
    let (mut index, mut bits) = (0, 0u64);
    std::iter::from_fn(move || {
        while bits == 0 {
            (index, bits) = rest.next()?;
        }
        let bit = bits.trailing_zeros() as usize;
        bits &= bits - 1;
        Some(64 * index + bit)
    })
}

#[inline(always)]
fn hash(key: &[u128]) -> u64 {
    key.iter().fold(0, |hash, &cell| mix(hash, cell, 0x9e37_79b9_7f4a_7c15))
}

/// What leaves as many bits of a hash as number the slots.
#[inline(always)]
fn shift(slots: &[u32]) -> u32 {
    64 - slots.len().trailing_zeros()
}

#[inline(always)]
fn equal(a: &[u128], b: &[u128]) -> bool {
    a.iter().zip(b).fold(0, |differ, (a, b)| differ | (a ^ b)) == 0
}

/// The slot that holds `key` or would, and what is in it.
#[inline(always)]
fn probe(slots: &[u32], keys: &[u128], key: &[u128]) -> (usize, u32) {
    let mut slot = (hash(key) >> shift(slots)) as usize;
    loop {
        let group = slots[slot];
        if group == EMPTY || equal(&keys[group as usize * key.len()..][..key.len()], key) {
            return (slot, group);
        }
        slot = (slot + 1) & (slots.len() - 1);
    }
}

/// The cells of `rows` rows from `first`, row after row. Short strings are their own cells.
fn cells<'a>(
    scratch: &'a mut Vec<u128>,
    keys: &'a [Key],
    first: usize,
    rows: usize,
    mut long: impl FnMut(&[u8]) -> u32,
) -> &'a [u128] {
    if let [Key { values: Values::Bytes(strings), nulls: None }] = keys
        && strings.data_buffers().is_empty()
    {
        return &strings.views()[first..first + rows];
    }
    scratch.resize(rows * keys.len(), 0);
    for (column, key) in keys.iter().enumerate() {
        // The length of the view that this imitates is one that no inline string has.
        let long = |bytes: &[u8]| u128::from(long(bytes)) << 32 | u128::from(u32::MAX);
        match keys.len() {
            1 => key.cells(first, scratch.iter_mut(), long, |place, cell| *place = cell),
            width => key.cells(first, scratch.chunks_exact_mut(width), long, |row, cell| row[column] = cell),
        }
    }
    scratch
}

/// Numbers the strings that are too long for a cell.
#[derive(Default)]
struct Interner {
    entries: HashTable<Entry>,
    bytes: Vec<u8>,
    hasher: RandomState,
}

struct Entry {
    hash: u64,
    start: usize,
    length: u32,
    number: u32,
}

impl Interner {
    fn find(&self, text: &[u8]) -> u32 {
        self.find_hashed(self.hasher.hash_one(text), text).unwrap_or(EMPTY)
    }

    fn find_hashed(&self, hash: u64, text: &[u8]) -> Option<u32> {
        let same = |entry: &Entry| &self.bytes[entry.start..][..entry.length as usize] == text;
        self.entries.find(hash, same).map(|entry| entry.number)
    }

    fn intern(&mut self, text: &[u8]) -> u32 {
        let hash = self.hasher.hash_one(text);
        self.find_hashed(hash, text).unwrap_or_else(|| {
            let number = self.entries.len() as u32;
            let entry = Entry { hash, start: self.bytes.len(), length: text.len() as u32, number };
            self.entries.insert_unique(hash, entry, |entry| entry.hash);
            self.bytes.extend_from_slice(text);
            number
        })
    }

    fn size(&self) -> usize {
        self.entries.allocation_size() + self.bytes.capacity()
    }
}

/// The rows of each group, by a counting sort: they keep their order inside a group.
pub struct Groups {
    /// Where each group starts in `rows`, and then where the last one ends.
    pub starts: Vec<u32>,
    pub rows: Vec<u32>,
}

impl Groups {
    pub fn new(ids: impl ExactSizeIterator<Item = usize> + Clone, groups: usize) -> Self {
        let mut starts = vec![0u32; groups + 1];
        ids.clone().for_each(|id| starts[id + 1] += 1);
        let mut total = 0;
        for count in &mut starts {
            total += std::mem::replace(count, total);
        }
        // Each entry is one place late, and filling a group moves it on to the start of the next.
        let mut rows = vec![0; ids.len()];
        for (row, id) in ids.enumerate() {
            rows[starts[id + 1] as usize] = row as u32;
            starts[id + 1] += 1;
        }
        Self { starts, rows }
    }

    #[inline]
    pub fn of(&self, group: usize) -> &[u32] {
        &self.rows[self.starts[group] as usize..self.starts[group + 1] as usize]
    }
}
