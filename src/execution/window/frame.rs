//! Which rows around the current one a call sees.

use std::fmt;

use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::functions::Typed;
use crate::types::Type;

const NANOS_PER_DAY: i128 = 86_400_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Units {
    Rows,
    Range,
}

/// One end of a frame. As the analyzer gives it, an offset is a constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Bound<Offset = Typed> {
    UnboundedPreceding,
    Preceding(Offset),
    CurrentRow,
    Following(Offset),
    UnboundedFollowing,
}

impl<A> Bound<A> {
    pub fn try_map<B>(self, convert: impl FnOnce(A) -> Result<B>) -> Result<Bound<B>> {
        Ok(match self {
            Bound::UnboundedPreceding => Bound::UnboundedPreceding,
            Bound::Preceding(offset) => Bound::Preceding(convert(offset)?),
            Bound::CurrentRow => Bound::CurrentRow,
            Bound::Following(offset) => Bound::Following(convert(offset)?),
            Bound::UnboundedFollowing => Bound::UnboundedFollowing,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub units: Units,
    pub start: Bound,
    pub end: Bound,
    /// The type of the `ORDER BY` key that a `RANGE` measures its offsets on.
    key: Option<Type>,
}

/// An offset in the units that its key is carried in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Distance {
    /// Rows, or steps of an integer, decimal or date. An offset that falls between two steps is `short` of the next.
    Steps {
        whole: i128,
        short: bool,
    },
    Real(f64),
    Months(i32),
}

/// The frame of a window that names none: up to the row's last peer. With no `ORDER BY`, all rows are peers.
impl Default for Frame {
    fn default() -> Self {
        Self { units: Units::Range, start: Bound::UnboundedPreceding, end: Bound::CurrentRow, key: None }
    }
}

impl Frame {
    /// Checks the frame against the types of the window's `ORDER BY` keys.
    pub fn new(units: Units, start: Bound, end: Bound, order_by: &[Type]) -> Result<Self> {
        if start == Bound::UnboundedFollowing || end == Bound::UnboundedPreceding || start.rank() > end.rank() {
            return Err(Error::semantic("a window frame cannot start after its end"));
        }
        let key = match order_by {
            _ if units == Units::Rows || start.offset().or(end.offset()).is_none() => None,
            [key] => Some(key.clone()),
            _ => {
                let error = Error::semantic("a RANGE frame with an offset needs exactly one ORDER BY key");
                return Err(error.with_help("write ROWS in place of RANGE to count rows"));
            }
        };
        let frame = Self { units, start, end, key };
        frame.distances()?;
        Ok(frame)
    }

    pub fn key(&self) -> Option<&Type> {
        self.key.as_ref()
    }

    /// Whether it is a `RANGE` with an offset.
    pub fn measures_key(&self) -> bool {
        self.key.is_some()
    }

    pub(super) fn distances(&self) -> Result<[Bound<Distance>; 2]> {
        let measure = |bound: &Bound| bound.clone().try_map(|offset| self.distance(&offset));
        Ok([measure(&self.start)?, measure(&self.end)?])
    }

    fn distance(&self, offset: &Typed) -> Result<Distance> {
        let refusal = || Error::semantic("the offset of a window frame must be a constant number or interval");
        let (digits, scale) = offset.constant().and_then(digits_and_scale).ok_or_else(refusal)?;
        if digits < 0 {
            return Err(Error::semantic("the offset of a window frame cannot be negative"));
        }
        let steps = |per_step: i128| Distance::Steps { whole: digits / per_step, short: digits % per_step != 0 };
        let at_scale = |wanted: u32| match wanted.checked_sub(scale) {
            Some(more) => Distance::Steps { whole: digits.saturating_mul(10i128.pow(more)), short: false },
            None => steps(10i128.pow(scale - wanted)),
        };
        let Some(key) = &self.key else {
            let refusal = || Error::semantic("the offset of a ROWS frame must be an integer");
            return offset.ty.is_integer().then(|| at_scale(0)).ok_or_else(refusal);
        };
        let number = offset.ty.is_numeric();
        Ok(match (key, &offset.ty) {
            (Type::Float | Type::Double, _) if number => Distance::Real(digits as f64 / 10f64.powi(scale as i32)),
            (Type::Decimal(_, scale), _) if number => at_scale(u32::from(*scale)),
            // A bare number is days on a date and seconds on a timestamp.
            (Type::Timestamp, _) if number => at_scale(9),
            (key, _) if number && (key.is_integer() || *key == Type::Date) => at_scale(0),
            // Hive accepts an offset on keys that have no distance, and takes the row's peers.
            (key, _) if number && (key.is_string() || matches!(key, Type::Boolean | Type::Void)) => at_scale(0),
            (Type::Date, Type::IntervalDayTime) => steps(NANOS_PER_DAY),
            (Type::Date | Type::Timestamp, Type::IntervalYearMonth) => Distance::Months(digits as i32),
            (Type::Timestamp | Type::IntervalDayTime, Type::IntervalDayTime) => steps(1),
            (Type::IntervalYearMonth, Type::IntervalYearMonth) => steps(1),
            (key, offset) => {
                return Err(Error::semantic(format!("a RANGE over {key} cannot have an offset of {offset}")));
            }
        })
    }
}

fn digits_and_scale(number: &ScalarValue) -> Option<(i128, u32)> {
    let exact = match number.data_type() {
        DataType::Decimal128(..) => number.clone(),
        DataType::Float32 | DataType::Float64 => number.cast_to(&DataType::Decimal128(Type::MAX_PRECISION, 15)).ok()?,
        integer if integer.is_integer() => number.cast_to(&DataType::Decimal128(Type::MAX_PRECISION, 0)).ok()?,
        _ => return None,
    };
    let ScalarValue::Decimal128(digits, _, scale) = exact else { return None };
    Some((digits?, scale as u32))
}

impl Bound {
    pub fn offset(&self) -> Option<&Typed> {
        match self {
            Bound::Preceding(offset) | Bound::Following(offset) => Some(offset),
            _ => None,
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Bound::UnboundedPreceding => 0,
            Bound::Preceding(_) => 1,
            Bound::CurrentRow => 2,
            Bound::Following(_) => 3,
            Bound::UnboundedFollowing => 4,
        }
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = if self.units == Units::Rows { "ROWS" } else { "RANGE" };
        write!(f, "{units} BETWEEN {} AND {}", self.start, self.end)
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(offset) = self.offset().and_then(Typed::constant) {
            write!(f, "{offset} ")?;
        }
        f.write_str(match self {
            Bound::UnboundedPreceding => "UNBOUNDED PRECEDING",
            Bound::Preceding(_) => "PRECEDING",
            Bound::CurrentRow => "CURRENT ROW",
            Bound::Following(_) => "FOLLOWING",
            Bound::UnboundedFollowing => "UNBOUNDED FOLLOWING",
        })
    }
}
