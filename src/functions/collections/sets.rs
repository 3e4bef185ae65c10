//! Arrays as sets, in which NULL is a value like any other.

use arrow::array::{Array, ArrayRef};
use arrow::row::{RowConverter, SortField};

use super::reshape::{Pool, has_value};
use super::types::common_element;
use crate::error::Result;
use crate::functions::adapters::Batch;
use crate::functions::{Call, Scalar};
use crate::types::Type;

/// Numbers the distinct values of an array from 0, so that a set of them is a table and needs no hashing.
pub struct Identities {
    numbers: Vec<u32>,
    pub count: usize,
}

impl Identities {
    pub fn new(values: ArrayRef) -> Result<Self> {
        let encoded =
            RowConverter::new(vec![SortField::new(values.data_type().clone())])?.convert_columns(&[values])?;
        let mut known = hashbrown::HashMap::new();
        let number = |value| {
            let next = known.len() as u32;
            *known.entry(value).or_insert(next)
        };
        let numbers = encoded.iter().map(number).collect();
        Ok(Self { numbers, count: known.len() })
    }

    pub fn of(&self, at: usize) -> usize {
        self.numbers[at] as usize
    }
}

/// A set for one row at a time: it notes the last row that held each value, and so is never cleared.
struct RowSet<'a> {
    identities: &'a Identities,
    last_row: Vec<usize>,
}

impl<'a> RowSet<'a> {
    fn new(identities: &'a Identities) -> Self {
        Self { identities, last_row: vec![usize::MAX; identities.count] }
    }

    /// Whether the value is new to the row.
    fn insert(&mut self, row: usize, at: usize) -> bool {
        std::mem::replace(&mut self.last_row[self.identities.of(at)], row) != row
    }

    fn extend(&mut self, row: usize, places: std::ops::Range<usize>) {
        places.for_each(|at| self.last_row[self.identities.of(at)] = row);
    }

    fn contains(&self, row: usize, at: usize) -> bool {
        self.last_row[self.identities.of(at)] == row
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Any,
    InBoth,
    OnlyInFirst,
}

pub fn combine(call: &Call, arrays: usize, keep: Keep) -> Result<Scalar> {
    let array = Type::array(common_element(call)?);
    Ok(Scalar::kernel(vec![array.clone(); arrays], array, move |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let pool = Pool::new(&batch)?;
        let identities = Identities::new(pool.elements.clone())?;
        let (mut kept, mut second) = (RowSet::new(&identities), RowSet::new(&identities));
        batch.pick_arrays(&pool.elements, |row, picked| {
            if keep == Keep::Any {
                picked.extend(pool.all(row).filter(|at| kept.insert(row, *at)));
            } else {
                second.extend(row, pool.range(1, row));
                let wanted = pool.range(0, row).filter(|at| second.contains(row, *at) == (keep == Keep::InBoth));
                picked.extend(wanted.filter(|at| kept.insert(row, *at)));
            }
        })
    }))
}

pub fn overlap(call: &Call) -> Result<Scalar> {
    Ok(Scalar::kernel(vec![Type::array(common_element(call)?); 2], Type::Boolean, |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let pool = Pool::new(&batch)?;
        let identities = Identities::new(pool.elements.clone())?;
        let mut second = RowSet::new(&identities);
        batch.values(|row| {
            second.extend(row, pool.range(1, row));
            let shares = pool.range(0, row).any(|at| has_value(&pool.elements, at) && second.contains(row, at));
            let one_is_empty = pool.range(0, row).is_empty() || pool.range(1, row).is_empty();
            let is_known = shares || one_is_empty || pool.all(row).all(|at| has_value(&pool.elements, at));
            is_known.then_some(shares)
        })
    }))
}
