//! The text of one value that is not nested.

use std::fmt::{NumBuffer, Write};
use std::iter::repeat_n;

use crate::types::calendar::{self, SECONDS_PER_DAY};

pub fn write_integer(value: i64, out: &mut String) {
    out.push_str(value.format_into(&mut NumBuffer::new()));
}

fn write_padded(value: u32, width: usize, out: &mut String) {
    let mut buffer = NumBuffer::new();
    let digits = value.format_into(&mut buffer);
    out.extend(repeat_n('0', width.saturating_sub(digits.len())));
    out.push_str(digits);
}

fn write_two_digits(separator: char, value: u32, out: &mut String) {
    out.extend([separator, char::from(b'0' + (value / 10) as u8), char::from(b'0' + (value % 10) as u8)]);
}

fn write_sign(negative: bool, out: &mut String) {
    if negative {
        out.push('-');
    }
}

/// As Java prints it: plain from 0.001 to ten million, and as `1.0E7` beyond.
pub fn write_double(value: f64, out: &mut String) {
    let mut buffer = ryu::Buffer::new();
    let shortest = if value.abs() == f64::from_bits(1) { "4.9e-324" } else { buffer.format(value.abs()) };
    write_java_float(value, shortest, f64::MANTISSA_DIGITS, out);
}

pub fn write_float(value: f32, out: &mut String) {
    let mut buffer = ryu::Buffer::new();
    let shortest = if value.abs() == f32::from_bits(1) { "1.4e-45" } else { buffer.format(value.abs()) };
    write_java_float(value.into(), shortest, f32::MANTISSA_DIGITS, out);
}

/// `shortest` is the shortest text that reads back as the value's magnitude. For the smallest, Java has two digits.
fn write_java_float(value: f64, shortest: &str, mantissa_bits: u32, out: &mut String) {
    if value.is_nan() {
        return out.push_str("NaN");
    }
    write_sign(value.is_sign_negative(), out);
    let magnitude = value.abs();
    if magnitude == 0.0 || (1e-3..1e7).contains(&magnitude) {
        out.push_str(shortest);
    } else if magnitude.is_infinite() {
        out.push_str("Infinity");
    } else if magnitude.fract() == 0.0 && magnitude < i64::MAX as f64 {
        // Java keeps all the digits of a whole number but those far below its precision, so not always the fewest.
        let whole = magnitude as u64;
        let dropped = (1_u64 << whole.ilog2().saturating_sub(mantissa_bits + 1)).ilog10();
        let unit = 10_u64.pow(dropped);
        write_scientific(((whole + unit / 2) / unit).format_into(&mut NumBuffer::new()), dropped as i32, out);
    } else {
        let (number, exponent) = shortest.split_once('e').unwrap_or((shortest, "0"));
        write_scientific(number, exponent.parse().unwrap_or(0), out);
    }
}

/// Writes `number`, which may have a point, times ten to the `exponent`, with one digit before the point.
fn write_scientific(number: &str, exponent: i32, out: &mut String) {
    let is_filler = |c| c == '0' || c == '.';
    let point = number.find('.').unwrap_or(number.len()) as i32;
    let first = number.find(|c| !is_filler(c)).unwrap_or(0) as i32;
    let mut digits = number.trim_matches(is_filler).chars().filter(|c| *c != '.');
    out.extend([digits.next().unwrap_or('0'), '.', digits.next().unwrap_or('0')]);
    out.extend(digits);
    out.push('E');
    write_integer((exponent + point - first - i32::from(first < point)).into(), out);
}

/// With all `scale` digits of its fraction, as a column shows it.
pub fn write_decimal(value: i128, scale: u8, out: &mut String) {
    let mut buffer = NumBuffer::new();
    let digits = value.unsigned_abs().format_into(&mut buffer);
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale.into()));
    write_sign(value < 0, out);
    out.push_str(if whole.is_empty() { "0" } else { whole });
    if scale > 0 {
        out.push('.');
        out.extend(repeat_n('0', usize::from(scale) - fraction.len()));
        out.push_str(fraction);
    }
}

/// Without the zeros that end its fraction, as it is inside a nested value and after a cast to a string.
pub fn write_trimmed_decimal(value: i128, scale: u8, out: &mut String) {
    write_decimal(value, scale, out);
    if scale > 0 {
        trim_fraction(out);
    }
}

