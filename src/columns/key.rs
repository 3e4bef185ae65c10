//! A column of any type, reduced to one of three forms that compare and hash quickly.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray};
use arrow::buffer::{NullBuffer, ScalarBuffer};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Decimal128Type, Float64Type, Int32Type, Int64Type};
use arrow::row::{RowConverter, SortField};
use foldhash::fast::FixedState;

use super::bytes::INLINE;
use super::prefetch_ahead;
use crate::error::Result;

/// No value has this cell: it is outside 38 digits, and as a view it is an empty string with bytes in it.
pub(super) const NULL_CELL: u128 = 1 << 127;

/// Values in their SQL order. Both zeros are equal, and NaN equals itself and is the greatest, as in Hive.
#[derive(Clone, Debug)]
pub struct Key {
    pub values: Values,
    pub nulls: Option<NullBuffer>,
}

#[derive(Clone, Debug)]
pub enum Values {
    /// Integers, dates and booleans as they are, and floating point through [`Key::encode_real`].
    Narrow(ScalarBuffer<i64>),
    /// Decimals and timestamps.
    Wide(ScalarBuffer<i128>),
    /// Strings, and nested values in Arrow's row format.
    Bytes(BinaryViewArray),
}

impl Key {
    pub fn new(column: &ArrayRef) -> Result<Self> {
        let narrow = |column: &ArrayRef| Values::Narrow(column.as_primitive::<Int64Type>().values().clone());
        let values = match column.data_type() {
            DataType::Int64 => narrow(column),
            DataType::Int32 | DataType::Date32 => {
                let numbers = cast(column, &DataType::Int32)?;
                Values::Narrow(numbers.as_primitive::<Int32Type>().values().iter().map(|&n| i64::from(n)).collect())
            }
            DataType::Float32 | DataType::Float64 => {
                let reals = cast(column, &DataType::Float64)?;
                Values::Narrow(
                    reals.as_primitive::<Float64Type>().values().iter().map(|&x| Self::encode_real(x)).collect(),
                )
            }
            DataType::Null
            | DataType::Boolean
            | DataType::Int8
            | DataType::Int16
            | DataType::UInt8
            | DataType::UInt32 => narrow(&cast(column, &DataType::Int64)?),
            DataType::Decimal128(..) => Values::Wide(column.as_primitive::<Decimal128Type>().values().clone()),
            DataType::Utf8View => Values::Bytes(column.as_string_view().clone().to_binary_view()),
            DataType::BinaryView => Values::Bytes(column.as_binary_view().clone()),
            other => {
                let rows = RowConverter::new(vec![SortField::new(other.clone())])?
                    .convert_columns(std::slice::from_ref(column))?;
                Values::Bytes(BinaryViewArray::from_iter_values(rows.iter().map(|row| row.data())))
            }
        };
        Ok(Self { values, nulls: column.logical_nulls().filter(|nulls| nulls.null_count() > 0) })
    }

    pub fn all(columns: &[ArrayRef]) -> Result<Vec<Self>> {
        columns.iter().map(Self::new).collect()
    }

    pub fn encode_real(value: f64) -> i64 {
        flip_negative(if value.is_nan() { f64::NAN.abs() } else { value + 0.0 }.to_bits() as i64)
    }

    pub fn decode_real(code: i64) -> f64 {
        f64::from_bits(flip_negative(code) as u64)
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// Compares two values that are not NULL, from columns of one type.
    #[inline]
    pub fn compare(&self, row: usize, other: &Key, other_row: usize) -> Ordering {
        match (&self.values, &other.values) {
            (Values::Narrow(a), Values::Narrow(b)) => a[row].cmp(&b[other_row]),
            (Values::Wide(a), Values::Wide(b)) => a[row].cmp(&b[other_row]),
            (Values::Bytes(a), Values::Bytes(b)) => {
                let (x, y) = (a.views()[row], b.views()[other_row]);
                if x as u32 <= INLINE && y as u32 <= INLINE {
                    BinaryViewArray::inline_key_fast(x).cmp(&BinaryViewArray::inline_key_fast(y))
                } else {
                    prefetch_ahead(a, row);
                    let (a, b) = (a.value(row), b.value(other_row));
                    let head = |text: &[u8]| text.first_chunk().map(|bytes| u128::from_be_bytes(*bytes));
                    head(a).zip(head(b)).map_or(Ordering::Equal, |(a, b)| a.cmp(&b)).then_with(|| a.cmp(b))
                }
            }
            _ => Ordering::Equal,
        }
    }

    /// Gives `emit` each of `targets` with 128 bits that are equal just when the values are, for the rows from `first`.
    /// A string that does not fit gets what `long` makes of it.
    #[inline]
    pub(super) fn cells<T>(
        &self,
        first: usize,
        targets: impl Iterator<Item = T>,
        mut long: impl FnMut(&[u8]) -> u128,
        emit: impl Fn(T, u128),
    ) {
        match &self.values {
            Values::Narrow(values) => self.emit_cells(&values[first..], first, targets, |_, n| n as u64 as u128, emit),
            Values::Wide(values) => self.emit_cells(&values[first..], first, targets, |_, n| n as u128, emit),
            Values::Bytes(values) => {
                let mut long = |row| {
                    prefetch_ahead(values, row);
                    long(values.value(row))
                };
                let cell = |row, view| if view as u32 <= INLINE { view } else { long(row) };
                self.emit_cells(&values.views()[first..], first, targets, cell, emit)
            }
        }
    }

    #[inline(always)]
    fn emit_cells<V: Copy, T>(
        &self,
        values: &[V],
        first: usize,
        targets: impl Iterator<Item = T>,
        mut cell: impl FnMut(usize, V) -> u128,
        emit: impl Fn(T, u128),
    ) {
        let rows = values.iter().zip(targets).enumerate().map(|(at, (&value, to))| (first + at, value, to));
        match &self.nulls {
            None => rows.for_each(|(row, value, to)| emit(to, cell(row, value))),
            Some(nulls) => rows
                .for_each(|(row, value, to)| emit(to, if nulls.is_null(row) { NULL_CELL } else { cell(row, value) })),
        }
    }
}

/// Its own inverse. Among negative floats, larger bits mean a smaller number.
fn flip_negative(bits: i64) -> i64 {
    bits ^ (((bits >> 63) as u64) >> 1) as i64
}

/// Adds `cell` to `hash`. The high bits of the result are the best.
#[inline]
pub(super) fn mix(hash: u64, cell: u128, multiplier: u64) -> u64 {
    let product = u128::from(cell as u64 ^ hash ^ 0x243f_6a88_85a3_08d3) * u128::from((cell >> 64) as u64 ^ multiplier);
    (product as u64 ^ (product >> 64) as u64).wrapping_mul(multiplier)
}

/// A hash of each row that is the same on every thread, and unrelated to those inside a `Grouper`.
pub fn hash_rows(keys: &[Key], rows: usize) -> Vec<u64> {
    let mut hashes = vec![0; rows];
    for key in keys {
        let long = |bytes: &[u8]| FixedState::default().hash_one(bytes).into();
        key.cells(0, hashes.iter_mut(), long, |hash, cell| *hash = mix(*hash, cell, 0xd6e8_feb8_6659_fd93));
    }
    hashes
}
