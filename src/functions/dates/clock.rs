//! Converts between timestamps, text, counts since 1970 and time zones, and tells the time.

use datafusion::common::ScalarValue;

use super::arguments::{checked_date, dated};
use super::pattern::{Pattern, Rules};
use crate::error::Result;
use crate::functions::adapters::{Compiled, Date, Timestamp, value, write};
use crate::functions::{Call, Context, Dialect, Function, Scalar, Typed};
use crate::types::calendar::{NANOS_PER_SECOND, checked_timestamp, split_days, split_seconds};
use crate::types::{Type, Zone, parse};

const USUAL_PATTERN: &str = "yyyy-MM-dd HH:mm:ss";

pub fn functions() -> Vec<Function> {
    vec![
        Function::scalar("current_date()", "The day on which the statement started.", |call| {
            constant(call, Typed::literal(ScalarValue::Date32(Some(split_days(now(call.context)).0)), Type::Date))
        })
        .alias("curdate")
        .example("current_date() > date '2020-01-01'", "true"),
        Function::scalar("current_timestamp()", "When the statement started, to the millisecond.", |call| {
            let now = now(call.context);
            Ok(value(move || Timestamp(now)))
        })
        .alias("now")
        .example("current_timestamp() = now()", "true"),
        Function::scalar("current_timezone()", "The session's zone: `hive.local.time.zone`, or else `TZ`.", |call| {
            constant(call, Typed::string(call.context.time_zone.to_string()))
        })
        .only_in(Dialect::Spark)
        .example("from_utc_timestamp(0, current_timezone()) = from_unixtime(0)", "true"),
        Function::scalar(
            "date_format(t, pattern)",
            "The date or timestamp in a pattern of Java's `SimpleDateFormat`.",
            date_format,
        )
        .example("date_format('2024-02-29', 'yyyy年M月d日 EEE')", "2024年2月29日 Thu"),
        Function::scalar("date_from_unix_date(days)", "The date some days after 1970-01-01.", |_| {
            Ok(value(checked_date))
        })
        .only_in(Dialect::Spark)
        .example("date_from_unix_date(31)", "1970-02-01"),
        Function::scalar(
            "from_unixtime(seconds[, pattern])",
            "Seconds since 1970 as text, in the session's zone.",
            |call| {
                let (mut pattern, zone) = (Compiled::new(call, 1, Pattern::new)?, call.context.time_zone);
                write(move |out: &mut String, seconds: i64, text: &str| {
                    Ok(pattern.get(text)?.write_instant(seconds, zone, out))
                })
                .optional(call, USUAL_PATTERN)
            },
        )
        .example("from_unixtime(1718452800, 'yyyy-MM')", "2024-06"),
        Function::scalar(
            "from_utc_timestamp(t, zone)",
            "A time in UTC on a zone's clock. As in Hive, an unknown zone is UTC: write 'GMT+8', not '+8'.",
            |call| change_zone(call, Zone::to_local),
        )
        .example("from_utc_timestamp('2024-02-29 20:00:00', 'Asia/Shanghai')", "2024-03-01 04:00:00"),
        Function::scalar("timestamp_micros(n)", "The timestamp n microseconds after 1970 began.", |call| {
            from_count(call, 6)
        })
        .only_in(Dialect::Spark)
        .example("unix_micros(timestamp_micros(7))", "7"),
        Function::scalar("timestamp_millis(n)", "The timestamp n milliseconds after 1970 began.", |call| {
            from_count(call, 3)
        })
        .only_in(Dialect::Spark)
        .example("year(timestamp_millis(1718452800000))", "2024"),
        Function::scalar("timestamp_seconds(n)", "The timestamp n seconds after 1970 began.", |call| {
            from_count(call, 0)
        })
        .only_in(Dialect::Spark)
        .example("year(timestamp_seconds(1718452800))", "2024"),
        Function::scalar("to_date(t[, pattern])", "The date of a timestamp, or of a text in a pattern.", |call| {
            match call.arity(1..=2)? {
                1 => dated(call, value(|date: Date| date)),
                _ => to_timestamp(call)?.apply("to_timestamp", call)?.cast(&Type::Date).map(Scalar::Lowered),
            }
        })
        .example("to_date('2024-02-29 10:00:00'), to_date('20240229', 'yyyyMMdd')", "2024-02-29\t2024-02-29"),
        Function::scalar(
            "to_timestamp(s[, pattern])",
            "The timestamp that the whole text stands for, or NULL.",
            to_timestamp,
        )
        .alias("try_to_timestamp")
        .only_in(Dialect::Spark)
        .example("to_timestamp('29/02/2024 10:00', 'dd/MM/yyyy HH:mm')", "2024-02-29 10:00:00"),
        Function::scalar(
            "to_unix_timestamp(t[, pattern])",
            "The seconds since 1970. A text must start in the pattern, by default `yyyy-MM-dd HH:mm:ss`.",
            to_unix_timestamp,
        )
        .example("to_unix_timestamp('1970-01-01 09:00 +0800', 'yyyy-MM-dd HH:mm Z')", "3600"),
        Function::scalar("to_utc_timestamp(t, zone)", "A time on the clocks of a zone, in UTC.", |call| {
            change_zone(call, Zone::to_utc)
        })
        .example("to_utc_timestamp('2024-03-01 04:00:00', 'GMT+8')", "2024-02-29 20:00:00"),
        Function::scalar("unix_date(date)", "The days since 1970-01-01.", |call| {
            dated(call, value(|Date(days): Date| days))
        })
        .only_in(Dialect::Spark)
        .example("unix_date(date '1970-02-01')", "31"),
        Function::scalar("unix_micros(t)", "The microseconds since 1970 began.", |call| to_count(call, 1_000_000))
            .only_in(Dialect::Spark)
            .example("unix_micros(timestamp_seconds(1.5))", "1500000"),
        Function::scalar("unix_millis(t)", "The milliseconds since 1970 began.", |call| to_count(call, 1000))
            .only_in(Dialect::Spark)
            .example("unix_millis(timestamp_seconds(1.5))", "1500"),
        Function::scalar("unix_seconds(t)", "The whole seconds since 1970 began.", |call| to_count(call, 1))
            .only_in(Dialect::Spark)
            .example("unix_seconds(timestamp_seconds(1.5))", "1"),
        Function::scalar(
            "unix_timestamp([t[, pattern]])",
            "As `to_unix_timestamp`. With no argument, when the statement started.",
            |call| match call.args {
                [] => constant(call, Typed::literal(call.context.now.timestamp(), Type::BigInt)),
                _ => to_unix_timestamp(call),
            },
        )
        .example("unix_timestamp('2024-02-29 10:01:00') - unix_timestamp('2024-02-29 10:00:00')", "60"),
    ]
}

