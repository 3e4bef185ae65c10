//! Text to values, by Hive's rules. Text that is not a value gives `None`. Nothing here allocates.

use super::calendar::{self, NANOS_PER_SECOND, SECONDS_PER_DAY};
use super::decimal::{fit, pow10};

/// Whether the text starts with a minus sign, and what follows any sign.
#[inline]
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

/// The digits that the text starts with, and the rest.
#[inline]
fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

/// The digits before and after an optional point, of which there must be some, and the rest.
#[inline]
fn split_number(text: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let (whole, rest) = split_digits(text);
    let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
    (whole.len() + fraction.len() > 0).then_some((whole, fraction, rest))
}

/// The value of 1 to 18 digits with nothing else among them.
#[inline]
fn short_number(text: &[u8]) -> Option<i64> {
    if !(1..=18).contains(&text.len()) {
        return None;
    }
    text.iter().try_fold(0, |value, byte| byte.is_ascii_digit().then(|| value * 10 + i64::from(byte - b'0')))
}

/// A whole number. A fraction is dropped; an exponent or a space is not allowed.
#[inline]
pub fn integer(text: &[u8]) -> Option<i64> {
    let (negative, text) = split_sign(text);
    match short_number(text) {
        Some(value) => Some(if negative { -value } else { value }),
        None => unusual_integer(negative, text),
    }
}

fn unusual_integer(negative: bool, text: &[u8]) -> Option<i64> {
    let (whole, _, []) = split_number(text)? else { return None };
    let below_zero =
        whole.iter().try_fold(0_i64, |sum, byte| sum.checked_mul(10)?.checked_sub(i64::from(byte - b'0')))?;
    if negative { Some(below_zero) } else { below_zero.checked_neg() }
}

#[inline]
pub fn double(text: &[u8]) -> Option<f64> {
    let (negative, unsigned) = split_sign(text);
    let Some((digits, scale)) = short_decimal(unsigned) else { return java_float(text) };
    // Both numbers are exact, so one division rounds correctly.
    let value = digits as f64 / pow10(scale) as i64 as f64;
    Some(if negative { -value } else { value })
}

/// The digits of a number of up to 15 characters with no sign or exponent, and how many of them follow its point.
#[inline]
fn short_decimal(text: &[u8]) -> Option<(i64, u8)> {
    if text.len() > 15 || !text.last()?.is_ascii_digit() {
        return None;
    }
    let (mut digits, mut scale) = (0, 0);
    for (index, byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
            b'.' if scale == 0 => scale = text.len() - index - 1,
            _ => return None,
        }
    }
    Some((digits, scale as u8))
}

#[inline]
pub fn float(text: &[u8]) -> Option<f32> {
    java_float(text)
}

/// Java allows spaces around the number and a `d` or `f` after it, and has one spelling of `NaN` and `Infinity`.
#[inline]
fn java_float<T: lexical_core::FromLexical + From<f32>>(text: &[u8]) -> Option<T> {
    let text = text.trim_ascii();
    let number = match text {
        [.., b'0'..=b'9' | b'.'] => text,
        [.., b'0'..=b'9' | b'.', b'd' | b'D' | b'f' | b'F'] => &text[..text.len() - 1],
        b"NaN" | b"+NaN" | b"-NaN" => return Some(f32::NAN.into()),
        b"Infinity" | b"+Infinity" => return Some(f32::INFINITY.into()),
        b"-Infinity" => return Some(f32::NEG_INFINITY.into()),
        _ => return None,
    };
    lexical_core::parse(number).ok()
}

/// A number, with any exponent, rounded half up to `decimal(precision, scale)`.
#[inline]
pub fn decimal(text: &[u8], precision: u8, scale: u8) -> Option<i128> {
    let (negative, unsigned) = split_sign(text);
    match short_decimal(unsigned) {
        Some((digits, written)) if (written..=written + 18).contains(&scale) => {
            fit(i128::from(if negative { -digits } else { digits }) * pow10(scale - written), precision)
        }
        _ => unusual_decimal(text, precision, scale),
    }
}

fn unusual_decimal(text: &[u8], precision: u8, scale: u8) -> Option<i128> {
    let (negative, text) = split_sign(text.trim_ascii());
    let (whole, fraction, rest) = split_number(text)?;
    let exponent = match rest {
        [] => 0,
        [b'e' | b'E', exponent @ ..] if !exponent.contains(&b'.') => i64::from(i32::try_from(integer(exponent)?).ok()?),
        _ => return None,
    };
    let written = whole.len() + fraction.len();
    // How many digits stand before the point once the number is scaled.
    let Ok(kept) = usize::try_from(whole.len() as i64 + exponent + i64::from(scale)) else { return Some(0) };
    let mut digits = whole.iter().chain(fraction).map(|byte| byte - b'0');
    let mut value = if kept <= 18 {
        i128::from(digits.by_ref().take(kept).fold(0, |sum, digit| sum * 10 + u64::from(digit)))
    } else {
        digits.by_ref().take(kept).try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add(digit.into()))?
    };
    if kept > written && value != 0 {
        value = value.checked_mul(pow10(u8::try_from(kept - written).ok()?))?;
    }
    value = value.checked_add(i128::from(digits.next().is_some_and(|digit| digit >= 5)))?;
    fit(if negative { -value } else { value }, precision)
}

