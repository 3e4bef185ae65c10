//! `format_number`, and the patterns of Java's `DecimalFormat` that it takes.

use std::iter::repeat_n;

use bigdecimal::num_bigint::{BigInt, Sign};
use bigdecimal::{BigDecimal, RoundingMode, Zero};

use crate::error::{Error, Result};
use crate::functions::adapters::{Compiled, write};
use crate::functions::{Call, Function, Scalar};
use crate::types::{Type, decimal};

/// Java shows no more digits of a fraction than this.
const MOST_DECIMALS: usize = 340;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::scalar(
            "format_number(x, decimals | pattern)",
            "x with commas and this many decimals, or in a pattern such as '0.0%'. A half goes to the even digit.",
            format_number,
        )
        .example("format_number(1234567.891, 2), format_number(0.256, '0.0%')", "1,234,567.89\t25.6%"),
    ]
}

fn format_number(call: &Call) -> Result<Scalar> {
    let [x, layout] = call.exactly()?;
    let compile = match &layout.ty {
        ty if ty.is_string() => Pattern::parse,
        ty if ty.is_integer() || *ty == Type::Void => Pattern::with_decimals,
        _ => return Err(call.mismatch()),
    };
    let mut pattern = Compiled::new(call, 1, compile)?;
    match decimal::digits(&x.ty) {
        Some((precision, scale)) => Ok(write(move |out: &mut String, digits: i128, layout: &str| {
            pattern.get(layout).map(|pattern| pattern.write_decimal(digits, scale, out))
        })
        .taking(0, Type::Decimal(precision, scale))),
        None if x.ty.is_numeric() || x.ty.is_string() => Ok(write(move |out: &mut String, x: f64, layout: &str| {
            pattern.get(layout).map(|pattern| pattern.write_double(x, out))
        })),
        None => Err(call.mismatch()),
    }
}

/// The text before and after the digits.
#[derive(Clone, Default, PartialEq)]
struct Affixes {
    prefix: String,
    suffix: String,
}

#[derive(Clone, Default)]
struct Pattern {
    positive: Affixes,
    negative: Affixes,
    /// How far `%` or `‰` moves the point.
    shift: i64,
    least_whole: usize,
    most_whole: usize,
    /// The digits between commas, or 0 for no commas.
    group: usize,
    least_decimals: usize,
    most_decimals: usize,
    always_point: bool,
    /// The least digits of the exponent, or 0 for no exponent.
    exponent_digits: usize,
}

impl Pattern {
    fn with_decimals(count: &str) -> Result<Pattern> {
        let refusal = |_| Error::execution(format!("format_number cannot show {count} decimals"));
        let decimals = count.parse::<usize>().map_err(refusal)?.min(MOST_DECIMALS);
        Ok(Pattern { least_decimals: decimals, most_decimals: decimals, ..Pattern::parse("#,##0")? })
    }

    fn parse(text: &str) -> Result<Pattern> {
        let malformed = || Error::execution(format!("`{text}` is not a number pattern"));
        let mut pattern = Pattern::default();
        let mut chars = if text.is_empty() { "#,##0.###" } else { text }.chars();
        let (digits, positive) = pattern.read_side(&mut chars);
        let (_, negative) = Pattern::default().read_side(&mut chars);
        pattern.negative = match negative == Affixes::default() || negative == positive {
            true => Affixes { prefix: format!("-{}", positive.prefix), suffix: positive.suffix.clone() },
            false => negative,
        };
        pattern.positive = positive;
        pattern.read_digits(&digits).ok_or_else(malformed)?;
        Ok(pattern)
    }

    /// Reads up to a `;`, and returns the part that stands for the digits and the text around it.
    fn read_side(&mut self, chars: &mut std::str::Chars) -> (String, Affixes) {
        let (mut digits, mut affixes, mut quoted) = (String::new(), Affixes::default(), false);
        while let Some(char) = chars.next() {
            let in_digits = !digits.is_empty() && affixes.suffix.is_empty();
            let affix = if digits.is_empty() { &mut affixes.prefix } else { &mut affixes.suffix };
            match char {
                '\'' if chars.as_str().starts_with('\'') => affix.extend(chars.next()),
                '\'' => quoted = !quoted,
                _ if quoted => affix.push(char),
                ';' => break,
                '#' | '0' | ',' | '.' => digits.push(char),
                'E' if in_digits => digits.push(char),
                '%' | '‰' => {
                    self.shift = if char == '%' { 2 } else { 3 };
                    affix.push(char);
                }
                _ => affix.push(char),
            }
        }
        (digits, affixes)
    }

