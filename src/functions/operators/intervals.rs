//! Intervals: making them, and arithmetic on them and on dates and timestamps.

use super::Operation;
use crate::error::{Error, Result};
use crate::functions::adapters::{Date, Timestamp, value};
use crate::functions::{Call, Function, Scalar};
use crate::types::calendar::{self, NANOS_PER_DAY, NANOS_PER_SECOND};
use crate::types::{Type, parse};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::scalar("internal_interval(unit, amount)", "What INTERVAL amount UNIT stands for.", interval)
            .example("internal_interval('hour', 36)", "1 12:00:00.000000000"),
    ]
}

fn interval(call: &Call) -> Result<Scalar> {
    let [unit, _] = call.exactly()?;
    let unit = unit.constant().and_then(|unit| unit.try_as_str().flatten()).ok_or_else(|| call.mismatch())?;
    let whole = |text: &[u8]| parse::integer(text.trim_ascii()).filter(|_| !text.contains(&b'.'));
    let months = |each: i32| read_months(move |text| i32::try_from(whole(text)?).ok()?.checked_mul(each));
    let nanos = |each: i128| read_nanos(move |text| i128::from(whole(text)?).checked_mul(each));
    Ok(match unit.to_lowercase().as_str() {
        "year" => months(12),
        "month" => months(1),
        "year to month" => read_months(parse::interval_year_month),
        "week" => nanos(7 * NANOS_PER_DAY),
        "day" => nanos(NANOS_PER_DAY),
        "hour" => nanos(3600 * NANOS_PER_SECOND),
        "minute" => nanos(60 * NANOS_PER_SECOND),
        "second" => read_nanos(|text| parse::decimal(text, Type::MAX_PRECISION, 9)),
        "day to second" => read_nanos(parse::interval_day_time),
        other => return Err(Error::semantic(format!("`{other}` is not a unit of intervals"))),
    })
}

fn read_months(read: impl Fn(&[u8]) -> Option<i32> + Clone + Send + Sync + 'static) -> Scalar {
    value(move |unit: &str, amount: &str| read(amount.as_bytes()).ok_or_else(|| bad_amount(unit, amount)))
        .returning(Type::IntervalYearMonth)
}

fn read_nanos(read: impl Fn(&[u8]) -> Option<i128> + Clone + Send + Sync + 'static) -> Scalar {
    value(move |unit: &str, amount: &str| {
        read(amount.as_bytes()).and_then(checked_interval).ok_or_else(|| bad_amount(unit, amount))
    })
    .returning(Type::IntervalDayTime)
}

fn bad_amount(unit: &str, amount: &str) -> Error {
    Error::execution(format!("`{amount}` is not a valid amount for INTERVAL ... {}", unit.to_uppercase()))
}

/// An interval's whole seconds fit a `bigint`.
fn checked_interval(nanos: i128) -> Option<i128> {
    (nanos.unsigned_abs() <= i64::MAX as u128 * NANOS_PER_SECOND as u128).then_some(nanos)
}

/// The kernel for `a operation b`, if the operation is one on times or intervals.
pub(super) fn arithmetic(operation: Operation, call: &Call) -> Result<Option<Scalar>> {
    let [a, b] = call.exactly()?;
    let commutes = matches!(operation, Operation::Add | Operation::Multiply);
    if let Some(kernel) = in_order(operation, &a.ty, &b.ty) {
        return Ok(Some(kernel));
    }
    let Some(kernel) = in_order(operation, &b.ty, &a.ty).filter(|_| commutes) else { return Ok(None) };
    let swapped = Call { args: &[b.clone(), a.clone()], ..*call };
    Ok(Some(Scalar::Lowered(kernel.apply(call.name, &swapped)?)))
}

fn in_order(operation: Operation, a: &Type, b: &Type) -> Option<Scalar> {
    match operation {
        Operation::Add => shift(a, b, 1),
        Operation::Subtract => shift(a, b, -1).or_else(|| elapsed(a, b)),
        Operation::Multiply => stretch(a, b, |length, factor| length * factor),
        Operation::Divide => stretch(a, b, |length, divisor| length / divisor),
        Operation::Remainder | Operation::Modulus => None,
    }
}