fn trim_fraction(out: &mut String) {
    let trimmed = out.trim_end_matches('0');
    out.truncate(trimmed.strip_suffix('.').unwrap_or(trimmed).len());
}

pub fn write_date(days: i32, out: &mut String) {
    let (year, month, day) = calendar::civil_from_days(days);
    write_sign(year < 0, out);
    write_padded(year.unsigned_abs(), 4, out);
    write_two_digits('-', month, out);
    write_two_digits('-', day, out);
}

pub fn write_timestamp(nanos: i128, out: &mut String) {
    let (seconds, fraction) = calendar::split_seconds(nanos);
    write_date(seconds.div_euclid(SECONDS_PER_DAY) as i32, out);
    write_clock(seconds, out);
    if fraction > 0 {
        write_nanos(fraction, out);
        trim_fraction(out);
    }
}

fn write_clock(seconds: i64, out: &mut String) {
    let second_of_day = seconds.rem_euclid(SECONDS_PER_DAY) as u32;
    write_two_digits(' ', second_of_day / 3600, out);
    write_two_digits(':', second_of_day / 60 % 60, out);
    write_two_digits(':', second_of_day % 60, out);
}

fn write_nanos(nanos: u32, out: &mut String) {
    out.push('.');
    write_padded(nanos, 9, out);
}

pub fn write_interval_year_month(months: i32, out: &mut String) {
    write_sign(months < 0, out);
    write_padded(months.unsigned_abs() / 12, 1, out);
    out.push('-');
    write_padded(months.unsigned_abs() % 12, 1, out);
}

pub fn write_interval_day_time(nanos: i128, out: &mut String) {
    let (seconds, fraction) = calendar::split_seconds(nanos.saturating_abs());
    write_sign(nanos < 0, out);
    write_integer(seconds / SECONDS_PER_DAY, out);
    write_clock(seconds, out);
    write_nanos(fraction, out);
}

/// In double quotes, with JSON's escapes.
pub fn write_json_string(text: &str, out: &mut String) {
    out.push('"');
    let mut rest = text;
    while let Some(at) = rest.bytes().position(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
        out.push_str(&rest[..at]);
        match rest.as_bytes()[at] {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            b'\n' => out.push_str("\\n"),
            b'\r' => out.push_str("\\r"),
            b'\t' => out.push_str("\\t"),
            0x08 => out.push_str("\\b"),
            0x0c => out.push_str("\\f"),
            control => write!(out, "\\u{control:04x}").unwrap_or_default(),
        }
        rest = &rest[at + 1..];
    }
    out.push_str(rest);
    out.push('"');
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(write: impl Fn(&mut String)) -> String {
        let mut out = String::new();
        write(&mut out);
        out
    }

    #[test]
    fn floats_print_as_in_java() {
        let doubles = ["-0.0", "0.001", "1.0E-4", "1.25E-5", "9999999.0", "1.0E7", "1.23456785E7", "1.5E20", "NaN"];
        for java in doubles.into_iter().chain(["-4.6116860184273879E18", "9.223372036854776E18", "-Infinity"]) {
            assert_eq!(text(|out| write_double(java.parse().unwrap(), out)), java);
        }
        for java in ["0.1", "2.14748365E9", "2.53704438E11", "9.223372E18", "1.4E-45", "1.0E-4"] {
            assert_eq!(text(|out| write_float(java.parse().unwrap(), out)), java);
        }
    }

    #[test]
    fn decimals_keep_or_trim_their_zeros() {
        assert_eq!(text(|out| write_decimal(-50, 3, out)), "-0.050");
        assert_eq!(text(|out| write_trimmed_decimal(-50, 3, out)), "-0.05");
        assert_eq!(text(|out| write_trimmed_decimal(10_000, 2, out)), "100");
    }

    #[test]
    fn times_and_intervals() {
        assert_eq!(text(|out| write_timestamp(-500_000_000, out)), "1969-12-31 23:59:59.5");
        assert_eq!(text(|out| write_interval_day_time(-500_000_000, out)), "-0 00:00:00.500000000");
        assert_eq!(text(|out| write_interval_year_month(-14, out)), "-1-2");
    }
}
