//! Moves along the calendar, and measures the way between two dates.

use std::sync::Arc;

use arrow::array::{AsArray, Date32Array};
use arrow::compute::binary;
use arrow::datatypes::{Date32Type, Int32Type};

use super::arguments::{checked_date, dated};
use super::pattern::{Pattern, WEEKDAYS};
use super::unit::{UNITS, Unit, weekday};
use crate::error::{Error, Result};
use crate::functions::adapters::{Compiled, Date, Timestamp, value, write};
use crate::functions::{Call, Dialect, Function, Scalar};
use crate::types::Type;
use crate::types::calendar::{
    self, NANOS_PER_SECOND, SECONDS_PER_DAY, civil_from_days, days_from_civil, days_in_month, midnight, split_days,
};
use crate::types::text::write_date;

pub fn functions() -> Vec<Function> {
    vec![
        Function::scalar(
            "add_months(date, n[, pattern])",
            "The date n months later, as text. The last day of a month stays the last day.",
            add_months,
        )
        .example("add_months('2024-02-29', 1)", "2024-03-31"),
        Function::scalar("date_add(date, days)", "The date some days later.", |call| shift(call, 1))
            .alias("dateadd")
            .example("date_add('2024-02-28', 2)", "2024-03-01"),
        Function::scalar("date_sub(date, days)", "The date some days earlier.", |call| shift(call, -1))
            .example("date_sub('2024-03-01', 1)", "2024-02-29"),
        Function::scalar("datediff(end, start)", "The days from start to end, whatever the times of day.", |call| {
            dated(call, value(|Date(end): Date, Date(start): Date| end.wrapping_sub(start)))
        })
        .alias("date_diff")
        .example("datediff('2024-03-01', '2024-02-01')", "29"),
        Function::scalar(
            "datetime_legacy_hybrid_calendar(t)",
            "The date or timestamp as the Julian calendar names it, if it is before October 15, 1582.",
            |call| match call.ty(0)? {
                Type::Date => Ok(value(|Date(days): Date| Date(as_julian(days)))),
                _ => Ok(value(|Timestamp(nanos): Timestamp| {
                    let (days, time) = split_days(nanos);
                    Timestamp(midnight(as_julian(days)) + i128::from(time))
                })),
            },
        )
        .example("datetime_legacy_hybrid_calendar(date '1582-10-14')", "1582-10-04"),
        Function::scalar("last_day(date)", "The last day of the date's month, as text.", |call| {
            dated(call, write(|out: &mut String, Date(days): Date| write_date(last_day(days), out)))
        })
        .example("last_day('2024-02-10')", "2024-02-29"),
        Function::scalar(
            "months_between(end, start[, rounded])",
            "The months from start to end. Days count as a 31st of a month, and the result has 8 decimals.",
            |call| dated(call, value(months_between).optional(call, true)?),
        )
        .example("months_between('2024-03-31', '2024-02-29')", "1.0"),
        Function::scalar(
            "next_day(date, weekday)",
            "The next such day after the date, as text: 'MO', 'Mon' or 'Monday'.",
            |call| dated(call, write(next_day)),
        )
        .example("next_day('2024-02-29', 'MO')", "2024-03-04"),
        Function::scalar("timestampadd(unit, n, t)", "The timestamp n units later.", |call| {
            let unit = constant_unit(call)?;
            dated(call, value(move |_: &str, n: i64, Timestamp(nanos): Timestamp| unit.add(nanos, n).map(Timestamp)))
        })
        .only_in(Dialect::Spark)
        .example("timestampadd(hour, 30, '2024-02-28')", "2024-02-29 06:00:00"),
        Function::scalar("timestampdiff(unit, start, end)", "The whole units from start to end.", |call| {
            let unit = constant_unit(call)?;
            dated(call, value(move |_: &str, start: Timestamp, end: Timestamp| unit.between(start.0, end.0)))
        })
        .only_in(Dialect::Spark)
        .example("timestampdiff(day, '2024-01-01 10:00:00', '2024-01-03 09:00:00')", "1"),
    ]
}

