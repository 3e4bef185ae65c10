//! Takes a date or a timestamp apart, and puts one together.

use super::arguments::{checked_date, dated};
use super::unit::{day_of_year, weekday};
use crate::error::{Error, Result};
use crate::functions::adapters::{Batch, Date, Timestamp, value};
use crate::functions::{Call, Dialect, Function, Scalar};
use crate::types::calendar::{NANOS_PER_SECOND, civil_from_days, days_from_civil, days_in_month, midnight, split_days};
use crate::types::{Type, parse};

type Bind = fn(&Call) -> Result<Scalar>;

pub fn functions() -> Vec<Function> {
    vec![
        Function::scalar("date_part(field, t)", "The field that a constant such as 'year' or 'dow' names.", date_part)
            .alias("datepart")
            .only_in(Dialect::Spark)
            .example("date_part('month', '2024-02-29')", "2"),
        Function::scalar("day(date)", "The day of the month, or the days of an interval.", day)
            .alias("dayofmonth")
            .example("day('2024-02-29')", "29"),
        Function::scalar("dayofweek(date)", "The day of the week, from 1 for Sunday.", dayofweek)
            .example("dayofweek('2024-02-29')", "5"),
        Function::scalar("dayofyear(date)", "The day of the year, from 1.", dayofyear)
            .only_in(Dialect::Spark)
            .example("dayofyear('2024-03-01')", "61"),
        Function::scalar("hour(t)", "The hour of the day, or the hours of an interval.", hour)
            .example("hour('2024-02-29 13:14:15')", "13"),
        Function::scalar("make_date(year, month, day)", "The date, or NULL if there is no such day.", |_| {
            Ok(value(make_date))
        })
        .only_in(Dialect::Spark)
        .example("make_date(2024, 2, 29)", "2024-02-29"),
        Function::scalar(
            "make_timestamp(year, month, day, hour, minute, second)",
            "The timestamp, or NULL if there is no such time.",
            |_| Ok(make_timestamp()),
        )
        .only_in(Dialect::Spark)
        .example("make_timestamp(2024, 2, 29, 13, 14, 15.5)", "2024-02-29 13:14:15.5"),
        Function::scalar("minute(t)", "The minute of the hour, or the minutes of an interval.", minute)
            .example("minute('2024-02-29 13:14:15')", "14"),
        Function::scalar("month(date)", "The month from 1 to 12, or the months of an interval.", month)
            .example("month('2024-02-29')", "2"),
        Function::scalar("quarter(date)", "The quarter of the year, from 1.", quarter)
            .example("quarter('2024-05-01')", "2"),
        Function::scalar("second(t)", "The whole seconds of the minute, or of an interval.", second)
            .example("second('2024-02-29 13:14:15')", "15"),
        Function::scalar("weekday(date)", "The day of the week, from 0 for Monday.", |call| of_date(call, weekday))
            .only_in(Dialect::Spark)
            .example("weekday('2024-02-29')", "3"),
        Function::scalar(
            "weekofyear(date)",
            "The ISO week: weeks start on Monday, and the first holds January 4.",
            weekofyear,
        )
        .example("weekofyear('2021-01-01')", "53"),
        Function::scalar("year(date)", "The year, or the years of an interval.", year)
            .example("year('2024-02-29')", "2024"),
    ]
}

fn date_part(call: &Call) -> Result<Scalar> {
    const FIELDS: &[(&[&str], Bind)] = &[
        (&["year", "years", "y", "yr"], year),
        (&["quarter", "qtr"], quarter),
        (&["month", "months", "mon"], month),
        (&["week", "weeks", "w"], weekofyear),
        (&["day", "days", "d"], day),
        (&["dayofweek", "dow"], dayofweek),
        (&["dayofyear", "doy"], dayofyear),
        (&["hour", "hours", "h", "hr"], hour),
        (&["minute", "minutes", "m", "min"], minute),
        (&["second", "seconds", "s", "sec"], exact_second),
    ];
    call.arity(2..=2)?;
    let name = call.constant_text(0)?.to_lowercase();
    let Some((names, bind)) = FIELDS.iter().find(|(names, _)| names.contains(&name.as_str())) else {
        let known = FIELDS.iter().map(|(names, _)| names[0]);
        return Err(Error::semantic(format!("a date has no field `{name}`")).suggesting(&name, known));
    };
    let call = Call { args: &call.args[1..], ..*call };
    bind(&call)?.apply(names[0], &call).map(Scalar::Lowered)
}

