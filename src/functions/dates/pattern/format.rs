//! Writes a time in a pattern.

use std::fmt::NumBuffer;
use std::iter::repeat_n;

use super::{Item, MONTHS, Pattern, WEEKDAYS, week_start};
use crate::functions::dates::arguments::timestamp;
use crate::functions::dates::unit::{day_of_year, weekday};
use crate::types::calendar::{NANOS_PER_SECOND, SECONDS_PER_DAY, checked_timestamp, civil_from_days, split_seconds};
use crate::types::{Zone, parse};

/// The days that each month has in every year.
const MONTH_LENGTHS: [u8; 12] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/// A time on a zone's clock.
struct Moment {
    seconds: i64,
    nanos: u32,
    zone: Zone,
    /// Known if the time came from UTC. The clock alone is ambiguous in the hour that it repeats.
    utc: Option<i64>,
}

impl Pattern {
    /// Writes a timestamp, which is on the clock of `zone`.
    #[inline]
    pub fn write_local(&self, nanos: i128, zone: Zone, out: &mut String) {
        let (seconds, nanos) = split_seconds(nanos);
        self.write(&Moment { seconds, nanos, zone, utc: None }, out);
    }

    /// Writes the timestamp that a text stands for. The usual text gives its digits without becoming a number.
    #[inline]
    pub fn write_text(&self, text: &str, zone: Zone, out: &mut String) -> Option<()> {
        match (&self.layout, parse::digit_pairs(text.as_bytes())) {
            (Some(layout), Some(pairs @ [1..=99, _, month @ 1..=12, day @ 1..=31, 0..24, 0..60, 0..60]))
                if day <= MONTH_LENGTHS[usize::from(month) - 1] =>
            {
                layout.write(pairs, out)
            }
            _ => self.write_local(timestamp(text)?, zone, out),
        }
        Some(())
    }

    /// Writes seconds since 1970 as `zone` shows them, unless they are beyond any timestamp.
    pub fn write_instant(&self, utc: i64, zone: Zone, out: &mut String) -> Option<()> {
        checked_timestamp(i128::from(utc) * NANOS_PER_SECOND)?;
        self.write(&Moment { seconds: zone.to_local(utc), nanos: 0, zone, utc: Some(utc) }, out);
        Some(())
    }

    fn write(&self, moment: &Moment, out: &mut String) {
        let days = moment.seconds.div_euclid(SECONDS_PER_DAY) as i32;
        let ((year, month, day), time) = (civil_from_days(days), moment.seconds.rem_euclid(SECONDS_PER_DAY) as u32);
        if let (Some(layout), Ok(year @ 1..10_000)) = (&self.layout, u32::try_from(year)) {
            let pairs = [year / 100, year % 100, month, day, time / 3600, time / 60 % 60, time % 60];
            return layout.write(pairs.map(|pair| pair as u8), out);
        }
        for item in &self.items {
            let (letter, count) = match *item {
                Item::Field(letter, count) => (letter, count),
                Item::Literal(c) => {
                    out.push(c);
                    continue;
                }
            };
            let mut number = |value| write_number(value, count, out);
            match letter {
                b'y' => number(year_of_era(year, count)),
                b'M' | b'L' if count < 3 => number(month),
                b'd' => number(day),
                b'H' => number(time / 3600),
                b'm' => number(time / 60 % 60),
                b's' => number(time % 60),
                b'S' => number(moment.nanos / 1_000_000),
                b'h' => number((time / 3600 + 11) % 12 + 1),
                b'k' => number((time / 3600 + 23) % 24 + 1),
                b'K' => number(time / 3600 % 12),
                b'D' => number(day_of_year(days) as u32),
                b'F' => number(day.div_ceil(7)),
                b'u' => number(weekday(days) as u32 + 1),
                // A week belongs to the year of its Saturday.
                b'w' => number((day_of_year(week_start(days) + 6) as u32).div_ceil(7)),
                b'Y' => number(year_of_era(civil_from_days(week_start(days) + 6).0, count)),
                b'W' => number((week_start(days) - week_start(days + 1 - day as i32)) as u32 / 7 + 1),
                b'Q' | b'q' if count < 3 => number(month.div_ceil(3)),
                b'Q' | b'q' => out.push_str(quarter_name(month, count)),
                b'M' | b'L' => out.push_str(shortened(MONTHS[month as usize - 1], count)),
                b'E' => out.push_str(shortened(WEEKDAYS[weekday(days) as usize], count)),
                b'a' => out.push_str(if time < 12 * 3600 { "AM" } else { "PM" }),
                b'G' => out.push_str(if year > 0 { "AD" } else { "BC" }),
                _ => write_zone(moment, letter, count, out),
            }
        }
    }
}

#[inline]
fn write_number(value: u32, width: usize, out: &mut String) {
    let digit = |value: u32| char::from(b'0' + (value % 10) as u8);
    match (width, value) {
        (2, ..100) => out.extend([digit(value / 10), digit(value)]),
        (4, ..10_000) => out.extend([digit(value / 1000), digit(value / 100), digit(value / 10), digit(value)]),
        _ => {
            let mut buffer = NumBuffer::new();
            let digits = value.format_into(&mut buffer);
            out.extend(repeat_n('0', width.saturating_sub(digits.len())));
            out.push_str(digits);
        }
    }
}

fn year_of_era(year: i32, count: usize) -> u32 {
    let year = (if year > 0 { year } else { 1 - year }) as u32;
    if count == 2 { year % 100 } else { year }
}

fn shortened(name: &str, count: usize) -> &str {
    if count < 4 { &name[..3] } else { name }
}

fn quarter_name(month: u32, count: usize) -> &'static str {
    let names = if count == 3 {
        ["Q1", "Q2", "Q3", "Q4"]
    } else {
        ["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"]
    };
    names[(month as usize - 1) / 3]
}

fn write_zone(moment: &Moment, letter: u8, count: usize, out: &mut String) {
    let utc = moment.utc.unwrap_or_else(|| moment.zone.to_utc(moment.seconds));
    let offset = moment.zone.offset(utc);
    match letter {
        b'z' => out.push_str(&moment.zone.abbreviation(utc)),
        b'X' if offset == 0 => out.push('Z'),
        _ => {
            out.push(if offset < 0 { '-' } else { '+' });
            write_number(offset.unsigned_abs() / 3600, 2, out);
            if letter == b'Z' || count > 1 {
                out.extend((letter != b'Z' && count > 2).then_some(':'));
                write_number(offset.unsigned_abs() / 60 % 60, 2, out);
            }
        }
    }
}
