//! `count`, `sum`, `avg`, `min` and `max` over any frames, in constant time for each row.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Decimal128Array, Float64Array, Int64Array};
use arrow::buffer::NullBuffer;
use arrow::compute::cast;
use arrow::datatypes::{DataType, Decimal128Type, Float64Type, Int64Type, i256};

use super::edges::Frames;
use super::positions::pick;
use crate::columns::{Block, Grouper, Key, Values};
use crate::error::Result;
use crate::types::decimal;

/// Gives the values for the frames of consecutive rows, call after call.
pub type OverFrames<T = Result<ArrayRef>> = Box<dyn FnMut(&Frames) -> T + Send>;

/// A queue made of two stacks. Nothing is ever subtracted, so it serves `min` and `max`, and a sum of doubles
/// neither drifts nor stays NaN.
struct Slider<S> {
    /// The totals of the ever longer stretches that end at `middle`.
    front: Vec<S>,
    middle: usize,
    /// The total from `middle` to `end`.
    back: S,
    end: usize,
    zero: S,
}

impl<S: Copy> Slider<S> {
    fn new(zero: S) -> Self {
        Self { front: Vec::new(), middle: 0, back: zero, end: 0, zero }
    }

    #[inline]
    fn totals(&mut self, frames: &Frames, value: impl Fn(usize) -> S, add: impl Fn(S, S) -> S) -> Vec<S> {
        let Self { ref mut front, mut middle, mut back, mut end, zero } = *self;
        let mut totals = vec![zero; frames.starts.len()];
        for (frame, total) in frames.iter().zip(&mut totals) {
            let goes_back = frame.end < end || frame.start + front.len() < middle;
            if frame.start >= end || goes_back {
                front.clear();
                (middle, end, back) = (frame.start, frame.start, zero);
            }
            if frame.start > middle {
                front.resize(frame.len(), zero);
                let mut stretch = zero;
                for (row, place) in frame.clone().rev().zip(front.iter_mut()) {
                    stretch = add(value(row), stretch);
                    *place = stretch;
                }
                (middle, end, back) = (frame.end, frame.end, zero);
            }
            while end < frame.end {
                back = add(back, value(end));
                end += 1;
            }
            *total = if middle == frame.start { back } else { add(front[middle - frame.start - 1], back) };
        }
        (self.middle, self.back, self.end) = (middle, back, end);
        totals
    }
}

/// The totals of `frames`, leaving out the rows that are not `counted`.
fn totals<S: Copy + Send + 'static>(
    counted: Option<NullBuffer>,
    zero: S,
    value: impl Fn(usize) -> S + Send + 'static,
    add: impl Fn(S, S) -> S + Send + 'static,
) -> impl FnMut(&Frames) -> Vec<S> + Send + 'static {
    let mut slider = Slider::new(zero);
    move |frames| {
        let value = |row| if counted.as_ref().is_none_or(|rows| rows.is_valid(row)) { value(row) } else { zero };
        slider.totals(frames, value, &add)
    }
}

fn counts(counted: Option<NullBuffer>) -> impl FnMut(&Frames) -> Vec<i64> + Send + 'static {
    let mut partial = counted.is_some().then(|| totals(counted, 0, |_| 1, |a, b| a + b));
    move |frames| match &mut partial {
        Some(counts) => counts(frames),
        None => frames.iter().map(|frame| frame.len() as i64).collect(),
    }
}

fn any(counts: &[i64]) -> Option<NullBuffer> {
    counts.contains(&0).then(|| counts.iter().map(|&count| count > 0).collect())
}