/// A boolean as a text file holds it: `true` or `false` in either case.
#[inline]
pub fn boolean(text: &[u8]) -> Option<bool> {
    if text.eq_ignore_ascii_case(b"true") { Some(true) } else { text.eq_ignore_ascii_case(b"false").then_some(false) }
}

/// The days of `yyyy-m-d`, or of the day on which a timestamp falls.
#[inline]
pub fn date(text: &[u8]) -> Option<i32> {
    Moment::parse(text).map(|moment| moment.days + (moment.seconds / SECONDS_PER_DAY) as i32)
}

/// The seconds of exactly `yyyy-MM-dd HH:mm:ss`.
#[inline]
pub fn whole_seconds(text: &[u8]) -> Option<i64> {
    let Moment { days, seconds, .. } = Moment::fixed_width(text).filter(|_| text.len() > 10)?;
    Some(i64::from(days) * SECONDS_PER_DAY + seconds)
}

/// The nanoseconds of `yyyy-m-d[ h:m:s[.fraction]]`.
#[inline]
pub fn timestamp(text: &[u8]) -> Option<i128> {
    let Moment { days, seconds, nanos } = Moment::parse(text)?;
    Some(i128::from(i64::from(days) * SECONDS_PER_DAY + seconds) * NANOS_PER_SECOND + i128::from(nanos))
}

/// As in Hive, the 30th of February and the 25th hour run on into the next month and day.
struct Moment {
    days: i32,
    seconds: i64,
    nanos: i64,
}

impl Moment {
    #[inline]
    fn parse(text: &[u8]) -> Option<Moment> {
        Self::fixed_width(text).or_else(|| Self::any_width(text))
    }

    #[inline(always)]
    fn fixed_width(text: &[u8]) -> Option<Moment> {
        let [century, year, month, day, hour, minute, second] = digit_pairs(text)?.map(i64::from);
        let (days, seconds) = (days(century * 100 + year, month, day)?, hour * 3600 + minute * 60 + second);
        Some(Moment { days, seconds, nanos: 0 })
    }

