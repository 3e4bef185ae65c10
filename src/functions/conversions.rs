//! Casts that are written as functions.

use super::{Call, Function, Scalar};
use crate::types::Type;

pub(super) fn functions() -> Vec<Function> {
    let conversion = |ty: Type| {
        Function::scalar(format!("{ty}(x)"), format!("The same as CAST(x AS {ty})."), move |call: &Call| {
            call.exactly().and_then(|[x]| x.clone().cast(&ty)).map(Scalar::Lowered)
        })
    };
    vec![
        conversion(Type::BigInt).example("bigint('3.9')", "3"),
        conversion(Type::Binary).example("binary('abc')", "abc"),
        conversion(Type::Boolean).example("boolean(2)", "true"),
        conversion(Type::Date).example("date('2024-02-29 10:00:00')", "2024-02-29"),
        conversion(Type::Double).example("double('1e3')", "1000.0"),
        conversion(Type::Float).example("float(1)", "1.0"),
        conversion(Type::Int).example("int('abc')", "NULL"),
        conversion(Type::IntervalDayTime).example("interval_day_time('1 2:3:4')", "1 02:03:04.000000000"),
        conversion(Type::IntervalYearMonth).example("interval_year_month('1-2')", "1-2"),
        conversion(Type::SmallInt).example("smallint(70000)", "4464"),
        conversion(Type::String).example("string(1.50)", "1.5"),
        conversion(Type::Timestamp).example("timestamp('2024-02-29')", "2024-02-29 00:00:00"),
        conversion(Type::TinyInt).example("tinyint(200)", "-56"),
    ]
}
