//! Which spellings of a value a careful reading takes as they are, and which it mends.

use std::io::Write;

use super::records::NULL_CELL;
use crate::formats::findings::Finding;
use crate::types::{Type, calendar};

/// Also takes off the no-break and ideographic spaces that spreadsheets leave.
pub fn trim(cell: &[u8]) -> &[u8] {
    str::from_utf8(cell).map_or(cell, |text| text.trim().as_bytes())
}

#[inline]
pub fn is_blank(cell: &[u8]) -> bool {
    cell.first().is_none_or(|first| !first.is_ascii_graphic() && (cell == NULL_CELL || trim(cell).is_empty()))
}

pub fn is_null_word(cell: &[u8]) -> bool {
    cell.eq_ignore_ascii_case(b"null") || cell == b"\\N"
}

/// Whether a number has no spaces around it, nor the letter that Java allows after it.
#[inline]
pub fn is_bare_number(cell: &[u8]) -> bool {
    matches!(cell, [b'0'..=b'9'] | [b'!'..=b'~', .., b'0'..=b'9' | b'.' | b'N' | b'y'])
}

/// Whether `cell` is laid out as `yyyy-MM-dd[ HH:mm:ss[.fraction]]`, and nothing in it would roll over.
#[inline]
pub fn is_canonical_moment(cell: &[u8]) -> bool {
    let pair = |tens: u8, ones: u8| u32::from(tens & 15) * 10 + u32::from(ones & 15);
    let Some((&[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2], time)) = cell.split_first_chunk() else { return false };
    let day = pair(d1, d2);
    let is_real_day =
        day <= 28 || day <= calendar::days_in_month((pair(y1, y2) * 100 + pair(y3, y4)) as i32, pair(m1, m2));
    is_real_day
        && y1.is_ascii_digit()
        && d2.is_ascii_digit()
        && match *time {
            [] => true,
            [b' ', h1, h2, b':', b'0'..=b'5', _, b':', b'0'..=b'5', b'0'..=b'9', ref fraction @ ..] => {
                pair(h1, h2) < 24 && fraction.iter().skip(1).all(u8::is_ascii_digit) && fraction.len() != 1
            }
            _ => false,
        }
}

/// Writes the usual spelling of a value that has only one possible meaning, and says what to report, if anything.
pub fn mend(cell: &[u8], ty: &Type, into: &mut Vec<u8>) -> Option<Option<Finding>> {
    into.clear();
    let usual: &[u8] = match ty {
        Type::Date | Type::Timestamp => return mend_moment(str::from_utf8(cell).ok()?, ty, into).map(Some),
        Type::Boolean => short_boolean(cell)?,
        Type::Float | Type::Double => match cell.to_ascii_lowercase().as_slice() {
            b"nan" => b"NaN",
            b"inf" | b"+inf" | b"infinity" => b"Infinity",
            b"-inf" | b"-infinity" => b"-Infinity",
            _ => return None,
        },
        _ if ty.is_integer() => {
            let (whole, fraction) = cell.split_at(cell.iter().position(|byte| *byte == b'.')?);
            fraction[1..].iter().all(|byte| *byte == b'0').then_some(whole)?
        }
        _ => return None,
    };
    into.extend_from_slice(usual);
    Some(None)
}

pub fn short_boolean(cell: &[u8]) -> Option<&'static [u8]> {
    match cell {
        b"1" | b"t" | b"T" => Some(b"true"),
        b"0" | b"f" | b"F" => Some(b"false"),
        _ => None,
    }
}

/// Only dates that start with their year: `05/01/2024` could be in January or in May.
fn mend_moment(text: &str, ty: &Type, into: &mut Vec<u8>) -> Option<Finding> {
    let number = |digits: &str, widths: std::ops::RangeInclusive<usize>| {
        (widths.contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit()))
            .then(|| digits.parse().ok())?
    };
    let (date, time) = text.split_once([' ', 'T', 't']).unwrap_or((text, "0:0"));
    let (year, rest) = date.split_once(['-', '/', '.', '年'])?;
    let (month, day) = rest.split_once(['-', '/', '.', '月'])?;
    let day = day.strip_suffix('日').unwrap_or(day);
    let [year, month, day]: [u32; 3] = [number(year, 4..=4)?, number(month, 1..=2)?, number(day, 1..=2)?];

    let time = time.trim_start();
    let time = time.strip_suffix('Z').or(time.strip_suffix("+00:00")).unwrap_or(time);
    let (clock, fraction) = time.split_once('.').unwrap_or((time, "0"));
    let (hours, rest) = clock.split_once(':')?;
    let (minutes, seconds) = rest.split_once(':').or((clock == time).then_some((rest, "0")))?;
    let [hours, minutes, seconds]: [u32; 3] = [number(hours, 1..=2)?, number(minutes, 1..=2)?, number(seconds, 1..=2)?];

    write!(into, "{year:04}-{month:02}-{day:02} {hours:02}:{minutes:02}:{seconds:02}.{fraction}").ok()?;
    is_canonical_moment(into).then_some(())?;
    if *ty == Type::Date {
        into.truncate(10);
        if hours + minutes + seconds > 0 {
            return Some(Finding::TimeOfDay);
        }
    }
    Some(Finding::RespelledDate)
}