fn constant_unit(call: &Call) -> Result<Unit> {
    let name = call.constant_text(0)?;
    let unknown = || Error::semantic(format!("there is no unit `{name}`"));
    Unit::named(&name).ok_or_else(|| unknown().suggesting(&name, UNITS.iter().map(|(names, _)| names[0])))
}

fn shift(call: &Call, direction: i64) -> Result<Scalar> {
    let shifted = move |days: i32, n: i32| i64::from(days) + direction * i64::from(n);
    let scalar = Scalar::kernel(vec![Type::Date, Type::Int], Type::Date, move |args, rows| {
        let (dates, counts) = (args[0].to_array(rows)?, args[1].to_array(rows)?);
        let (dates, counts) = (dates.as_primitive::<Date32Type>(), counts.as_primitive::<Int32Type>());
        // Without a branch for each row, these loops take several rows at a time.
        let sums: Date32Array = binary(dates, counts, |days, n| days.wrapping_add(n.wrapping_mul(direction as i32)))?;
        let bits = |values: &[i32]| values.iter().fold(0, |bits, n| bits | n.unsigned_abs());
        if checked_date(i64::from(bits(dates.values())) + i64::from(bits(counts.values()))).is_some() {
            return Ok(Arc::new(sums));
        }
        let checked = dates.iter().zip(counts).map(|(days, n)| Some(checked_date(shifted(days?, n?))?.0));
        Ok(Arc::new(checked.collect::<Date32Array>()))
    });
    dated(call, scalar)
}

fn last_day(days: i32) -> i32 {
    let (year, month, day) = civil_from_days(days);
    days + (days_in_month(year, month) - day) as i32
}

fn add_months(call: &Call) -> Result<Scalar> {
    let (mut pattern, zone) = (Compiled::new(call, 2, Pattern::new)?, call.context.time_zone);
    let scalar = write(move |out: &mut String, Timestamp(nanos): Timestamp, months: i32, format: &str| {
        let ((days, time), pattern) = (split_days(nanos), pattern.get(format)?);
        let later = calendar::add_months(days, months)
            .map(|later| if days == last_day(days) { last_day(later) } else { later });
        Ok(later.map(|later| pattern.write_local(midnight(later) + i128::from(time), zone, out)))
    });
    dated(call, scalar.optional(call, "yyyy-MM-dd")?)
}

fn months_between(Timestamp(end): Timestamp, Timestamp(start): Timestamp, rounded: bool) -> f64 {
    let place = |nanos| {
        let (days, time) = split_days(nanos);
        let (year, month, day) = civil_from_days(days);
        let second = i64::from(day) * SECONDS_PER_DAY + time / NANOS_PER_SECOND as i64;
        (year * 12 + month as i32, day, days == last_day(days), second)
    };
    let (end_month, end_day, end_is_last, end_second) = place(end);
    let (start_month, start_day, start_is_last, start_second) = place(start);
    let seconds = if end_day == start_day || (end_is_last && start_is_last) { 0 } else { end_second - start_second };
    let months = f64::from(end_month - start_month) + seconds as f64 / (31 * SECONDS_PER_DAY) as f64;
    if rounded { (months * 1e8).round() / 1e8 } else { months }
}

fn next_day(out: &mut String, Date(days): Date, name: &str) -> Option<()> {
    let is_named = |day: &&str| [&day[..2], &day[..3], day].iter().any(|form| form.eq_ignore_ascii_case(name));
    let wanted = WEEKDAYS.iter().position(is_named)? as i32;
    write_date(days + (wanted - weekday(days) - 1).rem_euclid(7) + 1, out);
    Some(())
}

/// The Gregorian day that has the name which the Julian calendar gives to `days`.
fn as_julian(days: i32) -> i32 {
    const FIRST_GREGORIAN_DAY: i32 = -141_427;
    const JULIAN_MARCH_OF_YEAR_0: i32 = -719_470;
    const FOUR_YEARS: i32 = 1461;
    if days >= FIRST_GREGORIAN_DAY {
        return days;
    }
    let since = days - JULIAN_MARCH_OF_YEAR_0;
    let year = (4 * since + 3).div_euclid(FOUR_YEARS);
    days_from_civil(year, 3, 1) + since - (FOUR_YEARS * year).div_euclid(4)
}