fn of_date(call: &Call, field: fn(i32) -> i32) -> Result<Scalar> {
    dated(call, value(move |Date(days): Date| field(days)))
}

fn of_months(field: fn(i32) -> i32) -> Result<Scalar> {
    Ok(value(move |months: i32| field(months)).taking(0, Type::IntervalYearMonth))
}

fn year(call: &Call) -> Result<Scalar> {
    match call.ty(0)? {
        Type::IntervalYearMonth => of_months(|months| months / 12),
        _ => of_date(call, |days| civil_from_days(days).0),
    }
}

fn quarter(call: &Call) -> Result<Scalar> {
    of_date(call, |days| civil_from_days(days).1.div_ceil(3) as i32)
}

fn month(call: &Call) -> Result<Scalar> {
    match call.ty(0)? {
        Type::IntervalYearMonth => of_months(|months| months % 12),
        _ => of_date(call, |days| civil_from_days(days).1 as i32),
    }
}

/// A week belongs to the year of its Thursday.
fn weekofyear(call: &Call) -> Result<Scalar> {
    of_date(call, |days| (day_of_year(days - weekday(days) + 3) + 6) / 7)
}

fn day(call: &Call) -> Result<Scalar> {
    match call.ty(0)? {
        Type::IntervalDayTime => of_time(call, 86_400, i64::MAX),
        _ => of_date(call, |days| civil_from_days(days).2 as i32),
    }
}

fn dayofweek(call: &Call) -> Result<Scalar> {
    of_date(call, |days| weekday(days + 1) + 1)
}

fn dayofyear(call: &Call) -> Result<Scalar> {
    of_date(call, day_of_year)
}

fn hour(call: &Call) -> Result<Scalar> {
    of_time(call, 3600, 24)
}

fn minute(call: &Call) -> Result<Scalar> {
    of_time(call, 60, 60)
}

fn second(call: &Call) -> Result<Scalar> {
    of_time(call, 1, 60)
}

fn exact_second(call: &Call) -> Result<Scalar> {
    let micros = value(|Timestamp(nanos): Timestamp| i128::from(split_days(nanos).1 / 1000 % 60_000_000));
    dated(call, micros.returning(Type::Decimal(8, 6)))
}

/// The field whose unit lasts `seconds` and that starts again after `count` of them. Text may be a bare `h:m:s`.
fn of_time(call: &Call, seconds: i64, count: i64) -> Result<Scalar> {
    let field = move |time: i64| (time / seconds % count) as i32;
    let of_timestamp = move |nanos| field(split_days(nanos).1 / NANOS_PER_SECOND as i64);
    Ok(match call.ty(0)? {
        Type::IntervalDayTime => {
            value(move |nanos: i128| field((nanos / NANOS_PER_SECOND) as i64)).taking(0, Type::IntervalDayTime)
        }
        text if text.is_string() => value(move |text: &str| {
            let bare_time = || parse::timestamp(format!("1970-01-01 {text}").as_bytes());
            parse::timestamp(text.as_bytes()).or_else(|| text.contains(':').then(bare_time).flatten()).map(of_timestamp)
        }),
        _ => value(move |Timestamp(nanos): Timestamp| of_timestamp(nanos)),
    })
}

fn make_date(year: i32, month: i32, day: i32) -> Option<Date> {
    let (month, day) = (month as u32, day as u32);
    let exists =
        year.abs_diff(0) < 1_000_000 && (1..=12).contains(&month) && (1..=days_in_month(year, month)).contains(&day);
    checked_date(exists.then(|| days_from_civil(year, month, day))?.into())
}

fn make_timestamp() -> Scalar {
    let params = [vec![Type::Int; 5], vec![Type::Decimal(18, 9)]].concat();
    Scalar::kernel(params, Type::Timestamp, |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let (whole, second) =
            ((0..5).map(|at| batch.column::<i32>(at)).collect::<Result<Vec<_>>>()?, batch.column::<i128>(5)?);
        batch.values(|row| {
            let ([year, month, day, hour, minute], nanos) =
                (std::array::from_fn(|at| whole[at].get(row)), second.get(row));
            let exists =
                (0..24).contains(&hour) && (0..60).contains(&minute) && (0..=60 * NANOS_PER_SECOND).contains(&nanos);
            let at_time =
                |Date(days)| midnight(days) + i128::from(hour * 3600 + minute * 60) * NANOS_PER_SECOND + nanos;
            make_date(year, month, day).filter(|_| exists).map(at_time).map(Timestamp)
        })
    })
}
