//! Dates and times as older JVM writers stored them: on the Julian calendar before 1582, and relative to a zone.

use crate::types::Zone;
use crate::types::calendar::{self, NANOS_PER_SECOND, SECONDS_PER_DAY};

/// 1582-10-15.
const FIRST_GREGORIAN_DAY: i32 = -141_427;
/// From the Julian 0000-03-01 to 1970-01-01.
const JULIAN_DAYS_TO_1970: i32 = 719_470;
/// `java.util.TimeZone` knows no offsets before 1900, and uses the present one.
const YEAR_1900: i64 = -2_208_988_800;
pub const YEAR_2015: i64 = 1_420_070_400;

/// How a file's days and instants become what its writer's user saw.
#[derive(Clone, Copy)]
pub struct WriterClock {
    /// None for times that are stored as they are shown.
    pub zone: Option<Zone>,
    pub is_julian: bool,
    /// Whether the writer used `java.time`, which knows a zone's local mean time.
    pub knows_early_offsets: bool,
}

impl WriterClock {
    pub fn new(zone: Option<Zone>, is_julian: bool) -> Self {
        Self { zone, is_julian, knows_early_offsets: false }
    }

    /// The day that has the same year, month and day as the writer's. This matters for `0001-01-01`.
    #[inline]
    pub fn date(self, days: i32) -> i32 {
        if !self.is_julian || days >= FIRST_GREGORIAN_DAY {
            return days;
        }
        let quarters = 4 * (i64::from(days) + i64::from(JULIAN_DAYS_TO_1970)) + 3;
        let (year, day_of_year) = (quarters.div_euclid(1461), (quarters.rem_euclid(1461) / 4) as u32);
        calendar::days_from_civil(year as i32, 3, 1).saturating_add_unsigned(day_of_year)
    }

    /// None if it is too far from 1970 to be a timestamp.
    #[inline]
    pub fn timestamp(self, seconds: i64, nanos: u32) -> Option<i128> {
        calendar::checked_timestamp(i128::from(seconds) * NANOS_PER_SECOND)?;
        let is_known = seconds >= YEAR_1900 || self.knows_early_offsets;
        let offset = self.zone.map_or(0, |zone| zone.offset(if is_known { seconds } else { YEAR_2015 }));
        let local = seconds + i64::from(offset);
        let days = local.div_euclid(SECONDS_PER_DAY) as i32;
        let shift = i64::from(self.date(days) - days) * SECONDS_PER_DAY;
        Some(i128::from(local + shift) * NANOS_PER_SECOND + i128::from(nanos))
    }
}

/// The day that Hive would store for a date. None for the ten that the change of calendar skipped.
#[inline]
pub fn to_julian(days: i32) -> Option<i32> {
    if days >= FIRST_GREGORIAN_DAY {
        return Some(days);
    }
    let (year, month, _) = calendar::civil_from_days(days);
    let year = year - i32::from(month <= 2);
    let day_of_year = days - calendar::days_from_civil(year, 3, 1);
    Some(year * 365 + year.div_euclid(4) + day_of_year - JULIAN_DAYS_TO_1970).filter(|days| *days < FIRST_GREGORIAN_DAY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn julian_days_keep_their_year_month_and_day() {
        let clock = WriterClock::new(None, true);
        assert_eq!(calendar::civil_from_days(clock.date(-719_164)), (1, 1, 1));
        assert_eq!(calendar::civil_from_days(clock.date(FIRST_GREGORIAN_DAY - 1)), (1582, 10, 4));
        assert_eq!(calendar::civil_from_days(clock.date(FIRST_GREGORIAN_DAY)), (1582, 10, 15));
        assert_eq!(to_julian(calendar::days_from_civil(1, 1, 1)), Some(-719_164));
        assert_eq!(to_julian(calendar::days_from_civil(1582, 10, 5)), None);
    }
}
