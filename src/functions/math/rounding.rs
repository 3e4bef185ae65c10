//! Rounding. A double is rounded as the decimal that it prints as, so `round(2.675, 2)` is 2.68.

use bigdecimal::{BigDecimal, RoundingMode};

use crate::error::{Error, Result};
use crate::functions::adapters::value;
use crate::functions::operators::number_type;
use crate::functions::{Call, Function, Scalar, Typed};
use crate::types::Type;
use crate::types::decimal::{self, pow10};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::scalar("bround(x[, digits])", "x rounded, with a half going to the even digit.", |call| {
            round(call, Half::ToEven)
        })
        .example("bround(2.5), bround(3.5)", "2\t4"),
        Function::scalar("ceil(x)", "The smallest whole number that is at least x.", |call| whole(call, -1))
            .alias("ceiling")
            .example("ceil(-1.5)", "-1"),
        Function::scalar("floor(x)", "The largest whole number that is at most x.", |call| whole(call, 1))
            .example("floor(-1.5)", "-2"),
        Function::scalar("round(x[, digits])", "x rounded to this many decimals, a half away from zero.", |call| {
            round(call, Half::Up)
        })
        .example("round(2.345, 2), round(1250, -2)", "2.35\t1300"),
    ]
}

/// The floor if `sign` is 1, and the ceiling, which is the floor in a mirror, if it is -1.
fn whole(call: &Call, sign: i8) -> Result<Scalar> {
    let [x] = call.exactly()?;
    Ok(match number_type(call, 0)? {
        ty if ty.is_integer() => Scalar::Lowered(x.clone().cast(&Type::BigInt)?),
        ty @ Type::Decimal(precision, scale) => {
            let (one, sign) = (pow10(scale), i128::from(sign));
            let returns = Type::Decimal(Type::MAX_PRECISION.min(precision - scale + 1), 0);
            value(move |x: i128| (x * sign).div_euclid(one) * sign).taking(0, ty).returning(returns)
        }
        _ => value(move |x: f64| ((x * f64::from(sign)).floor() * f64::from(sign)) as i64),
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Half {
    Up,
    ToEven,
}

fn round(call: &Call, half: Half) -> Result<Scalar> {
    let ty = number_type(call, 0)?;
    if call.arity(1..=2)? == 1 {
        let args = [call.args[0].clone(), Typed::literal(0, Type::Int)];
        let call = Call { args: &args, ..*call };
        return round(&call, half)?.apply(call.name, &call).map(Scalar::Lowered);
    }
    if !call.args[1].ty.is_integer() && call.args[1].ty != Type::Void {
        return Err(call.mismatch());
    }
    match ty {
        Type::Decimal(precision, scale) => round_decimal(call, precision, scale, half),
        _ if ty.is_integer() => {
            let rounded = move |x: i64, digits: i32| {
                let dropped = digits.min(0).unsigned_abs();
                (drop_digits(x.into(), dropped, half) * pow10(dropped.min(20) as u8)) as i64
            };
            value(rounded).cast(call, &ty)
        }
        _ => value(move |x: f64, digits: i32| round_double(x, digits, half)).cast(call, &ty),
    }
}

fn round_decimal(call: &Call, precision: u8, scale: u8, half: Half) -> Result<Scalar> {
    if call.args[1].constant().is_none() {
        return Err(Error::semantic(format!("the digits to which {} rounds a decimal must be a constant", call.name)));
    }
    let most = i64::from(Type::MAX_PRECISION);
    let digits = call.constant_integer(1).unwrap_or(0).clamp(-most, most) as i32;
    let new_scale = digits.max(0) as u8;
    let carry = u8::from(digits < scale.into());
    let new_precision = Type::MAX_PRECISION.min(precision - scale + carry + new_scale);
    let dropped = (i32::from(scale) - digits).max(0).unsigned_abs();
    let unit = pow10((i32::from(new_scale) - digits.min(scale.into())) as u8);
    let rounded =
        value(move |x: i128, _: i32| decimal::fit(drop_digits(x, dropped, half).checked_mul(unit)?, new_precision));
    Ok(rounded.taking(0, Type::Decimal(precision, scale)).returning(Type::Decimal(new_precision, new_scale)))
}

/// `x` without its last `count` digits.
#[inline]
fn drop_digits(x: i128, count: u32, half: Half) -> i128 {
    if count > Type::MAX_PRECISION.into() {
        return 0;
    }
    let unit = pow10(count as u8);
    let rounded = decimal::divide_half_up(x, unit);
    let went_to_odd = half == Half::ToEven && rounded % 2 != 0 && (x % unit).unsigned_abs() * 2 == unit as u128;
    if went_to_odd { rounded - x.signum() } else { rounded }
}

#[inline]
fn round_double(x: f64, digits: i32, half: Half) -> f64 {
    let unit = pow10(digits.unsigned_abs().min(18) as u8) as i64 as f64;
    let scale_back = |scaled: f64| if digits < 0 { scaled * unit } else { scaled / unit };
    let below = (if digits < 0 { x.abs() / unit } else { x.abs() * unit }).floor();
    if digits.unsigned_abs() > 18 || below >= 1e14 {
        return round_as_printed(x, digits, half).unwrap_or(x);
    }
    // The half-way point has at most 15 digits, so x prints as it exactly when it is the double nearest to it.
    let half_way = scale_back(below + 0.5);
    let up = x.abs() > half_way || x.abs() == half_way && (half == Half::Up || below % 2.0 == 1.0);
    let rounded = scale_back(below + f64::from(u8::from(up)));
    if x < 0.0 { 0.0 - rounded } else { rounded }
}

/// `None` if there is nothing to round.
fn round_as_printed(x: f64, digits: i32, half: Half) -> Option<f64> {
    let printed: BigDecimal = ryu::Buffer::new().format(x).parse().ok()?;
    let mode = if half == Half::Up { RoundingMode::HalfUp } else { RoundingMode::HalfEven };
    let digits = i64::from(digits.max(-f64::MAX_10_EXP - 2));
    let rounded = (digits < printed.fractional_digit_count()).then(|| printed.with_scale_round(digits, mode))?;
    rounded.to_scientific_notation().parse().ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn doubles_round_as_their_text_does(number in -99_999_i64..99_999, exponent in -9_i32..9, digits in -6_i32..9) {
            let written: f64 = format!("{number}5e{exponent}").parse().unwrap();
            for x in [written.next_down(), written, written.next_up()] {
                for (digits, half) in [(digits, Half::Up), (-exponent - 1, Half::Up), (-exponent - 1, Half::ToEven)] {
                    prop_assert_eq!(round_double(x, digits, half), round_as_printed(x, digits, half).unwrap_or(x));
                }
            }
        }
    }
}
