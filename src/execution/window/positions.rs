//! The functions whose value depends on a row's place: ranks, and those that pick another row's value.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Float64Array, Int32Array, UInt32Array};
use arrow::compute::{interleave, take};

use super::call::Evaluator;
use super::edges::Framer;
use super::layout::{Layout, Segment};
use crate::columns::Break;
use crate::error::Result;

/// A row's place in its partition, counted from 0.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub row: usize,
    pub first_peer: usize,
    /// How many sets of peers come before its own.
    pub earlier_sets: usize,
    pub partition_rows: usize,
}

/// Gives each row what `value` makes of its place.
fn by_place<T>(layout: &Layout, rows: Range<usize>, place: &mut Place, value: impl Fn(Place) -> T) -> Vec<T> {
    let mut values = Vec::with_capacity(rows.len());
    for Segment { partition, rows } in layout.segments(rows) {
        if rows.start == partition.start {
            *place = Place { partition_rows: partition.len(), ..Place::default() };
        }
        let mut current = *place;
        values.extend(rows.clone().zip(&layout.breaks[rows]).map(|(row, &starts)| {
            current.row = row - partition.start;
            current.first_peer = if starts == Break::Peers { current.row } else { current.first_peer };
            current.earlier_sets += usize::from(starts == Break::Peers);
            value(current)
        }));
        *place = current;
    }
    values
}

/// A number from 1, given the number from 0.
pub fn numbering(layout: &Layout, number: impl Fn(Place) -> usize + Send + 'static) -> Evaluator<'_> {
    let mut place = Place::default();
    Box::new(move |rows| {
        Ok(Arc::new(Int32Array::from(by_place(layout, rows, &mut place, |place| number(place) as i32 + 1))))
    })
}

/// The first tiles have one row more than the rest.
pub fn tile(place: Place, tiles: usize) -> usize {
    let (size, larger) = (place.partition_rows / tiles, place.partition_rows % tiles);
    if place.row < larger * (size + 1) { place.row / (size + 1) } else { (place.row - larger) / size }
}

pub fn percent_rank(layout: &Layout) -> Evaluator<'_> {
    let mut place = Place::default();
    let share = |place: Place| place.first_peer as f64 / (place.partition_rows - 1).max(1) as f64;
    Box::new(move |rows| Ok(Arc::new(Float64Array::from(by_place(layout, rows, &mut place, share)))))
}

pub fn cume_dist(layout: &Layout) -> Evaluator<'_> {
    let mut peers_end = 0;
    Box::new(move |rows| {
        let mut shares = Vec::with_capacity(rows.len());
        for Segment { partition, rows } in layout.segments(rows) {
            shares.extend(rows.map(|row| {
                peers_end = if peers_end <= row { layout.peers_end(row) } else { peers_end };
                (peers_end - partition.start) as f64 / partition.len() as f64
            }));
        }
        Ok(Arc::new(Float64Array::from(shares)))
    })
}

/// The rows that count: all of them, or for `IGNORE NULLS` those with a value.
pub enum Counted {
    All,
    Some { rows: Vec<u32>, before: Vec<u32> },
}

impl Counted {
    pub fn new(values: &ArrayRef, ignore_nulls: bool) -> Self {
        let Some(nulls) = values.logical_nulls().filter(|_| ignore_nulls) else { return Counted::All };
        let mut count = 0;
        let running = nulls.iter().map(|valid| {
            count += u32::from(valid);
            count
        });
        Counted::Some {
            before: [0].into_iter().chain(running).collect(),
            rows: nulls.inner().set_indices_u32().collect(),
        }
    }

    /// Number `n`, from 0, of those in `range`, counting from its start or from its end.
    #[inline]
    fn nth(&self, range: Range<usize>, n: usize, from_end: bool) -> Option<usize> {
        let pick = |mut range: Range<usize>| if from_end { range.nth_back(n) } else { range.nth(n) };
        match self {
            Counted::All => pick(range),
            Counted::Some { rows, before } => {
                pick(before[range.start] as usize..before[range.end] as usize).map(|index| rows[index] as usize)
            }
        }
    }
}

/// `lag` and `lead`. The default is the current row's.
pub fn shift<'a>(layout: &'a Layout, args: Vec<ArrayRef>, offset: i64, ignore_nulls: bool) -> Evaluator<'a> {
    let counted = Counted::new(&args[0], ignore_nulls);
    Box::new(move |rows| {
        let mut sources = Vec::with_capacity(rows.len());
        for Segment { partition, rows } in layout.segments(rows.clone()) {
            sources.extend(rows.map(|row| match offset {
                0 => Some(row),
                ..0 => counted.nth(partition.start..row, offset.unsigned_abs() as usize - 1, true),
                1.. => counted.nth(row + 1..partition.end, offset as usize - 1, false),
            }));
        }
        let Some(default) = args.get(1) else { return pick(&args[0], sources.into_iter()) };
        let sources: Vec<_> =
            rows.zip(sources).map(|(row, source)| source.map_or((1, row), |source| (0, source))).collect();
        Ok(interleave(&[&args[0], default], &sources)?)
    })
}

/// `first_value`, `nth_value` and `last_value`.
pub fn nth<'a>(
    layout: &'a Layout,
    mut framer: Framer,
    values: ArrayRef,
    counted: Counted,
    n: usize,
    from_end: bool,
) -> Evaluator<'a> {
    Box::new(move |rows| pick(&values, framer.next(layout, rows).iter().map(|frame| counted.nth(frame, n, from_end))))
}

pub fn pick(values: &dyn Array, rows: impl Iterator<Item = Option<usize>>) -> Result<ArrayRef> {
    Ok(take(values, &rows.map(|row| row.map(|row| row as u32)).collect::<UInt32Array>(), None)?)
}
