//! Finds the frame of each row. Both of its edges only move forward, so each is one pass with a cursor.

use std::ops::Range;

use arrow::array::ArrayRef;
use arrow::compute::SortOptions;
use arrow::datatypes::DataType;

use super::frame::Distance;
use super::layout::{Layout, Segment};
use super::{Bound, Frame, Units};
use crate::columns::{Break, Key, Values};
use crate::error::Result;
use crate::types::calendar;

/// The frames of some consecutive rows. An empty frame ends where it starts.
pub struct Frames {
    pub starts: Vec<u32>,
    pub ends: Vec<u32>,
}

impl Frames {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        self.starts.iter().zip(&self.ends).map(|(&start, &end)| start as usize..end as usize)
    }
}

pub struct Framer {
    edges: [Edge; 2],
}

impl Framer {
    /// `key` is the sorted `ORDER BY` column, which a `RANGE` with an offset needs.
    pub fn new(frame: &Frame, key: Option<(&ArrayRef, SortOptions)>) -> Result<Self> {
        let [start, end] = frame.distances()?;
        Ok(Self { edges: [Edge::new(start, false, frame.units, key)?, Edge::new(end, true, frame.units, key)?] })
    }

    /// The frames of `rows`, which follow the rows of the previous call.
    pub fn next(&mut self, layout: &Layout, rows: Range<usize>) -> Frames {
        let [starts, mut ends] = self.edges.each_mut().map(|edge| {
            let mut places = Vec::with_capacity(rows.len());
            layout.segments(rows.clone()).for_each(|segment| edge.extend(&mut places, layout, segment));
            places
        });
        ends.iter_mut().zip(&starts).for_each(|(end, &start)| *end = start.max(*end));
        Frames { starts, ends }
    }
}

struct Edge {
    rule: Rule,
    is_end: bool,
    cursor: usize,
}

enum Rule {
    PartitionStart,
    PartitionEnd,
    /// So many rows on from the current one.
    Rows(i64),
    Peers,
    Value(Box<Ruler>),
}

impl Edge {
    fn new(bound: Bound<Distance>, is_end: bool, units: Units, key: Option<(&ArrayRef, SortOptions)>) -> Result<Self> {
        let rows = |count: i128| Rule::Rows(count.clamp(-(1 << 40), 1 << 40) as i64 + i64::from(is_end));
        let offset = |distance, sign: i128| -> Result<Rule> {
            Ok(match (units, distance, key) {
                (Units::Rows, Distance::Steps { whole, .. }, _) => rows(sign * whole),
                (_, _, Some((key, options))) if key.data_type().is_primitive() => {
                    Rule::Value(Ruler::new(key, options, distance, sign, is_end)?.into())
                }
                _ => Rule::Peers,
            })
        };
        let rule = match bound {
            Bound::UnboundedPreceding => Rule::PartitionStart,
            Bound::Preceding(distance) => offset(distance, -1)?,
            Bound::CurrentRow if units == Units::Rows => rows(0),
            Bound::CurrentRow => Rule::Peers,
            Bound::Following(distance) => offset(distance, 1)?,
            Bound::UnboundedFollowing => Rule::PartitionEnd,
        };
        Ok(Self { rule, is_end, cursor: 0 })
    }

