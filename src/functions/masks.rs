//! Functions that hide part of a value.

use std::fmt::NumBuffer;
use std::ops::Range;

use super::adapters::{Date, value, write};
use super::dates::civil_days;
use super::encodings::write_md5;
use super::{Call, Function, Scalar, Typed};
use crate::error::{Error, Result};
use crate::types::Type;
use crate::types::calendar::civil_from_days;

pub fn functions() -> Vec<Function> {
    vec![
        Function::scalar(
            "mask(x[, upper[, lower[, digit[, other[, number[, day[, month[, year]]]]]]]])",
            "Text with X, x and n for its capitals, small letters and digits; an integer with 1 for each digit; \
             a date as 1900-01-01. Constants give other replacements, and -1 leaves that kind alone.",
            |call| mask(call, 1, |length, _| 0..length),
        )
        .example("mask('Ab-12'), mask('Ab-12', -1, '*')", "Xx-nn\tA*-nn"),
        Function::scalar("mask_first_n(x[, n, ...])", "As `mask`, on the first n characters, by default 4.", |call| {
            mask(call, 2, |_, n| 0..n)
        })
        .example("mask_first_n('1234-5678', 2)", "nn34-5678"),
        Function::scalar("mask_hash(s)", "The text's MD5 digest, or NULL for any other type.", |call| {
            call.arity(1..=1)?;
            match call.ty(0)?.is_string() {
                true => Ok(write(|out: &mut String, text: &str| write_md5(out, text.as_bytes()))),
                false => Typed::null(call.ty(0)?.clone()).map(Scalar::Lowered),
            }
        })
        .example("mask_hash('ABC')", "902fbdd2b1df0c4f70b4a5d23525e932"),
        Function::scalar("mask_last_n(x[, n, ...])", "As `mask`, on the last n characters, by default 4.", |call| {
            mask(call, 2, |length, n| length.saturating_sub(n)..length)
        })
        .example("mask_last_n('1234-5678')", "1234-nnnn"),
        Function::scalar(
            "mask_show_first_n(x[, n, ...])",
            "As `mask`, on all but the first n characters, by default 4.",
            |call| mask(call, 2, |length, n| n..length),
        )
        .example("mask_show_first_n('1234-5678', 2)", "12nn-nnnn"),
        Function::scalar(
            "mask_show_last_n(x[, n, ...])",
            "As `mask`, on all but the last n characters, by default 4.",
            |call| mask(call, 2, |length, n| 0..length.saturating_sub(n)),
        )
        .example("mask_show_last_n('1234-5678')", "nnnn-5678"),
    ]
}

/// The replacements. `None` leaves that kind alone.
#[derive(Clone, Copy)]
struct Mask {
    upper: Option<char>,
    lower: Option<char>,
    digit: Option<char>,
    other: Option<char>,
    number: char,
    day: Option<i32>,
    /// From 0, and `year` from 1900, as in `java.util.Date`.
    month: Option<i32>,
    year: Option<i32>,
}

impl Mask {
    /// From the arguments of `call` from `first` on.
    fn new(call: &Call, first: usize) -> Self {
        let character = |at: usize, default| match (call.args.get(first + at), call.constant_integer(first + at)) {
            (Some(arg), Some(code)) if arg.ty.is_integer() => u32::try_from(code).ok().and_then(char::from_u32),
            _ => call.constant_text(first + at).ok().and_then(|text| text.chars().next()).or(default),
        };
        let number = |at: usize, allowed: Range<i64>, default| match call.constant_integer(first + at) {
            Some(-1) => None,
            given => Some(given.filter(|given| allowed.contains(given)).unwrap_or(default) as i32),
        };
        Self {
            upper: character(0, Some('X')),
            lower: character(1, Some('x')),
            digit: character(2, Some('n')),
            other: character(3, None),
            number: char::from(b'0' + number(4, 0..10, 1).unwrap_or(1) as u8),
            day: number(5, 1..32, 1),
            month: number(6, 0..12, 0),
            year: number(7, -1900..100_000, 0),
        }
    }

    fn character(&self, c: char) -> char {
        let replacement = match c {
            _ if c.is_uppercase() => self.upper,
            _ if c.is_lowercase() => self.lower,
            '0'..='9' | '０'..='９' => self.digit,
            _ => self.other,
        };
        replacement.unwrap_or(c)
    }

    fn date(&self, days: i32) -> Option<Date> {
        let (year, month, day) = civil_from_days(days);
        let (year, month) =
            (self.year.map_or(year, |year| 1900 + year), self.month.map_or(month as i32, |month| month + 1));
        civil_days(year, month, self.day.unwrap_or(day as i32)).map(Date)
    }
}

/// `hidden` gives the positions to mask from the value's length and n. The replacements start at argument `first`.
fn mask(call: &Call, first: usize, hidden: fn(usize, usize) -> Range<usize>) -> Result<Scalar> {
    call.arity(1..=first + 8)?;
    if call.args[1..].iter().any(|arg| arg.constant().is_none()) {
        return Err(Error::semantic(format!("every argument of {} but the first must be a constant", call.name)));
    }
    let (mask, n, ty) = (Mask::new(call, first), call.constant_integer(1).unwrap_or(4).max(0) as usize, call.ty(0)?);
    let replace = move |text: &str, out: &mut String, replacement: &dyn Fn(char) -> char| {
        let hidden = hidden(text.chars().count(), n);
        out.extend(text.chars().enumerate().map(|(at, c)| if hidden.contains(&at) { replacement(c) } else { c }));
    };
    let scalar = match ty {
        Type::Date => value(move |Date(days): Date| mask.date(days)),
        _ if ty.is_string() => write(move |out: &mut String, text: &str| replace(text, out, &|c| mask.character(c))),
        _ if ty.is_integer() => value(move |number: i64| {
            let mut digits = String::new();
            replace(number.unsigned_abs().format_into(&mut NumBuffer::new()), &mut digits, &|_| mask.number);
            digits.parse::<u64>().ok().map(|masked| (masked as i64).wrapping_mul(number.signum()))
        }),
        _ => return Typed::null(ty.clone()).map(Scalar::Lowered),
    };
    let masked = scalar.ignoring_the_rest(call).apply(call.name, call)?;
    Ok(Scalar::Lowered(if ty.is_integer() { masked.cast(ty)? } else { masked }))
}