fn constant(call: &Call, value: Typed) -> Result<Scalar> {
    call.arity(0..=0).map(|_| Scalar::Lowered(value))
}

fn now(context: &Context) -> i128 {
    on_clock(i128::from(context.now.timestamp_millis()) * 1_000_000, context.time_zone, Zone::to_local)
}

/// Moves a timestamp onto another clock by `convert`, which works on whole seconds.
fn on_clock(nanos: i128, zone: Zone, convert: fn(Zone, i64) -> i64) -> i128 {
    let (seconds, fraction) = split_seconds(nanos);
    i128::from(convert(zone, seconds)) * NANOS_PER_SECOND + i128::from(fraction)
}

fn change_zone(call: &Call, convert: fn(Zone, i64) -> i64) -> Result<Scalar> {
    let mut zone = Compiled::new(call, 1, |name| {
        let java_knows_it = !name.contains(['+', '-']) || name.starts_with("GMT") || name.contains('/');
        Ok(Zone::parse(name).filter(|_| java_knows_it).unwrap_or(Zone::UTC))
    })?;
    dated(call, value(move |t: Timestamp, name: &str| Ok(Timestamp(on_clock(t.0, *zone.get(name)?, convert)))))
}

/// From a count of units, of which a second has ten to the power of `digits`.
fn from_count(call: &Call, digits: u8) -> Result<Scalar> {
    let zone = call.context.time_zone;
    let scalar = value(move |nanos: i128| {
        checked_timestamp(nanos).map(|nanos| Timestamp(on_clock(nanos, zone, Zone::to_local)))
    });
    Ok(scalar.taking(0, Type::Decimal(Type::MAX_PRECISION, 9 - digits)))
}

