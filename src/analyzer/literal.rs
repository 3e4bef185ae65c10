//! The type and value of a literal.

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive, Zero};
use datafusion::common::ScalarValue;

use crate::error::{Error, Result};
use crate::functions::Typed;
use crate::syntax::ast::Literal;
use crate::types::Type;

pub fn bind(literal: &Literal) -> Result<Typed> {
    match literal {
        Literal::Null => Typed::null(Type::Void),
        Literal::Boolean(value) => Ok(Typed::literal(*value, Type::Boolean)),
        Literal::String(text) => Ok(Typed::string(text)),
        Literal::Number(text) => {
            number(text).ok_or_else(|| Error::semantic(format!("{text} is not a number of its type")))
        }
        Literal::Typed(ty, text) => {
            let value = Typed::string(text).cast(ty)?;
            let is_valid = value.constant().is_some_and(|value| !value.is_null());
            is_valid.then_some(value).ok_or_else(|| Error::semantic(format!("'{text}' is not a {ty}")))
        }
    }
}

fn number(text: &str) -> Option<Typed> {
    let digits = text.trim_end_matches(|c: char| c.is_alphabetic());
    let double = || Some(Typed::literal(digits.parse::<f64>().ok()?, Type::Double));
    match text[digits.len()..].to_ascii_lowercase().as_str() {
        "y" => Some(Typed::literal(digits.parse::<i8>().ok()?, Type::TinyInt)),
        "s" => Some(Typed::literal(digits.parse::<i16>().ok()?, Type::SmallInt)),
        "l" => Some(Typed::literal(digits.parse::<i64>().ok()?, Type::BigInt)),
        "f" => Some(Typed::literal(digits.parse::<f32>().ok()?, Type::Float)),
        "d" => double(),
        "bd" => decimal(digits),
        "" if digits.contains(['e', 'E']) => double(),
        "" => match digits.parse::<i64>() {
            Ok(value) => Some(match i32::try_from(value) {
                Ok(small) => Typed::literal(small, Type::Int),
                Err(_) => Typed::literal(value, Type::BigInt),
            }),
            Err(_) => decimal(digits).or_else(double),
        },
        _ => None,
    }
}

/// The narrowest decimal that holds the value: Hive drops a literal's trailing zeros.
fn decimal(digits: &str) -> Option<Typed> {
    let most = i64::from(Type::MAX_PRECISION);
    let whole_digits =
        |value: &BigDecimal| (value.digits() as i64).saturating_sub(value.fractional_digit_count()).max(0);
    let exact: BigDecimal = digits.parse().ok()?;
    if whole_digits(&exact) > most || exact.fractional_digit_count().abs() > 1000 {
        return None;
    }
    let value = exact.with_scale_round(most - whole_digits(&exact), RoundingMode::HalfUp).normalized();
    let scale = value.fractional_digit_count().max(0);
    let precision = if value.is_zero() { 1 } else { whole_digits(&value) + scale };
    let unscaled = value.with_scale(scale).into_bigint_and_scale().0.to_i128().filter(|_| precision <= most)?;
    let (precision, scale) = (precision as u8, scale as u8);
    Some(Typed::literal(
        ScalarValue::Decimal128(Some(unscaled), precision, scale as i8),
        Type::Decimal(precision, scale),
    ))
}