/// Whether the type is a time, or can be read as one when it stands beside a time or an interval.
fn reads_as_time(ty: &Type) -> bool {
    matches!(ty, Type::Date | Type::Timestamp | Type::Void) || ty.is_string()
}

/// `a` moved forwards by `b`, or backwards if `sign` is -1.
fn shift(a: &Type, b: &Type, sign: i32) -> Option<Scalar> {
    let kernel = match (a, b) {
        (Type::IntervalYearMonth, Type::IntervalYearMonth) => {
            value(move |a: i32, b: i32| a.checked_add(b.checked_mul(sign)?)).taking(0, a.clone()).returning(a.clone())
        }
        (Type::IntervalDayTime, Type::IntervalDayTime) => {
            let sum = value(move |a: i128, b: i128| checked_interval(a + b * i128::from(sign)));
            sum.taking(0, a.clone()).returning(a.clone())
        }
        (Type::Date, Type::Void | Type::TinyInt | Type::SmallInt | Type::Int) => {
            return Some(value(move |date: Date, days: i32| {
                let moved = calendar::midnight(date.0) + calendar::midnight(days) * i128::from(sign);
                Some(Date(calendar::split_days(calendar::checked_timestamp(moved)?).0))
            }));
        }
        (Type::Date, Type::IntervalYearMonth) => {
            value(move |date: Date, months: i32| calendar::add_months(date.0, months.checked_mul(sign)?).map(Date))
        }
        (_, Type::IntervalYearMonth) if reads_as_time(a) => value(move |time: Timestamp, months: i32| {
            let (days, time_of_day) = calendar::split_days(time.0);
            let days = calendar::add_months(days, months.checked_mul(sign)?)?;
            Some(Timestamp(calendar::midnight(days) + i128::from(time_of_day)))
        }),
        (_, Type::IntervalDayTime) if reads_as_time(a) => value(move |time: Timestamp, nanos: i128| {
            calendar::checked_timestamp(time.0 + nanos * i128::from(sign)).map(Timestamp)
        }),
        _ => return None,
    };
    Some(kernel.taking(1, b.clone()))
}

fn elapsed(a: &Type, b: &Type) -> Option<Scalar> {
    let has_time = [a, b].iter().any(|ty| matches!(ty, Type::Date | Type::Timestamp));
    (has_time && reads_as_time(a) && reads_as_time(b)).then(|| {
        value(|a: Timestamp, b: Timestamp| as_hive_subtracts(a.0) - as_hive_subtracts(b.0))
            .returning(Type::IntervalDayTime)
    })
}

/// In a difference, every version of Hive counts a time before 1970 that has milliseconds as one second later.
fn as_hive_subtracts(nanos: i128) -> i128 {
    if nanos < 0 && calendar::split_seconds(nanos).1 >= 1_000_000 { nanos + NANOS_PER_SECOND } else { nanos }
}

/// The interval `a` multiplied or divided by the number `b`.
fn stretch(a: &Type, b: &Type, apply: fn(f64, f64) -> f64) -> Option<Scalar> {
    let stretched = move |length: f64, by| Some(apply(length, by).round()).filter(|length| length.is_finite());
    let kernel = match a {
        _ if !b.is_numeric() => return None,
        Type::IntervalYearMonth => {
            value(move |months: i32, by: f64| i32::try_from(stretched(months.into(), by)? as i64).ok())
        }
        // Spark, which alone has this operation, works in microseconds. A double holds 285 years of those exactly.
        Type::IntervalDayTime => value(move |nanos: i128, by: f64| {
            checked_interval((stretched((nanos / 1000) as f64, by)? as i128).checked_mul(1000)?)
        }),
        _ => return None,
    };
    Some(kernel.taking(0, a.clone()).returning(a.clone()))
}
