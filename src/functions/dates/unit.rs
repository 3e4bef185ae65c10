//! The units of the calendar and the clock.

use crate::types::calendar::{
    self, NANOS_PER_DAY, NANOS_PER_SECOND, civil_from_days, days_from_civil, midnight, split_days,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Months(i32),
    Week,
    /// A day or less.
    Nanos(i64),
}

const SECOND: i64 = NANOS_PER_SECOND as i64;
const DAY: i64 = NANOS_PER_DAY as i64;

/// Each unit under its name, and then the other names that Spark gives it.
pub const UNITS: &[(&[&str], Unit)] = &[
    (&["year", "yyyy", "yy"], Unit::Months(12)),
    (&["quarter"], Unit::Months(3)),
    (&["month", "mm", "mon"], Unit::Months(1)),
    (&["week"], Unit::Week),
    (&["day", "dd", "dayofyear"], Unit::Nanos(DAY)),
    (&["hour"], Unit::Nanos(3600 * SECOND)),
    (&["minute"], Unit::Nanos(60 * SECOND)),
    (&["second"], Unit::Nanos(SECOND)),
    (&["millisecond"], Unit::Nanos(1_000_000)),
    (&["microsecond"], Unit::Nanos(1000)),
];

/// From 0 for Monday.
#[inline]
pub fn weekday(days: i32) -> i32 {
    (days + 3).rem_euclid(7)
}

/// From 1.
pub fn day_of_year(days: i32) -> i32 {
    days - days_from_civil(civil_from_days(days).0, 1, 1) + 1
}

/// The same time of day some months on, on the month's last day if it is too short.
pub fn add_months(nanos: i128, months: i32) -> Option<i128> {
    let (days, time) = split_days(nanos);
    Some(midnight(calendar::add_months(days, months)?) + i128::from(time))
}

impl Unit {
    pub fn named(name: &str) -> Option<Unit> {
        UNITS
            .iter()
            .find(|(names, _)| names.iter().any(|known| known.eq_ignore_ascii_case(name)))
            .map(|(_, unit)| *unit)
    }

    /// The start of the unit that holds the timestamp. Weeks start on Monday.
    pub fn floor(self, nanos: i128) -> i128 {
        let (days, time) = split_days(nanos);
        match self {
            Unit::Months(months) => {
                let (year, month, _) = civil_from_days(days);
                midnight(days_from_civil(year, month - (month - 1) % months as u32, 1))
            }
            Unit::Week => midnight(days - weekday(days)),
            Unit::Nanos(length) => nanos - i128::from(time % length),
        }
    }

    pub fn add(self, nanos: i128, count: i64) -> Option<i128> {
        match self {
            Unit::Months(months) => add_months(nanos, i32::try_from(count).ok()?.checked_mul(months)?),
            Unit::Week => Unit::Nanos(7 * DAY).add(nanos, count),
            Unit::Nanos(length) => calendar::checked_timestamp(nanos + i128::from(length) * i128::from(count)),
        }
    }

    /// How many whole units pass from `start` to `end`.
    pub fn between(self, start: i128, end: i128) -> i64 {
        match self {
            _ if end < start => -self.between(end, start),
            Unit::Months(months) => {
                let place = |nanos| {
                    let (days, time) = split_days(nanos);
                    let (year, month, day) = civil_from_days(days);
                    (year * 12 + month as i32, (day, time))
                };
                let ((first_month, first_time), (last_month, last_time)) = (place(start), place(end));
                ((last_month - first_month - i32::from(last_time < first_time)) / months).into()
            }
            Unit::Week => Unit::Nanos(7 * DAY).between(start, end),
            Unit::Nanos(length) => ((end - start) / i128::from(length)) as i64,
        }
    }
}