/// The kernel for the aggregate called `name`, if it has one. `values` is missing for `count(*)`.
pub fn kernel(
    name: &str,
    values: Option<&ArrayRef>,
    counted: Option<NullBuffer>,
    returns: &DataType,
) -> Result<Option<OverFrames>> {
    let counted = NullBuffer::union(counted.as_ref(), values.and_then(|values| values.logical_nulls()).as_ref());
    let mut counts = counts(counted.clone());
    let Some(values) = values.filter(|_| name != "count") else {
        return Ok(Some(Box::new(move |frames| Ok(Arc::new(Int64Array::from(counts(frames)))))));
    };
    let (average, returns) = (name == "avg", returns.clone());
    Ok(Some(match (name, values.data_type(), &returns) {
        ("sum", DataType::Int64, _) => {
            let values = values.as_primitive::<Int64Type>().values().clone();
            let mut sums = totals(counted, 0, move |row| values[row], i64::wrapping_add);
            Box::new(move |frames| Ok(Arc::new(Int64Array::new(sums(frames).into(), any(&counts(frames))))))
        }
        ("sum" | "avg", DataType::Float64, _) => {
            let values = values.as_primitive::<Float64Type>().values().clone();
            let mut sums = totals(counted, 0.0, move |row| values[row], |a, b| a + b);
            Box::new(move |frames| {
                let (mut sums, counts) = (sums(frames), counts(frames));
                if average {
                    sums.iter_mut().zip(&counts).for_each(|(sum, &count)| *sum /= count as f64);
                }
                Ok(Arc::new(Float64Array::new(sums.into(), any(&counts))))
            })
        }
        ("sum" | "avg", &DataType::Decimal128(_, from_scale), &DataType::Decimal128(precision, scale)) => {
            let values = values.as_primitive::<Decimal128Type>().values().clone();
            let mut sums = totals(counted, i256::ZERO, move |row| i256::from_i128(values[row]), i256::wrapping_add);
            let unit = i256::from_i128(decimal::pow10((scale - from_scale) as u8));
            let finish = move |(sum, count): (i256, i64)| match (count, average) {
                (0, _) => None,
                (_, true) => decimal::quotient(sum.checked_mul(unit)?, count.into(), precision),
                (_, false) => decimal::fit(sum.to_i128()?, precision),
            };
            Box::new(move |frames| {
                let results: Decimal128Array = sums(frames).into_iter().zip(counts(frames)).map(finish).collect();
                Ok(Arc::new(results.with_data_type(returns.clone())))
            })
        }
        ("min" | "max", ..) => extreme(values.clone(), counted, name == "max", returns)?,
        _ => return Ok(None),
    }))
}

/// `count(DISTINCT)`, by counting how often each value is in the frame.
pub fn count_distinct(values: &ArrayRef, counted: Option<NullBuffer>) -> Result<OverFrames> {
    let counted = NullBuffer::union(counted.as_ref(), values.logical_nulls().as_ref());
    let (grouper, ids) = Grouper::of(&Block::new(vec![values.clone()], values.len()), 0)?;
    let (mut times, mut held, mut distinct) = (vec![0i32; grouper.groups()], 0..0, 0);
    let mut count = move |frame: Range<usize>| {
        let Range { start, end } = std::mem::replace(&mut held, frame.clone());
        for (rows, change) in
            [(frame.start..start, 1), (end..frame.end, 1), (start..frame.start, -1), (frame.end..end, -1)]
        {
            for row in rows.filter(|&row| counted.as_ref().is_none_or(|rows| rows.is_valid(row))) {
                let times = &mut times[ids[row]];
                distinct += i64::from(*times + change > 0) - i64::from(*times > 0);
                *times += change;
            }
        }
        distinct
    };
    Ok(Box::new(move |frames| Ok(Arc::new(Int64Array::from_iter_values(frames.iter().map(&mut count))))))
}

/// Finds the row with the least or the greatest value, and takes that.
fn extreme(values: ArrayRef, counted: Option<NullBuffer>, greatest: bool, returns: DataType) -> Result<OverFrames> {
    const NO_ROW: u32 = u32::MAX;
    let key = Key::new(&values)?;
    let mut best: OverFrames<Vec<u32>> = if let Values::Narrow(numbers) = key.values.clone() {
        // With the row in its low bits, the winner is found without a branch.
        let flip = -i64::from(greatest);
        let mut least =
            totals(counted, i128::MAX, move |row| i128::from(numbers[row] ^ flip) << 32 | row as i128, i128::min);
        Box::new(move |frames| least(frames).into_iter().map(|packed| packed as u32).collect())
    } else {
        let beats = move |a: u32, b: u32| {
            let order = key.compare(a as usize, &key, b as usize);
            if greatest { order.is_gt() } else { order.is_lt() }
        };
        let better = move |a, b| if a == NO_ROW || (b != NO_ROW && beats(b, a)) { b } else { a };
        Box::new(totals(counted, NO_ROW, |row| row as u32, better))
    };
    Ok(Box::new(move |frames| {
        let rows = best(frames).into_iter().map(|row| (row != NO_ROW).then_some(row as usize));
        Ok(cast(&pick(&values, rows)?, &returns)?)
    }))
}