    fn extend(&mut self, places: &mut Vec<u32>, layout: &Layout, Segment { partition, rows }: Segment) {
        let mut cursor = self.cursor.max(partition.start);
        match &self.rule {
            Rule::PartitionStart => places.extend(rows.map(|_| partition.start as u32)),
            Rule::PartitionEnd => places.extend(rows.map(|_| partition.end as u32)),
            Rule::Rows(offset) => places.extend(
                rows.map(|row| (row as i64 + offset).max(partition.start as i64).min(partition.end as i64) as u32),
            ),
            Rule::Peers => places.extend(rows.map(|row| {
                if !self.is_end && layout.breaks[row] != Break::None {
                    cursor = row;
                } else if self.is_end && cursor <= row {
                    cursor = layout.peers_end(row);
                }
                cursor as u32
            })),
            Rule::Value(ruler) => {
                // An edge is the first row that is not before its target, or for an end, that is past it.
                let targets: Vec<_> = rows.map(|row| ruler.target(row) + i128::from(self.is_end)).collect();
                // Adding months is not monotonic: the last days of a long month all land on one day.
                for targets in targets.chunk_by(|earlier, later| earlier <= later) {
                    while cursor > partition.start && ruler.place(cursor - 1) >= targets[0] {
                        cursor -= 1;
                    }
                    cursor = ruler.merge(targets, cursor..partition.end, places);
                }
            }
        }
        self.cursor = cursor;
    }
}

/// Puts the rows of a partition on an ascending scale, with NULLs out of every offset's reach.
struct Ruler {
    key: Key,
    descending: bool,
    null_place: i128,
    shift: Shift,
}

/// What is added to a key.
enum Shift {
    Steps(i128),
    Real(f64),
    Months { months: i32, has_time: bool },
}

/// Beyond every value, which has at most 38 digits, and short of the places of NULL.
const FAR: i128 = i128::MAX - 2;

impl Ruler {
    fn new(column: &ArrayRef, options: SortOptions, distance: Distance, sign: i128, is_end: bool) -> Result<Self> {
        let direction = if options.descending { -sign } else { sign };
        let shift = match distance {
            // A frame that starts between two steps starts at the later one, and one that ends there at the earlier.
            Distance::Steps { whole, short } => {
                Shift::Steps(direction * whole.saturating_add((short && (sign < 0) == is_end).into()))
            }
            Distance::Real(offset) => Shift::Real(direction as f64 * offset),
            Distance::Months(months) => {
                Shift::Months { months: direction as i32 * months, has_time: *column.data_type() != DataType::Date32 }
            }
        };
        let null_place = if options.nulls_first { -FAR - 1 } else { FAR + 1 };
        Ok(Self { key: Key::new(column)?, descending: options.descending, null_place, shift })
    }

    #[inline]
    fn place_of(&self, row: usize, moved: impl Fn(i128) -> i128) -> i128 {
        let value = match &self.key.values {
            Values::Narrow(values) if !self.key.is_null(row) => moved(values[row].into()),
            Values::Wide(values) if !self.key.is_null(row) => moved(values[row]),
            _ => return self.null_place,
        };
        if self.descending { -value } else { value }
    }

    #[inline]
    fn place(&self, row: usize) -> i128 {
        self.place_of(row, |value| value)
    }

    /// Adds the first of `rows` that reaches each of the ascending `targets`, and returns the last one's.
    /// Whether the row or the target moves on next is a coin toss, so neither is a branch.
    fn merge(&self, targets: &[i128], rows: Range<usize>, places: &mut Vec<u32>) -> usize {
        let first = places.len();
        places.resize(first + targets.len(), rows.end as u32);
        let (places, mut row, mut target) = (&mut places[first..], rows.start, 0);
        while target < targets.len() && row < rows.end {
            let falls_short = self.place(row) < targets[target];
            row += usize::from(falls_short);
            places[target] = row as u32;
            target += usize::from(!falls_short);
        }
        row
    }

    #[inline]
    fn target(&self, row: usize) -> i128 {
        self.place_of(row, |value| match self.shift {
            Shift::Steps(steps) => value.saturating_add(steps).clamp(-FAR, FAR),
            Shift::Real(offset) => Key::encode_real(Key::decode_real(value as i64) + offset).into(),
            Shift::Months { months, has_time } => {
                let (day, time) = if has_time { calendar::split_days(value) } else { (value as i32, 0) };
                let moved = |day: i32| if has_time { calendar::midnight(day) + i128::from(time) } else { day.into() };
                calendar::add_months(day, months).map_or(FAR * i128::from(months.signum()), moved)
            }
        })
    }
}
