//! Numbers the distinct keys of rows, in order of first appearance.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::Key;
use super::key::mix;

/// What [`Grouper::find`] gives for a key that it has not seen.
pub const NO_GROUP: usize = EMPTY as usize;

const EMPTY: u32 = u32::MAX;

/// Rows whose cells are made at a time, so that they stay in the first-level cache.
const STRIDE: usize = 512;

/// A hash table whose keys are one 128-bit cell for each column, so that a probe never follows a pointer.
pub struct Grouper {
    width: usize,
    groups: usize,
    /// The key of every group, one after another.
    keys: Vec<u128>,
    /// Group numbers, by open addressing.
    slots: Vec<u32>,
    long_strings: Interner,
}

impl Grouper {
    /// For keys of `width` columns. `expected` groups fit before the table first grows.
    pub fn new(width: usize, expected: usize) -> Self {
        let slots = vec![EMPTY; (expected * 3).clamp(64, 1 << 17).next_power_of_two()];
        Self { width, groups: 0, keys: Vec::new(), slots, long_strings: Interner::default() }
    }

    pub fn groups(&self) -> usize {
        self.groups
    }

    pub fn size(&self) -> usize {
        16 * self.keys.capacity() + 4 * self.slots.len() + self.long_strings.size()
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
        let (mut new_rows, mut cells) = (Vec::new(), Vec::new());
        for (first, ids) in (0..).step_by(STRIDE).zip(ids.chunks_mut(STRIDE)) {
            fill_cells(&mut cells, keys, first, ids.len(), |bytes| self.long_strings.intern(bytes));
            self.make_room(ids.len());
            // Constant widths let the compiler unroll hashing and comparing.
            match self.width {
                1 => self.insert(&cells, 1, first, ids, &mut new_rows),
                2 => self.insert(&cells, 2, first, ids, &mut new_rows),
                3 => self.insert(&cells, 3, first, ids, &mut new_rows),
                width => self.insert(&cells, width, first, ids, &mut new_rows),
            }
        }
        new_rows
    }

    /// The group of each row, or [`NO_GROUP`].
    pub fn find(&self, keys: &[Key], rows: usize) -> Vec<usize> {
        if self.width == 0 {
            return vec![if self.groups == 0 { NO_GROUP } else { 0 }; rows];
        }
        let (mut ids, mut cells) = (Vec::with_capacity(rows), Vec::new());
        for first in (0..rows).step_by(STRIDE) {
            fill_cells(&mut cells, keys, first, STRIDE.min(rows - first), |bytes| self.long_strings.find(bytes));
            let id = |key: &[u128]| probe(&self.slots, &self.keys, key).1 as usize;
            match self.width {
                1 => ids.extend(cells.iter().map(|cell| id(&[*cell]))),
                width => ids.extend(cells.chunks_exact(width).map(id)),
            }
        }
        ids
    }

    #[inline(always)]
    fn insert(&mut self, cells: &[u128], width: usize, first: usize, ids: &mut [usize], new_rows: &mut Vec<u32>) {
        let slots = &mut self.slots[..];
        for (row, (key, id)) in cells.chunks_exact(width).zip(ids).enumerate() {
            let (slot, mut group) = probe(slots, &self.keys, &key[..width]);
            if group == EMPTY {
                group = self.groups as u32;
                slots[slot] = group;
                self.groups += 1;
                self.keys.extend_from_slice(&key[..width]);
                new_rows.push((first + row) as u32);
            }
            *id = group as usize;
        }
    }

    /// Small tables stay sparse, since a collision costs a mispredicted branch. Large ones save cache instead.
    fn make_room(&mut self, more: usize) {
        let sparseness = if self.slots.len() < 1 << 15 { 16 } else { 2 };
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

/// The slot that holds `key` or would, and what is in it.
#[inline(always)]
fn probe(slots: &[u32], keys: &[u128], key: &[u128]) -> (usize, u32) {
    let hash = key.iter().fold(0, |hash, &cell| mix(hash, cell, 0x9e37_79b9_7f4a_7c15));
    let mut slot = (hash >> (64 - slots.len().trailing_zeros())) as usize;
    loop {
        let group = slots[slot];
        let known = |group: usize| &keys[group * key.len()..][..key.len()];
        if group == EMPTY || known(group as usize).iter().zip(key).fold(0, |differ, (a, b)| differ | (a ^ b)) == 0 {
            return (slot, group);
        }
        slot = (slot + 1) & (slots.len() - 1);
    }
}

fn fill_cells(cells: &mut Vec<u128>, keys: &[Key], first: usize, rows: usize, mut long: impl FnMut(&[u8]) -> u32) {
    cells.resize(rows * keys.len(), 0);
    for (column, key) in keys.iter().enumerate() {
        // The length of the view that this imitates is one that no inline string has.
        let long = |bytes: &[u8]| u128::from(long(bytes)) << 32 | u128::from(u32::MAX);
        key.cells(first, cells.chunks_exact_mut(keys.len()), long, |row, cell| row[column] = cell);
    }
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
