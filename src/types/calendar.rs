//! Days since 1970 and the proleptic Gregorian calendar, with no tables and no time zones.

pub const NANOS_PER_SECOND: i128 = 1_000_000_000;
pub const SECONDS_PER_DAY: i64 = 86_400;
pub const NANOS_PER_DAY: i128 = SECONDS_PER_DAY as i128 * NANOS_PER_SECOND;

/// Dates and timestamps reach this far either side of 1970: about 250,000 years, which `chrono` can also hold.
pub const MOST_DAYS: i32 = 91_000_000;
const DAYS_PER_ERA: i64 = 146_097;
/// From 0000-03-01. Years that start in March end with their leap day.
const DAYS_TO_1970: i64 = 719_468;

/// The days since 1970. A `day` past the end of its month runs on into the next.
#[inline]
pub fn days_from_civil(year: i32, month: u32, day: u32) -> i32 {
    // Unsigned division is the cheaper, and so many eras make any year positive.
    const ERAS: i64 = 6_000_000;
    let year = (i64::from(year) + 400 * ERAS - i64::from(month <= 2)) as u64;
    let months_since_march = if month <= 2 { month + 9 } else { month - 3 };
    let days = year * 1461 / 4 - year / 100 + year / 400 + u64::from((153 * months_since_march + 2) / 5 + day);
    (days as i64 - 1 - ERAS * DAYS_PER_ERA - DAYS_TO_1970) as i32
}

/// The year, the month from 1, and the day from 1.
#[inline]
pub fn civil_from_days(days: i32) -> (i32, u32, u32) {
    let days = i64::from(days) + DAYS_TO_1970;
    let (era, day_of_era) = (days.div_euclid(DAYS_PER_ERA), days.rem_euclid(DAYS_PER_ERA) as u32);
    let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
    let day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
    let months_since_march = (5 * day_of_year + 2) / 153;
    let month = (months_since_march + 2) % 12 + 1;
    let year = era * 400 + i64::from(year_of_era) + i64::from(month <= 2);
    (year as i32, month, day_of_year - (153 * months_since_march + 2) / 5 + 1)
}

pub fn days_in_month(year: i32, month: u32) -> u32 {
    match month {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// The same day of a later month, or that month's last day if it is shorter.
pub fn add_months(days: i32, months: i32) -> Option<i32> {
    let (year, month, day) = civil_from_days(days);
    let months = i64::from(year) * 12 + i64::from(month) - 1 + i64::from(months);
    let (year, month) = (months.div_euclid(12) as i32, months.rem_euclid(12) as u32 + 1);
    (year.abs() < MOST_DAYS / 366).then(|| days_from_civil(year, month, day.min(days_in_month(year, month))))
}

/// The timestamp at which a day starts.
#[inline]
pub fn midnight(days: i32) -> i128 {
    i128::from(days) * NANOS_PER_DAY
}

/// A timestamp's whole seconds since 1970, rounded down, and the nanoseconds after them.
#[inline]
pub fn split_seconds(nanos: i128) -> (i64, u32) {
    // 128-bit division is many times slower, and only needed outside the years 1678 to 2262.
    match i64::try_from(nanos) {
        Ok(nanos) => (nanos.div_euclid(1_000_000_000), nanos.rem_euclid(1_000_000_000) as u32),
        Err(_) => (nanos.div_euclid(NANOS_PER_SECOND) as i64, nanos.rem_euclid(NANOS_PER_SECOND) as u32),
    }
}

/// A timestamp's day, and the nanoseconds since that day's midnight.
#[inline]
pub fn split_days(nanos: i128) -> (i32, i64) {
    let (seconds, fraction) = split_seconds(nanos);
    let (days, second_of_day) = (seconds.div_euclid(SECONDS_PER_DAY), seconds.rem_euclid(SECONDS_PER_DAY));
    (days as i32, second_of_day * 1_000_000_000 + i64::from(fraction))
}

/// `nanos`, unless it is too far from 1970 to be a timestamp.
#[inline]
pub fn checked_timestamp(nanos: i128) -> Option<i128> {
    (midnight(-MOST_DAYS)..=midnight(MOST_DAYS)).contains(&nanos).then_some(nanos)
}

#[cfg(test)]
mod tests {
    use chrono::{Datelike, NaiveDate};

    use super::*;

    #[test]
    fn agrees_with_chrono() {
        for days in (-1_000_000..3_000_000).step_by(97) {
            let date = NaiveDate::from_epoch_days(days).unwrap();
            assert_eq!(civil_from_days(days), (date.year(), date.month(), date.day()));
            assert_eq!(days_from_civil(date.year(), date.month(), date.day()), days);
            assert_eq!(days_in_month(date.year(), date.month()), u32::from(date.num_days_in_month()));
        }
    }

    #[test]
    fn adding_months_stops_at_the_end_of_the_month() {
        assert_eq!(add_months(days_from_civil(2024, 3, 31), -1), Some(days_from_civil(2024, 2, 29)));
        assert_eq!(add_months(0, i32::MAX), None);
    }

    #[test]
    fn times_before_1970_split_downwards() {
        assert_eq!(split_seconds(-1), (-1, 999_999_999));
        assert_eq!(split_days(midnight(-700_000) + 5), (-700_000, 5));
    }
}