fn to_count(call: &Call, per_second: i64) -> Result<Scalar> {
    let (zone, nanos_each) = (call.context.time_zone, (NANOS_PER_SECOND as i64 / per_second) as u32);
    let count = move |Timestamp(nanos): Timestamp| {
        let (seconds, fraction) = split_seconds(nanos);
        zone.to_utc(seconds).checked_mul(per_second).map(|whole| whole + i64::from(fraction / nanos_each))
    };
    dated(call, value(count))
}

/// As in Hive, a pattern that means nothing gives NULL.
fn date_format(call: &Call) -> Result<Scalar> {
    let (mut compiled, zone) = (Compiled::new(call, 1, |text| Ok(Pattern::new(text).ok()))?, call.context.time_zone);
    if call.ty(0)?.is_string() {
        return Ok(write(move |out: &mut String, text: &str, format: &str| {
            Ok(compiled.get(format)?.as_ref().and_then(|pattern| pattern.write_text(text, zone, out)))
        }));
    }
    Ok(write(move |out: &mut String, Timestamp(nanos): Timestamp, format: &str| {
        Ok(compiled.get(format)?.as_ref().map(|pattern| pattern.write_local(nanos, zone, out)))
    }))
}

fn needs_no_pattern(call: &Call) -> Result<bool> {
    call.arity(1..=2)?;
    Ok(matches!(call.ty(0)?, Type::Date | Type::Timestamp))
}

/// Hive drops the milliseconds towards 1970, not downwards.
fn unix_seconds(nanos: i128) -> i64 {
    let (seconds, fraction) = split_seconds(nanos);
    seconds + i64::from(seconds < 0 && fraction >= 1_000_000)
}

fn to_unix_timestamp(call: &Call) -> Result<Scalar> {
    let zone = call.context.time_zone;
    if needs_no_pattern(call)? {
        let seconds = value(move |Timestamp(nanos): Timestamp| unix_seconds(on_clock(nanos, zone, Zone::to_utc)));
        return Ok(seconds.ignoring_the_rest(call));
    }
    let mut pattern = Compiled::new(call, 1, Pattern::new)?;
    let rules = Rules::Lenient { this_year: chrono::Datelike::year(&call.context.now) };
    let is_usual = call.args.len() == 1 || call.constant_text(1).is_ok_and(|text| text == USUAL_PATTERN);
    value(move |text: &str, format: &str| {
        if is_usual && let Some(seconds) = parse::whole_seconds(text.as_bytes()) {
            return Ok(Some(zone.to_utc(seconds)));
        }
        Ok(pattern.get(format)?.parse(text, rules, zone).map(unix_seconds))
    })
    .optional(call, USUAL_PATTERN)
}

fn to_timestamp(call: &Call) -> Result<Scalar> {
    if call.args.len() == 1 && call.ty(0)?.is_numeric() {
        return from_count(call, 0);
    }
    if needs_no_pattern(call)? || call.args.len() == 1 {
        return call.args[0].clone().cast(&Type::Timestamp).map(Scalar::Lowered);
    }
    let (mut pattern, zone) = (Compiled::new(call, 1, Pattern::new)?, call.context.time_zone);
    Ok(value(move |text: &str, format: &str| {
        let utc = pattern.get(format)?.parse(text, Rules::Strict, zone);
        Ok(utc.map(|utc| Timestamp(on_clock(utc, zone, Zone::to_local))))
    }))
}
