//! Cuts a date, a timestamp or a number back to a whole unit.

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};
use datafusion::common::ScalarValue;

use super::arguments::dated;
use super::unit::{UNITS, Unit};
use crate::error::Result;
use crate::functions::adapters::{Compiled, Date, Timestamp, value, write};
use crate::functions::{Call, Dialect, Function, Scalar};
use crate::types::Type;
use crate::types::calendar::{midnight, split_days};
use crate::types::decimal::pow10;
use crate::types::text::write_date;

/// For the first of [`UNITS`], in their order.
const FLOOR_EXAMPLES: [(&str, &str); 8] = [
    ("floor_year('2024-05-17 13:14:15')", "2024-01-01 00:00:00"),
    ("floor_quarter('2024-05-17 13:14:15')", "2024-04-01 00:00:00"),
    ("floor_month('2024-05-17 13:14:15')", "2024-05-01 00:00:00"),
    ("floor_week('2024-05-17 13:14:15')", "2024-05-13 00:00:00"),
    ("floor_day('2024-05-17 13:14:15')", "2024-05-17 00:00:00"),
    ("floor_hour('2024-05-17 13:14:15')", "2024-05-17 13:00:00"),
    ("floor_minute('2024-05-17 13:14:15')", "2024-05-17 13:14:00"),
    ("floor_second('2024-05-17 13:14:15.5')", "2024-05-17 13:14:15"),
];

pub fn functions() -> Vec<Function> {
    let floors = UNITS.iter().zip(FLOOR_EXAMPLES).map(|(&(names, unit), (select, prints))| {
        let name = names[0];
        let help = format!("The start of the timestamp's {name}. Also written `floor(t TO {name})`.");
        let bind =
            move |call: &Call| dated(call, value(move |Timestamp(nanos): Timestamp| Timestamp(unit.floor(nanos))));
        Function::scalar(format!("floor_{name}(t)"), help, bind).example(select, prints)
    });
    let others = [
        Function::scalar(
            "date_trunc(unit, t)",
            "The start of the timestamp's 'year', 'week', 'hour' or other unit.",
            |call| {
                let mut unit = Compiled::new(call, 0, |name| Ok(Unit::named(name)))?;
                let floor = move |name: &str, t: Timestamp| Ok(unit.get(name)?.map(|unit| Timestamp(unit.floor(t.0))));
                dated(call, value(floor))
            },
        )
        .only_in(Dialect::Spark)
        .example("date_trunc('month', '2024-02-29 10:00:00')", "2024-02-01 00:00:00"),
        Function::scalar(
            "trunc(x, unit)",
            "The first day of a date's 'MM', 'Q' or 'YYYY', as text. Or a number cut to some decimals.",
            |call| if call.ty(0)?.is_numeric() { truncate_number(call) } else { dated(call, write(truncate_date)) },
        )
        .example("trunc('2024-05-17', 'Q'), trunc(12.789, 1)", "2024-04-01\t12.7"),
    ];
    floors.chain(others).collect()
}

fn truncate_date(out: &mut String, Date(days): Date, unit: &str) -> Option<()> {
    let months = match unit {
        "MM" | "MON" | "MONTH" => 1,
        "Q" | "QUARTER" => 3,
        "YY" | "YYYY" | "YEAR" => 12,
        _ => return None,
    };
    write_date(split_days(Unit::Months(months).floor(midnight(days))).0, out);
    Some(())
}

fn truncate_number(call: &Call) -> Result<Scalar> {
    let ty = call.ty(0)?.clone();
    let scalar = match ty {
        Type::Float => value(|x: f32, places: i32| truncate_float(x, places).map_or(x, |cut| cut as f32)),
        Type::Double => value(|x: f64, places: i32| truncate_float(x, places).unwrap_or(x)),
        Type::Decimal(precision, scale) => {
            let kept = match call.constant(1, &Type::Int) {
                Some(ScalarValue::Int32(Some(places))) => places.clamp(0, scale.into()) as u8,
                _ => {
                    if call.args.len() == 1 {
                        0
                    } else {
                        scale
                    }
                }
            };
            value(move |x: i128, places: i32| {
                drop_digits(x, i64::from(scale) - i64::from(places)) / pow10(scale - kept)
            })
            .taking(0, ty)
            .returning(Type::Decimal(precision, kept))
        }
        _ => {
            let cut =
                value(|x: i64, places: i32| drop_digits(x.into(), -i64::from(places)) as i64).optional(call, 0)?;
            return cut.apply(call.name, call)?.cast(&ty).map(Scalar::Lowered);
        }
    };
    scalar.optional(call, 0)
}

/// Makes the last `count` digits zero.
fn drop_digits(value: i128, count: i64) -> i128 {
    if count > Type::MAX_PRECISION.into() { 0 } else { value - value % pow10(count.max(0) as u8) }
}

/// Cuts the digits that the number prints with, so that 0.29 keeps both of its decimals.
fn truncate_float(value: impl ryu::Float, places: i32) -> Option<f64> {
    const MOST_PLACES: i32 = 400;
    let printed: BigDecimal = ryu::Buffer::new().format(value).parse().ok()?;
    printed.with_scale_round(places.clamp(-MOST_PLACES, MOST_PLACES).into(), RoundingMode::Down).normalized().to_f64()
}
