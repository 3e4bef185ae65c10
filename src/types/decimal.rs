//! Decimal numbers as scaled `i128`s: rounding, range checks, and conversion to and from binary fractions.

use std::io::Write;

use arrow::datatypes::i256;

use super::{Type, parse};

const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Ten to the power of a precision or a scale.
#[inline]
pub fn pow10(exponent: u8) -> i128 {
    POWERS_OF_TEN[usize::from(exponent.min(Type::MAX_PRECISION))]
}

/// `value`, if it has at most `precision` digits.
#[inline]
pub fn fit(value: i128, precision: u8) -> Option<i128> {
    (value.unsigned_abs() < pow10(precision) as u128).then_some(value)
}

/// The quotient, with halves rounded away from zero. `divisor` is not zero.
#[inline]
pub fn divide_half_up(dividend: i128, divisor: i128) -> i128 {
    let (top, bottom) = (dividend.unsigned_abs(), divisor.unsigned_abs());
    let magnitude = ((top + bottom / 2) / bottom) as i128;
    if (dividend < 0) == (divisor < 0) { magnitude } else { magnitude.wrapping_neg() }
}

/// The exact product, which may have 76 digits.
#[inline]
pub fn product(a: i128, b: i128) -> i256 {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => i256::from_i128(i128::from(a) * i128::from(b)),
        _ => i256::from_i128(a).wrapping_mul(i256::from_i128(b)),
    }
}

/// Rounded half up, if the divisor is not zero and the result has at most `precision` digits.
#[inline]
pub fn quotient(dividend: i256, divisor: i256, precision: u8) -> Option<i128> {
    if let (Some(dividend), Some(divisor)) = (dividend.to_i128(), divisor.to_i128()) {
        return fit((divisor != 0).then(|| divide_half_up(dividend, divisor))?, precision);
    }
    let (top, bottom) = (dividend.wrapping_abs(), divisor.wrapping_abs());
    let magnitude = top.checked_add(bottom >> 1)?.checked_div(bottom)?.to_i128()?;
    fit(if dividend.is_negative() == divisor.is_negative() { magnitude } else { -magnitude }, precision)
}

/// `value`, which has scale `from`, as a `decimal(precision, scale)`.
#[inline]
pub fn rescale(value: i128, from: u8, precision: u8, scale: u8) -> Option<i128> {
    let value = if scale >= from {
        value.checked_mul(pow10(scale - from))?
    } else {
        divide_half_up(value, pow10(from - scale))
    };
    fit(value, precision)
}

/// The same number and its scale, without the zeros that end its fraction.
pub fn trim(mut value: i128, mut scale: u8) -> (i128, u8) {
    while scale > 0 && value % 10 == 0 {
        (value, scale) = (value / 10, scale - 1);
    }
    (value, scale)
}

/// The nearest double.
#[inline]
pub fn to_double(value: i128, scale: u8) -> f64 {
    // One division of two exact doubles is correctly rounded. Anything else goes through text, to round only once.
    if value.unsigned_abs() < 1 << 53 && scale <= 18 {
        return value as i64 as f64 / pow10(scale) as i64 as f64;
    }
    let mut text = [b' '; 48];
    write!(&mut text[..], "{value}e-{scale}").ok().and_then(|()| parse::double(&text)).unwrap_or(f64::NAN)
}

/// The decimal that a float or a double prints as, which is what Hive converts: `0.1` is exactly a tenth.
pub fn from_float(value: impl ryu::Float, precision: u8, scale: u8) -> Option<i128> {
    parse::decimal(ryu::Buffer::new().format(value).as_bytes(), precision, scale)
}

/// The precision and scale that hold every value of an integer or decimal type.
pub fn digits(ty: &Type) -> Option<(u8, u8)> {
    match ty {
        Type::Void => Some((1, 0)),
        Type::TinyInt => Some((3, 0)),
        Type::SmallInt => Some((5, 0)),
        Type::Int => Some((10, 0)),
        Type::BigInt => Some((19, 0)),
        Type::Decimal(precision, scale) => Some((*precision, *scale)),
        _ => None,
    }
}

/// Whether a cast between two number types keeps every value as it is.
pub fn widens_exactly(from: &Type, to: &Type) -> bool {
    match (digits(from), digits(to)) {
        _ if *from == Type::Void => false,
        (Some((precision, scale)), Some((to_precision, to_scale))) => {
            let keeps_kind = from.is_integer() || !to.is_integer();
            keeps_kind && to_scale >= scale && to_precision - to_scale >= precision - scale
        }
        _ => *to == Type::Double && matches!(from, Type::TinyInt | Type::SmallInt | Type::Int | Type::Float),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rescaling_rounds_halves_away_from_zero_and_overflows_to_none() {
        assert_eq!(rescale(-125, 2, 5, 1), Some(-13));
        assert_eq!(rescale(124, 2, 5, 1), Some(12));
        assert_eq!(rescale(9995, 2, 3, 1), None);
        assert_eq!(rescale(pow10(37), 0, 38, 10), None);
    }

    #[test]
    fn binary_fractions_convert_as_they_print() {
        assert_eq!(from_float(116.815_f64, 7, 2), Some(11682));
        assert_eq!(from_float(0.1_f32, 20, 12), Some(pow10(11)));
        assert_eq!(from_float(f64::NAN, 10, 0), None);
        assert_eq!(to_double(pow10(37) + 1, 38), 0.1);
    }
}
