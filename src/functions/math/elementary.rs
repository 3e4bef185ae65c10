//! Powers, logarithms, trigonometry, signs. Outside its domain a function gives NULL or NaN, whichever Hive's does.

use std::f64::consts::{E, LN_2, LN_10, PI};

use crate::error::Result;
use crate::functions::adapters::value;
use crate::functions::operators::{Operation, number_type};
use crate::functions::{Call, Dialect, Function, Scalar};
use crate::types::Type;

pub(super) fn functions() -> Vec<Function> {
    let total = |signature, help, function: fn(f64) -> f64| {
        numeric(signature, help, move || value(move |x: f64| ordinary(function(x))))
    };
    let inverse = |signature, help, function| Function::scalar(signature, help, move |call| angle(call, function));
    let logarithm = |signature, help, function: fn(f64) -> f64| {
        numeric(signature, help, move || value(move |x: f64| (x > 0.0 || x.is_nan()).then(|| function(x))))
    };
    vec![
        Function::scalar("abs(x)", "The size of x, without its sign.", absolute).example("abs(-1.5)", "1.5"),
        inverse("acos(x)", "The angle in radians whose cosine is x.", f64::acos).example("acos(1)", "0.0"),
        inverse("asin(x)", "The angle in radians whose sine is x.", f64::asin)
            .example("asin(0), asin(2), asin(2D)", "0.0\tNULL\tNaN"),
        total("atan(x)", "The angle in radians whose tangent is x.", f64::atan).example("atan(0)", "0.0"),
        numeric("atan2(y, x)", "The angle in radians of the point (x, y).", || value(f64::atan2))
            .only_in(Dialect::Spark)
            .example("atan2(0, -1)", "3.141592653589793"),
        total("cbrt(x)", "The cube root.", f64::cbrt).example("cbrt(27)", "3.0"),
        total("cos(x)", "The cosine of x radians.", f64::cos).example("cos(0)", "1.0"),
        total("cosh(x)", "The hyperbolic cosine.", f64::cosh).example("cosh(0)", "1.0"),
        total("degrees(x)", "x radians in degrees.", |x| x * 180.0 / PI).example("degrees(pi())", "180.0"),
        numeric("e()", "The base of natural logarithms.", || value(|| E)).example("e()", "2.718281828459045"),
        total("exp(x)", "e to the power of x.", f64::exp).example("exp(0)", "1.0"),
        numeric("factorial(n)", "The product of 1 to n, for n from 0 to 20.", || {
            value(|n: i64| (0..=20).contains(&n).then(|| (1..=n).product::<i64>()))
        })
        .example("factorial(5)", "120"),
        numeric("isnan(x)", "Whether x is NaN.", || value(|x: Option<f64>| x.is_some_and(f64::is_nan)))
            .only_in(Dialect::Spark)
            .example("isnan(pow(-1, 0.5))", "true"),
        logarithm("ln(x)", "The natural logarithm, or NULL unless x is positive.", f64::ln).example("ln(1)", "0.0"),
        Function::scalar("log([base, ]x)", "The logarithm, by default the natural one.", log)
            .example("log(2, 8)", "3.0"),
        logarithm("log10(x)", "The logarithm to base 10.", |x| x.ln() / LN_10).example("log10(100)", "2.0"),
        logarithm("log2(x)", "The logarithm to base 2.", |x| x.ln() / LN_2).example("log2(8)", "3.0"),
        numeric("pi()", "The ratio of a circle to its diameter.", || value(|| PI)).example("pi()", "3.141592653589793"),
        Function::scalar("pmod(a, b)", "The remainder, with the sign of b.", |call| Operation::Modulus.bind(call))
            .example("pmod(-7, 3)", "2"),
        numeric("pow(x, p)", "x to the power of p.", || value(power)).alias("power").example("pow(2, 10)", "1024.0"),
        total("radians(x)", "x degrees in radians.", |x| x / 180.0 * PI).example("radians(180)", "3.141592653589793"),
        Function::scalar("sign(x)", "-1, 0 or 1.", sign).alias("signum").example("sign(-5), sign(0.5)", "-1.0\t1"),
        total("sin(x)", "The sine of x radians.", f64::sin).example("sin(0)", "0.0"),
        total("sinh(x)", "The hyperbolic sine.", f64::sinh).only_in(Dialect::Spark).example("sinh(0)", "0.0"),
        numeric("sqrt(x)", "The square root, or NULL if x is negative.", || {
            value(|x: f64| (x >= 0.0 || x.is_nan()).then(|| x.sqrt()))
        })
        .example("sqrt(9)", "3.0"),
        total("tan(x)", "The tangent of x radians.", f64::tan).example("tan(0)", "0.0"),
        total("tanh(x)", "The hyperbolic tangent.", f64::tanh).example("tanh(0)", "0.0"),
        numeric(
            "width_bucket(x, from, to, buckets)",
            "Which of the equal buckets holds x, from 1. It is 0 before the first and buckets + 1 past the last.",
            || value(width_bucket),
        )
        .example("width_bucket(35, 0, 100, 10)", "4"),
    ]
}

