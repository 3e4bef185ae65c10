//! Numbers as `printf` writes them. Java rounds the shortest decimal form of a double, half up.

use std::fmt::NumBuffer;
use std::iter::repeat_n;

use super::template::Specifier;

/// `bytes` is the width of the value's own type, in which a negative number is shown in octal and hexadecimal.
pub fn integer(value: i64, bytes: usize, specifier: &Specifier, out: &mut String) {
    let bits = value as u64 & (u64::MAX >> (64 - 8 * bytes));
    let prefix = |prefix| if specifier.has('#') { prefix } else { "" };
    match specifier.conversion {
        'o' => pad(prefix("0"), &format!("{bits:o}"), "", specifier, out),
        'x' => pad(prefix("0x"), &format!("{bits:x}"), "", specifier, out),
        _ => signed(value < 0, value.unsigned_abs().format_into(&mut NumBuffer::new()), specifier, out),
    }
}

pub fn double(value: f64, specifier: &Specifier, out: &mut String) {
    if !value.is_finite() {
        return crate::types::text::write_double(value, out);
    }
    let precision = specifier.precision.unwrap_or(6) as i64;
    let digits = Digits::of(value.abs());
    let text = match specifier.conversion {
        'a' => hexadecimal(value.abs()),
        'e' => digits.scientific(precision),
        'f' => digits.plain(precision),
        _ => {
            let significant = precision.max(1);
            let digits = digits.rounded(significant);
            let point = digits.point;
            if (-3..=significant).contains(&point) {
                digits.plain(significant - point)
            } else {
                digits.scientific(significant - 1)
            }
        }
    };
    signed(value.is_sign_negative(), &text, specifier, out);
}

fn signed(negative: bool, magnitude: &str, specifier: &Specifier, out: &mut String) {
    let (before, after) = match negative {
        true if specifier.has('(') => ("(", ")"),
        true => ("-", ""),
        false if specifier.has('+') => ("+", ""),
        false => (if specifier.has(' ') { " " } else { "" }, ""),
    };
    let mut magnitude = magnitude.to_owned();
    if specifier.has(',') {
        let whole = magnitude.find(|c: char| !c.is_ascii_digit()).unwrap_or(magnitude.len());
        (1..whole).rev().skip(2).step_by(3).for_each(|at| magnitude.insert(at, ','));
    }
    pad(before, &magnitude, after, specifier, out);
}

fn pad(before: &str, magnitude: &str, after: &str, specifier: &Specifier, out: &mut String) {
    let width = if specifier.has('0') { specifier.width } else { 0 };
    out.push_str(before);
    out.extend(repeat_n('0', width.saturating_sub(before.len() + magnitude.len() + after.len())));
    out.extend([magnitude, after]);
}

fn hexadecimal(value: f64) -> String {
    let (exponent, fraction) = ((value.to_bits() >> 52) as i64, format!("{:013x}", value.to_bits() & ((1 << 52) - 1)));
    let fraction = &fraction[..fraction.trim_end_matches('0').len().max(1)];
    let power = if value == 0.0 { 0 } else { exponent.max(1) - 1023 };
    format!("0x{}.{fraction}p{power}", exponent.min(1))
}

/// The digits of a number that is not negative, `point` of which stand before its point.
struct Digits {
    digits: Vec<u8>,
    point: i64,
}

impl Digits {
    fn of(value: f64) -> Self {
        let text = format!("{value:e}");
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        Self { digits: mantissa.bytes().filter(u8::is_ascii_digit).collect(), point: exponent.parse().unwrap_or(0) + 1 }
    }

    fn at(&self, place: i64) -> char {
        usize::try_from(place).ok().and_then(|place| self.digits.get(place)).map_or('0', |digit| char::from(*digit))
    }

    fn rounded(mut self, kept: i64) -> Self {
        let up = self.at(kept) >= '5';
        self.digits.truncate(kept.max(0) as usize);
        if up {
            while self.digits.pop_if(|digit| *digit == b'9').is_some() {}
            match self.digits.last_mut() {
                Some(digit) => *digit += 1,
                None => self = Self { digits: vec![b'1'], point: self.point + 1 },
            }
        }
        self
    }

    fn plain(self, decimals: i64) -> String {
        let kept = self.point + decimals;
        let rounded = self.rounded(kept);
        rounded.with_point_at(rounded.point, decimals)
    }

    fn scientific(self, decimals: i64) -> String {
        let rounded = self.rounded(decimals + 1);
        format!("{}e{:+03}", rounded.with_point_at(1, decimals), rounded.point - 1)
    }

    fn with_point_at(&self, point: i64, decimals: i64) -> String {
        let whole = (0.min(point - 1)..point).map(|place| self.at(place));
        whole
            .chain((decimals > 0).then_some('.'))
            .chain((point..point + decimals).map(|place| self.at(place)))
            .collect()
    }
}
