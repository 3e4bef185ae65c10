//! Reads text as a date or a timestamp for a function, which forgives more than `CAST` does.

use std::sync::Arc;

use arrow::array::{Array, AsArray, Date32Array};

use super::pattern::civil_days;
use crate::error::Result;
use crate::functions::adapters::{Date, Timestamp, nulls_with, value};
use crate::functions::{Call, Scalar};
use crate::types::calendar::{MOST_DAYS, midnight};
use crate::types::{Type, parse};

/// Makes the date and timestamp parameters of `scalar` read text by the rules here.
pub fn dated(call: &Call, scalar: Scalar) -> Result<Scalar> {
    Ok(scalar.converting_each(call, |param, given| match param {
        Type::Date if given.is_string() => Some(dates_from_text()),
        Type::Timestamp if given.is_string() => Some(value(|text: &str| timestamp(text).map(Timestamp))),
        _ => None,
    }))
}

/// A lateral view repeats a text for many rows in a row, so it is read only when it changes.
fn dates_from_text() -> Scalar {
    Scalar::kernel(vec![Type::String], Type::Date, |args, rows| {
        let texts = args[0].to_array(rows)?;
        let texts = texts.as_string_view();
        let (mut last_view, mut last_date, mut unread) = (0, None, Vec::new());
        let mut days = Vec::with_capacity(rows);
        days.extend(texts.views().iter().enumerate().map(|(row, view)| {
            if *view != last_view {
                (last_view, last_date) = (*view, date(texts.value(row)));
            }
            last_date.unwrap_or_else(|| {
                unread.push(row);
                0
            })
        }));
        let nulls = nulls_with(texts.nulls(), &unread, rows);
        Ok(Arc::new(Date32Array::new(days.into(), nulls)))
    })
}

/// The `y-m-d` that the text starts with. A month or a day that is too large runs on into the next year or month.
#[inline]
fn date(text: &str) -> Option<i32> {
    let bytes = text.as_bytes();
    let usual = bytes.get(..10).filter(|_| !bytes.get(10).is_some_and(u8::is_ascii_digit));
    usual.filter(|usual| usual[9].is_ascii_digit()).and_then(parse::date).or_else(|| unusual_date(text))
}

fn unusual_date(text: &str) -> Option<i32> {
    let mut parts = text.splitn(3, '-').map(str::trim_ascii_start);
    let (year, month, rest) = (parts.next()?, parts.next()?, parts.next()?);
    let day = rest.split(|c: char| !c.is_ascii_digit()).next()?;
    civil_days(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
}

/// A text whose time of day cannot be read stands for the start of its day.
#[inline]
pub fn timestamp(text: &str) -> Option<i128> {
    parse::timestamp(text.as_bytes()).or_else(|| unusual_date(text).map(midnight))
}

/// `days`, unless it is too far from 1970 to be a date.
#[inline]
pub fn checked_date(days: i64) -> Option<Date> {
    (days.unsigned_abs() <= MOST_DAYS as u64).then_some(Date(days as i32))
}