/// A function whose arguments are all numbers, text that is read as numbers, or timestamps, which count seconds.
fn numeric(
    signature: &'static str,
    help: &'static str,
    kernel: impl Fn() -> Scalar + Send + Sync + 'static,
) -> Function {
    Function::scalar(signature, help, move |call| check_numbers(call).map(|()| kernel()))
}

fn check_numbers(call: &Call) -> Result<()> {
    let mut others = (0..call.args.len()).filter(|index| call.args[*index].ty != Type::Timestamp);
    others.try_for_each(|index| number_type(call, index).map(drop))
}

/// A processor makes NaN with its sign bit set, and Arrow would sort that below every number instead of above.
#[inline]
fn ordinary(x: f64) -> f64 {
    if x.is_nan() { f64::NAN } else { x }
}

/// Where there is no such angle, Hive 2 gives NaN and later versions NULL. Here the types that have a NaN give it.
fn angle(call: &Call, function: fn(f64) -> f64) -> Result<Scalar> {
    let has_nan = matches!(number_type(call, 0)?, Type::Float | Type::Double);
    Ok(value(move |x: f64| (has_nan || x.abs() <= 1.0).then(|| ordinary(function(x)))))
}

/// In Java, unlike C, 1 to a power that is not finite is NaN.
fn power(x: f64, p: f64) -> f64 {
    if x.abs() == 1.0 && !p.is_finite() { f64::NAN } else { ordinary(x.powf(p)) }
}

fn log(call: &Call) -> Result<Scalar> {
    check_numbers(call)?;
    Ok(match call.arity(1..=2)? {
        1 => value(|x: f64| (x > 0.0 || x.is_nan()).then(|| x.ln())),
        _ => value(|base: f64, x: f64| if base <= 1.0 || x <= 0.0 { None } else { Some(ordinary(x.ln() / base.ln())) }),
    })
}

fn absolute(call: &Call) -> Result<Scalar> {
    Ok(match number_type(call, 0)? {
        Type::TinyInt | Type::SmallInt | Type::Int => value(i32::wrapping_abs),
        Type::BigInt => value(i64::wrapping_abs),
        ty @ Type::Decimal(..) => value(i128::wrapping_abs).taking(0, ty.clone()).returning(ty),
        _ => value(f64::abs),
    })
}

fn sign(call: &Call) -> Result<Scalar> {
    Ok(match number_type(call, 0)? {
        ty @ Type::Decimal(..) => value(|x: i128| x.signum() as i32).taking(0, ty),
        _ => value(|x: f64| if x == 0.0 { 0.0 } else { x.signum() }),
    })
}

fn width_bucket(x: f64, from: f64, to: f64, buckets: i32) -> Option<i32> {
    let (offset, width) = if from < to { (x - from, to - from) } else { (from - x, from - to) };
    if buckets <= 0 || width == 0.0 || !width.is_finite() || offset.is_nan() {
        return None;
    }
    let before = (f64::from(buckets) * offset / width).floor().clamp(-1.0, buckets.into());
    (before as i32).checked_add(1)
}