    fn read_digits(&mut self, digits: &str) -> Option<()> {
        let (number, exponent) = digits.split_once('E').map_or((digits, None), |(number, zeros)| (number, Some(zeros)));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let places = whole.replace(',', "");
        self.group = whole.rsplit_once(',').map_or(0, |(_, last)| last.len());
        (self.least_whole, self.most_whole) = (places.trim_start_matches('#').len(), places.len());
        (self.least_decimals, self.most_decimals) = (fraction.trim_end_matches('#').len(), fraction.len());
        self.always_point = number.ends_with('.');
        self.exponent_digits = exponent.map_or(0, str::len);
        // With a point and no zero at all, Java takes the `#` nearest to the point for one.
        if number.contains('.') && !number.contains('0') {
            *if places.is_empty() { &mut self.least_decimals } else { &mut self.least_whole } = 1;
        }
        let required = [places.trim_start_matches('#'), fraction.trim_end_matches('#'), exponent.unwrap_or_default()];
        let well_formed = required.concat().bytes().all(|byte| byte == b'0') && exponent != Some("");
        (well_formed && !whole.ends_with(',')).then_some(())
    }

    fn write_decimal(&self, digits: i128, scale: u8, out: &mut String) {
        let magnitude = BigDecimal::new(BigInt::from(digits.unsigned_abs()), i64::from(scale) - self.shift);
        self.enclose(digits < 0, out, |out| self.write_digits(&magnitude, RoundingMode::HalfEven, out));
    }

    /// Java shows the shortest digits of a double, and looks at its exact value only to break a tie in them.
    fn write_double(&self, x: f64, out: &mut String) {
        if x.is_nan() {
            return out.push_str("NaN");
        }
        let magnitude = x.abs() * 10_f64.powi(self.shift as i32);
        let shortest = ryu::Buffer::new().format(magnitude).parse::<BigDecimal>();
        self.enclose(x.is_sign_negative(), out, |out| match (shortest, BigDecimal::try_from(magnitude)) {
            (Ok(shortest), Ok(exact)) => {
                let mode = match exact.cmp(&shortest) {
                    std::cmp::Ordering::Less => RoundingMode::HalfDown,
                    std::cmp::Ordering::Equal => RoundingMode::HalfEven,
                    std::cmp::Ordering::Greater => RoundingMode::HalfUp,
                };
                self.write_digits(&shortest, mode, out);
            }
            _ => out.push('∞'),
        });
    }

    fn enclose(&self, negative: bool, out: &mut String, write_digits: impl FnOnce(&mut String)) {
        let affixes = if negative { &self.negative } else { &self.positive };
        out.push_str(&affixes.prefix);
        write_digits(out);
        out.push_str(&affixes.suffix);
    }

    fn write_digits(&self, magnitude: &BigDecimal, mode: RoundingMode, out: &mut String) {
        if self.exponent_digits == 0 {
            return self.write_plain(magnitude, self.most_decimals, mode, out);
        }
        let significant = (self.most_whole + self.most_decimals).max(1) as i64;
        let whole_digits =
            |x: &BigDecimal| if x.is_zero() { 1 } else { x.digits() as i64 - x.fractional_digit_count() };
        let rounded = magnitude.with_scale_round(significant - whole_digits(magnitude), mode);
        // `##0.#E0` asks for engineering notation: exponents that are multiples of three.
        let exponent = match self.most_whole as i64 {
            _ if rounded.is_zero() => 0,
            step if self.most_whole > self.least_whole.max(1) => (whole_digits(&rounded) - 1).div_euclid(step) * step,
            shown => whole_digits(&rounded) - shown,
        };
        let (digits, scale) = rounded.into_bigint_and_exponent();
        self.write_plain(&BigDecimal::new(digits, scale + exponent), significant as usize, mode, out);
        let (sign, width) = (if exponent < 0 { "-" } else { "" }, self.exponent_digits);
        let exponent = exponent.unsigned_abs().to_string();
        out.extend(["E", sign, &"0".repeat(width.saturating_sub(exponent.len())), &exponent]);
    }

    fn write_plain(&self, magnitude: &BigDecimal, decimals: usize, mode: RoundingMode, out: &mut String) {
        let (scaled, _) = magnitude.with_scale_round(decimals as i64, mode).into_bigint_and_exponent();
        let shown = if scaled.sign() == Sign::NoSign { String::new() } else { scaled.to_string() };
        let mut digits: String = repeat_n('0', (decimals + self.least_whole).saturating_sub(shown.len())).collect();
        digits.push_str(&shown);
        let (whole, fraction) = digits.split_at(digits.len() - decimals);
        let fraction = &fraction[..fraction.trim_end_matches('0').len().max(self.least_decimals.min(decimals))];
        if whole.is_empty() && fraction.is_empty() {
            out.push('0');
        }
        for (index, digit) in whole.char_indices() {
            if index > 0 && (whole.len() - index).checked_rem(self.group) == Some(0) {
                out.push(',');
            }
            out.push(digit);
        }
        if self.always_point || !fraction.is_empty() {
            out.push('.');
        }
        out.push_str(fraction);
    }
}