    fn any_width(text: &[u8]) -> Option<Moment> {
        let mut rest = Cursor(text.trim_ascii());
        let days = days(rest.number(4..=4)?, rest.after(b"-")?.number(1..=2)?, rest.after(b"-")?.number(1..=2)?)?;
        if rest.0.is_empty() {
            return Some(Moment { days, seconds: 0, nanos: 0 });
        }
        let [hours, minutes, seconds, nanos] = rest.after(b" T")?.clock()?;
        // Hive reads the clock of an ISO 8601 time and drops its offset.
        matches!(rest.0, [] | [b'Z'] | [b'+' | b'-', b'0'..=b'1', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9'])
            .then_some(Moment { days, seconds: hours * 3600 + minutes * 60 + seconds, nanos })
    }
}

/// The seven pairs of digits in `yyyy-MM-dd HH:mm:ss`, or in `yyyy-MM-dd` and a time of zeros.
#[inline(always)]
pub fn digit_pairs(text: &[u8]) -> Option<[u8; 7]> {
    let time = match text.len() {
        10 => [0; 8],
        19 if text[10] == b' ' => pairs_in(&text[11..], b"00:00:00")?,
        _ => return None,
    };
    let (year, date) = (pairs_in(text, b"0000-00-")?, pairs_in(&text[2..], b"00-00-00")?);
    Some([year[0], date[0], date[3], date[6], time[0], time[3], time[6]])
}

/// If eight bytes have `shape`, where a zero is any digit: at each place, the two-digit number that starts there.
#[inline(always)]
fn pairs_in(text: &[u8], shape: &[u8; 8]) -> Option<[u8; 8]> {
    let digits = u64::from_le_bytes(*text.first_chunk()?) ^ u64::from_le_bytes(*shape);
    // Adding this sets the top bit of each byte that is above 9, or for a separator above 0.
    let room = u64::from_le_bytes(shape.map(|byte| if byte == b'0' { 0x7F - 9 } else { 0x7F }));
    let fits = (digits | digits.wrapping_add(room)) & u64::from_le_bytes([0x80; 8]) == 0;
    fits.then(|| (digits * 10 + (digits >> 8)).to_le_bytes())
}

#[inline]
fn days(year: i64, month: i64, day: i64) -> Option<i32> {
    ((1..=12).contains(&month) && (1..=31).contains(&day))
        .then(|| calendar::days_from_civil(year as i32, month as u32, day as u32))
}

/// The months of `[-]years-months`.
pub fn interval_year_month(text: &[u8]) -> Option<i32> {
    let (negative, text) = split_sign(text.trim_ascii());
    let mut rest = Cursor(text);
    let (years, months) = (rest.number(1..=9)?, rest.after(b"-")?.number(1..=2)?);
    let total = i32::try_from(years * 12 + months).ok()?;
    (rest.0.is_empty() && months < 12).then_some(if negative { -total } else { total })
}

/// The nanoseconds of `[-]days h:m:s[.fraction]`.
pub fn interval_day_time(text: &[u8]) -> Option<i128> {
    let (negative, text) = split_sign(text.trim_ascii());
    let mut rest = Cursor(text);
    let (days, [hours, minutes, seconds, nanos]) = (rest.number(1..=10)?, rest.after(b" ")?.clock()?);
    let whole_seconds = days * SECONDS_PER_DAY + hours * 3600 + minutes * 60 + seconds;
    let total = i128::from(whole_seconds) * NANOS_PER_SECOND + i128::from(nanos);
    (rest.0.is_empty() && hours < 24 && minutes < 60 && seconds < 60).then_some(if negative { -total } else { total })
}

/// The text that is still to be read.
struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    /// Skips one byte, which must be among `separators`.
    fn after(&mut self, separators: &[u8]) -> Option<&mut Self> {
        self.0 = self.0.split_first().filter(|(first, _)| separators.contains(first))?.1;
        Some(self)
    }

    fn number(&mut self, width: std::ops::RangeInclusive<usize>) -> Option<i64> {
        let digits;
        (digits, self.0) = split_digits(self.0);
        short_number(digits).filter(|_| width.contains(&digits.len()))
    }

    /// The hours, minutes, seconds and nanoseconds of `h:m:s[.fraction]`.
    fn clock(&mut self) -> Option<[i64; 4]> {
        let (hours, minutes) = (self.number(1..=2)?, self.after(b":")?.number(1..=2)?);
        let seconds = self.after(b":")?.number(1..=2)?;
        let mut nanos = 0;
        if self.after(b".").is_some() {
            let fraction;
            (fraction, self.0) = split_digits(self.0);
            let kept = fraction.len().min(9);
            nanos = short_number(&fraction[..kept])? * pow10(9 - kept as u8) as i64;
        }
        Some([hours, minutes, seconds, nanos])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_drop_a_fraction_and_refuse_an_exponent() {
        for (text, value) in [("+4", 4), ("-3.99", -3), (".5", 0), ("-9223372036854775808", i64::MIN)] {
            assert_eq!(integer(text.as_bytes()), Some(value), "{text}");
        }
        for text in ["", "-", ".", "1e3", "1.0a", " 1", "9223372036854775808"] {
            assert_eq!(integer(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn doubles_are_spelled_as_in_java() {
        for (text, value) in [(" 12 ", 12.0), ("5.", 5.0), ("-.5", -0.5), ("1.5d", 1.5), ("1E+2", 100.0)] {
            assert_eq!(double(text.as_bytes()), Some(value), "{text}");
        }
        for text in ["0.1", "-0.0", "123456789012345", "0.3000000000007", "99999.999999999"] {
            assert_eq!(double(text.as_bytes()).map(f64::to_bits), text.parse().ok().map(f64::to_bits), "{text}");
        }
        assert_eq!(double(b"1.2.3"), None);
        assert_eq!(double(b"-Infinity"), Some(f64::NEG_INFINITY));
        for text in ["", ".", "inf", "nan", "1e", "0x10", "1,000"] {
            assert_eq!(double(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn decimals_round_half_up() {
        for (text, value) in [("0.005", 1), ("-1.234", -123), ("1e3", 100_000), ("1e-50", 0), ("0e999", 0), ("5e-3", 1)]
        {
            assert_eq!(decimal(text.as_bytes(), 6, 2), Some(value), "{text}");
        }
        for text in ["9999.995", "1e999", "1e", "1e1.5", "1d", ""] {
            assert_eq!(decimal(text.as_bytes(), 6, 2), None, "{text}");
        }
        assert_eq!(decimal(b"1e38", 38, 0), None);
    }

    #[test]
    fn dates_and_timestamps_take_each_others_forms() {
        assert_eq!(date(b"1970-01-02 10:11:12"), Some(1));
        assert_eq!(date(b" 1970-2-1 "), Some(31));
        assert_eq!(date(b"2020-02-30"), date(b"2020-03-01"));
        assert_eq!(timestamp(b"1970-01-01T0:0:1.1234567891Z"), Some(1_123_456_789));
        assert_eq!(timestamp(b"1969-12-31"), Some(calendar::midnight(-1)));
        for text in ["0000-00-00", "2020-13-01", "2020-01-05x", "2020-01-05 10:11", "2020/01/05", "20-01-05"] {
            assert_eq!(timestamp(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn intervals_carry_one_sign() {
        assert_eq!(interval_year_month(b"-1-2"), Some(-14));
        assert_eq!(interval_year_month(b"1-12"), None);
        assert_eq!(interval_day_time(b"-0 0:1:0.5"), Some(-60_500_000_000));
    }
}
