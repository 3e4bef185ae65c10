//! Arithmetic on decimals: Hive's precision and scale for each result, rounding half up, and NULL on overflow.

use arrow::datatypes::i256;
use datafusion::common::ScalarValue;

use super::Operation;
use crate::error::Result;
use crate::functions::adapters::value;
use crate::functions::{Call, Scalar};
use crate::types::Type;
use crate::types::decimal::{self, fit, pow10, product, quotient};

/// The digits of a fraction that a result keeps even when its whole part then may not fit.
const LEAST_SCALE: u8 = 6;

/// How many digits stand before and after the point.
#[derive(Clone, Copy)]
struct Shape {
    whole: u8,
    scale: u8,
}

impl Shape {
    /// A constant has just the digits that it needs, so `price * 100` grows by three and not by ten.
    fn of(call: &Call, index: usize) -> Result<Shape> {
        let (precision, scale) = decimal::digits(call.ty(index)?).ok_or_else(|| call.mismatch())?;
        let Some(ScalarValue::Decimal128(Some(value), ..)) = call.constant(index, &Type::Decimal(precision, scale))
        else {
            return Ok(Shape { whole: precision - scale, scale });
        };
        let (value, scale) = decimal::trim(value, scale);
        let digits = value.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1;
        Ok(Shape { whole: digits.saturating_sub(scale), scale })
    }

    fn precision(self) -> u8 {
        self.whole + self.scale
    }

    fn ty(self) -> Type {
        Type::Decimal(self.precision().max(1), self.scale)
    }

    /// The nearest shape of at most 38 digits.
    fn capped(self) -> Shape {
        let scale = self.scale.min(Type::MAX_PRECISION.saturating_sub(self.whole).max(LEAST_SCALE));
        Shape { whole: self.whole.min(Type::MAX_PRECISION - scale), scale }
    }
}

pub(super) fn arithmetic(operation: Operation, call: &Call) -> Result<Scalar> {
    let (a, b) = (Shape::of(call, 0)?, Shape::of(call, 1)?);
    let scale = a.scale.max(b.scale);
    let exact = match operation {
        Operation::Add | Operation::Subtract => Shape { whole: a.whole.max(b.whole) + 1, scale },
        Operation::Multiply => Shape { whole: a.whole + b.whole + 1, scale: a.scale + b.scale },
        Operation::Divide => Shape { whole: a.whole + b.scale, scale: LEAST_SCALE.max(a.scale + b.precision() + 1) },
        Operation::Remainder => Shape { whole: a.whole.min(b.whole), scale },
        Operation::Modulus => Shape { whole: b.whole.min(Type::MAX_PRECISION - scale), scale },
    };
    let result = exact.capped();
    let always_fits = exact.precision() <= Type::MAX_PRECISION;
    let (dropped, precision) = (exact.scale - result.scale, result.precision());
    // What brings each side to the scale that both share.
    let a_unit = pow10(scale - a.scale);
    let b_unit = pow10(scale - b.scale) * if operation == Operation::Subtract { -1 } else { 1 };
    let kernel = match operation {
        Operation::Add | Operation::Subtract if always_fits => {
            value(move |a: i128, b: i128| a.wrapping_mul(a_unit).wrapping_add(b.wrapping_mul(b_unit)))
        }
        Operation::Add | Operation::Subtract => value(move |a: i128, b: i128| {
            round_off(product(a, a_unit).wrapping_add(product(b, b_unit)), dropped, precision)
        }),
        Operation::Multiply if always_fits => value(|a: i128, b: i128| a.wrapping_mul(b)),
        Operation::Multiply => value(move |a: i128, b: i128| {
            round_off(Some(product(a, b)).filter(|digits| is_decimal(*digits, exact.scale))?, dropped, precision)
        }),
        Operation::Divide => {
            let unit = wide_pow10(result.scale + b.scale - a.scale);
            value(move |a: i128, b: i128| {
                let dividend = match unit.to_i128() {
                    Some(unit) => product(a, unit),
                    None => unit.checked_mul(i256::from_i128(a))?,
                };
                quotient(dividend, i256::from_i128(b), precision)
            })
        }
        Operation::Remainder | Operation::Modulus => value(move |a: i128, b: i128| {
            let divisor = product(b, b_unit);
            let mut rest = product(a, a_unit).checked_rem(divisor)?;
            if operation == Operation::Modulus {
                rest = rest.wrapping_add(divisor).checked_rem(divisor)?;
            }
            fit(rest.to_i128()?, precision)
        }),
    };
    Ok(kernel.taking(0, a.ty()).taking(1, b.ty()).returning(result.ty()))
}

/// Whether 38 digits hold the number exactly. Hive's product is NULL otherwise, even if it would be rounded to fewer.
#[inline]
fn is_decimal(mut digits: i256, mut scale: u8) -> bool {
    let ten = i256::from_i128(10);
    while scale > Type::MAX_PRECISION || digits.to_i128().and_then(|digits| fit(digits, Type::MAX_PRECISION)).is_none()
    {
        if scale == 0 || digits.wrapping_rem(ten) != i256::ZERO {
            return false;
        }
        (digits, scale) = (digits.wrapping_div(ten), scale - 1);
    }
    true
}

#[inline]
fn round_off(value: i256, digits: u8, precision: u8) -> Option<i128> {
    if digits == 0 { fit(value.to_i128()?, precision) } else { quotient(value, wide_pow10(digits), precision) }
}

fn wide_pow10(exponent: u8) -> i256 {
    let first = exponent.min(Type::MAX_PRECISION);
    product(pow10(first), pow10(exponent - first))
}
